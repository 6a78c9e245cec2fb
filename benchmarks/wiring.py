"""How often an inferred entity leads to the labelled field: wiring.py OPENAPI_DOCUMENT LABELLED_FLOWS.jsonl

A flow's `gold` lists calls as {"op": operationId, "args": {parameter: "$STEP.field.path"}}.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

SKILLFLOW = Path(__file__).resolve().parent.parent / "target/dist/skillflow"


def letters(name: str) -> str:
    return name.lower().replace("_", "")


def catalogue(document: Path) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([SKILLFLOW, "init", "--openapi", document], cwd=folder, check=True, capture_output=True)
        listed = subprocess.check_output([SKILLFLOW, "skills", "--json"], cwd=folder)
    return {letters(skill["name"]): skill for skill in json.loads(listed)}


def verdict(consumer: dict[str, Any], parameter: str, producer: dict[str, Any], path: str) -> str:
    entity = consumer["inputs"]["properties"][parameter].get("x-entity", {}).get("name")
    offered = [note["path"] for note in producer["outputs"].get("x-entities", []) if note["name"] == entity]
    if not offered:
        return "not wired to that step"
    return "right" if ".".join(offered[0]) == re.sub(r"\b\d+\b", "*", path) else "another field"


def main() -> None:
    skills, verdicts = catalogue(Path(sys.argv[1]).resolve()), {}
    for line in Path(sys.argv[2]).read_text().splitlines():
        calls = json.loads(line)["gold"]
        for call in calls:
            for parameter, value in call.get("args", {}).items():
                if found := re.fullmatch(r"\$(\d+)\.(.+)", str(value)):
                    source, path = calls[int(found[1])]["op"], found[2]
                    link = f"{call['op']}.{parameter} from {source}.{path}"
                    verdicts[link] = verdict(skills[letters(call["op"])], parameter, skills[letters(source)], path)
    print(*(f"{result}: {link}" for link, result in verdicts.items() if result != "right"), sep="\n")
    print(f"{len(verdicts)} distinct links:", dict(Counter(verdicts.values())))


if __name__ == "__main__":
    main()
