"""Has the model point at one of several things, in its own words.

Held to a list of names, a model that would have put it another way is forced onto whichever name starts
alike. Left free, it names the right thing, and code can tell which that is.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence

from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import words
from agent_tui_agents.state import Message

LONGEST = 60  # characters
Choice = tuple[str, str]  # its name, and what the model was shown of it


async def point(role: str, prompt: list[Message], choices: Sequence[Choice]) -> list[float]:
    """Each choice's share of the model's vote."""
    return shares(await decide(role, prompt, words(LONGEST, 1)), choices)


def shares(reply: str, choices: Sequence[Choice]) -> list[float]:
    """A word counts for more the fewer choices have it, and double in a name."""
    said = _tokens(reply)
    shared = [said & _tokens(f"{name} {shown}") for name, shown in choices]
    spread = Counter(token for tokens in shared for token in tokens)
    scores = []
    for (name, _), tokens in zip(choices, shared, strict=True):
        named = _tokens(name)
        score = sum((1 + (token in named)) * math.log(1 + len(choices) / spread[token]) for token in tokens)
        scores.append((2 * score if named == said else score) ** 3)
    total = sum(scores)
    return [score / total if total else 1 / len(choices) for score in scores]


def _tokens(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
