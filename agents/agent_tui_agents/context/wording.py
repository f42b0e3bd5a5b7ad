"""Compares texts by the words that they share."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from agent_tui_agents.backends.workspace import fold
from agent_tui_agents.context.syntax import numbers

_DEFINES = re.compile(
    r"\s*(?:(?:async |def |class |function |fn |const |let )+\w+|[\w.\"'-]+(?=(?::[^=]*)? ?= |: ))"
)
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and for are was has have that this with from its into which when then than will can not but "
        "what how does file line code use used uses using set value function defined called name named "
        "too should would could must our you your all any its please instead want need like just also there",
    )
)


def stems(text: str) -> set[str]:
    """The starts of Latin words, and pairs of letters in other scripts, so that endings do not matter."""
    latin = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}", text))
    pairs = re.findall(r"(?=([^\W\x00-\x7f]{2}))", text)
    kept = (word.removesuffix("s") for word in latin if len(word) > 2 and word not in _COMMON)
    return {word[:3] if word.endswith("imum") else word[:5] for word in kept}.union(pairs)


def terms(text: str) -> set[str]:
    """Each word by a short and a long start, so `shipping` matches `ship` a little, and itself more."""
    latin = {word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])", text)}
    kept = [word.removesuffix("s") if len(word) > 3 else word for word in latin - _COMMON if len(word) > 2]
    pairs = [] if text.isascii() else re.findall(r"(?=([^\W\x00-\x7f]{2}))", fold(text))
    return {*(word[:4] for word in kept), *(f"{word[:7]}*" for word in kept), *pairs}


def closest_lines(request: str, lines: Sequence[str]) -> list[int]:
    """Indexes of the lines that share words with `request`, best first. Rare ones count for more."""
    wanted = stems(request) | numbers(request)
    shared = [wanted & (stems(line) | numbers(line)) for line in lines]
    spread = Counter(word for words in shared for word in words)

    def score(index: int) -> float:
        # What is asked about is more often defined on a line than mentioned in passing.
        defined = _DEFINES.match(lines[index])
        named = stems(defined[0]) if defined else set()
        weights = ((word, 1 + (word in named)) for word in shared[index])
        return sum(weight * math.log(1 + len(lines) / spread[word]) for word, weight in weights)

    return sorted((index for index, words in enumerate(shared) if words), key=score, reverse=True)
