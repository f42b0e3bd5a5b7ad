"""Turns a message into a work order. The model reads the wording; code holds that reading to the facts."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from agent_tui_agents.acting.joining import joined
from agent_tui_agents.acting.labelling import follows_up, labelled, singled_out
from agent_tui_agents.acting.language import (
    language_of,
    translation,
)
from agent_tui_agents.acting.readings import TEXT_KINDS, is_prose, possible_kind
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.context import piped, syntax
from agent_tui_agents.context.mentions import Mentions, mentions
from agent_tui_agents.context.outline import Outline
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.harness import current
from agent_tui_agents.order_guide import KIND_OF
from agent_tui_agents.state import Message, Part

FINDABLE = 4.0  # as a score of the outline


async def understand(role: str, state: Mapping[str, Any], message: str) -> list[Part]:
    outline = Outline(current().workspace, {})
    named = await asyncio.to_thread(mentions, message, outline.workspace)
    jobs = await labelled(role, state, message, named, outline)
    jobs = joined([job | {"kind": KIND_OF[job["action"]]} for job in jobs], message, named)
    language = await language_of(role, state, message, " ".join(job["in_english"] for job in jobs))
    parts: list[Part] = []
    for job in jobs:
        english = " ".join(job["in_english"].split())
        files, missing = named if len(jobs) == 1 else _share(named, job, jobs)
        # A follow-up's sense may name the file. For a draft, that would be its source, which must stay.
        if not files and follows_up(state) and not (state.get("draft") and job["kind"] in TEXT_KINDS):
            files = (await asyncio.to_thread(mentions, english, outline.workspace)).existing
        text = message if len(jobs) == 1 else english
        fields: Any = {key: job[key] for key in ("kind", "action", "creates", "length") if job.get(key)}
        part: Part = fields | {"id": 0, "text": text, "english": english, "language": language}
        part["files"], part["missing"] = files, missing
        if syntax.scripts(message) and len(jobs) > 1:
            part["foreign"] = message
        part["kind"] = await asyncio.to_thread(possible_kind, part, outline)
        if len(jobs) == 1 and language != "English" and part["kind"] in ("edit", "question") and not files:
            part = await _findable(role, stack(state, singled_out(state, message)), part, outline)
        if part["kind"] == "math" and piped.tables(state):  # a query adds it up
            part["kind"] = "question"
        if part["kind"] != "run_tests" or not parts or parts[-1]["kind"] != "add_test":
            parts += _in_steps(part)
    return [part | {"id": number} for number, part in enumerate(parts, 1)]


def search_words(part: Part) -> str:
    """A translation may change a name, so the user's words stay beside it. Only their capitals count."""
    spelled = {*syntax.words(part["text"]), *syntax.code_names(part["english"])}
    sense = re.sub(
        r"[A-Za-z_]\w*", lambda word: word[0] if word[0] in spelled else word[0].lower(), part["english"]
    )
    foreign = " ".join(word for word in part.get("foreign", "").split() if not syntax.words(word))
    foreign = re.sub(r"\d", "", foreign)  # its figures belong to other jobs too
    return "\n".join(dict.fromkeys([part["text"], sense, foreign]))


def _share(named: Mentions, job: dict[str, Any], jobs: list[dict[str, Any]]) -> Mentions:
    """The files that one job of several names, with any that no job names, as a translation may lose one."""

    def is_in(path: str, other: dict[str, Any]) -> bool:
        return path.rpartition("/")[2].casefold() in other["in_english"].casefold()

    def is_mine(path: str) -> bool:
        if creator := next((other for other in jobs if other.get("creates") == path), None):
            return job is creator
        if any(is_in(path, other) for other in jobs):
            return is_in(path, job)
        if translators := [other for other in jobs if _names_one_like(path, other, named)]:
            return job is translators[0]
        if job["kind"] == "question":
            return not any(is_in(other, job) for other in named.existing)
        return is_prose(path) == (job["kind"] in TEXT_KINDS)

    missing = [] if job["kind"] == "question" and job is not jobs[-1] else named.missing
    return Mentions(list(filter(is_mine, named.existing)), list(filter(is_mine, missing)))


def _names_one_like(path: str, job: dict[str, Any], named: Mentions) -> bool:
    """Whether the job names a file of that type which the message does not: the name was translated."""
    known = {PurePath(other).name for other in (*named.existing, *named.missing)}
    names = (PurePath(other) for other in syntax.paths(job["in_english"]))
    return any(name.suffix == PurePath(path).suffix and name.name not in known for name in names)


async def _findable(role: str, prompt: list[Message], part: Part, outline: Outline) -> Part:
    """A short sense may have lost the one word that finds the place, which a full translation keeps."""

    def best_score(reading: Part) -> float:
        request = search_words(reading)
        ranked = outline.ranked(request, outline.files_about(request), [])
        return ranked[0][1] if ranked else FINDABLE

    score = await asyncio.to_thread(best_score, part)
    if score >= FINDABLE or not (english := await translation(role, prompt, part["text"])):
        return part
    translated = part | {"english": english}
    return translated if await asyncio.to_thread(best_score, translated) > score else part


def _in_steps(part: Part) -> list[Part]:
    """Each document is revised by itself. A writer gets a table's figures from a query, never by counting."""
    tables = list(filter(is_table, part["files"]))
    if part["kind"] == "write" and tables:
        query = part | {"kind": "question", "files": tables, "missing": []}
        query["english"] = f"{part['english']} (the figures first)"
        return [query, part | {"files": [path for path in part["files"] if path not in tables]}]
    if part["kind"] != "revise" or len(part["files"]) < 2:
        return [part]
    return [part | {"files": [path], "english": f"{part['english']} ({path})"} for path in part["files"]]
