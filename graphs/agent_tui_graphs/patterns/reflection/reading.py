"""Has the model read a request's requirements, and keeps those that the request bears out."""

import re
from typing import Any

from agent_tui_agents.acting.language import LANGUAGES
from agent_tui_agents.context import syntax
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import BOOLEAN, one_of, record, several, words
from agent_tui_agents.state import Part
from agent_tui_graphs.patterns.reflection.requirements import Count, Language, Requirement, Shorter, Wording
from agent_tui_graphs.patterns.state import Given

Need = list[Any]  # a requirement as the state holds it: its class's name, then its fields
CLASSES = {kind.__name__: kind for kind in (Count, Wording, Language, Shorter)}
UNITS = ("word", "character", "sentence", "line", "bullet", "paragraph")
BOUNDS = ("at most", "at least", "exactly", "about")
FEWEST_CHARACTERS = 10  # "two characters" are people in a story
MOST_PHRASES = 6
USES = {
    "must appear": "use",
    "must not appear": "avoid",
    "must start the text": "start",
    "must end the text": "end",
}


def revived(needs: list[Need]) -> list[Requirement]:
    return [CLASSES[name](*fields) for name, *fields in needs]


async def needs_of(state: Given, part: Part, existing: str) -> list[Need]:
    needs = [*await _lengths(state, part, existing), *await _wordings(state, part)]
    return needs + _language(part, existing)


async def _lengths(state: Given, part: Part, existing: str) -> list[Need]:
    """The work order says whether there is a length at all, so most requests cost no call here."""
    length = part.get("length", "")
    if not re.search(r"\d", length) and not any(unit in length for unit in UNITS):
        return [["Shorter", len(existing.strip())]] if await _shortens(state, part) else []
    limit = record(
        quote=words(60, 1),
        bound=one_of(BOUNDS),
        number={"type": "integer"},
        unit=one_of(f"{u}s" for u in UNITS),
    )
    request = "List the limits that I put on the text's length, each with a quote of my words. Reply in JSON."
    found = await decide("writer", stack(state, request), several(limit, 0, 3))
    return [_count(each) for each in found if _is_borne_out(each, state)]


async def _shortens(state: Given, part: Part) -> bool:
    """The work order often says "shorter" unasked, and that would cost a proofread text half its words."""
    if part["kind"] != "revise" or not part.get("length"):
        return False
    request = f"Task: {part['english']}\nDoes that task ask for a shorter text? Reply in JSON."
    return bool((await decide("writer", stack(state, request), record(shorter=BOOLEAN)))["shorter"])


def _is_borne_out(limit: dict[str, Any], state: Given) -> bool:
    said = next(item["text"] for item in reversed(state["transcript"]) if item["role"] == "user")
    quote, number = limit["quote"].strip().casefold(), limit["number"]
    figures = syntax.numbers(quote)
    spelled = str(number) in figures if figures else number <= 12 and quote in said.casefold()
    enough = number >= (FEWEST_CHARACTERS if limit["unit"] == "characters" else 1)
    return spelled and enough and figures <= syntax.numbers(said)


def _count(limit: dict[str, Any]) -> Need:
    unit, number = limit["unit"].removesuffix("s"), limit["number"]
    if limit["bound"] in ("at most", "at least"):
        return ["Count", unit, 0, number] if limit["bound"] == "at most" else ["Count", unit, number, None]
    if unit in ("word", "character"):
        return ["Count", unit, round(number * 0.8), round(number * 1.2)]
    return ["Count", unit, number, number]


async def _wordings(state: Given, part: Part) -> list[Need]:
    named = (*part["files"], *part["missing"])
    phrases = [text for text in syntax.quoted(part["text"]) if len(text) <= 80 and text not in named]
    needs: list[Need] = []
    for phrase in phrases[:MOST_PHRASES]:
        request = f'What do I ask about "{phrase}" in the text? Reply in JSON.'
        schema = record(phrase=one_of([phrase]), rule=one_of([*USES, "is only the topic"]))
        rule = (await decide("writer", stack(state, request), schema))["rule"]
        needs += [["Wording", USES[rule], phrase]] if rule in USES else []
    return needs


def _language(part: Part, existing: str) -> list[Need]:
    """A text keeps its language, and a new one takes the request's, unless the request names another."""
    scripts = {name: script for script, name in LANGUAGES.items()} | {"Chinese": "CJK", "English": ""}
    named = [name for name in scripts if name in syntax.words(part["english"])]
    kept = [name for script, name in LANGUAGES.items() if script in syntax.scripts(existing)]
    language = (named or kept or ([] if existing.strip() else [part["language"]]))[-1:]
    return [["Language", name, scripts.get(name, "")] for name in language if name != "English" or named]
