"""The writer's and the critic's calls to the model."""

import re
from collections.abc import Sequence

from agent_tui_agents.context.prompt import assistant, in_their_language, stack
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import VERBATIM, decide, write
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_agents.state import Message
from agent_tui_graphs.patterns.reflection.assignment import Assignment
from agent_tui_graphs.patterns.reflection.mending import mended
from agent_tui_graphs.patterns.reflection.requirements import (
    Count,
    Language,
    Requirement,
    Wording,
    count,
    language_of,
    misses,
    requirements,
)
from agent_tui_graphs.patterns.state import Given

_JOINTS = {"paragraph": "\n\n", "bullet": "\n", "line": "\n", "sentence": " "}
_PREAMBLE = re.compile(r"(?:Sure|Certainly|Of course|Here(?:'s| is| are))\b[^\n]*:\s*\n", re.IGNORECASE)


def wanted(job: Assignment) -> list[Requirement]:
    found = requirements(job["request"])
    if not job["original"]:  # a text that is being revised keeps its own language
        found += language_of(job["request"])
    if job["shorter"]:
        found.append(Count("word", 0, max(1, count(job["original"], "word") * 4 // 5)))
    if (job["before"].strip() or job["after"].strip()) and not any(
        isinstance(item, Count) and item.unit == "paragraph" for item in found
    ):
        found.append(Count("paragraph", 1, 1))
    return found


def _opening(state: Given, job: Assignment) -> list[str]:
    """The same turns open the writer's and the critic's prompts, so the server reads them once."""
    part = "paragraph" if job["before"].strip() or job["after"].strip() else "text"
    request = job["request"]
    told = any(request in item["text"] for item in state["transcript"][-1:])
    language = next((f" Write in {r.name}." for r in wanted(job) if isinstance(r, Language)), "")
    language = language or ("" if job["original"] else in_their_language(request))
    return [
        job["material"],
        f"The {part} to change:\n{job['original']}" if job["original"] else "",
        "" if told and not job["material"] and not job["original"] else request,
        f"Reply with the {'changed ' * bool(job['original'])}{part} alone.{language}",
    ]


async def first_draft(state: Given, job: Assignment) -> tuple[str, bool]:
    """The text, and whether it was cut off."""
    return await _free_text(stack(state, *_opening(state, job)), 0.5)


async def revision(state: Given, job: Assignment, draft: str, problems: Sequence[str]) -> tuple[str, bool]:
    """A draft that only has a wrong word in it is mended, not written again."""
    needs, cut = wanted(job), False
    if list(problems) != misses(draft, [need for need in needs if isinstance(need, Wording)]):
        draft, cut = await _rewrite(state, job, draft, problems)
    return await mended(state, draft, needs), cut


async def _rewrite(state: Given, job: Assignment, draft: str, problems: Sequence[str]) -> tuple[str, bool]:
    listed = "\n".join(f"- {problem}" for problem in problems)
    frame: list[str | Message] = [*_opening(state, job), assistant(draft)]
    request = f"Write it again, and fix this:\n{listed}\nAdd no new facts."
    shape = next((r for r in wanted(job) if isinstance(r, Count) and r.unit in _JOINTS), None)
    if not shape or not misses(draft, wanted(job)):
        return await _free_text(
            stack(state, *frame, f"{request} Reply with the text alone."), 0.7, **VERBATIM
        )
    # A small model cannot count, but a schema can.
    key, most = f"{shape.unit}s", shape.most or shape.least + 2
    schema = record(**{key: several(_piece(shape.unit), max(1, shape.least), most)})
    prompt = stack(state, *frame, f"{request} Reply in JSON, with a list of {key}.")
    pieces = (await decide("writer", prompt, schema, limit=2048, temperature=0.7))[key]
    marker = "- " if shape.unit == "bullet" else ""
    text = _JOINTS[shape.unit].join(marker + " ".join(piece.split()).lstrip("-*• ") for piece in pieces)
    return text, False


def _piece(unit: str) -> Schema:
    if unit == "sentence":
        return {"type": "string", "pattern": '^[^.!?。"\\\\]{8,300}[.!?。]$'}
    return words(2000, 40 if unit == "paragraph" else 4)


async def _free_text(prompt: list[Message], temperature: float, **options: float) -> tuple[str, bool]:
    reply = await write("writer", prompt, temperature=temperature, options=options)
    text = reply.text.strip()
    if preamble := _PREAMBLE.match(text):
        text = text[preamble.end() :].strip()
    if re.fullmatch(r'"[^"]*"', text):
        text = text[1:-1]
    return text, reply.cut


def invented(state: Given, job: Assignment, draft: str, earlier: str) -> list[str]:
    """Figures that a revision brought in from nowhere."""
    known = " ".join([earlier, job["material"], *(item["text"] for item in state["transcript"])])
    new = [figure for figure in re.findall(r"\d[\d,.]*\d", draft) if figure not in known]
    return (
        [f"It brings in {', '.join(dict.fromkeys(new))}, which nobody gave. Leave that out."] if new else []
    )


async def criticism(state: Given, job: Assignment, draft: str, revised: bool) -> list[str]:
    """What code cannot judge. The draft stays where the writer left it, so the server need not read it."""
    # Asked whether a text does what was asked, a small model always agrees; told to criticise, it never does.
    request = "Rate that text as an answer to my request: good or bad. Reply in JSON."
    if not (await current().models.get("critic")).small:
        request += f" Be strict{', above all about made-up facts' * revised}. If bad, name the main problem."
    prompt = stack(state, *_opening(state, job), assistant(draft), request)
    verdicts = [record(rating=one_of(["bad"]), problem=words(240)), record(rating=one_of(["good"]))]
    verdict = await decide("critic", prompt, {"anyOf": verdicts})
    return [] if verdict["rating"] == "good" else [verdict["problem"].strip() or "It misses the request."]
