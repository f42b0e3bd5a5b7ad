"""A session as a document."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.storage import sessions


def export(session: str, format: str) -> str:
    return document(sessions.find(session), sessions.events(session), format)


def write_export(text: str, session: str, format: str, folder: Path, path: str) -> str:
    """Into a new file, whose path it returns."""
    name = path.strip() or f"session-{session}.{'md' if format == 'markdown' else 'jsonl'}"
    target = folder / os.path.expanduser(name)
    try:
        with open(target, "x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}. Give another path.") from error
    return str(target)


def document(info: SessionInfo, events: list[Event], format: str) -> str:
    """`format` is `markdown` or `jsonl`."""
    if format == "jsonl":
        return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    if format == "markdown":
        return "\n\n".join(_blocks(info, events)) + "\n"
    raise UsageError(f"Cannot export as {format!r}. The formats are markdown and jsonl.")


def _blocks(info: SessionInfo, events: list[Event]) -> Iterator[str]:
    yield f"# {info['title']}"
    began = f"{datetime.fromtimestamp(info['created']):%Y-%m-%d %H:%M}"
    yield " · ".join(filter(None, [f"Session {info['id']}", info["graph"], info["model"], began]))
    last_said = ""
    for event in events:
        message = event.get("message", "")
        if event["type"] == "user_message":
            yield f"## You\n\n{message}"
        elif event["type"] == "said" and message:
            last_said = message
            yield f"## {event.get('role', 'agent')}\n\n{message}"
        elif event["type"] == "tool_finished":
            yield f"**{event['tool']}**: {message}"
            if body := event.get("diff") or event["output"]:
                yield fenced(body, "diff" if event.get("diff") else "text")
        elif event["type"] == "draft":
            yield f"### Draft {event['round']}\n\n{event['text']}"
        elif event["type"] in ("routed", "approval_requested", "approval_resolved", "critique", "notice"):
            yield "> " + message.replace("\n", "\n> ")
        elif event["type"] == "session_finished" and event["summary"] != last_said:
            heading = "Answer" if event["status"] == "success" else event["status"].capitalize()
            yield f"## {heading}\n\n{event['summary']}"
