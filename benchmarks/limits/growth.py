"""Takes inputs to their limits from a tenth of that, and compares the processor time, start-up aside."""

from collections.abc import Callable

from harness import CONFIG, MIB, Call, get, plan, run


def chained(steps: int) -> Call:
    later = [get(size=1, outputs_as=f"got{at}", when={"$expr": f"got{at - 1}[0] == 0"}) for at in range(1, steps)]
    return plan("run", plan=[get(id="one", outputs_as="got0"), *later])


def declared(skills: int) -> Call:
    tables = (f'[skills.get{at}]\nmethod = "GET"\npath = "/a{at}/{{id}}"\n' for at in range(skills))
    return plan(files={"skillflow.toml": CONFIG + "".join(tables)})


def rows(count: int) -> Call:
    table = "size\n" + "".join(f"{at}\n" for at in range(count))
    steps = [get(id="one", size="$matrix.row.size")]
    return plan(files={"rows.csv": table}, matrix={"row": {"file": "rows.csv"}}, plan=steps)


def sentence(clauses: int) -> Call:
    pairs = ["order a VIP product", "cancel it"] * (clauses // 2 - 1)
    return Call(["--demo", "plan", ", ".join(["log in by email", *pairs, "the status is CANCELLED"])])


INPUTS: list[tuple[str, int, Callable[[int], Call]]] = [
    ("steps of a plan, run", 1000, chained),
    ("asserts, run", 10_000, lambda count: plan("run", asserts=[{"step": "one", "expected": [0]}] * count)),
    (
        "items of a for_each, run",
        10_000,
        lambda count: plan("run", plan=[get(size=count, outputs_as="got"), get(id="one", for_each="$got")]),
    ),
    ("bytes of a response", 32 * MIB, lambda size: plan("run", plan=[get("bytes", size, id="one")])),
    ("items of a response", 1_000_000, lambda count: plan("run", plan=[get(size=count, id="one")])),
    ("rows of a matrix, checked", 20_000, rows),
    ("declared skills", 30_000, declared),
    ("clauses of a sentence", 40, sentence),
]


def cpu_seconds(call: Call) -> float:
    rounds = [run(call) for _ in range(3)]
    assert all(ended.code == 0 for ended in rounds), rounds[0].text[-600:]
    return min(ended.cpu_seconds for ended in rounds)


def main() -> None:
    start_up = cpu_seconds(plan())
    for name, size, call in INPUTS:
        tenth, whole = (cpu_seconds(call(part)) - start_up for part in (size // 10, size))
        print(f"{size:,} {name}: {whole:.2f} s, {whole / tenth:.1f} times a tenth")


if __name__ == "__main__":
    main()
