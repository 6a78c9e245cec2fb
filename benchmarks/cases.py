"""Times `cases` on a sheet of 500 rows and on one of 5,000. Takes the program to time."""

import csv
import resource
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(program: Path, *flags: str, folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([program, "--demo", "cases", "cases.csv", *flags], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def costs(program: Path, rows: int) -> list[float]:
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "cases.csv").open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["ID", "Preconditions", "Steps", "Expected"])
            for row in range(1, rows + 1):
                writer.writerow([f"T-{row}", "Logged in", f"Order {row} normal products", f"The total is {row * 25}"])
        return [seconds(program, folder=folder), seconds(program, "--check", folder=folder)]


def main() -> None:
    few, many = (costs(Path(sys.argv[1]).resolve(), rows) for rows in (500, 5000))
    for name, small, large in zip(["import", "--check"], few, many, strict=True):
        print(f"{name:8} 500 rows {small:6.2f} s, 5,000 rows {large:6.2f} s  {large / small:.1f} times")


if __name__ == "__main__":
    main()
