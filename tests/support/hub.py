"""A stand-in for the Hugging Face hub on loopback, with faults to order."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

LARGE = 10_000  # from here on a file is in LFS: SHA-256, and served behind a redirect


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.requests = []
        self.sent = 0
        self.status = None
        self.ranges = True
        self.faults = []  # one for each coming large download: "cut", "flip", "stall" or a status
        self.go_on = threading.Event()

    def handle_error(self, request, address):
        """Clients hang up on purpose."""


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, parts = self.server, unquote(self.path).strip("/").split("/")
        hub.requests.append((self.path, self.headers))
        route = parts.pop(0) if parts[0] in ("api", "cdn") else "resolve"
        owner, name, _, _, *rest = parts[1:] if route == "api" else parts
        files, path = hub.repositories.get(f"{owner}/{name}"), "/".join(rest)
        if hub.status or files is None:
            self.reply(hub.status or 401)
        elif route == "api":
            rows = [describe(*file) for file in files.items() if file[0].rpartition("/")[0] == path]
            self.reply(200 if rows else 404, json.dumps(rows).encode())
        elif route == "resolve" and len(files[path]) >= LARGE:
            self.reply(302, Location=f"/cdn{self.path}")
        else:
            self.send_file(files[path], hub.faults.pop(0) if hub.faults and route == "cdn" else "")

    def send_file(self, content, fault):
        if isinstance(fault, int):
            return self.reply(fault)
        asked = self.headers.get("Range", "") if self.server.ranges else ""
        body = content[int(asked.removeprefix("bytes=").rstrip("-") or 0) :]
        if fault == "flip":
            body = bytes([body[0] ^ 1]) + body[1:]
        half = len(body) // 2
        self.server.sent += half if fault == "cut" else len(body)
        self.reply(206 if asked else 200, body[:half], length=len(body))
        if fault == "stall":
            self.server.go_on.wait(60)
        if fault != "cut":
            self.wfile.write(body[half:])
        return None

    def reply(self, status, body=b"", length=None, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": length or len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def describe(path, content):
    git_id = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    row = {"type": "file", "path": path, "size": len(content), "oid": git_id}
    if len(content) >= LARGE:
        row |= {"oid": "0" * 40, "lfs": {"oid": hashlib.sha256(content).hexdigest()}}
    return row


@contextmanager
def standing_in(monkeypatch, cache):
    """An empty hub, and an empty cache to fill from it."""
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        # Loading the system's certificates would take most of each test's time.
        for name in ("HF_TOKEN", "HF_HUB_OFFLINE", "SSL_CERT_FILE"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(cache))
        monkeypatch.setattr("voiced.models.hub.RETRY_SECONDS", (0, 0))
        threading.Thread(target=hub.serve_forever, args=(0.005,)).start()
        try:
            yield hub
        finally:
            hub.go_on.set()
            hub.shutdown()
