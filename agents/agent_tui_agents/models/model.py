"""One model on one server: what it can do, and what its replies have shown."""

from collections.abc import Sequence
from contextlib import aclosing

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.effort import Habits
from agent_tui_agents.models.reply import Reply, ReplyReader
from agent_tui_agents.models.server.exchange import Description, Request, Runner, ServerFault
from agent_tui_agents.state import Message

PING_LIMIT = 512  # enough for a model that thinks first


class Model:
    def __init__(self, runner: Runner, name: str, about: Description, window: int) -> None:
        self.runner, self.name, self.about, self.window = runner, name, about, window
        self.calls_tools = "tools" in about.capabilities
        self.thinks = "thinking" in about.capabilities
        self.sees = "vision" in about.capabilities
        self.unseen: set[str] = set()  # the images that the user has been told it cannot see
        self.habits = Habits()
        self._scale = 1.0

    async def ping(self, prompt: str) -> str:
        """One short reply, outside any graph."""
        return (await self.ask_once(prompt)).text.strip()

    async def ask_once(self, prompt: str) -> Reply:
        """With no retries and no events."""
        request = Request([{"role": "user", "content": prompt}], PING_LIMIT)
        reader = ReplyReader(request)
        try:
            async with aclosing(self.runner.chat(request)) as chunks:
                async for chunk in chunks:
                    reader.read(chunk)
        except ServerFault as fault:
            raise self.failure(fault) from fault
        reader.finish()
        return reader.reply

    def failure(self, fault: ServerFault) -> Stop:
        if fault.kind in ("unreachable", "denied"):
            return Stop(str(fault))
        return Stop(f"{self.name} failed: {fault}. Check Ollama's log, then try again.")

    def estimate(self, text: str) -> int:
        """Tokens in `text`. There is no tokenizer endpoint, so replies' counts correct a guess."""
        return round(_guess(text) * self._scale)

    def calibrate(self, messages: Sequence[Message], tokens: int) -> None:
        if any("images" in message for message in messages):
            return  # their tokens are in the count
        guessed = sum(_guess(message["content"]) for message in messages)
        if tokens and guessed > 200:  # in a shorter prompt the template's own tokens dominate
            self._scale = min(3, max(0.4, tokens / guessed))


def _guess(text: str) -> float:
    # Each extra UTF-8 byte marks a script that tokenizers split finely, such as Korean.
    return 4 + len(text) / 3.6 + 0.7 * (len(text.encode(errors="replace")) - len(text))
