"""Does `strength` predict which plans catch bugs? Each is tried as it is written, weakened, and after `--apply`."""

import argparse
import json
import sys
from pathlib import Path
from statistics import mean
from typing import Any

import gitea
import shop
from measure import Options, Project, project

CLEAN_RUNS = 20
SHARE_TO_CATCH = 0.9
BUGS = {"shop": shop.SCENARIOS, "gitea": gitea.SCENARIOS}
# By file: its score, and the bugs that it catches.
Tried = dict[str, tuple[float, set[str]]]


def weaken(path: Path) -> None:
    """Each check of a value becomes a check that the call succeeded, and each refusal may have any 4xx."""
    plan = json.loads(path.read_text())
    if "inputs" in plan or "outputs" in plan:
        return
    refused = [step for step in plan["plan"] if isinstance(step.get("expect_error"), dict)]
    for step in refused:
        step["expect_error"] = {"status": "4xx"}
    last: dict[str, Any] = [step for step in plan["plan"] if "skill" in step][-1]
    succeeds = {"step": last.setdefault("id", "last"), "of": "status", "op": "lt", "expected": 300}
    plan["asserts"] = [] if refused else [succeeds]
    # An axis that only the asserts read would now be an error.
    plan["matrix"] = {
        name: own for name, own in plan.get("matrix", {}).items() if f"matrix.{name}" in json.dumps(plan["plan"])
    }
    path.write_text(json.dumps({key: part for key, part in plan.items() if part}, indent=2))


def failing_files(own: Project) -> set[str]:
    events = map(json.loads, own.run("run", "plans", "--json").splitlines())
    return {one["file"] for one in events if one["event"] == "case_finished" and one["outcome"] != "passed"}


def try_bugs(api: str, own: Project) -> Tried:
    measured = json.loads(own.run("strength", "plans", "--json"))["plans"]
    assert not any(plan["error"] for plan in measured), measured
    tried: Tried = {plan["file"]: (plan["score"], set()) for plan in measured}
    for scenario in (one for one in BUGS[api] if one.bug and not one.drift):
        own.proxy.changes = scenario.bug
        for file in failing_files(own):
            tried[file][1].add(f"{api}: {scenario.name}")
    own.proxy.changes = []
    return {f"{api}/{file}": result for file, result in tried.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--clean-runs", type=int, default=CLEAN_RUNS)
    given, options = parser.parse_args(), Options()
    options.program, options.offline = given.program, False
    suites: dict[str, Tried] = {"as written": {}, "weakened": {}, "after --apply": {}}
    alarms = 0
    for api in BUGS:
        with project(api, options) as own:
            suites["as written"] |= try_bugs(api, own)
            for path in own.folder.glob("plans/**/*.json"):
                weaken(path)
            suites["weakened"] |= try_bugs(api, own)
            own.run("strength", "plans", "--apply")
            suites["after --apply"] |= try_bugs(api, own)
            alarms += sum(len(failing_files(own)) for _ in range(given.clean_runs))
    bugs = {f"{api}: {one.name}" for api in BUGS for one in BUGS[api] if one.bug and not one.drift}
    caught = {name: set().union(*(own for _, own in suite.values())) for name, suite in suites.items()}
    for name, suite in suites.items():
        mean_score = mean(score for score, _ in suite.values())
        print(f"{name:14} mean score {mean_score:.0%}, catches {len(caught[name])} of {len(bugs)} bugs")
    print("Still missed:", sorted(bugs - caught["after --apply"]))
    # A plan can only catch a bug on a route that it calls, so each is held against what some form of it catches.
    within_reach = {file: set().union(*(suite[file][1] for suite in suites.values())) for file in suites["weakened"]}
    shares = [
        (score, len(own) / len(within_reach[file]))
        for suite in suites.values()
        for file, (score, own) in suite.items()
        if within_reach[file]
    ]
    bands = {"under 40%": (0.0, 0.4), "40% to 79%": (0.4, 0.8), "80% or more": (0.8, 1.1)}
    means = []
    for band, (low, high) in bands.items():
        inside = [share for score, share in shares if low <= score < high]
        means.append(mean(inside or [0]))
        print(f"{len(inside)} plans that score {band} catch {means[-1]:.0%} of the bugs within their reach")
    print(f"{alarms} false alarms in {given.clean_runs} clean runs")
    return (
        0 if alarms == 0 and means[0] < means[-1] and len(caught["after --apply"]) >= SHARE_TO_CATCH * len(bugs) else 1
    )


if __name__ == "__main__":
    sys.exit(main())
