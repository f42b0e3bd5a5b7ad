"""A scripted model that answers by the shape of each request, so that a test need not know every call.

play(ollama, order("change_value"), block("RATE = 2"))
finished, engine = await carry_out(workspace, "Set RATE to 2")
"""

import json
from dataclasses import dataclass

from support.engine import open_engine
from support.replies import simplest


@dataclass
class Pick:
    """One of the choices that a request lists."""

    choice: str


def job(action, english="Do it", **more):
    return {"in_english": english, "action": action, **more}


def order(action, english="Do it", **more):
    """A work order of one job. One of several is a list of `job`s."""
    return [job(action, english, **more)]


def block(code):
    return f"```\n{code.rstrip()}\n```"


def is_order(request):
    return "action" in (request.get("format") or {}).get("items", {}).get("properties", {})


def written(ollama):
    """The prompt of each request for plain text."""
    return [ollama.prompt(n) for n, request in enumerate(ollama.requests) if not request.get("format")]


def play(ollama, *replies):
    """Each request takes the first reply left that fits it.

    When none does, the last text or work order comes again, a translation is the sense of the coming
    work order, and any other decision is the simplest one.
    """
    left, last = list(replies), {"text": "Fine.", "order": order("chat")}

    def answer(request):
        schema = request.get("format")
        kind = "order" if is_order(request) else "decision" if schema else "text"
        index = next((n for n, reply in enumerate(left) if _suits(reply, schema)), None)
        if index is not None:
            reply = left.pop(index)
            if isinstance(reply, str | list):
                last[kind] = reply
        elif kind != "decision":
            reply = last[kind]
        elif schema.get("required") == ["english"]:
            jobs = next((r for r in left if isinstance(r, list) and "in_english" in r[0]), last["order"])
            return {"english": ". ".join(each["in_english"] for each in jobs)}
        else:
            return json.dumps(simplest(schema))
        return json.dumps(reply.choice) if isinstance(reply, Pick) else reply

    ollama.fallback = answer


async def carry_out(workspace, *messages, approve="all", **flags):
    """The ending of the last message, and the engine with every event."""
    async with open_engine(workspace, approve=approve, **flags) as engine:
        endings = [await engine.ask(message) for message in messages]
    return endings[-1], engine


def _suits(reply, schema):
    if isinstance(reply, Pick):
        return bool(schema) and _fits(reply.choice, schema)
    if isinstance(reply, dict | list):
        return bool(schema) and _fits(reply, schema)
    return not schema


def _fits(value, schema):
    if "anyOf" in schema:
        return any(_fits(value, option) for option in schema["anyOf"])
    if "enum" in schema:
        return value in schema["enum"]
    if schema["type"] == "array":
        return isinstance(value, list) and all(_fits(item, schema["items"]) for item in value)
    if schema["type"] == "object":
        known = schema["properties"]
        named = isinstance(value, dict) and set(schema["required"]) <= value.keys() <= known.keys()
        return named and all(_fits(item, known[name]) for name, item in value.items())
    return isinstance(value, str) == (schema["type"] == "string")
