"""What a repair remembers from one step to the next."""

from typing_extensions import TypedDict

from agent_tui_agents.harness import current
from agent_tui_graphs.patterns.repair.failure import Failure
from agent_tui_graphs.patterns.repair.project import Edits, Project
from agent_tui_graphs.patterns.repair.token_scan import Doubt
from agent_tui_graphs.patterns.state import Given


class Change(TypedDict):
    """A candidate that was tested."""

    edits: Edits  # with the changes that it builds on
    hashes: dict[str, str]  # of those files on disk
    why: str
    diff: str
    failure: Failure | None  # none when the command passed


class Inquiry(TypedDict):
    """What is known of one stretch of code."""

    doubts: list[Doubt]
    visits: int
    followed: int  # how many of the doubts the model has departed from


class Repair(Given, total=False):
    trial: str  # names this repair's copy of the workspace
    command: str
    seconds: float  # that the command took before any change
    attempt: int
    original: Failure | None  # before any change
    failure: Failure | None  # with `kept` applied
    kept: Change | None  # progress that the next attempt builds on
    latest: Change | None  # the best candidate of the last attempt
    best: Change | None
    tried: list[str]  # a fingerprint for each candidate
    inquiries: dict[str, Inquiry]  # by a fingerprint of the code


def project_of(state: Repair) -> Project:
    kept = state.get("kept")
    return Project(current().workspace, state.get("files", []), kept["edits"] if kept else {})
