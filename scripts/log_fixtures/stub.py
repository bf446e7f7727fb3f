"""The one chat that every fixture holds, and a loopback server that answers it and keeps what it is sent."""

import json
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import Any

SYSTEM = "You work for a bike shop."
QUESTION = "Can I return a helmet?"
SOURCE = "Helmets can be returned within 45 days."
REPLY = "You can return it within 45 days. There is a fee of 20 euros."
THOUGHT = "Let me ponder the policy."
QUERY = {"query": "returns"}
CALL = {"id": "call_1", "type": "function", "function": {"name": "search", "arguments": json.dumps(QUERY)}}
MESSAGES = [
    {"role": "system", "content": SYSTEM},
    {"role": "user", "content": QUESTION},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "call_1", "content": SOURCE},
]


def _answer(path: str, request: Any) -> dict[str, Any]:
    said = {"role": "assistant", "content": REPLY}
    if path == "/v1/chat/completions":
        calls = "tools" in request and request["messages"][-1]["role"] == "user"
        choice = {"index": 0, "message": MESSAGES[2] if calls else said}
        choice["finish_reason"] = "tool_calls" if calls else "stop"
        return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    if path == "/v1/responses":
        found = {"file_id": "file_1", "filename": "policy.txt", "score": 0.9, "text": SOURCE}
        search = {"type": "file_search_call", "id": "fs_1", "status": "completed", "queries": ["returns"]}
        text = {"type": "output_text", "text": REPLY, "annotations": []}
        output = [
            {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": THOUGHT}]},
            *([search | {"results": [found]}] if "include" in request else []),
            {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [text]},
        ]
        head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed"}
        return head | {"output": output, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    if path == "/v1/messages":
        content = [{"type": "thinking", "thinking": THOUGHT, "signature": "s"}, {"type": "text", "text": REPLY}]
        head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
        return head | {"content": content, "usage": {"input_tokens": 1, "output_tokens": 1}}
    if path == "/api/chat":
        return {"model": "m", "done": True, "message": said | {"thinking": THOUGHT}}
    if path == "/api/generate":
        return {"model": "m", "done": True, "response": REPLY, "thinking": THOUGHT, "context": [1, 2]}
    return {}


class _Handler(BaseHTTPRequestHandler):
    server: "Stub"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = json.loads(body) if body.startswith(b"{") else body
        self.server.received[self.path].append(request)
        answer = json.dumps(_answer(self.path, request)).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_: Any) -> None:
        pass


class Stub(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received: dict[str, list[Any]] = defaultdict(list)
        Thread(target=self.serve_forever, daemon=True).start()
