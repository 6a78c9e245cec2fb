"""A helper from an older suite, wrapped as a skill: JSON in on stdin, JSON out on stdout."""

import json
import sys
from decimal import ROUND_DOWN, Decimal

CENT = Decimal("0.01")


def discounted_total(price: Decimal, quantity: int, percent: int) -> Decimal:
    total = price * quantity
    return total - (total * percent / 100).quantize(CENT, ROUND_DOWN)


def main() -> None:
    inputs = json.load(sys.stdin, parse_float=Decimal)
    if not 0 <= inputs["percent"] <= 100:
        # Any exit code but 0 fails the step, and stderr goes into the report.
        sys.exit(f"percent must be from 0 to 100, not {inputs['percent']}")
    total = discounted_total(Decimal(inputs["price"]), inputs["quantity"], inputs["percent"])
    json.dump({"total": float(total)}, sys.stdout)


if __name__ == "__main__":
    main()
