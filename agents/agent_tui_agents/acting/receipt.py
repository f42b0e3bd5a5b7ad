"""How a job ended, in words that code writes. No model retells them."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.state import Outcome, Part

MOST_NAMED = 10
MARKS = {"done": "✓", "unchecked": "◐", "failed": "✗"}


@cache
def _phrases() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text("utf-8"))


def phrase(state: Mapping[str, Any], key: str, **values: object) -> str:
    """In the language of the request, where there is a translation."""
    language = next((part["language"] for part in state.get("parts", [])), "English")
    return _phrases().get(language, _phrases()["English"])[key].format(**values)


def listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    more = len(names) - MOST_NAMED
    return ", ".join(f"`{name}`" for name in names[:MOST_NAMED]) + (f" (+{more:,})" if more > 0 else "")


def no_such_file(state: Mapping[str, Any], name: str, workspace: Workspace) -> str:
    near = workspace.nearest(name)
    advice = f" {phrase(state, 'did_you_mean', name=listed(near))}" if near else ""
    return phrase(state, "no_file", name=listed([name])) + advice


def closed(part: Part, result: Mapping[str, Any]) -> Part:
    """The part, with the ending of the graph that worked on it."""
    if result.get("failed"):
        why = result["answer"].strip().partition("\n")[0]
        return {**part, "outcome": "failed", "evidence": why, "report": result["answer"]}
    evidence = result.get("evidence", "")
    outcome: Outcome = "done" if evidence else "unchecked"
    return {**part, "outcome": outcome, "evidence": evidence, "report": result["answer"]}


def summed_up(parts: Sequence[Part]) -> dict[str, Any]:
    """The reports as they are. Where there are several, a line for each part follows them."""
    reports = list(dict.fromkeys(part["report"] for part in parts if part.get("report")))
    if len(parts) > 1:
        reports.append("\n".join(f"- {MARKS[part['outcome']]} {part['english']}" for part in parts))
    checked = all(part["outcome"] == "done" for part in parts)
    return {
        "answer": "\n\n".join(reports),
        "failed": any(part["outcome"] == "failed" for part in parts),
        "evidence": "; ".join(part["evidence"] for part in parts) if checked else "",
    }
