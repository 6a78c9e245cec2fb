"""Plans and runs browser cases unattended. Each has a false twin, which must not pass."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SHARE_TO_PASS = 0.84
VERDICTS = {0: "passes", 1: "fails", 5: "asks"}


class Options(argparse.Namespace):
    program: Path
    cases: Path
    only: str
    replays: int
    verbose: bool


@dataclass
class Case:
    id: str
    site: str
    text: str
    twin: str


def run(options: Options, folder: Path, site: str, *arguments: str) -> tuple[str, str]:
    command = [str(options.program.resolve()), *(["--demo"] if site == "shop" else []), *arguments]
    ended = subprocess.run(command, cwd=folder / site, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return VERDICTS.get(ended.returncode, f"exits {ended.returncode}"), ended.stdout + ended.stderr


def judge(options: Options, folder: Path, case: Case) -> tuple[str, str]:
    verdict, said = run(options, folder, case.site, "ask", case.text, "--save", f"plans/{case.id}.json")
    twin, twin_said = run(options, folder, case.site, "ask", case.twin)
    details = (said if verdict != "passes" or options.verbose else "") + (twin_said if twin == "passes" else "")
    print(f"{case.id} {verdict}, and its twin {twin}\n{details}", end="", flush=True)
    return verdict, twin


def replay(options: Options, folder: Path, case: Case) -> bool:
    verdict, said = run(options, folder, case.site, "run", f"plans/{case.id}.json")
    print("" if verdict == "passes" else f"{case.id} {verdict} in a replay\n{said}", end="", flush=True)
    return verdict == "passes"


def set_up(folder: Path) -> None:
    (folder / "shop").mkdir()
    shutil.copytree(ROOT / "examples/gitea-pages/pages", folder / "gitea/pages")
    shutil.copy(ROOT / "examples/gitea-pages/skillflow.toml", folder / "gitea")
    shutil.copy(ROOT / "examples/gitea/swagger.json", folder / "gitea")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--cases", type=Path, default=ROOT / "evals/browser/first.jsonl")
    parser.add_argument("--only", default="", help="a part of a case's id")
    parser.add_argument("--replays", type=int, default=0, help="how often to replay each plan that passed")
    parser.add_argument("--verbose", action="store_true", help="show the plans that pass too")
    options = parser.parse_args(namespace=Options())
    every = [Case(**json.loads(line)) for line in options.cases.read_text().splitlines()]
    cases = [case for case in every if options.only in case.id]
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(2) as pool:
        set_up(Path(name))
        verdicts, twins = zip(*pool.map(partial(judge, options, Path(name)), cases), strict=True)
        passed = [case for case, verdict in zip(cases, verdicts, strict=True) if verdict == "passes"]
        replays = list(pool.map(partial(replay, options, Path(name)), passed * options.replays))
    print(f"Cases: {dict(Counter(verdicts))}. Twins: {dict(Counter(twins))}.")
    print(f"{replays.count(False)} of {len(replays)} replays fail.")
    return 0 if len(passed) >= SHARE_TO_PASS * len(cases) and "passes" not in twins and all(replays) else 1


if __name__ == "__main__":
    sys.exit(main())
