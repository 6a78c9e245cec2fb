"""Replays one flow with skillflow, Hurl, k6 and a bare reqwest loop against nginx, and counts the requests there."""

import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
SKILLFLOW = str(HERE.parent.parent / "target/dist/skillflow")
FLOOR = str(HERE.parent.parent / "target/dist/floor")
ADDRESS = f"127.0.0.1:{sys.argv[1]}"
ENVIRONMENT = {"PATH": os.environ["PATH"], "SHOP": f"http://{ADDRESS}", "K6_NO_USAGE_REPORT": "true"}
ROUNDS = {1_000: 9, 10_000: 3}


class Cost(NamedTuple):
    wall: float
    cpu: float
    mebibytes: float


def requests_served() -> int:
    connection = http.client.HTTPConnection(ADDRESS)
    connection.request("GET", "/count")
    return int(connection.getresponse().read().splitlines()[2].split()[2])


def commands(folder: Path, flows: int, status: str) -> dict[str, list[str]]:
    """Writes the flows, which expect `status` at their end."""
    folder.mkdir()
    shutil.copy(HERE / "skillflow.toml", folder)
    for kind, files in [("json", flows), ("hurl", flows), ("k6", 1)]:
        text = (HERE / f"flow.{kind}").read_text().replace("PAID", status)
        (folder / kind).mkdir()
        for number in range(files):
            (folder / kind / f"{number}.{kind}").write_text(text.replace("NUMBER", f"{number:05}"))
    ours = [SKILLFLOW, "run", "json", "--jobs", "8"]
    return {
        "skillflow": ours,
        "Hurl": ["hurl", "--test", "--jobs", "8", "--variable", f"shop=http://{ADDRESS}", "hurl"],
        "k6": ["k6", "run", "--quiet", "--address", "127.0.0.1:0", "-u", "8", "-i", str(flows), "k6/0.k6"],
        "reqwest alone": [FLOOR, str(flows), status],
        "skillflow --junit": [*ours, "--junit", "report.xml"],
        "skillflow --html": [*ours, "--html", "report.html"],
    }


def measure(command: list[str], folder: Path, requests: int, passes: bool = True) -> Cost:
    before, started = requests_served(), time.perf_counter()
    # A child of Python would count Python's memory as its own.
    timed = ["/usr/bin/time", "--format=%M", "--output=memory", *command]
    with (folder / "output").open("w") as output:
        child = subprocess.Popen(timed, cwd=folder, env=ENVIRONMENT, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    wall, served = time.perf_counter() - started, requests_served() - before - 1
    if (status == 0, served) != (passes, requests):
        sys.exit(f"{command}: status {status} after {served} requests\n{(folder / 'output').read_text()[-2000:]}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, int((folder / "memory").read_text().split()[-1]) / 1024)


def compare(folder: Path, flows: int) -> Cost:
    tools = commands(folder, flows, "PAID")
    rounds = [[measure(command, folder, 6 * flows) for command in tools.values()] for _ in range(ROUNDS[flows])]
    runs = dict(zip(tools, zip(*rounds, strict=True), strict=True))
    costs = {name: Cost(*map(statistics.median, zip(*own, strict=True))) for name, own in runs.items()}
    best = Cost(*map(min, costs["Hurl"], costs["k6"]))
    print(f"{flows:,} flows, {6 * flows:,} requests counted in each run; in brackets, over the better peer's")
    for name, (wall, cpu, mebibytes) in costs.items():
        times = f"wall {wall:6.3f} s ({wall / best.wall:.2f})  CPU {cpu:6.3f} s ({cpu / best.cpu:.2f})"
        print(f"  {name:18} {times}  peak {mebibytes:4.0f} MiB ({mebibytes / best.mebibytes:.2f})")
    return costs["skillflow"]


class Slow(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        time.sleep(0.1)
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n")


def slow_reads(folder: Path, reads: int) -> float:
    """The case's own time, in milliseconds."""
    steps = [{"skill": "get_product", "inputs": {"type": "vip"}, "id": f"read{number}"} for number in range(reads)]
    asserts = [{"step": step["id"], "of": "status", "expected": 200} for step in steps]
    (folder / "reads.json").write_text(json.dumps({"plan": steps, "asserts": asserts}))
    ThreadingHTTPServer.request_queue_size = 64
    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = {"SHOP": f"http://127.0.0.1:{server.server_port}"}
        events = subprocess.check_output([SKILLFLOW, "run", "reads.json", "--json"], cwd=folder, env=environment)
        server.shutdown()
    return float(json.loads(events.splitlines()[-1])["duration_ms"])


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "nginx.conf").write_text((HERE / "nginx.conf").read_text().replace("ADDRESS", ADDRESS))
        with subprocess.Popen(["nginx", "-p", name, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                time.sleep(1)
                # Each tool must notice a wrong status, or it is not checking.
                for command in commands(folder / "wrong", 8, "LOST").values():
                    measure(command, folder / "wrong", 48, passes=False)
                few, many = (compare(folder / str(flows), flows) for flows in ROUNDS)
            finally:
                nginx.terminate()
        print(f"skillflow's CPU time at 10,000 flows is {many.cpu / few.cpu:.1f} times that at 1,000")
        one, eight = (slow_reads(folder / "wrong", reads) for reads in (1, 8))
        print(f"8 reads of 100 ms take {eight:.0f} ms, {eight / one:.2f} times one")


if __name__ == "__main__":
    main()
