"""A chat API on loopback that echoes, and fails on demand."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def chat_reply(content, finish_reason="stop"):
    return {
        "choices": [{"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": content}}]
    }


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append(self.headers)
            number = len(self.server.requests)
        echo = (200, chat_reply(request["messages"][-1]["content"]), {})
        self.send(*(self.server.script(number, request) or echo))

    def do_GET(self):
        self.send(404, {}, {"X-Error-Code": "RepoNotFound"})

    do_HEAD = do_GET  # noqa: N815

    def send(self, status, content, headers):
        body = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": str(len(body)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def stub_api():
    """Yield a server. Its `script(number, request)` returns (status, body, headers), or None to echo."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.headers, server.lock, server.script = [], [], threading.Lock(), lambda *_: None
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
