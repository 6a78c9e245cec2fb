"""A proxy on loopback that passes each exchange through a list of changes."""

import http.client
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

OF_ONE_HOP = {"host", "connection", "content-length", "transfer-encoding", "accept-encoding"}


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: dict[str, str]
    body: Any


@dataclass
class Response:
    status: int
    body: Any = None
    headers: dict[str, str] = field(default_factory=dict)


Forward = Callable[[Request], Response]
Change = Callable[[Request, Forward], Response]


def kept(headers: Sequence[tuple[str, str]]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers if name.lower() not in OF_ONE_HOP}


def encoded(body: object) -> bytes:
    return b"" if body is None else json.dumps(body).encode()


class Proxy(ThreadingHTTPServer):
    """Every body is JSON. The first of `changes` is the nearest to the client."""

    def __init__(self, upstream: str) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.upstream, self.url = urlsplit(upstream), f"http://127.0.0.1:{self.server_port}"
        self.changes: Sequence[Change] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: Request, depth: int = 0) -> Response:
        if depth < len(self.changes):
            return self.changes[depth](request, partial(self.answer, depth=depth + 1))
        connection = http.client.HTTPConnection(self.upstream.netloc)
        target = request.path + (f"?{urlencode(request.query)}" if request.query else "")
        connection.request(request.method, target, encoded(request.body), request.headers)
        with connection.getresponse() as reply:
            text, is_json = reply.read().decode(), "json" in reply.getheader("content-type", "")
            return Response(
                reply.status, json.loads(text) if is_json and text else text or None, kept(reply.getheaders())
            )


class Handler(BaseHTTPRequestHandler):
    server: Proxy

    def answer(self) -> None:
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        query, headers = dict(parse_qsl(url.query)), kept(self.headers.items())
        response = self.server.answer(Request(self.command, url.path, query, headers, json.loads(body or "null")))
        self.send_response_only(response.status)
        for name, value in {**response.headers, "content-type": "application/json"}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(encoded(response.body))

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer
