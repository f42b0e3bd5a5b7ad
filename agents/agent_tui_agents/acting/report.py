"""Turns an agent's last reply into its answer. Code adds what the model cannot be trusted to say."""

from agent_tui_agents.acting.citations import cite
from agent_tui_agents.acting.guided import QUESTION
from agent_tui_agents.acting.turn import Step, Turn

_LOOKING = ("read_file", "grep", "search")


def account(turn: Turn, text: str) -> str:
    sources = turn.state.get("sources", {})
    writes = turn.writes
    if turn.role.cites or (sources and not writes):
        # A small model that has only looked at files has no other way to know, and often invents.
        only_read = all(step["call"]["tool"] in _LOOKING for step in turn.calls)
        asked = QUESTION.search(turn.state["task"]) is not None
        text = cite(text, sources, mark=turn.role.cites or (turn.model.small and only_read and asked))
    return "\n\n".join(filter(None, [text, _changes(writes)]))


def _changes(writes: list[Step]) -> str:
    def paths(steps: list[Step]) -> list[str]:
        return list(dict.fromkeys(f"`{step['call']['args'].get('path')}`" for step in steps))

    changed = paths([step for step in writes if step.get("changed") and step.get("ok")])
    missed = [path for path in paths([step for step in writes if not step.get("ok")]) if path not in changed]
    lists = (("Changed", changed), ("Not changed", missed))
    return " ".join(f"{label}: {', '.join(names)}." for label, names in lists if names)
