"""How many of a document's id inputs can be fed from another operation's reply: wiring_share.py SKILLFLOW DOCUMENT...

The id inputs are those in a path, and those in a query or a body that are called `id` or end in `_id` or `Id`.
With --sample N, it also prints N of the links of each document, chosen with a fixed seed, for somebody to judge.
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Any


def catalogue(program: Path, document: Path) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([program, "init", "--openapi", document], cwd=folder, check=True, capture_output=True)
        return list(json.loads(subprocess.check_output([program, "skills", "--json"], cwd=folder)))


def links(skills: list[dict[str, Any]]) -> list[tuple[str, str | None]]:
    """Each id input, with one place that it can come from. A skill that takes an entity is no source of it."""
    sources: dict[str, str] = {}
    for skill in sorted(skills, key=lambda skill: (skill["effect"] == "write", -len(skill["name"]))):
        inputs = skill["inputs"]["properties"]
        taken = {inputs[name].get("x-entity", {}).get("name") for name in skill["inputs"].get("required", [])}
        for note in skill["outputs"].get("x-entities", []):
            if note["name"] not in taken and not ("*" in note["path"] and note["name"] in sources):
                sources[note["name"]] = f"{skill['name']}.{'.'.join(note['path'])}"
    return [
        (f"{skill['name']}.{name}", sources.get(schema.get("x-entity", {}).get("name")))
        for skill in skills
        for name, schema in skill["inputs"]["properties"].items()
        if schema["x-in"] == "path" or schema["x-in"] != "header" and re.search(r"(^|_)g?id$|[a-z]Id$", name)
    ]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("program", type=Path)
    parser.add_argument("documents", type=Path, nargs="+")
    parser.add_argument("--sample", type=int, default=0)
    arguments = parser.parse_args()
    for document in arguments.documents:
        inputs = links(catalogue(arguments.program.resolve(), document.resolve()))
        wired = [f"    {name} from {source}" for name, source in inputs if source]
        print(f"{document.name}: {len(wired)} of {len(inputs)} id inputs are wired")
        for line in random.Random(1).sample(wired, min(arguments.sample, len(wired))):
            print(line)


if __name__ == "__main__":
    main()
