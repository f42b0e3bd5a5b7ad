"""The two things that a node asks of a model: to write text, or to decide under a schema."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import httpx
from ollama import ResponseError

from agent_tui_agents.errors import Overflow, Stop
from agent_tui_agents.harness import current, notify
from agent_tui_agents.models.call import Call, Reply
from agent_tui_agents.models.continuation import Token
from agent_tui_agents.models.odds import odds
from agent_tui_agents.models.schemas import Schema, one_of, read_value
from agent_tui_agents.state import Message

TRIES = 3
BACKOFF_SECONDS = 0.5
LONGEST_REPLY = 4096
THINKING_ROOM = 4096
# Penalties on repeats make a model alter the code, figures and spelling that it copies.
VERBATIM = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}


class BrokenToolCall(Stop):
    """The server could not read the model's native tool call. A call under a schema may still work."""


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
    value, _ = await _decide(role, messages, schema, check, limit, temperature)
    return value


async def weigh(role: str, messages: Sequence[Message], choices: Sequence[str]) -> dict[str, float]:
    """Every choice with its probability, likeliest first."""
    choices = list(dict.fromkeys(choices))
    if len(choices) == 1:
        return {choices[0]: 1.0}
    limit = max(len(choice.encode()) for choice in choices) + 32
    chosen, reply = await _decide(
        role, messages, one_of(choices), None, limit, 0, logprobs=True, top_logprobs=20
    )
    tokens = [
        Token(at.token, list({one.token: one.logprob for one in [*(at.top_logprobs or []), at]}.items()))
        for at in reply.logprobs
    ]
    return odds(choices, chosen, tokens)


async def _decide(
    role: str,
    messages: Sequence[Message],
    schema: Schema,
    check: Callable[[Any], object] | None,
    limit: int,
    temperature: float,
    **request: Any,
) -> tuple[Any, Reply]:
    turns = list(messages)
    for attempt in range(TRIES):
        reply = await write(
            role,
            turns,
            limit=limit,
            temperature=temperature + 0.4 * attempt,
            options=None if attempt else VERBATIM,
            format=schema,
            **request,
        )
        try:
            if reply.cut:
                raise ValueError("it was too long and was cut off")
            value = read_value(reply.text, schema)
            if check:
                check(value)
        except ValueError as error:
            fault = str(error)
            turns = [
                *messages,
                {"role": "assistant", "content": reply.text[:600] or "{}"},
                {"role": "user", "content": f"That reply cannot be used: {fault}. Reply again, in JSON."},
            ]
        else:
            return value, reply
    raise Stop(
        f"The {role} gave no usable decision in {TRIES} tries: {fault}. "
        "Reword the task, or choose a larger model with --model."
    )
