"""A change to what exists: one definition or passage is written again, and code fits it in."""

import asyncio
from collections.abc import Sequence

from agent_tui_agents.acting.fences import code_in, prose_in
from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.backends import splicing
from agent_tui_agents.backends.definitions import is_code
from agent_tui_agents.backends.replace import indent_of
from agent_tui_agents.backends.splicing import Piece
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import TEST_FILE, Place
from agent_tui_agents.context.wording import closest_lines
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide, weigh
from agent_tui_agents.models.schemas import LONGEST_STRING, record, words
from agent_tui_agents.state import Update
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent import looking, proof, python_names, renaming
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss
from agent_tui_graphs.patterns.agent.pointing import point

WHOLE = 700  # characters that are written again whole; in more, the model first points at a line
SHORT = 160  # characters of a definition that is shown beside the likeliest
SETTINGS = 4
RELATED = 1.5  # the score below which a place has next to nothing in common with the request
CONSIDERED = 60
FEW_LINES = 3
LINES_OFFERED = 60
ROOM_TO_GROW, LONGEST_LINE = 400, 1200  # tokens
KINDS = ("function", "value", "passage")

Match = tuple[Place, Piece, Piece]  # a definition as it is, and as the model wrote it


async def look(job: Job) -> Update:
    if any("/" in name or is_code(name) for name in job.part["missing"]):  # another may be the new value
        looking.require_files(job)
    kinds = (*KINDS, "class") if job.part["kind"] == "remove" else KINDS
    found = await looking.ranked(job, kinds, job.part["files"])
    if not job.part["files"]:  # a test is changed only when it is named
        named = looking.named_in_request(job, found)
        found = [item for item in found if not TEST_FILE.search(item[0]["path"]) or item[0] in named]
    await asyncio.to_thread(_require_subject, job, found)
    found = await asyncio.to_thread(looking.within_class, job, found)
    found = _holding_old_text(job, found) or found
    quotes_text = bool(syntax.quoted(job.part["text"]))
    sets_figure = syntax.numbers(job.part["text"]) or (
        job.part["action"] == "change_value" and not quotes_text
    )
    if sets_figure and job.part["kind"] == "edit":
        found = _figures_first(job, found)
        if settings := _settings(job, found):
            return {"places": settings}
    likely, _ = await looking.choose(job, found, "has to change?")
    first = likely[0][0]
    if not first["title"]:
        return {"places": [first]}
    named = [place for place in looking.named_in_request(job, found) if place != first]
    values = await asyncio.to_thread(looking.values_used, job.outline, first)
    short = [place for place in named if len(job.outline.source(place)) < WHOLE]
    extra = values if first["kind"] == "function" and syntax.numbers(job.part["text"]) else []
    return {"places": [first, *short, *(place for place in extra if place not in short)]}


def _require_subject(job: Job, found: looking.Ranked) -> None:
    """With nothing to go by, a model changes whatever it is shown."""
    unknown = [name for name in looking.unknown_names(job) if name != job.part.get("creates")]
    known = len(syntax.code_names(job.part["text"])) > len(unknown) or looking.named_in_request(job, found)
    if unknown and not known and not job.state["passed"]:  # beside a known name, it may be the new value
        raise looking.no_such_name(job, unknown[0])
    if not found and job.state["setbacks"]:
        raise Miss(job.state["setbacks"][0]["why"], final=True)
    if not found or (found[0][1] < RELATED and not job.part["files"]):
        raise Miss("I found nothing in the project that matches the request. Name the file", final=True)


def _holding_old_text(job: Job, found: looking.Ranked) -> looking.Ranked:
    """Of two quoted texts, the one that the project holds is the one to change, and it says where."""
    quoted = syntax.quoted(job.part["text"])
    for text in quoted if len(quoted) == 2 else ():
        if holding := [item for item in found[:CONSIDERED] if text in job.outline.source(item[0])]:
            return holding
    return []


def _figures_first(job: Job, found: looking.Ranked) -> looking.Ranked:
    """A request that gives a figure most often changes one."""

    def weight(place: Place) -> float:
        if syntax.numbers(job.part["text"]) and not syntax.numbers(job.outline.source(place)):
            return 0.5
        return 1.4 if place["kind"] == "value" else 1.0

    weighted = [(place, score * weight(place)) for place, score in found[:CONSIDERED]]
    return sorted(weighted, key=lambda item: -item[1])


def _settings(job: Job, found: looking.Ranked) -> list[Place]:
    """Short values are shown together, since a model picks better by writing one than by naming it."""
    (first, best), named = found[0], looking.named_in_request(job, found, plainly=True)
    if first["kind"] != "value" or named or best < looking.GOOD_SCORE / 2:
        return []
    close = [place for place, score in found[: looking.OFFERED] if score >= best / 2 and place["title"]]
    alike = [
        place for place in close if looking.language_tag(place["path"]) == looking.language_tag(first["path"])
    ]
    shown = [first, *(place for place in alike[1:] if len(job.outline.source(place)) <= SHORT)][:SETTINGS]
    if job.part["language"] == "English":
        return shown
    # A wrong word in the translation hides the right setting from the ranking, though not from the model.
    beside = [place for place, _ in found if place["path"] == first["path"] and place["kind"] == "value"]
    more = [place for place in beside if place not in shown and place["end"] - place["start"] == 1]
    return [*shown, *more][: 2 * SETTINGS]


