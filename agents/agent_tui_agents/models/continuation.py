"""Has a model carry on from the middle of a text, and tell what else it might have written.

A chat template closes every turn, so the server renders the chat, and we send its start back as raw text.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager

from agent_tui_agents.models.call import Call
from agent_tui_agents.models.chat import VERBATIM
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.reply import Added
from agent_tui_agents.models.server.exchange import Request, Token
from agent_tui_agents.state import Message

__all__ = ["Continuation", "Token", "continuing", "render"]

ALTERNATIVES = 12


class Continuation(Call):
    """Many short requests on one cached prompt, shown as one call.

    A server fault just ends the tokens. The caller then turns to a chat, which retries and explains.
    """

    opening = ""  # the rendered chat, up to the end of its last turn's text

    async def tokens(self, text: str, limit: int, temperature: float = 0) -> AsyncGenerator[Token]:
        """What follows the last turn and then `text`."""
        prompt, options = self.opening + text, {**VERBATIM, "temperature": temperature}
        self.request = Request([{"role": "user", "content": prompt}], limit)
        async with aclosing(self.model.runner.complete(prompt, limit, options, ALTERNATIVES)) as tokens:
            async for token in tokens:
                self._raw.append(token.text)
                self._show(Added("", token.text))
                yield token


async def render(model: Model, messages: Sequence[Message]) -> str:
    """The chat as the model reads it, with its last turn left open. Empty if the server will not say."""
    return await model.runner.render(messages)


@asynccontextmanager
async def continuing(model: Model, role: str, opening: str) -> AsyncIterator[Continuation]:
    """`opening` comes from `render`."""
    call = Continuation(model, role, Request([], limit=0), shown=False)
    call.opening = opening
    call.start(loaded=True)
    try:
        yield call
    finally:
        call.flush()
    call.finish("done")
