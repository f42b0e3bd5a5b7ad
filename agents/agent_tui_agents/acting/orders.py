"""Turns a message into a work order. The model reads the wording; code holds that reading to the facts."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from agent_tui_agents.acting.joining import joined
from agent_tui_agents.acting.readings import CODE_KINDS, TEXT_KINDS, is_prose, possible_kind
from agent_tui_agents.acting.second_reading import reconsidered, unless_only_asked
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.context import piped, syntax
from agent_tui_agents.context.mentions import Mentions, mentions
from agent_tui_agents.context.outline import Outline
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.context.wording import terms
from agent_tui_agents.errors import Stop
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide, decide_with_tokens
from agent_tui_agents.models.odds import certainty
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_agents.order_guide import COPYABLE, KIND_OF, LABEL
from agent_tui_agents.state import Message, Part, entry

MOST_PARTS = 8
LONG_SENSE = 70  # characters
SHORTEST_JOB = 12  # characters
SPELL_OUT = " If the message refers to an earlier one, word it so that it stands by itself."
LONGEST_TRANSLATED = 500  # characters; a longer message mostly holds pasted material
TRANSLATE = 'Translate that message into English, word for word. Reply as {"english": "…"}.'
FINDABLE = 4.0  # as a score of the outline
LONGEST_ORDER = 800  # tokens
LANGUAGES = {"HANGUL": "Korean", "KANA": "Japanese", "THAI": "Thai", "GREEK": "Greek", "HEBREW": "Hebrew"}
OTHER_LANGUAGES = (  # those that a script alone does not tell
    *("English", "Chinese", "Spanish", "French", "German", "Portuguese", "Italian", "Dutch", "Polish"),
    *("Czech", "Russian", "Ukrainian", "Turkish", "Vietnamese", "Indonesian", "Arabic", "Persian", "Hindi"),
    *("Swedish", "my language"),
)


async def understand(role: str, state: Mapping[str, Any], message: str) -> list[Part]:
    outline = Outline(current().workspace, {})
    named = await asyncio.to_thread(mentions, message, outline.workspace)
    replied = any(item["role"] not in ("user", "note") for item in state["transcript"])
    schema = await asyncio.to_thread(_schema, replied, message, named, outline)
    only = "" if state["transcript"][-1]["text"] == message else f"Now take only this message: {message}"
    jobs = await _jobs(role, state, schema, only, replied)
    in_english = message
    if _is_astray(message, jobs) and syntax.scripts(_spoken(message)):
        in_english = await _translation(role, stack(state, only, TRANSLATE), message) or message
        jobs = await _jobs(role, state, schema, f"{only}\nIn English: {in_english}".strip(), replied)
    jobs = _own(in_english, jobs)
    if len(jobs) == 1 and syntax.scripts(_spoken(message)):
        jobs = await _split(role, schema, jobs[0])
    if not jobs:
        raise Stop("The model could not follow the message. Reword it, or choose another model with --model.")
    if len(jobs) > 1 and syntax.scripts(_spoken(message)):
        jobs = _with_lost_names(message, jobs)
    if len(jobs) == 1 and _lost_its_question(message, jobs[0]):
        foreign = syntax.scripts(_spoken(message))
        literal = await _translation(role, stack(state, only, TRANSLATE), message) if foreign else message
        jobs = [await unless_only_asked(role, literal or message, jobs[0])]
    else:
        jobs = [await reconsidered(role, message, job) for job in jobs]
    jobs = joined([job | {"kind": KIND_OF[job["action"]]} for job in jobs], message, named)
    language = await _language(role, state, message, " ".join(job["in_english"] for job in jobs))
    parts: list[Part] = []
    for job in jobs:
        english = " ".join(job["in_english"].split())
        files, missing = named if len(jobs) == 1 else _share(named, job, jobs)
        # A follow-up's sense may name the file. For a draft, that would be its source, which must stay.
        if not files and replied and not (state.get("draft") and job["kind"] in TEXT_KINDS):
            files = (await asyncio.to_thread(mentions, english, outline.workspace)).existing
        text = message if len(jobs) == 1 else english
        fields: Any = {key: job[key] for key in ("kind", "action", "creates", "length") if job.get(key)}
        part: Part = fields | {"id": 0, "text": text, "english": english, "language": language}
        part["files"], part["missing"] = files, missing
        if syntax.scripts(message) and len(jobs) > 1:
            part["foreign"] = message
        part["kind"] = await asyncio.to_thread(possible_kind, part, outline)
        if len(jobs) == 1 and language != "English" and part["kind"] in ("edit", "question") and not files:
            part = await _findable(role, stack(state, only, TRANSLATE), part, outline)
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


def _schema(replied: bool, message: str, named: Mentions, outline: Outline) -> Schema:
    """Only what can be so is offered."""
    web = current().settings.web
    ruled_out = {"save_last_reply": not replied, "search_web": not (web.fetch or web.searxng)}
    actions = [action for action in KIND_OF if not ruled_out.get(action)]
    job = record(in_english=words(300), action=one_of(actions))
    spoken = message
    for name in named.missing:
        spoken = spoken.replace(name, " ")
    unknown = [name for name in syntax.code_names(spoken)[:MOST_PARTS] if not outline.holds(name)]
    if new := [*named.missing, *unknown]:
        job["properties"]["creates"] = one_of(new)
    job["properties"]["length"] = words(60)
    return several(job, 1, min(len(message) // SHORTEST_JOB + 1, MOST_PARTS))


async def _jobs(
    role: str, state: Mapping[str, Any], schema: Schema, note: str, follows_up: bool
) -> list[Any]:
    request = LABEL + (SPELL_OUT if follows_up else "")
    jobs, tokens = await decide_with_tokens(role, stack(state, note, request), schema, LONGEST_ORDER)
    return [_closed(job) or job | {"certainty": certainty(job["action"], tokens)} for job in jobs]


def _closed(job: dict[str, Any]) -> dict[str, Any] | None:
    """A model that ends the sense with the wrong quote writes its action inside it, and then rambles."""
    found = re.match(r"""(.+?),\s*['"]action['"]\s*:\s*['"](\w+)""", job["in_english"])
    if not found or found[2] not in KIND_OF:
        return None
    return {"in_english": found[1], "action": found[2], "certainty": 1.0}


async def _split(role: str, schema: Schema, job: dict[str, Any]) -> list[dict[str, Any]]:
    """A model that is busy translating often puts two changes into one job, and one of them would be lost."""
    sense = job["in_english"]
    if KIND_OF[job["action"]] not in CODE_KINDS or len(sense) < LONG_SENSE:
        return [job]
    again = await _jobs(role, {"transcript": [entry("user", sense)]}, schema, "", False)
    return again if len(again) > 1 and not _is_astray(sense, again) else [job]


def _lost_its_question(message: str, job: dict[str, Any]) -> bool:
    """A short sense may turn "where would I change it?" into "change it"."""
    changes = KIND_OF[job["action"]] in (*CODE_KINDS, "command") and len(message) <= LONGEST_TRANSLATED
    return changes and syntax.asks(_spoken(message)) and not syntax.asks(job["in_english"])


def _with_lost_names(message: str, jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A name that the translation dropped goes to the job that stands about where it does in the message."""
    senses, jobs = " ".join(job["in_english"] for job in jobs).casefold(), list(jobs)
    for name in syntax.words(_spoken(message)):
        if not name.islower() and name.casefold() not in senses:
            at = message.index(name) * len(jobs) // len(message)
            jobs[at] = jobs[at] | {"in_english": f"{jobs[at]['in_english']} ({name})"}
    return jobs


