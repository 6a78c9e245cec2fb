"""Times the import of 1,000 and of 10,000 requests, in three shapes. Usage: scale.py SKILLFLOW"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPT = """const body = pm.response.json();
pm.test("status", () => pm.response.to.have.status(201));
pm.test("name", () => pm.expect(body.name).to.eql("thing N"));
if (body.parts.length) pm.test("parts", () => body.parts.forEach(part => pm.expect(part.size).to.be.above(N)));
pm.environment.set("id", body.id);"""


def collection(count: int, chained: bool) -> dict[str, Any]:
    """Folders of ten requests, each on a route of its own. If `chained`, all use the first one's token."""

    def item(at: int) -> dict[str, Any]:
        body = {"mode": "raw", "raw": f'{{"name": "thing {at}"}}', "options": {"raw": {"language": "json"}}}
        url = f"http://127.0.0.1:9/kind{at}" + ("/{{id}}" if at % 10 else "")
        headers = [{"key": "Authorization", "value": "Bearer {{token}}"}] if chained and at else []
        script = SCRIPT.replace("N", str(at)) + ("" if at else "pm.environment.set('token', body.token);")
        request = {"method": "POST", "url": url, "header": headers, "body": body}
        return {"name": f"Request {at}", "request": request, "event": [{"listen": "test", "script": {"exec": script}}]}

    folders = [{"name": f"F{at}", "item": [item(own) for own in range(at, at + 10)]} for at in range(0, count, 10)]
    return {"info": {"name": "Large"}, "item": folders}


def har(count: int) -> dict[str, Any]:
    """Things that are made and then read."""

    def entry(at: int) -> dict[str, Any]:
        thing = json.dumps({"id": at // 2, "name": f"thing{at // 2}"})
        body = {"mimeType": "application/json", "text": json.dumps({"name": f"thing{at // 2}"})}
        write = {"method": "POST", "url": "http://127.0.0.1:9/things", "postData": body}
        read = {"method": "GET", "url": f"http://127.0.0.1:9/things/{at // 2}"}
        return {"request": read if at % 2 else write, "response": {"status": 200, "content": {"text": thing}}}

    return {"log": {"entries": [entry(at) for at in range(count)]}}


def seconds(document: dict[str, Any]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "in.json").write_text(json.dumps(document))
        start = time.perf_counter()
        command = [str(Path(sys.argv[1]).resolve()), "import", "in.json", "--json"]
        result = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
        if result["pending"]:
            sys.exit(f"Something was left: {result['not_carried'][0]}")
        return time.perf_counter() - start


for name, (small, large) in {
    "Postman, separate folders": (collection(1_000, False), collection(10_000, False)),
    "Postman, one login for all": (collection(1_000, True), collection(10_000, True)),
    "HAR": (har(1_000), har(10_000)),
}.items():
    first, second = seconds(small), seconds(large)
    print(f"{name}: {first:.1f} s for 1,000 requests, {second:.1f} s for 10,000, {second / first:.1f} times as long")
