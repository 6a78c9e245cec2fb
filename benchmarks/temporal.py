"""Runs one suite on Temporal workers and in shards, against a slow service and a quick one."""

import json
import os
import secrets
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SKILLFLOW = str(Path(sys.argv[1]).resolve())
ENVIRONMENT = {"PATH": os.environ["PATH"], "SKILLFLOW_PAYLOAD_KEY": secrets.token_hex(32)}
SLOW_SECONDS = 0.5
STEPS_AT_ONCE = 4
ROUNDS = 3


class Service(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    served: list[str] = []

    def do_POST(self) -> None:
        self.served.append(self.path)
        time.sleep(SLOW_SECONDS if self.path == "/slow" else 0)
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", "4")
        self.end_headers()
        self.wfile.write(b"true")

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def running(command: list[str], folder: Path) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, env=ENVIRONMENT, stdout=quiet, stderr=quiet) as process:
        try:
            yield
        finally:
            process.terminate()


class Bench:
    def __init__(self, folder: Path, address: str) -> None:
        self.folder, self.address, self.steps = folder, address, 0

    def write_suite(self, path: str, cases: int, steps: int) -> None:
        calls = [{"skill": "call", "id": f"call{at}", "inputs": {"path": path}} for at in range(steps)]
        plan = {
            "matrix": {"row": list(range(cases))},
            "vars": {"row": "$matrix.row"},
            "plan": calls,
            "asserts": [{"step": calls[-1]["id"], "expected": True}],
        }
        (self.folder / "plan.json").write_text(json.dumps(plan))
        self.steps = cases * steps

    def steps_a_second(self, runs: list[list[str]]) -> float:
        """The median over whole processes, side by side. Every case must pass, and the service must see each step."""
        rates = []
        for _ in range(ROUNDS):
            before, started, quiet = len(Service.served), time.perf_counter(), subprocess.DEVNULL
            commands = [[SKILLFLOW, "run", "plan.json", *flags] for flags in runs]
            all_runs = [
                subprocess.Popen(one, cwd=self.folder, env=ENVIRONMENT, stdout=quiet, stderr=quiet) for one in commands
            ]
            assert [run.wait() for run in all_runs] == [0] * len(runs)
            rates.append(self.steps / (time.perf_counter() - started))
            assert len(Service.served) - before == self.steps
        return statistics.median(rates)

    def on_workers(self, workers: int, slots: int, cases_at_once: int) -> float:
        temporal = ["--temporal", self.address, "--task-queue", secrets.token_hex(4)]
        with ExitStack() as stack:
            for _ in range(workers):
                stack.enter_context(running([SKILLFLOW, "worker", *temporal, f"--jobs={slots}"], self.folder))
            return self.steps_a_second([[*temporal, f"--jobs={cases_at_once}"]])

    def in_shards(self, shards: int, jobs: int) -> float:
        return self.steps_a_second([[f"--shard={at + 1}/{shards}", f"--jobs={jobs}"] for at in range(shards)])


def measure(bench: Bench) -> None:
    bench.write_suite("slow", cases=60, steps=4)
    for count in (1, 2, 3):
        workers = bench.on_workers(count, STEPS_AT_ONCE, cases_at_once=2 * count * STEPS_AT_ONCE)
        shards = bench.in_shards(count, STEPS_AT_ONCE)
        print(f"slow service, {count}: workers {workers:.1f}/s, shards {shards:.1f}/s, ratio {workers / shards:.2f}")
    bench.write_suite("quick", cases=200, steps=4)
    workers, shards = bench.on_workers(3, 16, cases_at_once=48), bench.in_shards(3, 16)
    print(f"quick service, 3: workers {workers:.0f}/s, shards {shards:.0f}/s, ratio {workers / shards:.3f}")
    bench.write_suite("quick", cases=1, steps=100)
    remote, local = 1000 / bench.on_workers(1, 1, cases_at_once=1), 1000 / bench.in_shards(1, 1)
    print(f"one step after another: {remote:.1f} ms on a worker, {local:.1f} ms locally")


def main() -> None:
    service = Server(("127.0.0.1", 0), Service)
    threading.Thread(target=service.serve_forever, daemon=True).start()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = ["temporal", "server", "start-dev", "--headless", "--ip=127.0.0.1", f"--port={port}", *sys.argv[2:]]
    with tempfile.TemporaryDirectory() as name, running(serve, Path(name)):
        (Path(name) / "skillflow.toml").write_text(
            f'[services.api]\nbase_url = "http://127.0.0.1:{service.server_port}"\n'
            '[skills.call]\nmethod = "POST"\npath = "/{path}"\ninputs.path = "string"\n'
        )
        ask = ["temporal", "workflow", "count", f"--address=127.0.0.1:{port}"]
        assert any(subprocess.run(ask, capture_output=True).returncode == 0 for _ in range(300)), "no Temporal"
        measure(Bench(Path(name), f"127.0.0.1:{port}"))


if __name__ == "__main__":
    main()
