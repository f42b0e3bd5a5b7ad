"""The two things that a node asks of a model: to write text, or to decide under a schema."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import httpx
from ollama import ResponseError

from agent_tui_agents.errors import Overflow, Stop
from agent_tui_agents.harness import current, notify
from agent_tui_agents.models.call import Call, Reply
from agent_tui_agents.models.schemas import Schema, conform
from agent_tui_agents.state import Message

TRIES = 3
BACKOFF_SECONDS = 0.5
LONGEST_REPLY = 4096
THINKING_ROOM = 4096
# The usual penalty makes a model alter the code, figures and spelling that it copies.
VERBATIM = {"repeat_penalty": 1.0}


async def write(
    role: str,
    messages: Sequence[Message],
    *,
    shown: bool = False,
    limit: int = LONGEST_REPLY,
    temperature: float = 0.3,
    options: Mapping[str, Any] | None = None,
    enough: Callable[[str], bool] | None = None,
    think: bool = True,
    **request: Any,
) -> Reply:
    """Retries server faults. The caller must check `Reply.cut`.

    `shown` streams into the conversation. `enough` sees the text so far and can end the reply early.
    `request` holds further fields for the server: `format`, `tools`, `logprobs`, `top_logprobs`.
    """
    harness = current()
    model = await harness.models.get(role)
    if model.thinks:
        think = model.must_think_to_decide if "format" in request else think and harness.settings.think
        request["reasoning"] = think
        limit += THINKING_ROOM * think
    sampling = {"temperature": temperature, "num_predict": limit, **(options or {})}
    for attempt in range(TRIES):
        call = Call(model, role, messages, shown)
        last = attempt == TRIES - 1
        try:
            reply = await call.run(sampling, request, enough)
        except (ResponseError, httpx.TransportError, ValueError) as error:
            rejected = isinstance(error, ResponseError) and 300 <= error.status_code < 500
            call.finish("failed" if last or rejected else "retry")
            if isinstance(error, httpx.TransportError) and last:
                raise model.server.unreachable(error) from error
            fault = str(getattr(error, "error", error)) or "the connection broke"
            if rejected and "context" in fault:
                raise Overflow(model.name, model.window) from error
            if last or rejected:
                raise Stop(f"{model.name} failed: {fault}. Check Ollama's log, then try again.") from error
        else:
            if reply.ending or last:
                call.finish("cut" if reply.cut else "done")
                return reply
            call.finish("retry")
            fault = "the reply broke off"
            sampling["temperature"] += 0.3  # Ollama hangs up on a model that repeats one token
        notify("warning", f"Trying again: {fault}.", role)
        await asyncio.sleep(BACKOFF_SECONDS * attempt)
    raise AssertionError("the last try returns or raises")


async def decide(
    role: str,
    messages: Sequence[Message],
    schema: Schema,
    *,
    check: Callable[[Any], object] | None = None,
    limit: int = 512,
    temperature: float = 0,
) -> Any:
    """A value that fits `schema`. `check` raises ValueError with advice for the model's next try."""
    turns = list(messages)
    for attempt in range(TRIES):
        reply = await write(
            role,
            turns,
            limit=limit,
            temperature=temperature + 0.4 * attempt,
            options=None if attempt else VERBATIM,
            format=schema,
        )
        try:
            if reply.cut:
                raise ValueError("it was too long and was cut off")
            value = conform(json.loads(reply.text, strict=False), schema)
            if check:
                check(value)
        except ValueError as error:
            fault = "it was not JSON" if isinstance(error, json.JSONDecodeError) else str(error)
            turns = [
                *messages,
                {"role": "assistant", "content": reply.text[:600] or "{}"},
                {"role": "user", "content": f"That reply cannot be used: {fault}. Reply again, in JSON."},
            ]
        else:
            return value
    raise Stop(
        f"The {role} gave no usable decision in {TRIES} tries: {fault}. "
        "Reword the task, or choose a larger model with --model."
    )
