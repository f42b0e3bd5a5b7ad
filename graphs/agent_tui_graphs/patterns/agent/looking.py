"""Finds where in the project a job lies. Code ranks the places, and the model chooses among the best."""

import asyncio
from collections.abc import Collection, Sequence
from itertools import groupby
from pathlib import PurePath

from agent_tui_agents.acting.receipt import listed, no_such_file
from agent_tui_agents.backends.documents import is_document
from agent_tui_agents.backends.splicing import Piece
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import SPELLED_OUT, Outline, Place, place_of, spelled_out
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.context.wording import closest_lines
from agent_tui_agents.gate.gate import use_tool
from agent_tui_agents.harness import current
from agent_tui_agents.tools.base import Caller
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent.job import Job, Miss
from agent_tui_graphs.patterns.agent.pointing import point

OFFERED, OFFERED_BLIND = 7, 16  # places; more when no word of the request points anywhere
GOOD_SCORE = 8.0
CLEAR_LEAD = 2.0  # over the next place, past which the model is not asked
LABEL = 60  # characters
LONG_DOCSTRING = 3  # lines
MOST_VALUES = 4

Ranked = list[tuple[Place, float]]


def require_files(job: Job) -> None:
    if job.part["missing"]:
        raise Miss(no_such_file(job.state, job.part["missing"][0], current().workspace), final=True)


def unknown_names(job: Job) -> list[str]:
    """Code names in the request that are nowhere in the project."""
    text = job.part["text"]
    for other in (*syntax.quoted(text), *job.part["missing"]):
        text = text.replace(other, "")
    return [name for name in syntax.code_names(text) if not job.outline.holds(name)]


def no_such_name(job: Job, name: str) -> Miss:
    return Miss(job.say("no_name", name=listed([name])), final=True)


async def ask_for_secrets(job: Job) -> None:
    """Before any model call, since the node runs again once the user has answered."""
    for path in filter(current().workspace.is_secret, job.part["files"]):
        tool = (await tools_of(current()))["read_file"]
        outcome = await use_tool(tool, {"path": path}, Caller(current(), job.role))
        if not outcome["ok"]:
            raise Miss(outcome["text"], final=True)


async def show_reading(job: Job, places: Sequence[Place]) -> None:
    tool = (await tools_of(current()))["read_file"]
    for place in {(each["path"], each["start"]): each for each in places}.values():
        is_new = not job.outline.document(place["path"]) and place["path"] not in job.part["files"]
        if not current().workspace.is_secret(place["path"]) and not is_new:
            args = {
                "path": place["path"],
                "offset": place["start"] + 1,
                "limit": place["end"] - place["start"],
            }
            outcome = await use_tool(tool, args, Caller(current(), job.role))
            if not outcome["ok"] and place["path"] not in job.state["kept"]:
                raise Miss(outcome["text"], final=place["path"] in job.part["files"], elsewhere=True)


async def ranked(job: Job, kinds: Collection[str], files: Sequence[str] = ()) -> Ranked:
    """Within `files`, or else the whole project. Places that were tried in vain are left out."""

    def rank() -> Ranked:
        paths = files or job.outline.files_about(job.request)
        if not files and job.part["kind"] != "question":  # a PDF or Word file cannot be changed
            paths = [path for path in paths if not is_document(path)]
        return job.outline.ranked(job.request, paths, job.state.get("recent", []))

    passed = {(place["path"], place["title"] or place["start"]) for place in job.state["passed"]}
    return [
        (place, score)
        for place, score in await asyncio.to_thread(rank)
        if place["kind"] in kinds and (place["path"], place["title"] or place["start"]) not in passed
    ]


def within_class(job: Job, found: Ranked) -> Ranked:
    """Where the user names a class and no other definition: its members, and the values that they use."""
    words = [word for word in syntax.words(job.part["text"]) if not word.isalpha() or not word.islower()]
    members = [
        item for item in found if item[0]["title"].partition(".")[0] in words and "." in item[0]["title"]
    ]
    if not members or named_in_request(job, found, plainly=True):
        return found
    used = [value for place, _ in members[:OFFERED] for value in values_used(job.outline, place)]
    owners = {place["title"].partition(".")[0] for place, _ in members}
    return [item for item in found if item in members or item[0] in used or item[0]["title"] in owners]


async def choose(job: Job, found: Ranked, question: str) -> tuple[Ranked, str]:
    """The places with their odds, likeliest first, and their listing. `question` ends "Which name…"."""
    best = found[0][1]
    if found[0][0] in named_in_request(job, found, plainly=True):
        return [(found[0][0], 1.0)], ""
    if len(found) == 1 or (best >= GOOD_SCORE and best >= CLEAR_LEAD * found[1][1]):
        return [(found[0][0], 1.0)], ""
    offered = found[:OFFERED_BLIND] if best < GOOD_SCORE else [f for f in found[:OFFERED] if f[1] > best / 4]
    names = _names([place for place, _ in offered])
    places = dict(zip(names, (place for place, _ in offered), strict=True))
    labels = {name: _label(job, name, place) for name, place in places.items()}
    listing = _listing(places, labels)
    request = (
        f"Task: {job.task}\nWhich name in that list {question} Reply with the name alone, in double quotes."
    )
    votes = await point(job.role, stack(job.state, listing, request), list(labels.items()))
    weighted = [
        (place, (vote + 0.05) * (0.2 + score / max(best, GOOD_SCORE)) ** 2)
        for vote, (place, score) in zip(votes, offered, strict=True)
    ]
    total = sum(weight for _, weight in weighted)
    return sorted(((place, weight / total) for place, weight in weighted), key=lambda item: -item[1]), listing


