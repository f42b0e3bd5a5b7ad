"""Works out what a writing job is about: a new text, an addition, or a change to a file or the last draft."""

import asyncio
from typing import NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.acting.orders import search_words
from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.acting.receipt import no_such_file
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.context import piped
from agent_tui_agents.context.outline import TEST_FILE, Outline
from agent_tui_agents.context.pictures import besides_images
from agent_tui_agents.context.prompt import assistant, stack
from agent_tui_agents.errors import Stop, ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record
from agent_tui_agents.state import Part
from agent_tui_graphs.patterns.reflection.files import load
from agent_tui_graphs.patterns.reflection.reading import Need, needs_of
from agent_tui_graphs.patterns.reflection.requirements import paragraphs
from agent_tui_graphs.patterns.state import Given

MOST_SOURCES = 5
RELATED = 7.0  # the score from which a place that the request does not name is taken as a source
FOUND = 1500  # characters of such places
_WHICH_PARAGRAPH = (
    "Two examples first. Task: Shorten the second paragraph",
    assistant('{"paragraph": "2"}'),
    "Task: Correct the spelling",
    assistant('{"paragraph": "all"}'),
)


class Assignment(TypedDict):
    request: str  # empty when saving is all that was asked
    material: str  # files to draw on
    before: str  # `before + original + after` is the whole text, and only `original` may change
    original: str
    after: str
    save_to: str
    seen: dict[str, str]
    needs: NotRequired[list[Need]]
    adds: NotRequired[bool]  # the new text goes after `before`


def files_of(part: Part, state: Given) -> tuple[list[str], str]:
    """The files to read, with any that is to change first, and the file to save to. Raises ToolError."""
    kind, files, missing = part["kind"], part["files"], part["missing"]
    new = part.get("creates") if part.get("creates") in missing else ""
    if missing and not new and (kind in ("write", "save") or files or state.get("draft")):
        new = missing[-1]
    if absent := [name for name in missing if name != new]:
        raise ToolError(no_such_file(state, absent[0], current().workspace))
    if kind == "save" or (kind == "revise" and not files and state.get("draft")):
        return [], new or (files[-1] if files else state.get("draft_path", ""))
    if kind in ("append", "revise", "edit", "remove") and not new:
        documents = [path for path in files if is_prose(path)] or files or [_document(part, state)]
        return list(dict.fromkeys([documents[-1], *files])), documents[-1]
    return files, new or ""


def _document(part: Part, state: Given) -> str:
    """The one that the request describes, or else the last that was worked on."""
    outline, recent = Outline(current().workspace, {}), state.get("recent", [])
    request = search_words(part)
    ranked = outline.ranked(request, list(filter(is_prose, outline.files_about(request))), recent)
    if not ranked or ranked[0][1] < 2:
        raise ToolError("I cannot tell which text you mean. Name its file.")
    return ranked[0][0]["path"]


async def assignment(state: Given, part: Part, role: str) -> Assignment:
    """Reads come first, since one may wait for the user and then run this again."""
    paths, save_to = await asyncio.to_thread(files_of, part, state)
    if part["kind"] == "write":
        paths = await besides_images(current(), role, state, paths)
    texts, seen = await load(role, paths[:MOST_SOURCES])
    job = Assignment(
        request=part["text"], material="", before="", original="", after="", save_to=save_to, seen=seen
    )
    if part["kind"] == "save":
        if not save_to:
            raise ToolError("I cannot tell where to save it. Name a file, such as notes.md.")
        return job | {"request": "", "original": to_save(state)}
    if part["kind"] == "append" and save_to in texts:
        job |= {"before": texts.pop(save_to).rstrip() + "\n\n", "adds": True}
    elif part["kind"] in ("revise", "edit", "remove"):
        base = texts.pop(paths[0]) if paths else state.get("draft", "")
        job["before"], job["original"], job["after"] = _split(base, await _paragraph(state, part, base))
    job["material"] = "\n\n".join(f"{path}:\n{text}" for path, text in texts.items())
    if part["kind"] == "write" and not (part["files"] or piped.given(state) or state.get("isolated")):
        reported = [item["text"] for item in state["transcript"][-1:] if item["role"] not in ("user", "note")]
        job["material"] = "\n\n".join([*reported, await asyncio.to_thread(_found, part)]).strip()
    return job | {"needs": await needs_of(state, part, job["original"] or job["before"])}


def _found(part: Part) -> str:
    """What the project says on the subject, where the request points at it without naming a file."""
    outline, request = Outline(current().workspace, {}), search_words(part)
    files = [
        path for path in outline.files_about(request) if not is_table(path) and not TEST_FILE.search(path)
    ]
    ranked = outline.ranked(request, files, [])
    texts: list[str] = []
    for place, score in ranked[:3]:
        text = f"{place['path']}:\n{outline.source(place)}"
        if score >= max(RELATED, 0.7 * ranked[0][1]) and len("".join(texts)) + len(text) <= FOUND:
            texts.append(text)
    return "\n\n".join(texts)


def to_save(state: Given) -> str:
    """The last draft, unless something else has been answered since."""
    answers = [item["text"] for item in state.get("transcript", []) if item["role"] not in ("user", "note")]
    draft, last = state.get("draft", ""), "".join(answers[-1:])
    addition = last.rpartition("\n\n(")[0]  # which is shown alone, above a note
    is_last = draft.strip() in last or (addition and draft.endswith(addition))
    if not (text := draft if draft and is_last else last or draft):
        raise Stop("There is no draft or answer to save yet. Ask for one first.")
    return text


async def _paragraph(state: Given, part: Part, text: str) -> int | None:
    """The one paragraph that is to change, counted from 0; None for the whole text."""
    if (count := len(paragraphs(text))) < 2:
        return None
    request = (
        f"Task: {part['english']}\nThe text has {count} paragraphs. If the task names one of them, give its "
        'number. If not, give "all". Reply in JSON.'
    )
    choices = ["all", *map(str, range(1, min(count, 99) + 1))]
    prompt = stack(state, *_WHICH_PARAGRAPH, request)
    chosen = (await decide("writer", prompt, record(paragraph=one_of(choices))))["paragraph"]
    return None if chosen == "all" else int(chosen) - 1


def _split(text: str, place: int | None) -> tuple[str, str, str]:
    start = end = 0
    for part in [text.strip()] if place is None else paragraphs(text)[: place + 1]:
        start = text.index(part, end)
        end = start + len(part)
    return text[:start], text[start:end], text[end:]
