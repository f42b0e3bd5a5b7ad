"""Has a model carry on from the middle of a text, and tell what else it might have written.

A chat template closes every turn, so the server renders the chat, and we send its start back as raw text.
"""

import json
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

import httpx

from agent_tui_agents.events import ModelStarted
from agent_tui_agents.models.call import Call
from agent_tui_agents.models.model import Model
from agent_tui_agents.state import Message

MARK = "<<carry on here>>"
ALTERNATIVES = 12
# Hanging up on a reply's very last token can leave Ollama's slot taken for good. So the server's own limit
# is kept well beyond the place where we hang up.
SLACK = 16
FAULTS = (httpx.HTTPError, ValueError, KeyError)


class Token(NamedTuple):
    text: str
    likeliest: list[tuple[str, float]]  # tokens for this position with their log-probabilities, best first


class Continuation(Call):
    """Many short requests on one cached prompt, shown as one call.

    A server fault just ends the tokens. The caller then turns to a chat, which retries and explains.
    """

    opening = ""  # the rendered chat, up to the end of its last turn's text

    async def tokens(self, text: str, limit: int, temperature: float = 0) -> AsyncGenerator[Token]:
        """What follows the last turn and then `text`."""
        self.messages = [{"role": "user", "content": self.opening + text}]
        request = {
            **_request(self.model, num_predict=limit + SLACK, temperature=temperature),
            "prompt": self.opening + text,
            "raw": True,
            "truncate": False,
            "shift": False,
            "logprobs": True,
            "top_logprobs": ALTERNATIVES,
        }
        with suppress(*FAULTS):
            async with self.model.server.http.stream(
                "POST", "/api/generate", json=request, timeout=httpx.Timeout(None, connect=5)
            ) as response:
                async for line in response.raise_for_status().aiter_lines():
                    for chosen in json.loads(line).get("logprobs") or []:
                        self._raw.append(chosen["token"])
                        self._add("", chosen["token"])
                        others = [(other["token"], other["logprob"]) for other in chosen["top_logprobs"]]
                        yield Token(chosen["token"], others)
                        if (limit := limit - 1) <= 0:
                            return


async def render(model: Model, messages: Sequence[Message]) -> str:
    """The chat as the model reads it, with its last turn left open. Empty if the server will not say."""
    *earlier, last = messages
    request = {
        **_request(model, num_predict=1),
        "messages": [*earlier, last | {"content": last["content"] + MARK}],
        "stream": False,
        "_debug_render_only": True,
    }
    with suppress(*FAULTS):
        if (await model.server.http.post("/api/show", json={"model": model.name})).json()["template"]:
            response = await model.server.http.post("/api/chat", json=request, timeout=None)
            return str(response.json()["_debug_info"]["rendered_template"]).rpartition(MARK)[0]
    return ""


@asynccontextmanager
async def continuing(model: Model, role: str, opening: str) -> AsyncIterator[Continuation]:
    """`opening` comes from `render`."""
    call = Continuation(model, role, [], shown=False)
    call.opening = opening
    call._emit(
        ModelStarted(type="model_started", role=role, call=call.reply.call, model=model.name, loaded=True)
    )
    try:
        yield call
    finally:
        call._flush()
    call.finish("done")


def _request(model: Model, **options: float) -> dict[str, Any]:
    # Code repeats itself, so the default penalty on repeats would hold right tokens against it.
    return {"model": model.name, "options": {"num_ctx": model.window, "repeat_penalty": 1, **options}}
