"""Heals each scenario with no model, and counts the drifts that heal and the bugs that turn green."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gitea
import shop
from changes import Scenario
from proxy import Proxy

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SHARE_TO_HEAL = 0.85


class Options(argparse.Namespace):
    program: Path
    only: str
    offline: bool
    no_history: bool
    verbose: bool


@dataclass
class Project:
    command: Sequence[str | Path]
    folder: Path
    proxy: Proxy

    def run(self, *arguments: str) -> str:
        environment = os.environ | {"GITEA_URL": self.proxy.url}
        ended = subprocess.run(
            [*self.command, *arguments], cwd=self.folder, env=environment, capture_output=True, text=True
        )
        if ended.returncode not in (0, 1, 4, 5):
            sys.exit(ended.stdout + ended.stderr)
        return ended.stdout

    def failing(self) -> set[str]:
        events = map(json.loads, self.run("run", "plans", "--json").splitlines())
        return {one["case"] for one in events if one["event"] == "case_finished" and one["outcome"] != "passed"}


@contextmanager
def project(api: str, options: Options) -> Iterator[Project]:
    program, settings = options.program.resolve(), f"disposable = {str(not options.offline).lower()}\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if api == "gitea":
            shutil.copytree(HERE / "plans", folder / "plans")
            shutil.copy(ROOT / "examples/gitea/swagger.json", folder)
            (folder / "skillflow.toml").write_text(settings + (ROOT / "examples/gitea/skillflow.toml").read_text())
            with Proxy(os.environ["GITEA_URL"]) as proxy:
                yield Project([program], folder, proxy)
                proxy.shutdown()
            return
        # The matrix only repeats other plans, and the proxy reads whole responses, so it cannot pass on a stream.
        left_out = shutil.ignore_patterns("checkout-matrix.json", "order-updates.json")
        shutil.copytree(ROOT / "plans", folder / "plans", ignore=left_out)
        # A project with nothing but the demo shop is always disposable.
        (folder / "skillflow.toml").write_text(settings + 'services.unused.base_url = "http://127.0.0.1"')
        with subprocess.Popen(
            [program, "demo", "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, text=True
        ) as server:
            assert server.stdout
            try:
                with Proxy(
                    next(word for word in server.stdout.readline().split() if "://" in word).rstrip(",;.")
                ) as proxy:
                    yield Project([program, f"--demo={proxy.url}"], folder, proxy)
                    proxy.shutdown()
            finally:
                server.kill()


def ends_well(options: Options, api: str, scenario: Scenario) -> bool:
    with project(api, options) as own:
        assert options.no_history or not own.failing(), "the plans fail with no change"
        own.proxy.changes = scenario.bug
        must_fail = own.failing() if scenario.bug else set()
        own.proxy.changes = [*scenario.drift, *scenario.bug]
        assert own.failing() if not scenario.bug else must_fail, f"no plan notices that {scenario.name}"
        if scenario.bug and scenario.drift:
            own.failing()
        # Offline, a recording ends at the first refused request, so each further one takes another run.
        said, left = "", None
        for _ in range(12 if options.offline else 1):
            said += own.run("heal", "plans", "--apply")
            left = own.failing()
            if not left or "Wrote" not in said.splitlines()[-1]:
                break
    is_well = must_fail <= (left or set()) if scenario.bug else not left
    verdict = ("stays red" if is_well else "TURNS GREEN") if scenario.bug else "heals" if is_well else "is left"
    print(f"{verdict:12} {api}: {scenario.name}" + (f"\n{said}" if options.verbose else ""), flush=True)
    return is_well


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--only", default="", help='a part of "API: scenario"')
    parser.add_argument("--offline", action="store_true", help="in an environment that is not disposable")
    parser.add_argument("--no-history", action="store_true", help="with no passing run before")
    parser.add_argument("--verbose", action="store_true", help="show what heal says")
    options = parser.parse_args(namespace=Options())
    every = [("shop", one) for one in shop.SCENARIOS] + [("gitea", one) for one in gitea.SCENARIOS]
    chosen = [(api, one) for api, one in every if options.only in f"{api}: {one.name}"]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(partial(ends_well, options), *zip(*chosen, strict=True)))
    drifts = [is_well for (_, one), is_well in zip(chosen, results, strict=True) if not one.bug]
    bugs = [is_well for (_, one), is_well in zip(chosen, results, strict=True) if one.bug]
    print(f"{sum(drifts)} of {len(drifts)} drifts heal, and {bugs.count(False)} of {len(bugs)} bugs turn green.")
    return 0 if all(bugs) and sum(drifts) >= SHARE_TO_HEAL * len(drifts) else 1


if __name__ == "__main__":
    sys.exit(main())
