"""Compares texts by the words that they share."""

import math
import re
from collections import Counter
from collections.abc import Sequence

NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?", re.ASCII)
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


def closest_lines(request: str, lines: Sequence[str]) -> list[int]:
    """The indexes of the lines that share words with `request`, best first. Rare words count for more."""
    wanted = stems(request).union(NUMBER.findall(request))
    shared = [wanted & stems(line).union(NUMBER.findall(line)) for line in lines]
    spread = Counter(word for words in shared for word in words)

    def score(index: int) -> float:
        # What is asked about is more often set on a line than mentioned in passing.
        weight = 1.5 if re.match(r"\s*(def |class |function |[\w.\"' -]+(:.*)?[=:] )", lines[index]) else 1
        return weight * sum(math.log(1 + len(lines) / spread[word]) for word in shared[index])

    return sorted((index for index, words in enumerate(shared) if words), key=score, reverse=True)
