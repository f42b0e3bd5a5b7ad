"""A scripted Ollama on loopback."""

import json
import re
import select
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """Exact NDJSON lines, with no done chunk added."""

    lines: list
    status: int = 200


@dataclass
class Hold:
    """Sends `start`, then stalls until `release` is set or the client leaves."""

    start: str = ""
    rest: str = "Done."
    reached: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)
    dropped: threading.Event = field(default_factory=threading.Event)


@dataclass
class Paced:
    """One token at a time, as a real model writes. For benchmarks."""

    tokens: list
    per_second: float


def chunk(text="", **message):
    return {"model": "tiny", "done": False, "message": {"role": "assistant", "content": text, **message}}


def done(reason="stop", prompt_tokens=10):
    counts = {"prompt_eval_count": prompt_tokens, "eval_count": 5, "eval_duration": 10**8}
    return chunk() | {"done": True, "done_reason": reason} | counts


class ScriptedOllama(ThreadingHTTPServer):
    """Answers each chat with the next scripted reply, then with `fallback(request)`.

    A reply is text, a dict (sent as JSON), `Raw`, `Hold`, `Paced`, or a function from the request to one.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests, self.warmups = deque(), [], []
        self.fallback = lambda request: Raw([{"error": "the script has no reply left"}], 400)
        self.capabilities, self.parameters, self.window = ["completion"], "1.7B", 8192
        self.models = {"tiny:latest": {}}
        self.version = "0.24.0"
        self.loaded = True  # when false, the next warm-up loads the models
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        self.replies.extend(replies)

    def prompt(self, index=-1):
        return "\n".join(message.get("content", "") for message in self.requests[index]["messages"])

    def handle_error(self, request, client_address):
        """Clients that cancel are expected."""


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def send(self, lines, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.write(lines)

    def write(self, lines):
        self.wfile.write("".join(json.dumps(line) + "\n" for line in lines).encode())

    def details(self):
        return {"family": "llama", "parameter_size": self.server.parameters}

    def do_GET(self):
        models = [
            {"name": name, "model": name, "size": 10**9, "details": self.details(), **extra}
            for name, extra in self.server.models.items()
        ]
        if self.path == "/api/ps" and not self.server.loaded:
            models = []
        self.send([{"version": self.server.version, "models": models}])

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        name = body["model"] if ":" in body["model"] else body["model"] + ":latest"
        if name not in server.models:
            return self.send([{"error": f"model '{name}' not found"}], 404)
        if self.path == "/api/show":
            info = {"general.architecture": "llama", "llama.context_length": server.window}
            shown = {"capabilities": server.capabilities, "details": self.details(), "model_info": info}
            return self.send([shown | server.models[name]])
        if body.get("stream") is False and not body.get("_debug_render_only"):
            server.warmups.append(body)
            server.loaded = True
            return self.send([done()])
        server.requests.append(body)
        reply = server.replies.popleft() if server.replies else server.fallback
        return self.chat(reply(body) if callable(reply) else reply, len(json.dumps(body["messages"])) // 4)

    def chat(self, reply, prompt_tokens):
        if isinstance(reply, Raw):
            return self.send(reply.lines, reply.status)
        if isinstance(reply, Paced):
            self.send([])
            for token in reply.tokens:
                time.sleep(1 / reply.per_second)
                self.write([chunk(token)])
            return self.write([done("stop", prompt_tokens)])
        if isinstance(reply, Hold):
            self.send([chunk(reply.start)] if reply.start else [])
            reply.reached.set()
            while not reply.release.is_set():
                if select.select([self.connection], [], [], 0.01)[0]:
                    return reply.dropped.set()
            return self.write([chunk(reply.rest), done("stop", prompt_tokens)])
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return self.send([*map(chunk, re.findall(r"\s*\S+|\s+", text)), done("stop", prompt_tokens)])
