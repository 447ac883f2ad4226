"""A model server on loopback that follows a script, in the APIs of Anthropic, OpenAI and Google."""

import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """The model calls a tool. Text is the input of a tool that takes no JSON, such as `apply_patch`."""

    tool: str
    input: dict | str


Step = str | Call | Callable[[dict], str | Call]


def anthropic_events(step, number):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted"}
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(step.input)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai_events(step, number):
    if not isinstance(step, Call):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": step}]}
    elif isinstance(step.input, str):
        item = {"type": "custom_tool_call", "call_id": f"c{number}", "name": step.tool, "input": step.input}
    else:
        arguments = json.dumps(step.input)
        item = {"type": "function_call", "call_id": f"c{number}", "name": step.tool, "arguments": arguments}
    response = {"id": f"resp_{number}", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def google_events(step, number):
    part = (
        {"functionCall": {"name": step.tool, "args": step.input}}
        if isinstance(step, Call)
        else {"text": step}
    )
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


APIS = {"/messages": anthropic_events, "/responses": openai_events, ":streamGenerateContent": google_events}


class ScriptedModel(ThreadingHTTPServer):
    """Answers each request with the next of `steps`, and then with "Done.". A step may read the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps: list[Step] = []
        self.requests: list[dict] = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def next_step(self, request):
        self.requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        return step(request) if callable(step) else step

    def seen(self, turn=-1):
        """All the text of one request: what the model had been told by then."""
        return "\n".join(strings(self.requests[turn]))


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        path = self.path.partition("?")[0]
        events_of = next((events for end, events in APIS.items() if path.endswith(end)), None)
        if not events_of:
            self.send_error(404)
            return
        events = events_of(self.server.next_step(json.loads(body)), len(self.server.requests))
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass
