"""Tries each limit of docs/limits.md that refuses, just past its value. The message must name the limit."""

import http.client
import io
import json
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from harness import ASSERT, CONFIG, MIB, Call, get, plan, run, started

Trial = tuple[str, Call, int, str]


def expression(text: str, command: str = "check", size: int = 1) -> Call:
    return plan(command, plan=[get(size=size, outputs_as="got")], asserts=[{"expr": text}])


def matrix(axes: dict[str, object], steps: int = 1, files: dict[str, str] | None = None) -> Call:
    reads = {name: f"$matrix.{name}" for name in axes if name != "exclude"}
    return plan(files=files, matrix=axes, vars=reads, plan=[get(id="one"), *[get()] * (steps - 1)])


def configured(text: str, call: Call) -> Call:
    return Call(call.arguments, {"skillflow.toml": CONFIG + text, **call.files})


def calling(skill: str, **inputs: object) -> Call:
    return plan(
        "run", plan=[{"skill": skill, "id": "one", "inputs": inputs}], asserts=[{"step": "one", "expected": {}}]
    )


def plans() -> Iterator[Trial]:
    yield "a plan's size", plan(name="a" * 4 * MIB), 3, "4 MiB"
    yield "steps", plan(plan=[get(id="one"), *[get()] * 1000]), 3, "1000"
    yield "asserts", plan(asserts=[ASSERT] * 10_001), 3, "10000"
    yield "nesting", plan(vars={"deep": json.loads("[" * 63 + "0" + "]" * 63)}), 3, "64"
    yield "for_each", plan("run", plan=[get(size=10_001, outputs_as="got"), get(id="one", for_each="$got")]), 1, "10000"
    yield "cases of a matrix", matrix({"a": list(range(20_001))}), 3, "20000"
    yield "steps of a matrix", matrix({"a": list(range(401))}, steps=999), 3, "400000"
    yield "axes", matrix({f"a{at}": [1] for at in range(21)}), 3, "20"
    yield "exclusions", matrix({"a": list(range(1002)), "exclude": [{"a": at} for at in range(1001)]}), 3, "1000"
    yield "a file of rows", matrix({"a": {"file": "a.csv"}}, files={"a.csv": "a\n" + "b" * 4 * MIB}), 3, "4 MiB"
    chain = {f"{at}.json": json.dumps({"inputs": {}, "plan": [{"use": f"{at + 1}.json"}]}) for at in range(1, 9)}
    chain["9.json"] = json.dumps({"inputs": {}, "plan": [get()]})
    yield "sub-plans", plan(files=chain, plan=[{"use": "1.json"}, get(id="one")]), 3, "8"
    for name, path, limit in [("length", ".a" * 1001, "2000"), ("brackets", "[?@.a" * 7 + "]" * 7, "6")]:
        yield f"a path's {name}", plan(plan=[get(outputs_as="got"), get(id="one", size=f"$got{path}")]), 3, limit
    yield "an expression's length", expression(f"got == '{'a' * 1992}'"), 3, "2000"
    yield "an expression's brackets", expression("(" * 33 + "got" + ")" * 33), 3, "32"
    yield "operators in a row", expression("got[0]" + "+1" * 100 + " > 0"), 3, "operators"
    yield "items looped over", expression("got.all(one, one == 0)", "run", size=100_001), 1, "100000"
    yield "a plan's timeout", plan(plan=[get(id="one", timeout="30days 1s")]), 3, "30 ?days"
    yield "--jobs", Call(["run", "plan.json", "--jobs=1025"]), 2, "1024"
    yield "--retries", Call(["run", "plan.json", "--retries=21"]), 2, "20"


def projects() -> Iterator[Trial]:
    skills, past = Call(["skills"]), 32 * MIB + 1
    yield "skillflow.toml", configured("#" * 4 * MIB, skills), 2, "4 MiB"
    yield "a time in it", configured('timeout = "24h 1s"', skills), 2, "a day"
    yield "adapters", plan("run", {"skillflow.adapters.json": " " * (4 * MIB + 1)}), 2, "4 MiB"
    document = '[services.other]\nbase_url = "http://127.0.0.1:1"\nopenapi = "api.json"'
    yield "OpenAPI's size", configured(document, Call(["skills"], {"api.json": " " * (64 * MIB + 1)})), 2, "64 MiB"
    files = {f"{at}.json": json.dumps({"properties": {"next": {"$ref": f"{at + 1}.json"}}}) for at in range(10_000)}
    reply = {"200": {"schema": {"$ref": "0.json"}}}
    files["api.json"] = json.dumps({"swagger": "2.0", "paths": {"/a": {"get": {"responses": reply}}}})
    yield "OpenAPI's files", configured(document, Call(["skills"], files)), 0, "10000"
    yield "a response", plan("run", plan=[get("bytes", past, id="one")]), 1, "32 MiB"
    yield "redirects", plan("run", plan=[get("hops", 11, id="one")]), 1, "10 times"
    upload = calling("send", file="big")
    upload.files = {**upload.files, "big": "a" * past}
    yield (
        "an upload",
        configured('[skills.send]\nmethod = "POST"\npath = "/"\ninputs.file = "file"', upload),
        1,
        "32 MiB",
    )
    script = f'[skills.talk]\neffect = "read"\ncommand = ["head", "-c", "{past}", "/dev/zero"]'
    yield "a script's output", configured(script, calling("talk")), 1, "32 MiB"
    query = calling("look")
    query.files = {**query.files, "empty.db": ""}
    database = '[databases.own]\nurl = "sqlite:empty.db"\n[skills.look]\nsql = '
    yield "a query", configured(f"{database}\"SELECT '{'a' * (16 << 10)}'\"", query), 2, "16 KiB"
    yield "its rows", configured(f'{database}"{" UNION ALL ".join(["SELECT 1 AS a"] * 51)}"', query), 1, "50"
    yield "a sentence's length", Call(["plan", "a" * 2001]), 2, "2000"
    yield "its clauses", Call(["plan", ", ".join(["get it"] * 41)]), 2, "40"
    yield "eval's file", Call(["eval", "a.jsonl"], {"a.jsonl": " " * (16 * MIB + 1)}), 2, "16 MiB"
    yield "a changelog", Call(["heal", "plan.json", "--changelog=a"], {"a": " " * (MIB + 1)}), 2, "1 MiB"
    yield "pages", Call(["--demo", "pages"], {f"pages/{at}.json": "{}" for at in range(2001)}), 2, "2000"


