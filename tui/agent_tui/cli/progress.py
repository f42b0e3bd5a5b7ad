"""A run's events as lines of plain text."""

import json

from agent_tui.cli.terminal import BOLD, DIM, GREEN, RED, YELLOW
from agent_tui.ui.text import evidence, one_line, standing
from agent_tui_graphs.protocol.events import Event

WIDTH = 160


class Progress:
    def __init__(self) -> None:
        self._thoughts: set[str] = set()

    def describe(self, event: Event) -> tuple[str, str] | None:
        """A line and its style, for the events that are worth one."""
        if event["type"] == "thought":  # it is sent again whenever its score changes
            if event["id"] in self._thoughts:
                return None
            self._thoughts.add(event["id"])
        return _line(event)


def _line(event: Event) -> tuple[str, str] | None:
    who, message = event.get("role", ""), event.get("message", "")
    match event["type"]:
        case "session_started":
            facts = event["graph"], event["model"], f"session {event.get('session', '')}"
            return " · ".join(filter(None, facts)), DIM
        case "model_started" if not event["loaded"]:
            return f"loading {event['model']}", DIM
        case "routed":
            return f"{who} → {event['to']}  {one_line(event['brief'] or event['reason'], WIDTH)}", BOLD
        case "said" if message:
            return f"{who}: {one_line(message, WIDTH)}", DIM
        case "notice":
            return message, {"info": DIM, "warning": YELLOW, "error": RED}[event["level"]]
        case "tool_started":
            arguments = " ".join(json.dumps(value, ensure_ascii=False) for value in event["args"].values())
            return f"▸ {event['tool']} {one_line(arguments, WIDTH // 2)}", ""
        case "tool_finished":
            return (f"  ✓ {message}", DIM) if event["ok"] else (f"  ✗ {message}", RED)
        case "draft":
            return f"draft {event['round']}: {one_line(event['text'], WIDTH)}", ""
        case "critique":
            verdict = "accepted" if event["accepted"] else one_line("; ".join(event["problems"]), WIDTH)
            return f"critique {event['round']}: {verdict}", DIM
        case "draft_chosen":
            return f"chose draft {event['round']}: {message}", DIM
        case "thought" if event["parent"]:
            return f"thought: {one_line(event['text'], WIDTH)}", DIM
        case "plan":
            return "\n".join(
                f"{step['id']}. {one_line(step['action'], WIDTH)}" for step in event["steps"]
            ), ""
        case "plan_step":
            step = event["step"]
            closing = f": {one_line(evidence(step), WIDTH)}" if "evidence" in step else ""
            return f"step {step['id']} {standing(step)}{closing}", DIM
        case "attempt_started":
            return f"attempt {event['attempt']}", BOLD
        case "changes_applied":
            return f"  {message or 'changes applied'}", DIM
        case "tests_passed":
            return f"  ✓ {event['command']}", GREEN
        case "tests_failed":
            return f"  ✗ {event['command']}  {event.get('kind', '')}".rstrip(), RED
    return None
