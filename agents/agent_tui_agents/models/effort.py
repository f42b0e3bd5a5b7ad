"""Whether a call thinks and for how long, given the setting and what the model has been seen to do."""

from dataclasses import dataclass, replace

from agent_tui_agents.models.reply import Reply
from agent_tui_agents.models.server.exchange import Request
from agent_tui_agents.settings.schema import Think

THINKING_TOKENS = {"low": 512, "medium": 2048, "high": 8192}
LEAST: Think = "low"  # for a model that thinks only because it has to


@dataclass
class Habits:
    """Learnt from replies, since the same model behaves differently from one server version to the next."""

    must_think_to_decide: bool = False
    # Free replies in a row that reasoned although told not to. None until one has shown either way.
    unasked_thoughts: int | None = None

    @property
    def cannot_stop_thinking(self) -> bool:
        """Once may be a slip, and to think at every call from then on would be slow."""
        return (self.unasked_thoughts or 0) >= 2

    def observe(self, reply: Reply) -> None:
        """`reply` is free text that was asked for without thinking."""
        if reply.thought:
            self.unasked_thoughts = (self.unasked_thoughts or 0) + 1
        elif not reply.cut:
            self.unasked_thoughts = 0


def thinking_bound(setting: Think) -> int:
    return THINKING_TOKENS[setting if isinstance(setting, str) else "medium"]


def with_room(request: Request, tokens: int) -> Request:
    """For a reply that will reason first. At temperature 0 reasoning goes round in circles."""
    return replace(request, limit=request.limit + tokens, temperature=request.temperature or None)
