"""Meets a requirement by changing only the sentence at fault.

Asked for the whole text again, a small model takes long, and mostly repeats the fault or makes another.
"""

import re
from collections.abc import Iterator, Sequence

from agent_tui_agents.context.prompt import stack
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import Schema, record, words
from agent_tui_graphs.patterns.reflection.requirements import (
    Count,
    Requirement,
    Shorter,
    Wording,
    count,
    misses,
)
from agent_tui_graphs.patterns.state import Given

TEMPERATURES = (0.3, 0.8, 1.0)  # one try at each
_SENTENCE = re.compile(r"[^\W\d_][^\n]*?(?:(?<!\b[A-Z][rs])(?<!Mrs)[.!?]+(?=\s|$)|[。！？]|$)", re.MULTILINE)
_LATER_SENTENCE = re.compile(r"(?<=[a-z가-힣]{2}[.!?])(?<!Mrs\.) +[^\n]+?[.!?](?=\s|$)")
_ASKS = {"use": "includes", "start": "starts with", "end": "ends with"}


async def mended(state: Given, text: str, needs: Sequence[Requirement]) -> str:
    for need in needs:
        if isinstance(need, Wording) and need.miss(text) and _SENTENCE.search(text):
            text = await (_without if need.kind == "avoid" else _with)(state, text, need, needs)
    return _trimmed(await _lengthened(state, text, needs), needs)


async def _without(state: Given, text: str, need: Wording, needs: Sequence[Requirement]) -> str:
    """The model names another word for each form of the one to avoid, and code puts it in."""
    for form in dict.fromkeys(found.lower() for found in need.forms.findall(text)):
        sentence = next((s for s in _SENTENCE.findall(text) if form in s.lower()), text)
        request = f'{sentence}\n\nGive a synonym that can replace "{form}" in that sentence. Reply in JSON.'
        for temperature in TEMPERATURES:
            other = await _ask(state, request, "synonym", words(30, 2), temperature)
            if other and not need.miss(other):
                text = _replaced(text, form, other)
                break
    return text


def _replaced(text: str, word: str, other: str) -> str:
    def cased(found: re.Match[str]) -> str:
        return (other[0].upper() if found[0][0].isupper() else other[0].lower()) + other[1:]

    return re.sub(rf"(?<![a-z]){re.escape(word)}(?![a-z])", cased, text, flags=re.IGNORECASE)


async def _with(state: Given, text: str, need: Wording, needs: Sequence[Requirement]) -> str:
    if need.kind == "end" and need.phrase[-1] in ".!?":
        return f"{text} {need.phrase}"  # a whole closing sentence, in the user's own words
    shape = words(300, len(need.phrase))
    if need.kind == "start" and re.fullmatch(r"[\w ,']+", need.phrase):
        shape = {"type": "string", "pattern": f'^{need.phrase}[^.!?"\\\\]{{4,200}}[.!?]?$'}
    for temperature, old in zip(TEMPERATURES, _places(text, need), strict=False):
        request = f'{old[0]}\n\nRewrite that sentence so that it {_ASKS[need.kind]} "{need.phrase}". In JSON.'
        new = await _ask(state, request, "sentence", shape, temperature)
        ending = old[0][len(old[0].rstrip(".,;!?")) :]
        changed = text[: old.start()] + new.rstrip(".,;!?") + ending + text[old.end() :]
        if _faults(changed, needs) < _faults(text, needs):
            return changed
    return text


def _places(text: str, need: Wording) -> Iterator[re.Match[str]]:
    """A word to include may go anywhere, so each try takes another sentence."""
    sentences = list(_SENTENCE.finditer(text))
    choice = {"start": sentences[:1], "end": sentences[-1:]}.get(need.kind, sentences[::-1])
    while True:
        yield from choice


async def _ask(state: Given, request: str, name: str, shape: Schema, temperature: float) -> str:
    reply = await decide("writer", stack(state, request), record(**{name: shape}), temperature=temperature)
    return " ".join(reply[name].split())


async def _lengthened(state: Given, text: str, needs: Sequence[Requirement]) -> str:
    lengths = [need for need in needs if isinstance(need, Count) and need.unit in ("word", "character")]
    for temperature in TEMPERATURES:
        if any(count(text, need.unit) < need.least for need in lengths):
            request = f"{text}\n\nGive one new sentence to follow that text. Reply in JSON."
            new = await _ask(state, request, "sentence", words(300, 20), temperature)
            if new not in text and _faults(f"{text} {new}", needs) <= _faults(text, needs):
                text = f"{text} {new}"
    return text


def _too_long(text: str, need: Requirement) -> bool:
    if isinstance(need, Shorter):
        return bool(need.miss(text))
    return isinstance(need, Count) and need.exceeded(text)


def _faults(text: str, needs: Sequence[Requirement]) -> int:
    """Apart from excess length, which trimming mends."""
    return len(misses(text, [need for need in needs if not _too_long(text, need)]))


def _trimmed(text: str, needs: Sequence[Requirement]) -> str:
    """A small model cannot hit a length. Drops its last sentences, where that breaks nothing else."""
    for sentence in reversed(list(_LATER_SENTENCE.finditer(text))):
        shorter = text[: sentence.start()] + text[sentence.end() :]
        if any(_too_long(text, need) for need in needs) and _faults(shorter, needs) <= _faults(text, needs):
            text = shorter
    return text
