"""What code can find out about a change before the user sees it."""

import asyncio
import os
import re
from collections.abc import Iterable

from agent_tui_agents.acting.receipt import listed, no_such_file
from agent_tui_agents.backends import imports
from agent_tui_agents.backends.definitions import definitions, syntax_problem
from agent_tui_agents.backends.diffs import dropped_text, hunks
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import TEST_FILE
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_graphs.patterns.agent import looking, trying
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

SMALL_FIGURES = {"0", "1", "2"}  # which code needs for its own reasons

Change = tuple[str, str, str]  # a path, and its text before and after


async def prove(job: Job, attempt: Attempt) -> Attempt:
    for path in attempt["edits"]:
        _require_writable(path)
    documents = {path: job.outline.document(path) for path in attempt["edits"]}
    changes = [(path, old.text if old else "", attempt["edits"][path]) for path, old in documents.items()]
    changes = [(path, old, new) for path, old, new in changes if old != new]
    if not changes or attempt["edits"] == job.state["kept"]:
        return _unchanged(job)
    attempt = attempt | {"edits": {path: new for path, _, new in changes}, "before": changes[0][1]}
    if "evidence" not in attempt:
        for change in changes:
            await asyncio.to_thread(_require_sound, job, *change)
        attempt["evidence"] = await asyncio.to_thread(_asked_for, job, attempt, changes)
    return await trying.tested(job, attempt)


def _require_writable(path: str) -> None:
    """The trial copy is written before the gate sees the path, so it must not lead out of that copy."""
    try:
        current().workspace.resolve(path, write=True)
    except ToolError as error:
        raise Miss(str(error), final=True) from error
    if os.path.isabs(path) or ".." in path.split("/"):
        raise Miss(f"Give {path} as a plain path from the top of the workspace.", final=True)


def _unchanged(job: Job) -> Attempt:
    """No change is needed where the setting that the request names has its value already."""
    wanted = syntax.numbers(job.part["text"])
    for place in job.state["places"][:1]:
        source = job.outline.source(place).strip()
        named = place["kind"] == "value" and place["title"] in job.request
        if named and wanted and wanted <= syntax.numbers(source) and not job.state["kept"]:
            return Attempt(text=f"`{source}` ({place['path']})", evidence="it was so already")
    raise Miss("the reply changed nothing", elsewhere=not _is_named(job) and not _was_just_edited(job))


def _was_just_edited(job: Job) -> bool:
    """A follow-up most often means the same place, so that gets a second try."""
    place = job.state["places"][0] if job.state["places"] else None
    is_recent = place and f"{place['path']}:{place['title']}" in job.state.get("recent", [])
    return bool(is_recent) and not job.state["setbacks"]


def _is_named(job: Job) -> bool:
    places = job.state["places"]
    return bool(places) and bool(looking.named_in_request(job, [(places[0], 0)]))


def _require_sound(job: Job, path: str, old: str, new: str) -> None:
    if (problem := syntax_problem(path, new)) and not (old and syntax_problem(path, old)):
        raise Miss(f"it leaves {path} with a syntax error: {problem}")
    if path.endswith(".py") and (names := imports.undefined(new) - imports.undefined(old)):
        raise Miss(f"it uses {listed(sorted(names))}, which nothing defines")
    if path.endswith(".py") and job.part["kind"] == "edit" and not _is_named(job):
        ignored = imports.ignored_parameters(new) - imports.ignored_parameters(old)
        if ignored:  # a value was written in, in place of what the caller passes
            raise Miss(f"it no longer uses {listed(sorted(ignored))}")
    added = {d.name for d in definitions(path, new)} - {d.name for d in definitions(path, old)}
    is_test = any(name.startswith("test_") and name not in job.request for name in added)
    if is_test and path.endswith(".py") and not TEST_FILE.search(path) and job.part["kind"] != "add_test":
        raise Miss(f"it puts a test into {path}, where none is run")
    if job.part["kind"] != "remove":
        if gone := {d.title for d in definitions(path, old)} - {d.title for d in definitions(path, new)}:
            raise Miss(f"it loses {listed(sorted(gone))}")
        if fault := dropped_text(old, new):
            raise Miss(fault)


def _asked_for(job: Job, attempt: Attempt, changes: list[Change]) -> str:
    """The evidence that what the request spells out is in the diff. Empty if it spells nothing out."""
    added, removed = changed_lines(changes)
    around = "\n".join(job.outline.source(place) for place in job.state["places"])
    wanted = spelled_out(job)
    unmet = left_out(wanted, added, removed)
    # What is only mentioned to say where, or as an example, stands beside the change.
    absent = left_out(wanted, added, f"{removed}\n{around}")
    if absent or (
        wanted and job.part["kind"] == "edit" and left_out(wanted, added, "") == wanted and _sets(job)
    ):
        raise _short_of(job, attempt, absent or wanted, progress=_gains(job, wanted, added))
    if _sets(job) and not removed and job.state["places"][0]["kind"] == "function" and not _is_named(job):
        raise Miss("it adds a line, and leaves the old value as it was", elsewhere=True)
    _require_no_other_figure(job, added, removed, around)
    if untouched := _values_left(job, changes):
        raise _short_of(job, attempt, untouched, progress=True)
    met = [item for item in wanted if item not in unmet]
    return f"the diff has {', '.join(met)}" if met else ""