async def act(job: Job) -> Attempt:
    first = job.state["places"][0]
    piece = looking.piece_at(job.outline, first)
    if piece and job.part["kind"] == "remove" and await _removes_all(job, first):
        text = splicing.removed(job.outline.text(first["path"]), piece.definition)
        return job.attempt({first["path"]: text})
    retried = _is_retry(job)
    if not retried and (line := _quoted_line(job, first)):
        return await _passage(job, line)
    if piece and (len("\n".join(piece.bare)) <= WHOLE or retried):
        return await _definitions(job, brief=not retried)
    return await _passage(job, first)


def _quoted_line(job: Job, place: Place) -> Place | None:
    """The one line of code that holds a text which the request quotes. The rest then need not be read."""
    quoted = [text for text in syntax.quoted(job.part["text"]) if len(text) > 3]
    visible = set(looking.shown_lines(job.outline, place, brief=True))
    lines = enumerate(job.outline.lines(place), place["start"])
    holding = [number for number, line in lines if line in visible and any(text in line for text in quoted)]
    if len(holding) != 1 or len(quoted) < 2:
        return None
    return place | {"start": holding[0], "end": holding[0] + 1, "title": "", "kind": "passage"}


async def _removes_all(job: Job, place: Place) -> bool:
    shown = looking.material(job.outline, [place], brief=True)
    question = f'Is all of {place["title"]} to be deleted, or only part of it? Reply "all" or "part".'
    return next(iter(await weigh(job.role, job.prompt(shown, question), ["all", "part"]))) == "all"


async def _definitions(job: Job, brief: bool) -> Attempt:
    outline, places = job.outline, job.state["places"]
    shown = looking.material(outline, places, brief)
    what = "the changed code" if len(places) == 1 else "only what changes"
    instruction = f"Reply with {what}, in one code block. Change nothing else, and add no comments."
    code = code_in(await job.write_block(shown, instruction, await _limit(job, shown)))
    edits: dict[str, str] = {}
    matched = []
    for place in places:
        old = looking.piece_at(outline, place)
        written = splicing.written(place["path"], code, looking.owner_line(outline, place))
        if old and (new := _namesake(old, written)):
            matched.append((place, old, new))
    # From the end of each file, so that no other place moves.
    for place, old, new in sorted(_asked(job, matched), key=lambda match: -match[0]["start"]):
        path, hidden = place["path"], looking.shown_lines(outline, place, brief) != outline.lines(place)
        edits[path] = splicing.replaced(edits.get(path, outline.text(path)), old, new, hidden)
    first = places[0]
    written = splicing.written(first["path"], code, looking.owner_line(outline, first))
    if not matched and (name := _new_name(job, written)):
        return await renaming.everywhere(job, first["title"].rpartition(".")[2], name)
    if not matched and not written:
        return _fit(job, first, code)
    edits = {path: text for path, text in edits.items() if text != outline.text(path)}
    if first["path"] in edits:
        edits[first["path"]] = _with_helpers(first["path"], edits[first["path"]], written)
    return job.attempt({path: python_names.completed(job, path, text, code) for path, text in edits.items()})


def _asked(job: Job, matched: list[Match]) -> list[Match]:
    """Where the model put one figure in several places, only those named, or else the likeliest, get it."""
    named = looking.named_in_request(job, [(place, 0) for place, _, _ in matched])
    asked = syntax.numbers(job.part["text"])
    others = syntax.numbers(job.part.get("foreign", "")) - asked  # other jobs'
    changed = [(match, _new_figures(*match[1:])) for match in matched if _differs(*match[1:])]
    as_written = any(figures & asked for _, figures in changed)  # then no figure is in another unit
    given: set[str] = set()
    kept: list[Match] = []
    for match, figures in changed:
        is_named = match[0] in named
        unasked = figures <= others or (as_written and not figures & asked and not is_named)
        if not (figures and unasked) and (not kept or is_named or figures - given):
            kept.append(match)
            given |= figures
    return kept


def _new_figures(old: Piece, new: Piece) -> set[str]:
    return syntax.numbers(" ".join(new.bare)) - syntax.numbers(" ".join(old.bare))


def _differs(old: Piece, new: Piece) -> bool:
    return " ".join(old.bare).split() != " ".join(new.bare).split()


def _namesake(old: Piece, written: Sequence[Piece]) -> Piece | None:
    name, owner = old.definition.name, old.definition.owner
    alike = [new for new in written if new.definition.name == name and new.definition.owner in (owner, "")]
    return next((new for new in alike if new.lines != old.lines), alike[0]) if alike else None