def _is_astray(message: str, jobs: list[dict[str, Any]]) -> bool:
    """Whether the model copied an example, or left the sense in another script."""
    return any(_is_copied(message, job) or syntax.scripts(_spoken(job["in_english"])) for job in jobs)


def _is_copied(message: str, job: dict[str, Any]) -> bool:
    """A model that cannot follow the message copies an example, and that job would then be carried out."""
    sense = job["in_english"]
    return sense in COPYABLE and len(terms(sense) & terms(message)) < len(terms(sense)) / 2


def _own(message: str, jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A lone copy that resembles the message has its action right, and gets the message for its sense."""
    own = [job for job in jobs if not _is_copied(message, job)]
    if not own and len(jobs) == 1 and terms(jobs[0]["in_english"]) & terms(message):
        return [jobs[0] | {"in_english": message}]
    return own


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


async def _language(role: str, state: Mapping[str, Any], message: str, english: str) -> str:
    spoken = _spoken(message)
    if known := [LANGUAGES[script] for script in sorted(syntax.scripts(spoken)) if script in LANGUAGES]:
        return known[0]
    said, sense = (set(re.findall(r"\b[a-z]+\b", text.lower())) for text in (spoken, english))
    untranslated = len(said) < 2 or len(said & sense) >= min(len(said), len(sense)) / 2
    if spoken.isascii() and untranslated:
        return "English"
    question = "What language is that message in? Reply in JSON."
    return str(
        (await decide(role, stack(state, question), record(language=one_of(OTHER_LANGUAGES))))["language"]
    )


def _spoken(message: str) -> str:
    """Without what it only quotes or names, which may be in any language."""
    for other in (*syntax.quoted(message), *syntax.backticked(message), *syntax.paths(message)):
        message = message.replace(other, "")
    return message


async def _translation(role: str, prompt: list[Message], message: str) -> str:
    """For a model that could not translate the message and list its jobs in one go."""
    if len(message) > LONGEST_TRANSLATED:
        return ""
    reply = await decide(role, prompt, record(english=words(1500)), limit=LONGEST_ORDER)
    translation = " ".join(reply["english"].split())
    return "" if translation in message or syntax.scripts(_spoken(translation)) else translation


async def _findable(role: str, prompt: list[Message], part: Part, outline: Outline) -> Part:
    """A short sense may have lost the one word that finds the place, which a full translation keeps."""

    def best_score(reading: Part) -> float:
        request = search_words(reading)
        ranked = outline.ranked(request, outline.files_about(request), [])
        return ranked[0][1] if ranked else FINDABLE

    score = await asyncio.to_thread(best_score, part)
    if score >= FINDABLE or not (english := await _translation(role, prompt, part["text"])):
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
