"""A stand-in for a model that continues raw text: it believes that the code should read a certain way."""

import json
import re

from support.ollama import Handler

TOKEN = re.compile(r"\s+(?=\s)| ?\w+| ?[^\w\s]+|\s")


def beliefs(right, written):
    """The tokens of `right` that follow the place where `written` ends, each with its alternatives."""
    tail = next((written[-n:] for n in range(len(written), 0, -1) if written[-n:] in right), "")
    for token in TOKEN.findall(right[right.index(tail) + len(tail) :]):
        yield token, [(token, -0.1), ("~", -9.0)]


def believe(server, right):
    """Makes a scripted server render chats and continue them towards `right`."""
    server.models["tiny:latest"]["template"] = "{{ .Prompt }}"
    server.raw_requests = []

    class Predicting(Handler):
        def do_POST(self):
            if self.path != "/api/generate":
                return super().do_POST()
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.raw_requests.append(body)
            return self.send([line(*belief) for belief in beliefs(right, body["prompt"])])

        def chat(self, reply, prompt_tokens):
            request = server.requests[-1]
            if not request.get("_debug_render_only"):
                return super().chat(reply, prompt_tokens)
            text = "".join(f"<{turn['role']}>{turn['content']}</>" for turn in request["messages"])
            return self.send([{"_debug_info": {"rendered_template": text}}])

    server.RequestHandlerClass = Predicting


def line(token, likeliest):
    others = [{"token": text, "logprob": chance} for text, chance in likeliest]
    return {"response": token, "logprobs": [{"token": token, "top_logprobs": others}]}
