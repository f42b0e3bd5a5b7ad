"""Gives new Python code the imports that it needs. A model forgets them, or makes up a module."""

import sys

from agent_tui_agents.backends import imports
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import TEST_FILE
from agent_tui_graphs.patterns.agent.job import Job


def lacks(path: str, text: str, name: str) -> bool:
    """For a name that the file does not define: whether it uses that name all the same."""
    return name in (imports.undefined(text) if path.endswith(".py") else syntax.words(text))


def completed(job: Job, path: str, text: str, reply: str) -> str:
    if not path.endswith(".py") or not (names := imports.undefined(text)):
        return text
    offered = imports.offered(reply)
    wanted = names - imports.undefined(job.outline.text(path))
    return imports.with_imports(text, filter(None, (_import(job, path, name, offered) for name in wanted)))


def _import(job: Job, path: str, name: str, offered: dict[str, str]) -> str:
    homes = [
        place["path"]
        for place in job.outline.defining(name)
        if place["title"] == name and place["path"].endswith(".py") and not TEST_FILE.search(place["path"])
    ]
    known = name in offered and offered[name].split()[1].partition(".")[0] in sys.stdlib_module_names
    if homes and homes[0] != path and not known:
        in_view = [place["path"] for place in job.state["places"] if place["path"] in homes]
        return f"from {imports.module_name(job.outline.workspace.root, (in_view or homes)[0])} import {name}"
    if name in offered:
        return offered[name]
    return f"import {name}" if name in sys.stdlib_module_names or name == "pytest" else ""
