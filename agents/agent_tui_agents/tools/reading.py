"""ls and read_file."""

import os
import re

from agent_tui_agents.backends.listing import GENERATED, is_utf8
from agent_tui_agents.backends.workspace import is_secret
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import (
    PARTLY,
    Target,
    fitting,
    listed,
    locate,
    reading,
    scratch_files,
    threaded,
)


def ls(args: Args, caller: Caller) -> Result:
    path = args.get("path", ".")
    target = locate("." if path == "/" else path, caller)
    if not target.path:
        names = sorted(scratch_files(caller))
    elif not target.exists():
        raise target.missing()
    elif not target.path.is_dir():
        names = [target.name]
    else:
        # Whole paths, so that they can be copied into the next call.
        prefix = "" if target.name == "." else f"{target.name}/"
        entries = [e for e in os.scandir(target.path) if e.name not in GENERATED and is_utf8(e.name)]
        entries.sort(key=lambda entry: (entry.name.startswith("."), entry.name.lower()))
        names = [prefix + entry.name + "/" * os.path.isdir(entry) for entry in entries]
    text = listed(names, caller.room, "Use glob to narrow it down.") or "It is empty."
    return {"text": text, "summary": plural(len(names), "item")}


def wanted_file(args: Args, caller: Caller) -> tuple[Target, int]:
    """The file and the first line. A source ID such as `cart.py:41` gives both."""
    target = locate(args["path"], caller)
    if not target.exists() and (cited := re.fullmatch(r"(.+):(\d{1,9})(?:-\d+)?", args["path"].strip())):
        return locate(cited[1], caller), args.get("offset") or int(cited[2])
    return target, args.get("offset", 1)


def prepare_read(args: Args, caller: Caller) -> Action:
    target, _ = wanted_file(args, caller)
    if not target.exists():
        raise target.missing()
    if not (target.secret or (target.path and is_secret(args["path"].strip()))):
        return {"effect": "read", "title": f"read {target.name}"}
    return {
        "effect": "secret",
        "title": f"read {target.name}",
        "preview": target.name,
        "subjects": [target.name],
        "warning": "This file may hold secrets. The model will see them, and the session will store them.",
    }


def read_file(args: Args, caller: Caller) -> Result:
    target, first = wanted_file(args, caller)
    document, name = target.read(), target.name
    if not document.text:
        return {"text": f"{name} is empty.", "summary": "empty", "seen": {name: document.hash}}
    lines = document.text.removesuffix("\n").split("\n")
    if first > len(lines):
        raise ToolError(f"{name} has only {plural(len(lines), 'line')}. Use a smaller offset.")
    start = max(len(lines) + first, 0) if first < 0 else max(first - 1, 0)
    limit = args["limit"] if args.get("limit", 0) > 0 else len(lines)
    room = max(caller.room - len(name), 300)
    page = fitting(lines[start : start + limit], room)
    end, body, notes = start + len(page), "\n".join(page), []
    if len(body) > room - 150:
        body = body[: room - 200]
        notes.append(f"[Line {end} is cut. Use grep to look inside it.]")
    if end < len(lines):
        notes.append(f"[For more, read with offset={end + 1}.]")
    whole = not notes or target.seen == document.hash
    summary = plural(end, "line") if len(page) == len(lines) else f"lines {start + 1}-{end} of {len(lines)}"
    return {
        "text": "\n".join([f"{name}, {summary}:", body, *notes]),
        "summary": summary,
        "seen": {name: document.hash if whole else PARTLY + document.hash},
        "sources": {f"{name}:{start + 1}": body},
    }


TOOLS = [
    Tool("ls", "List a folder.", {"path": Param(required=False)}, reading("list a folder"), threaded(ls)),
    Tool(
        "read_file",
        "Read a file.",
        {
            "path": Param(is_file=True),
            "offset": Param("integer", "first line", required=False),
            "limit": Param("integer", "number of lines", required=False),
        },
        prepare_read,
        threaded(read_file),
    ),
]
