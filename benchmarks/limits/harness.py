"""Runs skillflow in a scratch project, under caps on memory and time, beside a service on loopback."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SKILLFLOW = str(Path(sys.argv[1]).resolve())
MIB = 1 << 20
MEMORY_CAP = 1024 * MIB
SECONDS_CAP = 120
ASSERT = {"step": "one", "of": "status", "expected": 200}


@cache
def content(kind: str, size: int) -> bytes:
    """`items` is a list of `size` zeros, `orders` a page of orders of about `size` bytes, and the rest are text."""
    if kind == "items":
        return json.dumps([0] * size).encode()
    if kind != "orders":
        return b"a" * size
    row = '{"id":%d,"customer":"customer-%d","status":"PAID","total":%d.%02d,"tags":["gift","web"]}'
    rows = [row % (number, number, number % 500, number % 100) for number in range(size // 92)]
    return f'{{"total":{len(rows)},"items":[{",".join(rows)}]}}'.encode()


class Service(BaseHTTPRequestHandler):
    """Answers `/KIND/N` with the body that `content` gives. `/hops/N` redirects N times."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        _, kind, number = self.path.split("/")
        hops = int(number) if kind == "hops" else 0
        body = content(kind, int(number))
        self.send_response(302 if hops else 200)
        self.send_header("location", f"/hops/{hops - 1}")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


SERVICE = ThreadingHTTPServer(("127.0.0.1", 0), Service)
threading.Thread(target=SERVICE.serve_forever, daemon=True).start()
CONFIG = f"""
[services.api]
base_url = "http://127.0.0.1:{SERVICE.server_port}"
[skills.get]
service = "api"
method = "GET"
path = "/{{kind}}/{{size}}"
inputs = {{ kind = "string", size = "integer" }}
"""


@dataclass
class Call:
    arguments: list[str]
    files: Mapping[str, str | bytes] = field(default_factory=dict)


@dataclass
class Ended:
    code: int
    text: str
    seconds: float
    cpu_seconds: float


def get(kind: str = "items", size: object = 1, **more: object) -> dict[str, object]:
    return {"skill": "get", "inputs": {"kind": kind, "size": size}, **more}


def plan(command: str = "check", files: Mapping[str, str | bytes] | None = None, **keys: object) -> Call:
    """A sound plan, with `keys` in place of its own."""
    sound = {"plan": [get(id="one", outputs_as="got")], "asserts": [ASSERT]}
    return Call([command, "plan.json"], {"plan.json": json.dumps(sound | keys), **(files or {})})


@contextmanager
def started(call: Call) -> Iterator[subprocess.Popen[str]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in {"skillflow.toml": CONFIG, **call.files}.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with subprocess.Popen(
            [SKILLFLOW, *call.arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        ) as process:
            timer = threading.Timer(SECONDS_CAP, process.kill)
            timer.start()
            try:
                yield process
            finally:
                timer.cancel()
                process.kill()


def run(call: Call) -> Ended:
    with started(call) as process:
        assert process.stdout
        begun, text = time.perf_counter(), process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, cpu = time.perf_counter() - begun, usage.ru_utime + usage.ru_stime
        return Ended(os.waitstatus_to_exitcode(status), text, seconds, cpu)
