"""Counts the operations from which a tool gets a 2xx, through a proxy before an empty server."""

import argparse
import collections
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from base64 import b64encode
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

ROOT = Path(__file__).resolve().parent.parent.parent
OF_ONE_HOP = {"host", "connection", "content-length", "transfer-encoding"}
GITEA_PATHS, GITEA_LEFT_OUT = "^/(repos/[{]|orgs|teams)", "hooks|mirror|migrat|avatar|actions|sync"
SCHEMATHESIS_SECONDS = 240
# Only how to reach the service. There is no correction.
GITEA = """
disposable = true
[services.gitea]
base_url = "{url}/api/v1"
openapi = "{root}/examples/gitea/swagger.json"
identity = "ada"
responses = "ignore"
identities.ada = {{ headers = {{ Authorization = "token ${{GITEA_TOKEN}}" }} }}
identities.bob = {{ basic = {{ username = "bob", password = "${{GITEA_BOB_PASSWORD}}" }} }}
"""
KINTO = """
disposable = true
[services.kinto]
base_url = "{url}/v1"
openapi = "{root}/examples/kinto/swagger.json"
identity = "alice"
identities.alice = {{ basic = {{ username = "alice", password = "${{KINTO_ALICE_PASSWORD}}" }} }}
identities.bob = {{ basic = {{ username = "bob", password = "${{KINTO_BOB_PASSWORD}}" }} }}
"""


@dataclass
class Api:
    config: str
    prefix: str
    counts: Callable[[str], bool]
    authorization: Callable[[], str]
    lists: list[str]


def is_of_gitea(path: str) -> bool:
    return bool(re.search(GITEA_PATHS, path)) and not re.search(GITEA_LEFT_OUT, path)


def as_alice() -> str:
    return "Basic " + b64encode(f"alice:{os.environ['KINTO_ALICE_PASSWORD']}".encode()).decode()


APIS = {
    "gitea": Api(
        GITEA, "/api/v1", is_of_gitea, lambda: f"token {os.environ['GITEA_TOKEN']}", ["/repos/search", "/orgs"]
    ),
    "kinto": Api(KINTO, "/v1", lambda _: True, as_alice, ["/buckets"]),
}


class Counter(ThreadingHTTPServer):
    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.url = urlsplit(upstream).netloc, f"http://127.0.0.1:{self.server_port}"
        self.seen: list[tuple[str, str, int]] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """A fuzzer sends much that cannot be passed on."""


class Handler(BaseHTTPRequestHandler):
    server: Counter

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        connection = http.client.HTTPConnection(self.server.upstream)
        connection.request(
            self.command, self.path, body, {k: v for k, v in self.headers.items() if k.lower() not in OF_ONE_HOP}
        )
        with connection.getresponse() as reply:
            content = reply.read()
            self.server.seen.append((self.command, urlsplit(self.path).path, reply.status))
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in OF_ONE_HOP:
                    self.send_header(name, value.replace(self.server.upstream, urlsplit(self.server.url).netloc))
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_OPTIONS = do_TRACE = do_QUERY = answer


def describe(name: str, seen: list[tuple[str, str, int]]) -> float:
    """Prints what the requests reached, and gives the share of the operations."""
    api, document = APIS[name], json.loads((ROOT / f"examples/{name}/swagger.json").read_text())
    routes = [(verb.upper(), path) for path, item in document["paths"].items() for verb in item if verb != "parameters"]
    # A request belongs to the route with the most fixed text.
    routes.sort(key=lambda route: -len(re.sub("{.*?}", "", route[1])))
    patterns = {route: re.compile(api.prefix + re.sub(r"\\{.*?\\}", "[^/]+", re.escape(route[1]))) for route in routes}
    reached, broken = set(), set()
    for verb, path, status in set(seen):
        route = next((own for own in routes if own[0] == verb and patterns[own].fullmatch(path)), None)
        if route and api.counts(route[1]):
            reached |= {route} if 200 <= status < 300 else set()
            broken |= {route} if status >= 500 else set()
    total = sum(api.counts(path) for _, path in routes)
    print(f"a 2xx from {len(reached)} of {total} operations, a 5xx from {len(broken)}, in {len(seen)} requests")
    return len(reached) / total