def named_in_request(job: Job, found: Ranked, plainly: bool = False) -> list[Place]:
    """Definitions that the request spells out, where only one has that name.

    A class's name may only say where to look, so with `plainly` it does not count.
    """
    named = [place for place, _ in found if spelled_out(place, job.request) >= SPELLED_OUT]
    named = [place for place in named if place["kind"] != "class" or not plainly]
    names = [place["title"].rpartition(".")[2] for place in named]
    return [place for place, name in zip(named, names, strict=True) if names.count(name) == 1]


def values_used(outline: Outline, place: Place) -> list[Place]:
    """The settings that a definition refers to, which often hold what is asked about."""
    found = []
    own = {each.name: each for each in outline.definitions(place["path"]) if each.kind == "value"}
    for word in syntax.words("\n".join(shown_lines(outline, place, brief=True)))[:200]:
        if word in own and not own[word].owner:
            found.append(place_of(place["path"], own[word]))
        elif word.isupper() and len(word) > 3:
            found += [other for other in outline.defining(word) if other["kind"] == "value"][:1]
    return [other for other in found if other != place and other["end"] - other["start"] <= 3][:MOST_VALUES]


def piece_at(outline: Outline, place: Place) -> Piece | None:
    definition = outline.definition(place)
    return Piece(definition, outline.text(place["path"]).split("\n")) if definition else None


def shown_lines(outline: Outline, place: Place, brief: bool) -> list[str]:
    """With `brief`, a long docstring is left out: it takes longer to read than the code."""
    piece = piece_at(outline, place)
    if piece and brief and len(piece.lines[piece.docstring]) >= LONG_DOCSTRING:
        return [*piece.lead, *piece.bare]
    return outline.lines(place)


def owner_line(outline: Outline, place: Place) -> str:
    """The first line of the class around a place, if it stands inside one."""
    around = (
        each
        for each in outline.definitions(place["path"])
        if each.kind == "class" and each.head < place["start"] < each.end
    )
    owner = next(around, None)
    return outline.text(place["path"]).split("\n")[owner.head] if owner else ""


def material(outline: Outline, places: Sequence[Place], brief: bool) -> str:
    """The places as one block for each file, with each member under the first line of its class."""
    blocks = []
    for path in dict.fromkeys(place["path"] for place in places):
        inside = sorted(
            (place for place in places if place["path"] == path), key=lambda place: place["start"]
        )
        lines: list[str] = []
        for owner, members in groupby(inside, lambda place: owner_line(outline, place)):
            lines += [owner] if owner and owner not in lines else []
            for place in members:
                lines += shown_lines(outline, place, brief)
            lines += ["}"] if owner.rstrip().endswith("{") else []
        blocks.append(f"{path}:\n" + fenced("\n".join(lines), language_tag(path)))
    return "\n".join(blocks)


def language_tag(path: str) -> str:
    ending = PurePath(path).suffix.removeprefix(".").lower()
    return {"py": "python", "rs": "rust", "txt": "text", "": "text"}.get(ending, ending)


def _names(places: Sequence[Place]) -> list[str]:
    """What the model answers with. Namesakes are numbered."""
    plain = [place["title"] or place["path"] for place in places]
    return [
        name if plain.count(name) == 1 else f"{name} #{plain[: number + 1].count(name)}"
        for number, name in enumerate(plain)
    ]


def _listing(places: dict[str, Place], labels: dict[str, str]) -> str:
    """Each place by its name and its most telling line, under its file."""
    rows = []
    paths = [place["path"] for place in places.values()]  # best first, as a model favours the first
    in_order = sorted(places.items(), key=lambda item: paths.index(item[1]["path"]))
    for path, inside in groupby(in_order, lambda item: item[1]["path"]):
        names = [name for name, _ in inside]
        rows += [f"In {path}:"] if any(places[name]["title"] for name in names) else []
        rows += [f"- {labels[name]}" for name in names]
    return "\n".join(rows)


def _label(job: Job, name: str, place: Place) -> str:
    piece = piece_at(job.outline, place)
    lines = [line.strip() for line in (piece.bare if piece else job.outline.lines(place)) if line.strip()]
    if place["kind"] == "value":  # from its name on, without `export const`
        return (name + " ".join(lines).partition(place["title"].rpartition(".")[2])[2])[: LABEL + len(name)]
    if place["kind"] == "table":
        return f"{name}: a table of {lines[0][: 2 * LABEL] if lines else 'nothing'}"
    if place["kind"] == "class":
        return f"class {name}"
    body = lines[1:] if piece else lines
    telling = closest_lines(job.request, body)[:1] or ([] if (len(body) != 1 and piece) or not body else [0])
    return name + "".join(f": {body[number][:LABEL]}" for number in telling)
