"""Turns a message into a work order. The model reads the wording; code holds that reading to the facts."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.acting.readings import TEXT_KINDS, is_prose, possible_kind
from agent_tui_agents.context import syntax
from agent_tui_agents.context.mentions import Mentions, mentions
from agent_tui_agents.context.order_guide import KIND_OF, KINDS
from agent_tui_agents.context.outline import Outline
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_agents.state import Message, Part

MOST_PARTS = 8
LONGEST_TRANSLATED = 500  # characters; a longer message mostly holds pasted material
TRANSLATE = 'Translate that message into English, word for word. Reply as {"english": "…"}.'
LONGEST_ORDER = 800  # tokens
LANGUAGES = {"HANGUL": "Korean", "KANA": "Japanese", "THAI": "Thai", "GREEK": "Greek", "HEBREW": "Hebrew"}
OTHER_LANGUAGES = (  # those that a script alone does not tell
    *("English", "Chinese", "Spanish", "French", "German", "Portuguese", "Italian", "Dutch", "Polish", "Czech"),
    *("Russian", "Ukrainian", "Turkish", "Vietnamese", "Indonesian", "Arabic", "Persian", "Hindi", "Swedish"),
    "my language",
)


async def understand(role: str, state: Mapping[str, Any], message: str) -> list[Part]:
    outline = Outline(current().workspace, {})
    named = await asyncio.to_thread(mentions, message, outline.workspace)
    schema = await asyncio.to_thread(_schema, state, message, named, outline)
    only = "" if state["transcript"][-1]["text"] == message else f"Now take only this message: {message}"
    translation = await _translation(role, stack(state, only, TRANSLATE), message)
    request = f"In English: {translation}\n(Reply with the job list.)" if translation else "(Reply with the job list.)"
    jobs = await decide(role, stack(state, only, request), schema, limit=LONGEST_ORDER)
    jobs = _joined([job | {"kind": KIND_OF[job["action"]]} for job in jobs], message)
    language = await _language(role, state, message, " ".join(job["in_english"] for job in jobs))
    parts = []
    for job in jobs:
        english = " ".join(job["in_english"].split())
        if translation and len(jobs) == 1 and len(state["transcript"]) == 1:
            english = translation  # it keeps details that the job's short sense drops
        files, missing = named if len(jobs) == 1 else _share(named, job, jobs)
        if not files and len(state["transcript"]) > 1:  # "the same for that file" is spelled out in the sense
            files = (await asyncio.to_thread(mentions, english, outline.workspace)).existing
        text = message if len(jobs) == 1 else english
        fields: Any = {key: job[key] for key in ("kind", "action", "creates", "length") if job.get(key)}
        part: Part = fields | {"id": 0, "text": text, "english": english, "language": language}
        part["files"], part["missing"] = files, missing
        if translation and len(jobs) > 1:
            part["foreign"] = " ".join(word for word in message.split() if syntax.scripts(word))
        part["kind"] = await asyncio.to_thread(possible_kind, part, outline)
        parts += _by_file(part)
    return [part | {"id": number} for number, part in enumerate(parts, 1)]


def search_words(part: Part) -> str:
    """A translation may change a name, so the user's words stay beside it. Only their capitals count."""
    spelled = {*syntax.words(part["text"]), *syntax.code_names(part["english"])}
    sense = re.sub(
        r"[A-Za-z_]\w*", lambda word: word[0] if word[0] in spelled else word[0].lower(), part["english"]
    )
    return "\n".join(dict.fromkeys([part["text"], sense, part.get("foreign", "")]))


def _schema(state: Mapping[str, Any], message: str, named: Mentions, outline: Outline) -> Schema:
    """Only what can be so is offered."""
    replied = any(item["role"] not in ("user", "note") for item in state["transcript"])
    actions = [action for action, kind in KIND_OF.items() if replied or kind != "save"]
    job = record(in_english=words(300), action=one_of(actions))
    spoken = message
    for name in named.missing:
        spoken = spoken.replace(name, " ")
    unknown = [name for name in syntax.code_names(spoken)[:MOST_PARTS] if not outline.holds(name)]
    if new := [*named.missing, *unknown]:
        job["properties"]["creates"] = one_of(new)
    job["properties"]["length"] = words(60)
    return several(job, 1, MOST_PARTS)