def left_behind(name: str) -> int:
    api, count = APIS[name], 0
    for path in api.lists:
        request = Request(
            os.environ[f"{name.upper()}_URL"] + api.prefix + path, headers={"Authorization": api.authorization()}
        )
        with urlopen(request) as reply:
            listed = json.load(reply)
        count += len(listed["data"] if isinstance(listed, dict) else listed)
    return count


def skillflow(program: Path, name: str, least: float, counter: Counter, folder: Path) -> bool:
    (folder / "skillflow.toml").write_text(APIS[name].config.format(url=counter.url, root=ROOT))
    before, started = left_behind(name), time.monotonic()
    said = subprocess.run([program, "generate"], cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout
    print(f"{said}\ngenerate, in {time.monotonic() - started:.0f} s: ", end="")
    describe(name, counter.seen)
    # Kinto's document leaves out the file of an attachment, so no plan can send one until that proposal is taken.
    files = re.findall(r'^  (\[skills\..*\]\n)  (inputs\.\S+ = "file")', said, re.MULTILINE)
    if files and name == "kinto":
        with (folder / "skillflow.toml").open("a") as config:
            config.writelines(f"{table}{line}\n" for table, line in files)
        counter.seen.clear()
        subprocess.run([program, "generate"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        print("generate again, with the file input that it proposed: ", end="")
        describe(name, counter.seen)
    is_well = True
    for number in (1, 2):
        counter.seen.clear()
        ended = subprocess.run(
            [program, "run", "plans", "--tag", "generated"], cwd=folder, capture_output=True, text=True
        )
        shown = ended.stdout.splitlines()[-1] if ended.returncode == 0 else ended.stdout + ended.stderr
        print(f"run {number}: {shown}; ", end="")
        is_well &= describe(name, counter.seen) >= least and ended.returncode == 0
    findings = sorted(folder.glob("plans/generated/findings/*.json"))
    failing = sum(
        subprocess.run([program, "run", plan], cwd=folder, capture_output=True).returncode == 1 for plan in findings
    )
    left = left_behind(name) - before
    print(f"{failing} of {len(findings)} findings are reproduced by their plans; {left} things are left behind")
    return is_well and left == 0


def schemathesis(program: Path, name: str, counter: Counter, folder: Path) -> None:
    api = APIS[name]
    chosen = ["--include-path-regex", GITEA_PATHS, "--exclude-path-regex", GITEA_LEFT_OUT] if name == "gitea" else []
    command = [str(program), "run", f"{ROOT}/examples/{name}/swagger.json", "--url", counter.url + api.prefix, *chosen]
    limited = [
        "timeout",
        "--kill-after=5",
        f"{SCHEMATHESIS_SECONDS}",
        *command,
        "--header",
        f"Authorization: {api.authorization()}",
    ]
    started = time.monotonic()
    subprocess.run(limited, cwd=folder, capture_output=True)
    print(f"Schemathesis, in {time.monotonic() - started:.0f} s: ", end="")
    describe(name, counter.seen)
    print("Statuses:", dict(sorted(collections.Counter(status for _, _, status in counter.seen).items())))
    try:
        print(f"{left_behind(name)} things are left behind")
    except HTTPError as refusal:
        print(f"Its own credentials are now refused with {refusal.code}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("api", choices=APIS)
    parser.add_argument("program", type=Path, help="skillflow, or schemathesis")
    parser.add_argument("--least", type=float, default=0, help="fail if skillflow's suite reaches a smaller share")
    parser.add_argument("--keep", type=Path, help="a folder for the project, in place of a temporary one")
    options = parser.parse_args()
    with Counter(os.environ[f"{options.api.upper()}_URL"]) as counter, tempfile.TemporaryDirectory() as scratch:
        program, folder = options.program.absolute(), options.keep or Path(scratch)
        if program.name == "schemathesis":
            schemathesis(program, options.api, counter, folder)
            return 0
        return 0 if skillflow(program, options.api, options.least, counter, folder) else 1


if __name__ == "__main__":
    sys.exit(main())
