"""What the developer is shown. The failure and then the code come first, as the prefix that all share."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import PurePath

from agent_tui_graphs.patterns.repair.locate import Suspect, code_of
from agent_tui_graphs.patterns.repair.project import Project
from agent_tui_graphs.patterns.repair.regions import IMPORT
from agent_tui_graphs.patterns.repair.state import Repair

SHORT_PREAMBLE = 700  # characters; more than this before a function is cut down to the imports
MOST_IMPORTS = 6
LONGEST_QUOTE = 700
LANGUAGES = {".py": "python", ".js": "javascript", ".mjs": "javascript", ".ts": "typescript", ".rs": "rust"}


def situation(state: Repair) -> str:
    brief = f"{state['task']}\n\n" if state.get("member") else ""
    if failure := state["failure"]:
        name = "".join(f" `{test.rpartition('::')[2][:80]}`" for test in failure["tests"][:1])
        return f"{brief}The test{name} fails:\n{failure['summary']}\n\n"
    return f"{brief}The tests pass now, and must still pass afterwards.\n\n"


def leading_to(project: Project, suspect: Suspect) -> str:
    """The start of a file's listing, up to the suspect."""
    text = project.text(suspect.path)
    before = text[: suspect.region.start]
    if len(before) > SHORT_PREAMBLE:
        above = (region for region in project.regions(suspect.path) if region.end < suspect.region.start)
        imports = [text[region.head : region.end] for region in above if IMPORT.match(text, region.head)]
        parts = ("\n".join(imports[-MOST_IMPORTS:]), suspect.region.owner)
        before = "".join(f"{part}\n\n" for part in parts if part)
    return f"{suspect.path}:\n{fence(suspect.path)}{before}"


def fence(path: str) -> str:
    suffix = PurePath(path).suffix
    return f"```{LANGUAGES.get(suffix, suffix[1:])}\n"


def listing(project: Project, shown: Sequence[Suspect]) -> str:
    paths = [suspect.path for suspect in shown]
    ordered = sorted(shown, key=lambda suspect: (paths.index(suspect.path), suspect.region.start))
    files = []
    for path, group in groupby(ordered, key=lambda suspect: suspect.path):
        text, (first, *others) = project.text(path), group
        parts, last = [leading_to(project, first), text[first.region.start : first.region.end]], first.region
        for region in (suspect.region for suspect in others):
            gap = text[last.end : region.start]
            if len(gap) > SHORT_PREAMBLE // 2:
                gap = f"\n\n{region.owner}\n" if region.owner not in ("", last.owner) else "\n\n"
            parts += [gap, text[region.start : region.end]]
            last = region
        files.append("".join(parts) + "\n```\n")
    return "\n".join(files)


def request(state: Repair, project: Project, shown: Sequence[Suspect], tests: Sequence[Suspect]) -> str:
    parts = [situation(state) + listing(project, shown)]
    failure, latest = state["failure"], state.get("latest")
    parts += [f"The test:\n```\n{code_of(project, test)[:LONGEST_QUOTE]}\n```" for test in tests[:1]]
    if latest and latest["failure"] and latest != state.get("kept"):
        diff, summary = latest["diff"][:LONGEST_QUOTE], latest["failure"]["summary"]
        parts.append(f"This change was tried and undone:\n{diff}\nIt failed with:\n{summary}")
    if not failure:
        goal = "Make the change that I asked for"
    elif failure["missing"]:
        goal = f"`{failure['missing']}` is missing. Write it, import it or correct its name"
    else:
        goal = "Fix the code, not the test"
    parts.append(f"{goal}. Reply with each new or changed function, whole, in a code block. Then say why.")
    return "\n".join(parts)