def _joined(jobs: list[dict[str, Any]], message: str) -> list[dict[str, Any]]:
    """Some kinds hold the next job already: a new test is run, a new text is saved."""
    held = {"run_tests": ("add_test", "fix_tests"), "save": TEXT_KINDS, "math": ("math",), "chat": KINDS}
    kept: list[dict[str, Any]] = []
    for job in jobs:
        if kept and kept[-1]["action"] == "summarize" and job["kind"] == "write":  # the writer reads for itself
            kept[-1] = job | {"in_english": f"{kept[-1]['in_english']}. {job['in_english']}"}
        elif kept and kept[-1]["kind"] in held.get(job["kind"], ()):
            kept[-1] = job | kept[-1] | {"in_english": f"{kept[-1]['in_english']}. {job['in_english']}"}
        elif job not in kept:
            kept.append(job)
    if len(kept) > 1 and len({job["kind"] for job in kept}) == 1:
        with_figures = [job for job in kept if syntax.numbers(job["in_english"])]
        covered = syntax.numbers(message) <= syntax.numbers(" ".join(job["in_english"] for job in kept))
        if syntax.backticked(message) or not covered:  # the split lost something, so the message stays whole
            return [kept[0] | {"in_english": ". ".join(job["in_english"] for job in kept)}]
        if len(with_figures) > 1 and with_figures == kept[1:]:  # the first only sums up the others
            return with_figures
    return kept


def _share(named: Mentions, job: dict[str, Any], jobs: list[dict[str, Any]]) -> Mentions:
    """The files that one job of several names, with any that no job names, as a translation may lose one."""

    def is_in(path: str, other: dict[str, Any]) -> bool:
        return path.rpartition("/")[2].casefold() in other["in_english"].casefold()

    def is_mine(path: str) -> bool:
        if creator := next((other for other in jobs if other.get("creates") == path), None):
            return job is creator
        if any(is_in(path, other) for other in jobs):
            return is_in(path, job)
        return is_prose(path) == (job["kind"] in TEXT_KINDS) or job["kind"] == "question"

    missing = [] if job["kind"] == "question" and job is not jobs[-1] else named.missing
    return Mentions(list(filter(is_mine, named.existing)), list(filter(is_mine, missing)))


async def _language(role: str, state: Mapping[str, Any], message: str, english: str) -> str:
    spoken = _spoken(message)
    if known := [LANGUAGES[script] for script in sorted(syntax.scripts(spoken)) if script in LANGUAGES]:
        return known[0]
    said, sense = (set(re.findall(r"\b[a-z]+\b", text.lower())) for text in (spoken, english))
    if spoken.isascii() and len(said & sense) >= len(said) / 4:  # it needed no translating
        return "English"
    question = "What language is that message in? Reply in JSON."
    return str((await decide(role, stack(state, question), record(language=one_of(OTHER_LANGUAGES))))["language"])


def _spoken(message: str) -> str:
    """Without what it only quotes or names, which may be in any language."""
    for other in (*syntax.quoted(message), *syntax.backticked(message), *syntax.paths(message)):
        message = message.replace(other, "")
    return message


async def _translation(role: str, prompt: list[Message], message: str) -> str:
    """Asked to translate another script and to list its jobs at once, a model loses half of the sense."""
    if not syntax.scripts(_spoken(message)) or len(message) > LONGEST_TRANSLATED:
        return ""
    return " ".join((await decide(role, prompt, record(english=words(1500)), limit=LONGEST_ORDER))["english"].split())


def _by_file(part: Part) -> list[Part]:
    """Each document is revised by itself."""
    if part["kind"] != "revise" or len(part["files"]) < 2:
        return [part]
    return [part | {"files": [path], "english": f"{part['english']} ({path})"} for path in part["files"]]
