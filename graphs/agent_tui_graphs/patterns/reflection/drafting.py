"""The writer's and the critic's calls to the model."""

import re
from collections.abc import Sequence

from agent_tui_agents.acting.citations import uncited
from agent_tui_agents.acting.fences import prose_in
from agent_tui_agents.context.prompt import assistant, stack
from agent_tui_agents.context.syntax import numbers, scripts
from agent_tui_agents.context.wording import stems
from agent_tui_agents.models.chat import VERBATIM, decide, write
from agent_tui_agents.models.schemas import Schema, one_of, record, several, words
from agent_tui_agents.state import Message
from agent_tui_graphs.patterns.reflection.assignment import Assignment
from agent_tui_graphs.patterns.reflection.reading import revived
from agent_tui_graphs.patterns.reflection.requirements import (
    Count,
    Language,
    Requirement,
    Shorter,
    Wording,
    misses,
)
from agent_tui_graphs.patterns.reflection.sentence_edits import mended
from agent_tui_graphs.patterns.state import Given

_JOINTS = {"paragraph": "\n\n", "bullet": "\n", "line": "\n", "sentence": " "}
_ANNOUNCEMENT = re.compile(r"[^\n#*]{25,120}:\n\n")
_BULLET_OR_TABLE = re.compile(r"[-*•|] |\d+[.)] ")
# Without an example, a small model adds the request itself. If the example is copied, its figure shows it.
_AN_ADDITION = (
    "An example first.\n\nMention at the end that this is edition 47\n\nReply with the text to add, alone.",
    assistant('{"text_to_add": "This is edition 47."}'),
)
OFF_SUBJECT = "It is about the task, and is not the text itself."
INVENTS = "It brings in"
MANY_FACTS = 10  # words and figures
DOCUMENT_END = 2000  # characters that an addition is written to follow


def wanted(job: Assignment) -> list[Requirement]:
    found = revived(job.get("needs", []))
    is_part = job["original"] and (job["before"].strip() or job["after"].strip())
    if is_part and not any(isinstance(item, Count) and item.unit == "paragraph" for item in found):
        found.append(Count("paragraph", 1, 1))
    return found


def _opening(state: Given, job: Assignment) -> list[str]:
    """The same turns open the writer's and the critic's prompts, so the server reads them once."""
    part = "paragraph" if job["before"].strip() or job["after"].strip() else "text"
    language = next((f" Write in {r.name}." for r in wanted(job) if isinstance(r, Language)), "")
    told = job["request"] == state["transcript"][-1]["text"]
    if job.get("adds"):
        end = job["before"][-DOCUMENT_END:].strip()
        shown, what = end and f"The document so far:\n{end}", "text to add, alone."
    elif job["original"]:
        shown, what = f"The {part} to change:\n{job['original']}", f"changed {part} alone."
    else:
        shown, what = "", "text alone. Keep it short, unless I asked for a length."
    facts = (
        " Use whole sentences, and keep the dates, places and figures that matter." if job["material"] else ""
    )
    if any(isinstance(need, Shorter) for need in wanted(job)):
        facts = " Make it half as long, and keep the main facts."
    request = "" if told and not (job["material"] or shown or job.get("adds")) else job["request"]
    return [job["material"], shown, request, f"Reply with the {what}{facts}{language}"]


async def first_draft(state: Given, job: Assignment) -> tuple[str, bool]:
    """The text, and whether it was cut off."""
    if job.get("adds"):
        return await _addition(state, job) or await _addition(state, job | {"before": ""}), False
    faithful = job["material"] or job["original"] or state["transcript"][-1]["role"] != "user"
    text, cut = await _free_text(stack(state, *_opening(state, job)), 0.2 if faithful else None)
    return text if job["original"] else uncited(text), cut  # a new text may copy the marks of a report


async def _addition(state: Given, job: Assignment) -> str:
    """Empty if the model only copied the document or the request. As free text, it always copies first."""
    prompt = stack(_without_other_parts(state, job), *_AN_ADDITION, *_opening(state, job))
    added = await decide("writer", prompt, record(text_to_add=words(1500, 1)), limit=1024, temperature=0.2)
    return without_repeats(added["text_to_add"], f"{job['before']}\n{job['request']}")


