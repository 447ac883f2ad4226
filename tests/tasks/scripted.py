"""A language model that follows a script, served over HTTP on loopback in each provider's format."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

HANG = object()


def call(name, **arguments):
    return [(name, json.dumps(arguments))]


class ScriptedModel(ThreadingHTTPServer):
    """A step is a text, a list of tool calls, an HTTP status, raw bytes, HANG, or a function for one."""

    daemon_threads = True
    ollama_models = None  # with a list, it also answers as Ollama

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.headers = [], [], []
        self.asked, self.closed = threading.Event(), threading.Event()

    def will(self, *steps):
        self.script[:] = steps
        self.requests.clear()

    @property
    def results(self):
        """What the tools answered, in order."""
        return [json.loads(m["content"]) for m in self.requests[-1]["messages"] if m["role"] == "tool"]

    @property
    def heard(self):
        return json.dumps(self.requests)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        is_ollama = self.server.ollama_models is not None and self.path == "/api/ps"
        self._send(200 if is_ollama else 404, json.dumps({"models": self.server.ollama_models}).encode())

    def do_POST(self):
        model = self.server
        model.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        model.headers.append(self.headers)
        model.asked.set()
        step = model.script.pop(0) if len(model.script) > 1 else model.script[0]
        step = step() if callable(step) else step
        if step is HANG:
            model.closed.wait(60)
        elif isinstance(step, int):
            self._send(step, json.dumps({"error": {"message": "scripted failure"}}).encode())
        elif isinstance(step, bytes):
            self._send(200, step)
        else:
            text, calls = (step, []) if isinstance(step, str) else (None, step)
            calls = [(f"call_{len(model.requests)}_{n}", *each) for n, each in enumerate(calls)]
            shape = (
                _bedrock if "converse" in self.path else _anthropic if "messages" in self.path else _openai
            )
            self._send(200, json.dumps(shape(text, calls)).encode())

    def _send(self, status, body):
        self.send_response(status)
        for header in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "retry-after-ms": 1,
        }.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def _openai(text, calls):
    made = [{"id": id, "type": "function", "function": {"name": n, "arguments": a}} for id, n, a in calls]
    message = {"role": "assistant", "content": text, "tool_calls": made or None}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
        "usage": usage,
    }


def _anthropic(text, calls):
    made = [{"type": "tool_use", "id": id, "name": n, "input": json.loads(a)} for id, n, a in calls]
    return {
        "id": "1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": made or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": 100, "output_tokens": 10},
    }


def _bedrock(text, calls):
    made = [{"toolUse": {"toolUseId": id, "name": n, "input": json.loads(a)}} for id, n, a in calls]
    return {
        "output": {"message": {"role": "assistant", "content": made or [{"text": text}]}},
        "stopReason": "tool_use" if calls else "end_turn",
        "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
        "metrics": {"latencyMs": 1},
    }