def _new_name(job: Job, written: Sequence[Piece]) -> str:
    """If the model gave the definition a name from the request, its users must follow."""
    names = [piece.definition.name for piece in written if piece.definition.kind != "class"]
    asked = len(names) == 1 and names[0] in syntax.words(job.part["text"])
    return names[0] if asked and not job.outline.holds(names[0]) else ""


def _with_helpers(path: str, text: str, written: Sequence[Piece]) -> str:
    """New definitions come along only if the changed code uses them."""
    for piece in written:
        known = {each.definition.name for each in splicing.pieces(path, text)}
        name = piece.definition.name
        if not piece.definition.owner and name not in known and python_names.lacks(path, text, name):
            text = splicing.inserted(path, text, piece, None)
    return text


async def _passage(job: Job, place: Place) -> Attempt:
    """A model finds what to change more surely by writing it than by pointing, so a short one is written."""
    lines = job.outline.lines(place)
    shown = looking.material(job.outline, [place], brief=True)
    if len(lines) > FEW_LINES and is_prose(place["path"]) and (new := await _one_line(job, place, shown)):
        return _fit(job, place, new)
    if len(lines) <= FEW_LINES or len("\n".join(lines)) <= WHOLE:
        instruction = "Reply with that text, changed, in one code block. Change nothing else."
        return _fit(job, place, await _rewritten(job, place, shown, instruction))
    part = await _statement(job, place, shown)
    old = fenced(job.outline.source(part), looking.language_tag(place["path"]))
    instruction = f"Reply with only this part, changed, in one code block:\n{old}"
    return _fit(job, part, await _rewritten(job, place, shown, instruction))


async def _one_line(job: Job, place: Place, shown: str) -> str:
    """The passage with one line written again, which is quickest. Empty if that does not serve."""
    if job.part["kind"] == "remove" or _is_retry(job):
        return ""
    prompt = job.prompt(shown, "Give the one line that changes, as it is and as it should be, in JSON.")
    schema = record(old_line=words(LONGEST_STRING, 1), new_line=words(LONGEST_STRING, 1))
    reply, source = await decide(job.role, prompt, schema, limit=LONGEST_LINE), job.outline.source(place)
    old, new = reply["old_line"].strip(), reply["new_line"].strip()
    if old == new or source.count(old) != 1 or proof.left_out(proof.spelled_out(job), new, source):
        return ""
    return source.replace(old, new)


async def _rewritten(job: Job, place: Place, shown: str, instruction: str) -> str:
    reply = await job.write_block(shown, instruction, await _limit(job, job.outline.source(place)))
    return prose_in(reply) if is_prose(place["path"]) and "```" not in reply else code_in(reply)


def _is_retry(job: Job) -> bool:
    return any(not setback["elsewhere"] for setback in job.state["setbacks"])


async def _statement(job: Job, place: Place, shown: str) -> Place:
    """The line that the model points at, with those that hang from it."""
    lines, visible = job.outline.lines(place), set(looking.shown_lines(job.outline, place, brief=True))
    numbers: dict[str, int] = {}
    for number in (*closest_lines(job.request, lines), *range(len(lines))):
        if lines[number] in visible and len(lines[number].strip()) > 2:
            numbers.setdefault(lines[number].strip()[: looking.LABEL], number)
    offered = list(numbers)[:LINES_OFFERED] or [""]
    prompt = job.prompt(shown, "Which line has to change? Copy that line alone, in double quotes.")
    votes = await point(job.role, prompt, [(line, "") for line in offered])
    start = numbers.get(offered[votes.index(max(votes))], 0)
    end, margin = start + 1, len(indent_of(lines[start]))
    while end < len(lines) and lines[end].strip() and len(indent_of(lines[end])) > margin:
        end += 1
    if start + 1 < end < len(lines) and lines[end].strip()[:1] in tuple(")]}"):
        end += 1
    return place | {"start": place["start"] + start, "end": place["start"] + end, "title": ""}


def _fit(job: Job, place: Place, rewrite: str) -> Attempt:
    path, removing = place["path"], job.part["kind"] == "remove"
    lines, old = job.outline.text(path).split("\n"), job.outline.lines(place)
    if not rewrite.strip() and not removing:
        raise Miss("the reply was empty")
    new = splicing.fitted(old, rewrite, may_drop=removing) if rewrite.strip() else []
    if removing and new == old and len(old) == 1:
        new = []
    start, end = place["start"], place["end"]
    # A model may also repeat the lines around the part that it was asked for.
    for count in range(min(len(new) - 1, start), 0, -1):
        if new[:count] == lines[start - count : start]:
            new = new[count:]
            break
    for count in range(len(new) - 1, 0, -1):
        if new[-count:] == lines[end : end + count]:
            new = new[:-count]
            break
    text = "\n".join([*lines[:start], *new, *lines[end:]])
    return job.attempt({path: python_names.completed(job, path, text, rewrite)})


async def _limit(job: Job, old: str) -> int:
    return 2 * (await current().models.get(job.role)).estimate(old) + ROOM_TO_GROW
