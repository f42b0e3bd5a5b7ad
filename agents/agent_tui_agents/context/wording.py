"""Compares texts by the words that they share."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_DEFINES = re.compile(
    r"\s*(?:(?:async |def |class |function |fn |const |let )+\w+|[\w.\"'-]+(?=(?::[^=]*)? ?= |: ))"
)
_COMMON = frozenset(
    re.findall(
        r"\w+",
        "the and for are was has have that this with from its into which when then than will can not but "
        "what how does file line code use used uses using set value function defined called name named",
    )
)


def stems(text: str) -> set[str]:
    """The starts of Latin words, and pairs of letters in other scripts, so that endings do not matter."""
    latin = (word.lower() for word in re.findall(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}", text))
    pairs = re.findall(r"(?=([^\W\x00-\x7f]{2}))", text)
    kept = (word.removesuffix("s") for word in latin if len(word) > 2 and word not in _COMMON)
    return {word[:3] if word.endswith("imum") else word[:5] for word in kept}.union(pairs)


def numbers(text: str) -> set[str]:
    """65,536 and 65_536 are one number, and so are 5 and 5.0."""
    plain = re.sub(r"(?<=\d)[,_](?=\d{3})", "", text)
    return {found.removesuffix(".0") for found in re.findall(r"(?<![\w.])\d+(?:\.\d+)?", plain, re.ASCII)}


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
