"""Times `check` of one plan on Gitea's catalogue, and on ten times that, beside Hurl's run of six requests."""

import json
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples/gitea"
SKILLFLOW = str(ROOT / "target/dist/skillflow")


def multiplied(text: str, times: int) -> dict[str, Any]:
    """Each copy has its own paths, operation ids and schemas."""
    document: dict[str, Any] = json.loads(text)
    for number in range(1, times):
        copy = json.loads(re.sub(r'("#/(?:definitions|responses)/|"operationId": ")', rf"\1copy{number}", text))
        for key, prefix in [("paths", "/copy"), ("definitions", "copy"), ("responses", "copy")]:
            document[key] |= {f"{prefix}{number}{name}": value for name, value in copy[key].items()}
    return document


def check_command(folder: Path, times: int) -> list[str]:
    shutil.copytree(EXAMPLE, folder)
    document = multiplied((EXAMPLE / "swagger.json").read_text(), times)
    (folder / "swagger.json").write_text(json.dumps(document, indent=2))
    return [SKILLFLOW, "--config", str(folder / "skillflow.toml"), "check", str(folder / "plans/issue-life.json")]


def medians(commands: list[list[str]], report: Path) -> list[float]:
    options = ["--shell=none", "--warmup=5", "--runs=50", "--style=none", f"--export-json={report}"]
    subprocess.run(["hyperfine", *options, *map(shlex.join, commands)], check=True)
    return [result["median"] * 1000 for result in json.loads(report.read_text())["results"]]


def main() -> None:
    subprocess.run(["cargo", "build", "--profile=dist", "--locked", "--features=grpc"], cwd=ROOT, check=True)
    serve = [SKILLFLOW, "demo", "--listen", "127.0.0.1:0"]
    with tempfile.TemporaryDirectory() as name, subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as shop:
        try:
            assert shop.stdout is not None
            folder, url = Path(name), shop.stdout.readline().split()[-1]
            peer = ["hurl", "--noproxy", "*", "--variable", f"shop={url}", str(ROOT / "benchmarks/shop.hurl")]
            commands = [peer, check_command(folder / "once", 1), check_command(folder / "tenfold", 10)]
            hurl, once, tenfold = medians(commands, folder / "times.json")
        finally:
            shop.terminate()
    print(f"Hurl, six requests           {hurl:6.1f} ms")
    print(f"check                        {once:6.1f} ms  {once / hurl:.1f} times Hurl")
    print(f"check, tenfold catalogue     {tenfold:6.1f} ms  {tenfold / once:.1f} times the former")


if __name__ == "__main__":
    main()
