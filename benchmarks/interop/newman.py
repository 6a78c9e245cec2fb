"""Compares imported collections with Newman: the requests on the wire, and the verdicts on right and wrong replies.

Usage: newman.py SKILLFLOW NEWMAN [COLLECTIONS].
It exits with 1 if an import is ever greener than Newman, fails on the right reply, or sends another request.
"""

import email
import json
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

HERE = Path(__file__).parent
SKILLFLOW, NEWMAN = str(Path(sys.argv[1]).resolve()), sys.argv[2]
Reply = tuple[int, dict[str, str], Any]

RIGHT: dict[str, Any] = {
    "id": 7,
    "name": "Ada",
    "active": True,
    "note": None,
    "at": "2020-01-02T03:04:05Z",
    "tags": ["a", "b"],
    "total": 6.5,
    "user": {"role": "admin", "address": {"city": "Oslo"}},
    "items": [{"id": 1, "price": 2.5, "ok": True}, {"id": 2, "price": 4, "ok": True}],
}
BODIES = [
    RIGHT,
    RIGHT | {"id": "7", "active": "true", "note": "", "tags": "a,b", "name": 5},
    RIGHT | {"id": 8, "name": "Bob", "active": False, "secret": None, "tags": ["b", "z", "a"], "error": "x"},
    RIGHT | {"id": None, "name": "", "user": None, "tags": [], "items": [], "note": 0},
    RIGHT | {"items": [{"id": 2, "price": 4, "ok": False}, {"id": 3, "price": 0, "ok": True}], "user": {}},
    RIGHT | {"items": [{"id": 1, "ok": True}, {"id": "2", "price": "4"}], "user": {"role": 1, "address": {}}},
    {name: None for name in RIGHT},
    {},
    [RIGHT],
    "not JSON",
]
REPLIES: list[Reply] = [(200, {"X-Count": "2"}, body) for body in BODIES]
REPLIES += [(201, {"X-Count": "1"}, RIGHT), (404, {}, RIGHT | {"id": 1}), (500, {}, RIGHT)]
# What the two clients add by themselves.
OWN_HEADERS = {"host", "user-agent", "accept", "accept-encoding", "connection", "content-length", "cache-control"}
OWN_HEADERS |= {"postman-token"}


class Server(ThreadingHTTPServer):
    answer: Callable[[str], Reply]
    seen: list[Any]


class Handler(BaseHTTPRequestHandler):
    server: Server

    def respond(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items() if name.lower() not in OWN_HEADERS}
        meaning = parsed(headers.get("content-type", ""), body)
        headers |= {"content-type": headers["content-type"].split("; boundary")[0]} if "content-type" in headers else {}
        path = [unquote(segment) for segment in url.path.split("/")]
        self.server.seen.append([self.command, path, sorted(parse_qsl(url.query, True)), headers, meaning])
        status, more, reply = self.server.answer(url.path)
        text = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        for name, value in ({"Content-Type": "application/json", "Content-Length": str(len(text))} | more).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def log_message(self, *_: object) -> None:
        pass


def parsed(media_type: str, body: bytes) -> object:
    """A body by what it means, so that spacing and the order of fields do not count."""
    if media_type.startswith("multipart/"):
        message = email.message_from_bytes(f"Content-Type: {media_type}\r\n\r\n".encode() + body)
        return sorted(
            str((part.get_param("name", header="content-disposition"), part.get_payload()))
            for part in list(message.walk())[1:]
        )
    if "urlencoded" in media_type:
        return sorted(parse_qsl(body.decode(), True))
    try:
        return json.loads(body) if "json" in media_type else body
    except ValueError:
        return body


def run(folder: Path, *command: str) -> str:
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False).stdout


def imported(folder: Path, *files: str) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(run(folder, SKILLFLOW, "--model", "none", "import", "--json", *files))
    return result


def newman_failures(folder: Path, *arguments: str) -> set[str]:
    run(folder, NEWMAN, "run", *arguments, "--reporters", "json", "--reporter-json-export", "newman.json")
    return {
        failure["source"]["name"] for failure in json.loads((folder / "newman.json").read_text())["run"]["failures"]
    }


def outcomes(folder: Path) -> dict[str, str]:
    events = [json.loads(line) for line in run(folder, SKILLFLOW, "run", "plans", "--json").splitlines()]
    return {event["case"]: event["outcome"] for event in events if event["event"] == "case_finished"}