def _without_other_parts(state: Given, job: Assignment) -> Given:
    """Shown a message of several jobs, a model writes about the wrong one. Only a translation needs it."""
    message = next((item for item in reversed(state["transcript"]) if item["role"] == "user"), None)
    if not message or message["text"].partition("\n")[0] in job["request"] or scripts(message["text"]):
        return state
    return {"transcript": [item for item in state["transcript"] if item is not message]}


def without_repeats(addition: str, document: str) -> str:
    """Asked for an addition, a model often writes the document out first."""
    known = {line.strip() for line in document.split("\n")}
    return "\n".join(
        line for line in addition.split("\n") if not line.strip() or line.strip() not in known
    ).strip()


async def revision(state: Given, job: Assignment, draft: str, problems: Sequence[str]) -> tuple[str, bool]:
    """A draft that only has a wrong word in it is mended, not written again."""
    needs, cut = wanted(job), False
    if not draft or OFF_SUBJECT in problems:  # shown nothing worth mending, a model writes about the fault
        return await _free_text(stack(state, *_opening(state, job), "Write the text itself, now."), 0.7)
    if list(problems) != misses(draft, [need for need in needs if isinstance(need, Wording)]):
        draft, cut = await _rewrite(state, job, draft, problems)
    return await mended(state, draft, needs), cut


async def _rewrite(state: Given, job: Assignment, draft: str, problems: Sequence[str]) -> tuple[str, bool]:
    listed = "\n".join(f"- {problem}" for problem in problems)
    frame: list[str | Message] = [*_opening(state, job), assistant(draft)]
    request = f"Write it again, and fix this:\n{listed}\nAdd no new facts."
    if job["material"] and invented(
        state, job, draft, job["original"]
    ):  # shown its draft, a model keeps them
        frame, request = [*_opening(state, job)], "Use only the facts above. Add no time, date or figure."
    shape = next((r for r in wanted(job) if isinstance(r, Count) and r.unit in _JOINTS), None)
    if not shape or not misses(draft, wanted(job)):
        return await _free_text(stack(state, *frame, f"{request} Reply with the text alone."), 0.7)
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
    return words(1500, 40 if unit == "paragraph" else 4)


async def _free_text(prompt: list[Message], temperature: float | None) -> tuple[str, bool]:
    """An opening line that only announces the text is dropped, and so are quotes or a fence around it."""
    reply = await write("writer", prompt, temperature=temperature, options=VERBATIM)
    text = prose_in(reply.text).strip()
    if (lead := _ANNOUNCEMENT.match(text)) and not _BULLET_OR_TABLE.match(text, lead.end()):
        text = text[lead.end() :].strip()
    if re.fullmatch(r'"[^"]*"', text):
        text = text[1:-1]
    return text, reply.cut


def is_off_subject(job: Assignment, draft: str) -> bool:
    """Whether a new text names the file that it is for, or takes nothing from the files that it is to use."""
    if job["original"] or job.get("adds") or not draft:
        return False
    if job["save_to"] and job["save_to"] in draft and job["save_to"] not in job["material"]:
        return True
    comparable = job["seen"] and scripts(job["material"]) == scripts(draft)
    facts = (stems(job["material"]) | numbers(job["material"])) - stems(job["request"])
    return bool(comparable) and len(facts) >= MANY_FACTS and not facts & (stems(draft) | numbers(draft))


def invented(state: Given, job: Assignment, draft: str, earlier: str) -> list[str]:
    """Figures that came in from nowhere."""
    said = (item["text"] for item in state["transcript"])
    known = numbers(" ".join([earlier, job["material"], job["before"], *said]))
    new = sorted(figure for figure in numbers(draft) - known if len(figure) > 1)
    return [f"{INVENTS} {', '.join(new)}, which nobody gave. Leave that out."] if new else []


async def criticism(state: Given, job: Assignment, draft: str) -> list[str]:
    """What code cannot judge. The draft stays where the writer left it, so the server need not read it."""
    # Asked whether a text does what was asked, a model always agrees; told to criticise, it never does.
    request = "Rate that text as an answer to my request: good or bad. Reply in JSON."
    prompt = stack(state, *_opening(state, job), assistant(draft), request)
    verdicts = [record(rating=one_of(["bad"]), problem=words(240)), record(rating=one_of(["good"]))]
    verdict = await decide("critic", prompt, {"anyOf": verdicts})
    return [] if verdict["rating"] == "good" else [verdict["problem"].strip() or "It misses the request."]
