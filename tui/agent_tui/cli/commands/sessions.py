"""`agent-tui sessions`: what is stored."""

from argparse import Namespace
from datetime import datetime
from pathlib import Path

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.progress import Progress
from agent_tui.cli.terminal import YELLOW, Exit, result, result_json, table, tell
from agent_tui.ui.text import one_line
from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.history.export import export
from agent_tui_graphs.runtime.storage import sessions
lazy from agent_tui.cli.remote import ask_server


def main(args: Namespace) -> int:
    if args.server is not None:
        return _list_threads(args)
    workspace = str(Path(launch_of(args)["workspace"]).resolve())
    if args.action == "list":
        _list(sessions.listed(args.search, workspace if args.workspace else None), args.json)
        return Exit.OK
    if args.action == "delete" and not args.id.strip():
        raise UsageError("Name the session to delete. `agent-tui sessions list` shows their IDs.")
    info = sessions.find(args.id, workspace)
    if args.action != "delete":
        info = sessions.find_mended(info["id"])
        if "damage" in info:
            tell(info["damage"], YELLOW)
    if args.action == "show":
        _show(info, args.json)
    elif args.action == "export":
        _export(info, args.json, args.output)
    else:
        sessions.delete(info["id"])
        if args.json:
            result_json({"deleted": info["id"]})
        tell(f"Deleted {info['id']}: {info['title']}")
    return Exit.OK


def _list_threads(args: Namespace) -> int:
    if args.action != "list":
        raise UsageError(f"To {args.action} a server's thread, open it: agent-tui --server URL --resume ID")
    _list(ask_server(launch_of(args), lambda server: server.sessions(args.search)), args.json)
    return Exit.OK


def _list(found: list[SessionInfo], as_json: bool) -> None:
    if as_json:
        result_json(found)
    elif found:
        table([("ID", "UPDATED", "STATUS", "GRAPH", "FOLDER", "TITLE"), *map(_row, found)])
    else:
        tell("No session was found.")


def _row(info: SessionInfo) -> tuple[str, ...]:
    updated = f"{datetime.fromtimestamp(info['updated']):%Y-%m-%d %H:%M}"
    folder = one_line(Path(info["workspace"]).name, 20)
    return info["id"], updated, info["status"], info["graph"], folder, one_line(info["title"], 50)


def _show(info: SessionInfo, as_json: bool) -> None:
    events = sessions.events(info["id"])
    if as_json:
        return result_json({**info, "events": events})
    result(f"{info['title']}\n{info['status']} · {info['workspace']}")
    progress = Progress()
    for event in events:
        if event["type"] == "user_message":
            result(f"\n❯ {event['message']}")
        elif event["type"] == "session_finished":
            result(f"\n{event['status']}: {event['summary']}")
        elif line := progress.describe(event):
            result(line[0])
    return None


def _export(info: SessionInfo, as_json: bool, output: str | None) -> None:
    if output:
        text = export(info["id"], "jsonl" if as_json or output.lower().endswith(".jsonl") else "markdown")
        with Path(output).expanduser().open("x", encoding="utf-8") as file:
            file.write(text)
        tell(f"Wrote {output}")
    elif as_json:
        for event in sessions.events(info["id"]):
            result_json(event)
    else:
        result(export(info["id"], "markdown").rstrip("\n"))
