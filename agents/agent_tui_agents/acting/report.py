"""Turns an agent's last reply into its answer. Code adds what the model cannot be trusted to say."""

from agent_tui_agents.acting.citations import UNSUPPORTED, cite, has_source
from agent_tui_agents.acting.intent import asks
from agent_tui_agents.acting.turn import Turn

MOST_NAMED = 10
MOST_MARKS = 2  # in an answer with no source at all; more are said once, at the end
_LOOKING = ("read_file", "grep", "search")


def account(turn: Turn, text: str) -> str:
    sources = turn.state.get("sources", {})
    writes = turn.writes
    if turn.role.cites or (sources and not writes):
        # A small model that has only looked at files has no other way to know, and often invents.
        only_read = all(step["call"]["tool"] in _LOOKING for step in turn.calls)
        asked = asks(turn.state["task"])
        text = cite(text, sources, mark=turn.role.cites or (turn.model.small and only_read and asked))
        if text.count(UNSUPPORTED) > MOST_MARKS and not has_source(text):
            text = f"{text.replace(f' {UNSUPPORTED}', '')}\n\nNothing that was read backs this {UNSUPPORTED}."
    return "\n\n".join(filter(None, [text, _changes(turn)]))


def _changes(turn: Turn) -> str:
    changed = dict.fromkeys(path for step in turn.calls for path in step.get("touched", []))
    refused = (step["call"]["args"].get("path") for step in turn.writes if not step.get("ok"))
    missed = [path for path in dict.fromkeys(map(str, refused)) if path not in changed]
    lists = (("Changed", list(changed)), ("Not changed", missed))
    return " ".join(f"{label}: {_listed(paths)}." for label, paths in lists if paths)


def _listed(paths: list[str]) -> str:
    more = len(paths) - MOST_NAMED
    return ", ".join(f"`{path}`" for path in paths[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
