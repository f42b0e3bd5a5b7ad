"""Works out what a writing request is about: a new text, or a change to a file or the last draft."""

import asyncio
import re

from typing_extensions import TypedDict

from agent_tui_agents.context.mentions import named_files
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.errors import Stop
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record
from agent_tui_graphs.patterns.reflection.files import load
from agent_tui_graphs.patterns.reflection.requirements import paragraphs
from agent_tui_graphs.patterns.state import Given

_PLACES = {
    word: index
    for words in (
        "one two three four five six seven eight nine ten",
        "first second third fourth fifth sixth seventh eighth ninth tenth",
        "첫 두 세 네 다섯 여섯 일곱",
        "첫 둘 셋 넷",
        "一 二 三 四 五 六 七 八 九 十",
    )
    for index, word in enumerate(words.split())
} | {"last": -1, "final": -1, "opening": 0, "마지막": -1, "最后": -1}
_PARAGRAPH = re.compile(
    r"\bparagraph #?(\d+|one|two|three|four|five|six|seven|eight|nine|ten)\b(?![ -]\w*(?:word|sentence|line))"
    r"|\b(\d+(?=st|nd|rd|th)|first|second|third|\w+th|last|final|opening)(?:st|nd|rd|th)? paragraph\b"
    r"|(\d+|[가-힣]{1,2}?) ?번?째 ?(?:문단|단락)|(첫|마지막) ?(?:문단|단락)|第(\d+|\w)段|(最后)一段",
    re.IGNORECASE,
)
_FILE = r"[`\"']?([\w./-]+\.[A-Za-z]{1,8})(?![A-Za-z])[`\"']?"
_SAVE = re.compile(
    r"(?:\b(?:save|store|put|write)(?: (?:it|this|that|them|the \w+))? (?:to|as|into|in)"
    r"|\b(?:to|into|in) a(?: new)?)"
    rf"(?: (?:a |the )?file)?(?: named| called)? {_FILE}"
    rf"|{_FILE}(?: ?파일)?(?:에|으?로) ?저장|保存(?:到|为) ?{_FILE}",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\b(please|now|ok(ay)?|good|great|thanks?|(can|could|would|will)|you|for me|and|then)\b"
    r"|해 ?(줘|주세요|줄래)?요?|이제|이 ?(글|것)을|그 ?(글|것)을|그걸|이걸|请|把它|吧",
    re.IGNORECASE,
)
_REVISES = re.compile(
    r"\b(revise|rewrite|reword|rephrase|shorten|lengthen|expand|proofread|polish|tighten"
    r"|edit|improve|make (it|the))\b"
    r"|고쳐|수정|줄여|다듬|修改|缩短|润色",
    re.IGNORECASE,
)
_SHORTENS = re.compile(r"\b(short(en|er)|tighten|condense|trim)\b|줄여|짧게|缩短", re.IGNORECASE)


class Assignment(TypedDict):
    request: str  # without the words about saving; empty when saving is all that was asked
    material: str  # files to draw on
    before: str  # `before + original + after` is the text being revised, and only `original` may change
    original: str
    after: str
    shorter: bool
    save_to: str
    seen: dict[str, str]


async def understand(state: Given, role: str) -> Assignment:
    request = task = state["task"]
    files = named_files(task, await asyncio.to_thread(current().workspace.files))
    save_to = ""
    if saving := _SAVE.search(task):
        save_to = next(filter(None, saving.groups()))
        rest = re.sub(r"[ ,]*\b(and then|and|then) *$", "", task[: saving.start()]) + task[saving.end() :]
        request = rest if re.search(r"\w", _COURTESY.sub("", rest)) else ""
        if task.count(save_to) == 1:
            files = [path for path in files if path != save_to]
    texts, seen = await load(role, files[:3])
    place = _place(request)
    base = next(iter(texts.values()), state.get("draft", "")) if request else to_save(state)
    revises = bool(base) and (place is not None or not request or await _revises(state, request, bool(texts)))
    if revises and texts:
        source = next(iter(texts))
        del texts[source]
        save_to = save_to or source
    before, original, after = _split(base, place) if revises else ("", "", "")
    return Assignment(
        request=request.strip(),
        material="\n\n".join(f"{path}:\n{text}" for path, text in texts.items()),
        before=before,
        original=original,
        after=after,
        shorter=revises and _SHORTENS.search(request) is not None,
        save_to=save_to,
        seen=seen,
    )


def to_save(state: Given) -> str:
    answers = [item["text"] for item in state.get("transcript", []) if item["role"] not in ("user", "note")]
    if not (text := state.get("draft") or "".join(answers[-1:])):
        raise Stop("There is no draft or answer to save yet. Ask for one first.")
    return text


async def _revises(state: Given, request: str, of_file: bool) -> bool:
    if _REVISES.search(request):
        return True
    if re.match(r"\W*(please |now )*(write|draft|compose|summari[sz]e|explain|describe)\b", request, re.I):
        return False
    question = (
        f"Do I want a new text, or a change to {'that file' if of_file else 'the last text'}? Reply in JSON."
    )
    choice = await decide("writer", stack(state, question), record(want=one_of(["new", "change"])))
    return bool(choice["want"] == "change")


def _place(request: str) -> int | None:
    found = _PARAGRAPH.search(request)
    word = next(filter(None, found.groups())).lower() if found else ""
    return max(int(word), 1) - 1 if word.isdigit() else _PLACES.get(word)


def _split(text: str, place: int | None) -> tuple[str, str, str]:
    parts = [text.strip()] if place is None else paragraphs(text)
    if not -len(parts) <= (place or 0) < len(parts):
        raise Stop(f"The text has only {len(parts)} paragraphs. Name one of those.")
    start = end = 0
    for part in parts[: (place or 0) % len(parts) + 1]:
        start = text.index(part, end)
        end = start + len(part)
    return text[:start], text[start:end], text[end:]