def compare_verdicts(server: Server, address: str, folder: Path) -> bool:
    scripts = (HERE / "scripts.js").read_text().strip().split("\n\n")
    items = [
        {"name": str(at), "request": f"{address}/reply", "event": [{"listen": "test", "script": {"exec": [script]}}]}
        for at, script in enumerate(scripts)
    ]
    shared = "function isSeven(n) { pm.test('t', () => pm.expect(n).to.eql(7)); }"
    variables = [{"key": "seven", "value": "7"}, {"key": "shared", "value": shared}]
    folders = [{"name": item["name"], "item": [item]} for item in items]
    (folder / "c.json").write_text(json.dumps({"info": {"name": "Verdicts"}, "item": folders, "variable": variables}))
    left = len(imported(folder, "c.json")["pending"])
    same = 0
    greener: list[tuple[str, Reply]] = []
    stricter: list[tuple[str, Reply]] = []
    for reply in REPLIES:
        server.answer = lambda _, reply=reply: reply  # type: ignore[misc]
        failures, ours = newman_failures(folder, "c.json"), outcomes(folder)
        for at, script in enumerate(scripts):
            passes, outcome = str(at) not in failures, ours[str(at)]
            if outcome != "needs_review" and passes == (outcome == "passed"):
                same += 1
            elif outcome != "needs_review":
                (stricter if passes else greener).append((script, reply))
    # A plan fails on a 5xx that no check is about, and on a 4xx if the script checks nothing.
    unexplained = [(script, reply) for script, reply in stricter if reply[0] < 400]
    print(f"Verdicts: {len(scripts)} scripts, of which {left} are left for review, on {len(REPLIES)} responses each.")
    print(f"  {same} as in Newman, {len(greener)} greener, {len(stricter) - len(unexplained)} stricter on a refusal")
    print(f"  that no check is about, and {len(unexplained)} stricter on a value of an unexpected type.")
    for title, cases in [("GREENER", greener), ("stricter", unexplained)]:
        for script, reply in cases:
            print(f"  {title}: {script}\n    on {json.dumps(reply)[:230]}")
    return not greener and all(reply != REPLIES[0] for _, reply in stricter)


def compare_requests(server: Server, address: str, folder: Path) -> bool:
    environment = json.loads((HERE / "wire.postman_environment.json").read_text().replace("ADDRESS", address))
    (folder / "e.json").write_text(json.dumps(environment))
    (folder / "d.csv").write_text('count,label,password\n3,"a, ""b""",first-s3cret\n12,中文 & more,second-s3cret\n')
    collection = str(HERE / "wire.postman_collection.json")
    login = {"token": "t0k3n-from-login", "id": 7, "code": "007", "tags": ["a", "b"]}
    server.answer = lambda path: (200, {"Set-Cookie": "sid=abc; Path=/jar/me"} if path == "/jar/in" else {}, login)
    is_whole = not imported(folder, collection, "e.json", "d.csv")["pending"]
    server.seen = []
    is_green = not newman_failures(folder, collection, "--environment", "e.json", "--iteration-data", "d.csv")
    theirs, server.seen = server.seen, []
    is_green &= set(outcomes(folder).values()) == {"passed"}
    different = [pair for pair in zip(theirs, server.seen, strict=False) if pair[0] != pair[1]]
    print(f"Requests: Newman sent {len(theirs)} and skillflow {len(server.seen)}, of which {len(different)} differ.")
    for pair in different:
        print(f"  Newman:    {pair[0]}\n  skillflow: {pair[1]}")
    return is_whole and is_green and theirs == server.seen


def measure_share(collections: Path, folder: Path) -> bool:
    shares = []
    for source in sorted(path for path in collections.iterdir() if path.is_dir()):
        (folder / source.name).mkdir()
        checks = imported(folder / source.name, *map(str, sorted(source.resolve().glob("*.json"))))["checks"]
        shares.append(checks["carried"] / (checks["carried"] + checks["left"]))
        print(f"  {source.name}: {checks['carried']} carried and {checks['left']} left, {shares[-1]:.1%}")
    print(f"Checks carried in the median collection: {statistics.median(shares):.1%}")
    return bool(statistics.median(shares) >= 0.9)


def main() -> None:
    server = Server(("127.0.0.1", 0), Handler)
    server.seen = []
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    with (
        tempfile.TemporaryDirectory() as one,
        tempfile.TemporaryDirectory() as two,
        tempfile.TemporaryDirectory() as three,
    ):
        results = [compare_requests(server, address, Path(one)), compare_verdicts(server, address, Path(two))]
        results += [measure_share(Path(path), Path(three)) for path in sys.argv[3:]]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
