"""A run's events as lines of plain text."""

import json

from agent_tui.cli.terminal import BOLD, DIM, GREEN, RED, YELLOW
from agent_tui.ui.text import one_line
from agent_tui_graphs.protocol.events import Event

WIDTH = 160


def describe(event: Event) -> tuple[str, str] | None:
    """A line and its style, for the events that are worth one."""
    who, message = event.get("role", ""), event.get("message", "")
    match event:
        case {"type": "session_started"}:
            return f"{event['graph']} · {event['model']} · session {event.get('session', '')}", DIM
        case {"type": "model_started", "loaded": False}:
            return f"loading {event['model']}", DIM
        case {"type": "routed"}:
            return f"{who} → {event['to']}  {one_line(event['brief'] or event['reason'], WIDTH)}", BOLD
        case {"type": "said"} if message:
            return f"{who}: {one_line(message, WIDTH)}", DIM
        case {"type": "notice"}:
            return message, {"info": DIM, "warning": YELLOW, "error": RED}[event["level"]]
        case {"type": "tool_started"}:
            arguments = " ".join(json.dumps(value, ensure_ascii=False) for value in event["args"].values())
            return f"▸ {event['tool']} {one_line(arguments, WIDTH // 2)}", ""
        case {"type": "tool_finished"}:
            return (f"  ✓ {message}", DIM) if event["ok"] else (f"  ✗ {message}", RED)
        case {"type": "draft"}:
            return f"draft {event['round']}: {one_line(event['text'], WIDTH)}", ""
        case {"type": "critique"}:
            verdict = "accepted" if event["accepted"] else one_line("; ".join(event["problems"]), WIDTH)
            return f"critique {event['round']}: {verdict}", DIM
        case {"type": "draft_chosen"}:
            return f"chose draft {event['round']}: {message}", DIM
        case {"type": "thought", "status": "open" | "answer", "score": float(score)}:
            return f"thought {score:.2f}  {one_line(event['text'], WIDTH)}", DIM
        case {"type": "plan"}:
            return "\n".join(
                f"{step['id']}. {one_line(step['action'], WIDTH)}" for step in event["steps"]
            ), ""
        case {"type": "plan_step"}:
            return f"step {event['step']['id']} {event['step']['status']}", DIM
        case {"type": "attempt_started"}:
            return f"attempt {event['attempt']}", BOLD
        case {"type": "changes_applied"}:
            return f"  {message or 'changes applied'}", DIM
        case {"type": "tests_passed"}:
            return f"  ✓ {event['command']}", GREEN
        case {"type": "tests_failed"}:
            return f"  ✗ {event['command']}  {event.get('kind', '')}".rstrip(), RED
    return None
