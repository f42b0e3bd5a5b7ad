"""What a node asks of a model: to write text, to decide under a schema, or to weigh choices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from agent_tui_agents.errors import Stop
from agent_tui_agents.events import Said
from agent_tui_agents.harness import current, emit
from agent_tui_agents.models.asking import TRIES, Asking, BrokenToolCall
from agent_tui_agents.models.effort import LEAST
from agent_tui_agents.models.odds import odds
from agent_tui_agents.models.reply import Reply
from agent_tui_agents.models.schemas import Schema, one_of, read_value, starts_as_json
from agent_tui_agents.models.server.exchange import Request, Token
from agent_tui_agents.order_guide import is_label
from agent_tui_agents.state import Message

__all__ = ["LONGEST_REPLY", "VERBATIM", "BrokenToolCall", "decide", "decide_with_tokens", "weigh", "write"]

LONGEST_REPLY = 4096
NO_LABEL = "Write it out as plain text or code, with no JSON."
# Penalties on repeats make a model alter the code, figures and spelling that it copies.
VERBATIM = {"repeat_penalty": 1.0, "presence_penalty": 0.0, "frequency_penalty": 0.0}


async def write(
    role: str,
    messages: Sequence[Message],
    *,
    shown: bool = False,
    limit: int = LONGEST_REPLY,
    temperature: float | None = None,
    options: Mapping[str, Any] | None = None,
    enough: Callable[[str], bool] | None = None,
    think: bool = False,
    **request: Any,
) -> Reply:
    """Retries server faults. The caller must check `Reply.cut`.

    `shown` streams into the conversation. `enough` sees the text so far and can end the reply early.
    `think` is for work that needs it, if the setting allows; thinking gets room beyond `limit`.
    Without a `temperature`, the setting applies, or else the model's own.
    `request` holds further fields: `format`, `tools`, `logprobs`, `top_logprobs`.
    """
    settings = current().settings
    model = await current().models.get(role)
    effort = settings.think if think else False
    if not effort and request.get("format") and model.habits.must_think_to_decide:
        effort = LEAST
    if temperature is None:
        temperature = settings.temperature
    asked = Request(messages, limit, temperature, options or {}, effort, **request)
    asking = Asking(model, role, shown, lambda text: is_label(text) or bool(enough and enough(text)))
    reply = await asking.ask(asked)
    if is_label(reply.text):
        if shown:
            emit(Said(type="said", role=role, call=reply.call, message=""))
        *earlier, last = messages  # told off in a turn of its own, a model begins by apologising
        reminded = last | {"content": f"{last['content']}\n{NO_LABEL}"}
        reply = await asking.ask(replace(asked, messages=[*earlier, reminded]))
    return replace(reply, text="") if is_label(reply.text) else reply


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
    value, _ = await _decide(role, Request(messages, limit, temperature, VERBATIM), schema, check)
    return value


async def decide_with_tokens(
    role: str, messages: Sequence[Message], schema: Schema, limit: int
) -> tuple[Any, Sequence[Token]]:
    """As `decide`, with how likely each token was."""
    value, reply = await _decide(role, Request(messages, limit, 0, VERBATIM, logprobs=True), schema)
    return value, reply.logprobs


async def weigh(role: str, messages: Sequence[Message], choices: Sequence[str]) -> dict[str, float]:
    """Every choice with its probability, likeliest first."""
    choices = list(dict.fromkeys(choices))
    if len(choices) == 1:
        return {choices[0]: 1.0}
    limit = max(len(choice.encode()) for choice in choices) + 32  # a token is at least a byte
    request = Request(messages, limit, 0, VERBATIM, logprobs=True, top_logprobs=20)
    chosen, reply = await _decide(role, request, one_of(choices))
    return odds(choices, chosen, reply.logprobs)


async def _decide(
    role: str, first: Request, schema: Schema, check: Callable[[Any], object] | None = None
) -> tuple[Any, Reply]:
    model = await current().models.get(role)
    request = replace(first, format=schema, think=LEAST if model.habits.must_think_to_decide else False)
    for _ in range(TRIES):
        try:
            reply = await Asking(model, role).ask(request)
        except BrokenToolCall:
            request = _corrected(first, request, "", fault := "it was a tool call")
            continue
        try:
            if reply.cut:
                raise ValueError("it was too long and was cut off")
            value = read_value(reply.text, schema)
            if check:
                check(value)
        except ValueError as error:
            fault = str(error)
        else:
            if reply.thought:
                model.habits.must_think_to_decide = True
            return value, reply
        if model.thinks and not request.think and _escaped_schema(reply, schema):
            request = replace(request, think=LEAST)
        else:
            request = _corrected(first, request, reply.text, fault)
    raise Stop(
        f"The {role} gave no usable decision in {TRIES} tries: {fault}. "
        "Reword the task, or choose a larger model with --model."
    )


def _escaped_schema(reply: Reply, schema: Schema) -> bool:
    """Some servers hold a thinking model to the schema only once it has thought."""
    if reply.cut:
        return not starts_as_json(reply.text)
    try:
        read_value(reply.text, schema)
    except ValueError:
        return True
    return False


def _corrected(first: Request, last: Request, text: str, fault: str) -> Request:
    """The next try. It is warmer, and has the model's own penalties, to get out of a loop."""
    messages = [
        *first.messages,
        {"role": "assistant", "content": text[:600] or "{}"},
        {"role": "user", "content": f"That reply cannot be used: {fault}. Reply again, in JSON."},
    ]
    return replace(last, messages=messages, temperature=(last.temperature or 0) + 0.4, options={})
