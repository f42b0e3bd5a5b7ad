"""Ranks the functions that may hold the fault: by the traceback, recent edits, the tests and the task."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import PurePath
from typing import NamedTuple

from agent_tui_graphs.patterns.repair.failure import Failure, Place
from agent_tui_graphs.patterns.repair.project import Project
from agent_tui_graphs.patterns.repair.recent import committed, first_new_line
from agent_tui_graphs.patterns.repair.regions import IMPORT, Region, line_span, words

MOST_FILES_READ = 3000
MOST_FILES_SPLIT = 80
MOST_SUSPECTS = 16
# What each kind of evidence adds to a region's score.
IN_TRACEBACK, IN_TASK, IN_ERROR, IN_FAILING_TEST, IN_TEST_FILE = 3, 2, 2, 2, 0.5
EDITED = 12  # for one region that changed since the last commit; several share it
CALLEE_SHARE = 0.7
FIELD_SHARE = 0.5  # a field or constant is less often wrong than a function
CONSTRUCTORS = ("__init__", "__post_init__", "constructor", "initialize", "new")
OPERATORS = {  # Python's methods that a test calls without naming them
    "__setitem__": r"\w\[[^]\n]*\] = ",
    "__getitem__": r"\w\[[^]\n]*\](?! = )",
    "__delitem__": r"\bdel \w",
    "__len__": r"\blen\(",
    "__repr__": r"\brepr\(",
    "__str__": r"\bstr\(",
}


class Suspect(NamedTuple):
    path: str
    region: Region
    line: int = 0  # where the traceback passes through it, or else where it was edited


def failing_tests(project: Project, failure: Failure, editable: Iterable[str]) -> list[Suspect]:
    """The code of the tests that failed, in the order of the output."""
    checks = {*project.sources} - {*editable} | {*project.tests}
    if project.named:
        checks = {path for path in checks if path in project.tests or not project.tests}
    found = [
        Suspect(place["path"], region, place["line"])
        for place in failure["places"]
        if place["path"] in project.sources
        and (region := _region_at_line(project, place["path"], place["line"]))
        and (place["path"] in checks or region in project.inline_tests(place["path"]))
    ]
    return list({(test.path, test.region): test for test in found}.values())


def code_of(project: Project, suspect: Suspect) -> str:
    return project.text(suspect.path)[suspect.region.head : suspect.region.end]


def suspects(project: Project, editable: list[str], task: str, failure: Failure | None) -> list[Suspect]:
    tests = failing_tests(project, failure, editable) if failure else []
    test_files = list(dict.fromkeys(test.path for test in tests)) or project.tests[:20]
    test_words = words("\n".join(map(project.text, test_files)))
    test_code = "\n".join(code_of(project, test) for test in tests)
    clues: dict[str, float] = defaultdict(float)
    for names, weight in (
        (words(task), IN_TASK),
        (words(failure["summary"] if failure else ""), IN_ERROR),
        (words(test_code), IN_FAILING_TEST / 2),
        (words("\n".join(code_of(project, test) for test in tests[:1])), IN_FAILING_TEST / 2),
        ({name for name, use in OPERATORS.items() if re.search(use, test_code)}, IN_FAILING_TEST),
        (test_words, IN_TEST_FILE),
    ):
        for name in names:
            clues[name] += weight

    places = failure["places"] if failure else []
    files = _files_in_reach(project, editable, set(clues), {place["path"] for place in places})
    prose = _stems(task)
    scores: dict[tuple[str, Region], float] = {}
    for path in files:
        stem = PurePath(path).stem
        nearness = 1 if stem in clues or project.named else 0.6  # a common name has namesakes elsewhere
        for region in project.regions(path) or [Region("", 0, 0, 0, 0)]:
            code = code_of(project, Suspect(path, region))
            topic = 0.4 * len(prose & _stems(region.name)) + 0.02 * len(prose & _stems(code))
            named = max(clues.get(name, 0) for name in _names(region)) * (1 if "(" in code else FIELD_SHARE)
            scores[path, region] = (
                nearness * named + topic + 0.01 * clues.get(stem, 0) + 0.01 * bool(region.name)
            )

    lines: dict[tuple[str, Region], int] = {}
    for place in _innermost_first(places, {test.path for test in tests} - {*files}, set(files)):
        if region_hit := _region_at_line(project, place["path"], place["line"]):
            key = place["path"], region_hit
            scores[key] += IN_TRACEBACK * (key not in lines) * (1 if lines else 3)
            lines.setdefault(key, place["line"])

    _share_with_callees(project, scores)
    edited = _edited(project, files) if failure else {}
    for key, line in edited.items():
        scores[key] += EDITED / len(edited) ** 0.5
        if failure and not failure["missing"]:
            lines.setdefault(key, line)
    ranked = [Suspect(*key, lines.get(key, 0)) for key in sorted(scores, key=lambda key: -scores[key])]
    inline = {(path, region) for path in files for region in project.inline_tests(path)}
    worthwhile = [
        one
        for one in ranked
        if one[:2] not in inline and (one.line or not IMPORT.match(code_of(project, one)))
    ]
    return (worthwhile or ranked)[:MOST_SUSPECTS]


def _edited(project: Project, files: list[str]) -> dict[tuple[str, Region], int]:
    """Each region that differs from the last commit, with the first line that does."""
    found = {}
    for path, before in committed(project.workspace.root, files).items():
        text = project.text(path)
        for region in project.regions(path) if text.split() != before.split() else ():
            if (at := first_new_line(text[region.head : region.end], before)) is not None:
                found[path, region] = text.count("\n", 0, region.head) + 1 + at
    return found


def _innermost_first(places: list[Place], tests: set[str], files: set[str]) -> list[Place]:
    """The first traceback's frames. Python prints the innermost last, and most other languages first."""
    for _, run in groupby(places, key=lambda place: place["path"] in tests):
        if frames := [place for place in run if place["path"] in files]:
            return frames[::-1] if frames[0]["path"].endswith(".py") else frames
    return []


