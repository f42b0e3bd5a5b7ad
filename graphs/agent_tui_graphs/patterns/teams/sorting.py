"""Which members may take a job: by the kinds that they declare, and by the cues in the user's team file."""

from collections.abc import Mapping

from agent_tui_agents.state import Part
from agent_tui_graphs.patterns.teams.schema import Member

# The kind that a job is tried as next, when its own member has failed or the team has none.
SECOND_KIND = {"fix_tests": "edit", "append": "add", "math": "question", "puzzle": "question"}
REASONS = {
    "question": "it is a question about the project",
    "math": "it is a sum to work out",
    "puzzle": "it needs reasoning",
    "fix_tests": "tests have to pass",
    "run_tests": "the tests are to be run",
    "command": "a command is to be run",
    "other": "it needs a free choice of tools",
    **dict.fromkeys(("edit", "add", "remove", "rename", "add_test"), "it changes the project's files"),
    **dict.fromkeys(("write", "append", "revise", "save"), "it is a text to write"),
}


def by_cues(request: str, members: Mapping[str, Member]) -> list[str]:
    """Those with the most cues in the request; empty when it holds none."""
    text = " ".join(request.split())
    found = {name: member.cues_in(text) for name, member in members.items()}
    most = max(found.values(), default=0)
    return [name for name, count in found.items() if count == most > 0]


def takers(part: Part, members: Mapping[str, Member]) -> tuple[list[str], str]:
    """Those who may take the part and have not failed at it, and why they may."""
    untried = {name: member for name, member in members.items() if name not in part.get("tried", [])}
    if cued := by_cues(part["text"], untried):
        return cued, "its cues are in the request"
    own = [name for name, member in untried.items() if part["kind"] in member.takes]
    return own, REASONS.get(part["kind"], "")
