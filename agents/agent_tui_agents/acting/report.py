"""Ends the free loop. Code adds what the model cannot be trusted to say, and judges by the steps alone."""

from agent_tui_agents.acting.citations import cite
from agent_tui_agents.acting.receipt import listed, phrase
from agent_tui_agents.acting.turn import WRITING, Step, Turn


def account(turn: Turn, text: str) -> str:
    sources = turn.state.get("sources", {})
    if turn.role.cites or (
        sources and not any(step.get("changed") for step in turn.calls) and not turn.writes
    ):
        worked_out = (step["text"] for step in turn.calls if step["call"]["tool"] == "calculate")
        text = cite(text, sources, " ".join([turn.state["task"], *worked_out]))
    paths = (step["call"]["args"].get("path") for step in turn.writes if not step.get("ok"))
    missed = [path for path in paths if isinstance(path, str) and path not in turn.touched]
    notes = [phrase(turn.state, "changed", files=listed(turn.touched))] if turn.touched else []
    notes += [phrase(turn.state, "not_changed", files=listed(missed))] if missed else []
    if step := setback(turn):
        notes.append(phrase(turn.state, "not_done", why=_cause(step)))
    return "\n\n".join(filter(None, [text, " ".join(notes)]))


def setback(turn: Turn) -> Step | None:
    """An edit or command that failed or was refused, and that nothing later made good."""
    last: dict[str, Step] = {}
    for step in turn.calls:
        tool, path = step["call"]["tool"], step["call"]["args"].get("path")
        if tool in WRITING:
            last.pop("", None)  # a call that named no file is made good by the next one
            exists = isinstance(path, str) and (path in turn.state.get("seen", {}) or step.get("refused"))
            last[f"file {path}" if exists or path in turn.touched else ""] = step
        elif tool == "execute" or step.get("refused") or tool in last:
            last[tool] = step
    return next((step for step in reversed(last.values()) if not step.get("ok")), None)


def _cause(step: Step) -> str:
    tool, lines = step["call"]["tool"], step["text"].strip().split("\n")
    if tool == "execute":
        return f"{listed([str(step['call']['args'].get('command', tool))])}. {lines[-1].strip('[]')}"
    return f"{tool}. {lines[0]}"