def _require_no_other_figure(job: Job, added: str, removed: str, around: str) -> None:
    """Given a figure, a model may write it over another, or change a second one to suit it."""
    asked = syntax.numbers(job.part["text"]) | syntax.numbers(job.request)
    new, old = syntax.numbers(added), syntax.numbers(removed)
    if job.part["kind"] != "edit" or not asked & new:
        return
    settings = [place["title"] for place in job.state["places"][1:] if place["kind"] == "value"]
    if bypassed := [name for name in settings if name in removed and name not in f"{added}{job.request}"]:
        raise Miss(f"it writes a figure in place of {listed(bypassed)}", elsewhere=not _is_named(job))
    if len(asked) == 1 and job.part["action"].startswith("add_") and (lost := old - new - asked):
        raise Miss(f"it replaces {listed(sorted(lost))}, where something new was to be added")
    if len(asked) == 1 and len(old - new) > 1 and job.state["places"][0]["kind"] == "value":
        raise Miss(f"it writes one figure over {listed(sorted(old - new))}")
    unasked = new - old - asked - syntax.numbers(around) - SMALL_FIGURES
    invented = [each for each in unasked if not any(syntax.same_amount(each, a) for a in asked)]
    if _sets(job) and invented:
        raise Miss(
            f"it brings in {listed(sorted(invented))}, which nobody gave", elsewhere=not _is_named(job)
        )


def spelled_out(job: Job) -> list[str]:
    """The new names, quoted texts and figures of the request. The user's corrections outdate them."""
    text = job.corrections[-1] if job.corrections else job.part["text"]
    for path in job.part["files"]:
        text = text.replace(path, " ").replace(path.rpartition("/")[2], " ")
    names = [] if job.corrections else looking.unknown_names(job)
    if job.part["kind"] not in ("edit", "remove"):
        return names if job.part["kind"] == "add" else []
    return [*job.part["missing"], *names, *syntax.quoted(text), *sorted(syntax.numbers(text))]


def changed_lines(changes: Iterable[Change]) -> tuple[str, str]:
    added: list[str] = []
    removed: list[str] = []
    for _, old, new in changes:
        lines = old.split("\n")
        for hunk in hunks(lines, new.split("\n")):
            added += hunk.lines
            removed += lines[hunk.start : hunk.end]
    return "\n".join(added), "\n".join(removed)


def _gains(job: Job, wanted: list[str], added: str) -> bool:
    """Whether this try put in something that the edits kept so far had not."""
    documents = {path: job.outline.document(path) for path in job.state["kept"]}
    kept = [(path, old.text if old else "", job.state["kept"][path]) for path, old in documents.items()]
    return len(left_out(wanted, added, "")) < len(left_out(wanted, changed_lines(kept)[0], ""))


def _sets(job: Job) -> bool:
    """Whether the job is to put a value in, as against taking something out or moving it."""
    return job.part["action"] == "change_value"


def left_out(wanted: list[str], added: str, other: str) -> list[str]:
    """What neither text holds. A figure may be in another unit, if a figure that was added is too."""
    figures = [item for item in wanted if syntax.numbers(item) == {item}]
    spare = syntax.numbers(added) - set(figures)
    converted = [item for item in figures if any(syntax.same_amount(item, new) for new in spare)]
    exact, loose = syntax.numbers(f"{added}\n{other}"), syntax.numbers(other) if converted else set()

    def is_there(item: str) -> bool:
        if item not in figures:
            return item.strip() in added or item.strip() in other
        return item in (*exact, *converted) or any(syntax.same_amount(item, old) for old in loose)

    return [item for item in wanted if not is_there(item)]


def _values_left(job: Job, changes: list[Change]) -> list[str]:
    """Settings that the request names, which the change neither sets nor uses."""
    added, removed = changed_lines(changes)
    named = looking.named_in_request(job, [(place, 0) for place in job.state["places"]])
    values = [place for place in named if place["kind"] == "value" and place["end"] - place["start"] == 1]
    if job.part["kind"] != "edit" or len(values) < 2:
        return []
    names = (place["title"].rpartition(".")[2] for place in values)
    return [name for name in names if name not in f"{added}\n{removed}"]


def _short_of(job: Job, attempt: Attempt, unmet: list[str], progress: bool) -> Miss:
    if job.part["kind"] != "add":
        for name in unmet:
            if name in job.part["missing"]:
                return Miss(no_such_file(job.state, name, current().workspace), final=True)
            if name in looking.unknown_names(job) and not _is_named(job):
                return looking.no_such_name(job, name)
    first = job.state["places"][0]
    moves_on = job.part["kind"] != "add" and (first["kind"] != "function" or not _is_named(job))
    miss = Miss(f"the change leaves out {listed(unmet)}", elsewhere=moves_on)
    if progress and moves_on:
        miss.update = {"kept": attempt["edits"]}
        if clause := _clause(job, unmet[0]):
            miss.setback["left"] = clause
    return miss


def _clause(job: Job, item: str) -> str:
    """The stretch of the request that ends in `item` and starts after the figure before it."""
    for text in (job.part["text"] if job.part["language"] == "English" else "", job.part["english"]):
        if at := re.search(rf"(?<![\w.]){re.escape(item)}(?![\w]).*?(?=,\s|;|\.\s|$)", text):
            return (
                re.split(r",\s|;|\.\s|(?<![\w.])\d[\d.]*(?=\s)", text[: at.start()])[-1].strip() + f" {at[0]}"
            )
    return ""
