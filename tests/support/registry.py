"""Schema registries on loopback: the real Apicurio, and a stand-in for what it lacks (GUIDs, passwords)."""

import base64
import json
import subprocess
import tarfile
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.commands import eventually
from tools.broker import ROOT, classpath, free_port


@contextmanager
def apicurio(folder):
    """Yields the URL of its Confluent-compatible API."""
    [archive] = Path(classpath(ROOT / "tools" / "apicurio" / "pom.xml")).parent.glob("*.tar.gz")
    with tarfile.open(archive) as files:
        files.extractall(folder, filter="data")
    [jar], port, log = folder.glob("*-runner.jar"), free_port(), folder / "log"
    options = [
        "-Xmx400m",
        "-XX:TieredStopAtLevel=1",
        "-Dquarkus.http.host=127.0.0.1",
        f"-Dquarkus.http.port={port}",
    ]
    with (
        log.open("w") as out,
        subprocess.Popen(["java", *options, "-jar", jar], stdout=out, stderr=out, cwd=folder) as server,
    ):
        try:
            eventually(lambda: "Listening on" in log.read_text(), 120)
            yield f"http://127.0.0.1:{port}/apis/ccompat/v6"
        finally:
            server.kill()


class StandIn(HTTPServer):
    """Set `outage` to an HTTP status, or `credentials` to USER:PASSWORD."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entries, self.requests = [], 0
        self.outage = self.credentials = None
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def add(self, subject, schema, **more):
        text = schema if isinstance(schema, str) else json.dumps(schema)
        version = 1 + sum(entry["subject"] == subject for entry in self.entries)
        ids = {"id": len(self.entries) + 1, "guid": str(uuid.uuid4()), "version": version}
        self.entries.append({"subject": subject, "schema": text, **ids, **more})
        return self.entries[-1]

    def answer(self, path, body):
        match path:
            case ["schemas", "ids" | "guids" as kind, key]:
                return self._find(**{kind[:-1]: key})
            case ["subjects", subject, "versions", version]:
                return self._find(subject=subject, version=version)
            case ["subjects", subject]:
                return self._find(subject=subject, schema=body["schema"])
            case ["subjects", subject, "versions"]:
                return 200, self.add(subject, body["schema"])
        return 404, {"error_code": 404, "message": "HTTP 404 Not Found"}

    def _find(self, **wanted):
        for entry in self.entries:
            if all(str(entry[key]) == value for key, value in wanted.items()):
                return 200, entry
        return 404, {"error_code": 40403, "message": "Schema not found"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if server.outage:
            status, answer = server.outage, {"error_code": 50001, "message": "Down"}
        elif server.credentials and given != server.credentials:
            status, answer = 401, {"error_code": 401, "message": f"Unauthorized: {given}"}
        else:
            status, answer = server.answer(urlsplit(self.path).path.split("/")[1:], body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass
