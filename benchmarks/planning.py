"""Times `plan` of one sentence on Gitea's catalogue, and on eleven times that, beside the program's start-up."""

import subprocess
import tempfile
from pathlib import Path

from large_catalogue import ROOT, check_command, medians

SENTENCE = 'create a repo named demo, open an issue "Typo", comment "Seen", close it, and check its state is closed'


def main() -> None:
    subprocess.run(["cargo", "build", "--profile=dist", "--locked", "--features=grpc"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        checks = [check_command(folder / str(times), times) for times in (1, 11)]
        # With copies of every skill the planner has questions, which `--json` prints and `true` forgives.
        plans = [["sh", "-c", '"$@" || true', "sh", *check[:3], "plan", "--json", SENTENCE] for check in checks]
        start, large_start, plan, large_plan = medians(checks + plans, folder / "times.json")
    print(f"467 skills    start-up {start:6.1f} ms, plan {plan:6.1f} ms  {plan / start:.1f} times start-up")
    print(f"5,137 skills  start-up {large_start:6.1f} ms, plan {large_plan:6.1f} ms  {large_plan / plan:.1f} times it")


if __name__ == "__main__":
    main()
