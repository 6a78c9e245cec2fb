"""Measures the peak memory for large responses. Each run is capped at 1 GiB, and must end with a verdict."""

import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path

from harness import ASSERT, MIB, Call, content, get, plan, started

LARGE = 30 * MIB
ORDERS = content("orders", LARGE).count(b'"id"')


def peak_mebibytes(call: Call, exit_code: int) -> float:
    """Reads the peak from /proc while the program runs, because a child's own figure would include Python's memory."""
    with started(call) as process:
        assert process.stdout
        threading.Thread(target=process.stdout.read).start()
        peak, status = 0, Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            peak = max([peak, *(int(line.split()[1]) for line in status.read_text().splitlines() if "VmHWM" in line)])
            time.sleep(0.002)
        if process.returncode != exit_code:
            sys.exit(f"{call.arguments} ended with {process.returncode}")
        return peak / 1024


def one_reply(size: int, check: dict[str, object], kind: str = "orders") -> Call:
    step = get(kind, size, id="one", outputs_as="got")
    call = plan("run", plan=[step], asserts=[check if "expr" in check else {"step": "one", **check}])
    call.arguments += ["--html", "report.html", "--junit", "report.xml"]
    return call


def many_replies(count: int, check: Mapping[str, object], *later: dict[str, object]) -> Call:
    step = get("orders", "$item", id="one", outputs_as="got", for_each=[MIB] * count)
    return plan("run", plan=[step, *later], asserts=[{"step": "one", **check}])


def main() -> None:
    idle = peak_mebibytes(one_reply(1_000, ASSERT), 0)
    print(f"A small response takes {idle:.0f} MiB. Beyond that, one response of 30 MiB takes:")
    checks: dict[str, tuple[dict[str, object], int]] = {
        "an assert on one field": ({"field": "total", "expected": ORDERS}, 0),
        "the length of its list": ({"field": "items", "op": "length", "expected": ORDERS}, 0),
        "the same, failing": ({"field": "items", "op": "length", "expected": 1}, 1),
        "a filter": ({"field": "items[?@.id == 7].status", "expected": ["PAID"]}, 0),
        "an expression on one field": ({"expr": "got.total > 7"}, 0),
        "an expression on its list": ({"expr": "size(got.items) == got.total"}, 0),
        "an expression past its limits": ({"expr": "got.items.all(item, item.id >= 0)"}, 1),
    }
    for name, (check, exit_code) in checks.items():
        peak = peak_mebibytes(one_reply(LARGE, check), exit_code) - idle
        print(f"  {name:30} {peak:4.0f} MiB, {peak * MIB / LARGE:.1f} times its size")
    peak = peak_mebibytes(one_reply(4_999_999, {"op": "length", "expected": 4_999_999}, "items"), 0) - idle
    print(f"A list of 5,000,000 zeros takes {peak:.0f} MiB, {peak * MIB / 15e6:.1f} times its size.")

    print("A for_each over 30 and 90 responses of 1 MiB takes:")
    total: dict[str, object] = {"field": "total", "op": "gt", "expected": 7}
    readers: dict[str, tuple[Mapping[str, object], list[dict[str, object]]]] = {
        "an assert on one field": (total, []),
        "a later step reads one field": (ASSERT, [get("bytes", "$item", for_each="$got[*].total")]),
        "an assert on each whole list": ({"field": "items[*].status", "op": "not_contains", "expected": "LOST"}, []),
    }
    for name, (reader, later) in readers.items():
        few, many = (peak_mebibytes(many_replies(count, reader, *later), 0) - idle for count in (30, 90))
        print(f"  {name:30} {few:4.0f} and {many:4.0f} MiB, {(many - few) / 60:.2f} MiB for each further response")


if __name__ == "__main__":
    main()