def written_cases() -> Iterator[Trial]:
    def listing(name: str, content: str | bytes) -> Call:
        return Call(["cases", "--list", name], {name: content})

    header, packed = "ID,Steps,Expected\n", io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * (64 * MIB + 1))
    yield "a file of cases", listing("a.csv", " " * (64 * MIB + 1)), 2, "64 MiB"
    yield "the same unpacked", listing("a.xlsx", packed.getvalue()), 2, "64 MiB"
    yield "its rows", listing("a.csv", header + "C1,a,b\n" + ",a,\n" * 199_999), 2, "200000"
    yield "its columns", listing("a.csv", header + "C1,a,b" + ",c" * 998), 2, "1000"
    yield "its cases", listing("a.csv", header + "".join(f"C{at},a,b\n" for at in range(50_001))), 2, "50000"
    yield "a case's id", listing("a.csv", f"{header}{'C' * 61},a,b"), 2, "60"
    outline = "Feature: F\nScenario Outline: S\nWhen <a>{}\nThen b\nExamples:\n|a|\n"
    yield "a case's size", listing("a.feature", outline.format("a" * (64 << 10)) + "|1|\n"), 2, "64 KiB"
    yield "examples", listing("a.feature", outline.format("") + "|1|\n" * 501), 2, "500"


def chat() -> Iterator[tuple[str, bool]]:
    with started(Call(["chat", "--listen=127.0.0.1:0"])) as process:
        assert process.stdout
        address = process.stdout.readline().split("http://")[1].strip()

        def ask(line: str, **body: object) -> tuple[int, str]:
            method, route = line.split()
            connection = http.client.HTTPConnection(address)
            # A refusal may come before all is sent.
            with suppress(ConnectionError):
                connection.request(method, f"/api/{route}", json.dumps(body), {"content-type": "application/json"})
            answer = connection.getresponse()
            return answer.status, answer.read().decode()

        def names(limit: str, answer: tuple[int, str]) -> bool:
            return 400 <= answer[0] < 500 and limit in answer[1]

        def text(call: Call) -> str:
            return str(call.files["plan.json"])

        def edited(name: str, times: int, size: int) -> tuple[int, str]:
            answer = ask("POST conversations", id=name, plan_text=text(plan()))
            for revision in range(1, times + 1):
                other = text(plan(name=str(revision).ljust(size, "a")))
                answer = ask(f"PUT conversations/{name}/plan", revision=revision, plan_text=other)
                if answer[0] != 200:
                    break
            return answer

        yield "a request's body", names("1 MiB", ask("POST conversations", sentence="a" * MIB))
        yield "a search", names("200", ask(f"GET skills?query={'a' * 201}"))
        ask("POST conversations", id="matrix-of-501", plan_text=text(matrix({"a": list(range(501))})))
        yield "cases in a chat's run", names("500", ask("POST conversations/matrix-of-501/run", revision=1))
        yield "a conversation's entries", names("200", edited("many-entries", times=200, size=1))
        yield "a conversation's size", names("32 MiB", edited("large-entries", times=34, size=MIB - 1000))


def main() -> None:
    failed = []
    for group in (plans, projects, written_cases):
        for name, call, code, limit in group():
            ended = run(call)
            said = re.sub(r"(?<=\d),(?=\d{3})", "", ended.text)
            print(f"{name}: exit {ended.code} in {ended.seconds:.2f} s")
            if ended.code != code or not re.search(rf"(?<![\w:.]){limit}\b(?! *\|)", said):
                failed.append(f"{name}: wanted exit {code} and {limit!r}, got {ended.text[:600]}")
    for name, is_refused in chat():
        print(f"{name}: {'refused' if is_refused else 'NOT refused by name'}")
        failed += [] if is_refused else [name]
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
