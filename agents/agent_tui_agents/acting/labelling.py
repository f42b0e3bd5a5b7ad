"""Has the model list a message's jobs, each with its sense in English and its action."""

import asyncio
import re
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.acting.language import (
    LONGEST_TRANSLATED,
    in_other_script,
    spoken,
    translation,
)
from agent_tui_agents.acting.readings import CODE_KINDS
from agent_tui_agents.acting.second_reading import reconsidered, unless_only_asked
from agent_tui_agents.context import syntax
from agent_tui_agents.context.mentions import Mentions
from agent_tui_agents.context.outline import Outline
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.context.wording import terms
from agent_tui_agents.errors import Stop
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide_with_tokens
from agent_tui_agents.models.odds import certainty
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_agents.order_guide import COPYABLE, KIND_OF, LABEL
from agent_tui_agents.state import entry

MOST_PARTS = 8
LONG_SENSE = 70  # characters
SHORTEST_JOB = 12  # characters
SPELL_OUT = " If the message refers to an earlier one, word it so that it stands by itself."
LONGEST_ORDER = 800  # tokens


async def labelled(
    role: str, state: Mapping[str, Any], message: str, named: Mentions, outline: Outline
) -> list[dict[str, Any]]:
    replied, only = follows_up(state), singled_out(state, message)
    schema = await asyncio.to_thread(_schema, replied, message, named, outline)
    jobs = await _jobs(role, state, schema, only, replied)
    in_english = message
    if _is_astray(message, jobs) and in_other_script(message):
        in_english = await translation(role, stack(state, only), message) or message
        jobs = await _jobs(role, state, schema, f"{only}\nIn English: {in_english}".strip(), replied)
    jobs = _own(in_english, jobs)
    if len(jobs) == 1 and in_other_script(message):
        jobs = await _split(role, schema, jobs[0])
    if not jobs:
        raise Stop("The model could not follow the message. Reword it, or choose another model with --model.")
    if len(jobs) > 1 and in_other_script(message):
        jobs = _with_lost_names(message, jobs)
    if len(jobs) == 1 and _lost_its_question(message, jobs[0]):
        foreign = in_other_script(message)
        literal = await translation(role, stack(state, only), message) if foreign else message
        return [await unless_only_asked(role, literal or message, jobs[0])]
    return [await reconsidered(role, message, job) for job in jobs]


def follows_up(state: Mapping[str, Any]) -> bool:
    return any(item["role"] not in ("user", "note") for item in state["transcript"])


def singled_out(state: Mapping[str, Any], message: str) -> str:
    """For a message that is not the last thing said."""
    return "" if state["transcript"][-1]["text"] == message else f"Now take only this message: {message}"


def _schema(replied: bool, message: str, named: Mentions, outline: Outline) -> Schema:
    """Only what can be so is offered."""
    web = current().settings.web
    ruled_out = {"save_last_reply": not replied, "search_web": not (web.fetch or web.searxng)}
    actions = [action for action in KIND_OF if not ruled_out.get(action)]
    job = record(in_english=words(300), action=one_of(actions))
    rest = message
    for name in named.missing:
        rest = rest.replace(name, " ")
    unknown = [name for name in syntax.code_names(rest)[:MOST_PARTS] if not outline.holds(name)]
    if new := [*named.missing, *unknown]:
        job["properties"]["creates"] = one_of(new)
    job["properties"]["length"] = words(60)
    return several(job, 1, min(len(message) // SHORTEST_JOB + 1, MOST_PARTS))


async def _jobs(role: str, state: Mapping[str, Any], schema: Schema, note: str, replied: bool) -> list[Any]:
    request = LABEL + (SPELL_OUT if replied else "")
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
    return changes and syntax.asks(spoken(message)) and not syntax.asks(job["in_english"])


def _with_lost_names(message: str, jobs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A name that the translation dropped goes to the job that stands about where it does in the message."""
    senses, jobs = " ".join(job["in_english"] for job in jobs).casefold(), list(jobs)
    for name in syntax.words(spoken(message)):
        if not name.islower() and name.casefold() not in senses:
            at = message.index(name) * len(jobs) // len(message)
            jobs[at] = jobs[at] | {"in_english": f"{jobs[at]['in_english']} ({name})"}
    return jobs


def _is_astray(message: str, jobs: list[dict[str, Any]]) -> bool:
    """Whether the model copied an example, or left the sense in another script."""
    return any(_is_copied(message, job) or in_other_script(job["in_english"]) for job in jobs)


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