def _region_at_line(project: Project, path: str, line: int) -> Region | None:
    return project.region_at(path, line_span(project.text(path), line)[0])


def _names(region: Region) -> list[str]:
    """The names by which other code reaches a region."""
    return [region.name, *re.findall(r"\w+", region.owner)[1:] * (region.name in CONSTRUCTORS)]


def _stems(text: str) -> set[str]:
    """`roundTotal`, `round_total` and "rounding totals" all meet here."""
    return {part.lower()[:5] for part in re.findall(r"[A-Z]?[a-z]{3,}", text)}


def _files_in_reach(project: Project, editable: list[str], names: set[str], traced: set[str]) -> list[str]:
    """In a large project: files in the traceback, files that clues name or that define one, their imports."""
    if len(editable) <= MOST_FILES_SPLIT:
        return editable
    files = [path for path in editable if path in traced]
    files += [path for path in editable if PurePath(path).stem in names]
    defines = re.compile(r"\b(?:def|function|fn|func|class|const) (\w+)")
    files += [path for path in editable[:MOST_FILES_READ] if names & {*defines.findall(project.text(path))}]
    imported = words("\n".join(map(project.text, files[:10])))
    files[10:10] = [path for path in editable if PurePath(path).stem in imported][: MOST_FILES_SPLIT // 2]
    return list(dict.fromkeys(files))[:MOST_FILES_SPLIT]


def _share_with_callees(project: Project, scores: dict[tuple[str, Region], float]) -> None:
    by_name = defaultdict(list)
    for key in scores:
        for name in _names(key[1]):
            by_name[name].append(key)
    for _ in range(3):
        for caller in sorted(scores, key=lambda key: -scores[key])[:MOST_SUSPECTS]:
            for name in words(project.text(caller[0])[caller[1].body : caller[1].end]):
                for callee in by_name.get(name, ()):
                    scores[callee] = max(scores[callee], CALLEE_SHARE * scores[caller])
