"""A stand-in for Home Assistant's MCP Server integration, after its `http.py` and `server.py`.

It is stateless, takes only POST at /api/mcp, answers in plain JSON, and wants a bearer token.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "a-long-lived-token"
_TARGET = {
    "name": {"type": "string"},
    "area": {"type": "string"},
    "domain": {"type": "array", "items": {"type": "string"}},
}
_TOOLS = {
    "HassTurnOn": ("Turns on a device.", _TARGET),
    "HassTurnOff": ("Turns off a device.", _TARGET),
    "GetLiveContext": ("Gives the state of the devices.", {}),
}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(405, "Only POST method is supported")

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path != "/api/mcp":
            self._send(404, "404: Not Found")
        elif self.headers["authorization"] != f"Bearer {TOKEN}":
            self._send(401, "401: Unauthorized")
        elif "application/json" not in self.headers["accept"]:
            self._send(400, "Client must accept application/json")
        elif "id" not in message:
            self._send(202, "")
        else:
            answer = {"jsonrpc": "2.0", "id": message["id"], **self._outcome(message)}
            self._send(200, json.dumps(answer), "application/json")

    def _outcome(self, message):
        match message["method"]:
            case "initialize":
                server = {"name": "home-assistant", "version": "1"}
                able = {"prompts": {}, "tools": {}}
                version = {"protocolVersion": "2025-06-18"}
                return {"result": {**version, "capabilities": able, "serverInfo": server}}
            case "tools/list":
                tools = [
                    {
                        "name": name,
                        "description": description,
                        "inputSchema": {"type": "object", "properties": properties},
                    }
                    for name, (description, properties) in _TOOLS.items()
                ]
                return {"result": {"tools": tools}}
            case "tools/call":
                self.server.calls.append(message["params"])
                text = json.dumps({"response_type": "action_done"})
                return {"result": {"content": [{"type": "text", "text": text}], "isError": False}}
        return {"error": {"code": -32602, "message": "Invalid request parameters"}}

    def _send(self, status, text, kind="text/plain"):
        self.send_response(status)
        self.send_header("content-type", f"{kind}; charset=utf-8")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def home_assistant():
    """Gives its address, and the list of the calls that it gets."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", server.calls
        finally:
            server.shutdown()
