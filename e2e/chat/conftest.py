"""A project in a fresh folder, an API of the test's own, and the chat in Debian's Chromium."""

import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)

OWN_ADDRESSES = ("http://127.0.0.1:", "https://127.0.0.1:", "file:")
SKILLS = """
[skills.post_note]
description = "Post a note"
method = "POST"
path = "/notes"
inputs = { text = "string", count = { type = "integer", required = false } }
[skills.wait]
method = "GET"
path = "/wait"
[skills.remove_note]
method = "DELETE"
path = "/notes"
"""


class Project:
    def __init__(self, folder):
        self.binary, self.folder, self.chats = os.environ["E2E_BINARY"], folder, []

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def run(self, *arguments):
        return subprocess.run([self.binary, *arguments], cwd=self.folder, env={}, capture_output=True, text=True)

    def chat(self, *arguments, listen="127.0.0.1:0", **environment):
        command = [self.binary, *arguments, "chat", "--listen", listen]
        self.chats.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=subprocess.PIPE))
        return self.chats[-1].stdout.readline().decode().split()[-1]

    def kill(self):
        for chat in self.chats:
            chat.kill()
            chat.wait()


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path)
    yield project
    project.kill()


class Notes(BaseHTTPRequestHandler):
    """Echoes what it is sent, and holds /wait until the test opens the gate."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}"
        self.server.received.append(f"{self.command} {self.path}")
        if self.path == "/wait":
            self.server.gate.wait(60)
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + body)

    do_GET = do_POST = do_DELETE = answer


@pytest.fixture
def notes(project):
    with ThreadingHTTPServer(("127.0.0.1", 0), Notes) as server:
        server.received, server.gate = [], threading.Event()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        project.write("skillflow.toml", f'services.notes.base_url = "http://127.0.0.1:{server.server_port}"{SKILLS}')
        steps = [{"skill": "post_note", "inputs": {"text": "a"}}, {"skill": "wait"}]
        check = {"step": "post_note", "field": "text", "expected": "a"}
        clean_up = {"skill": "remove_note", "after": ["post_note"]}
        project.write("plans/slow.json", {"plan": steps, "asserts": [check], "finally": [clean_up]})
        yield server
        server.gate.set()
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or "chromium is not on PATH")


@pytest.fixture
def page(browser):
    """It fails its test on a script's error, a breach of the content security policy, or a request to another host."""
    faults = []
    size = {"width": 1360, "height": 860}
    with browser.new_context(viewport=size, locale="en-US", ignore_https_errors=True) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith(OWN_ADDRESSES) or faults.append(sent.url))
        yield context.new_page()
    assert faults == []
