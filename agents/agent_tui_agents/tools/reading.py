"""ls and read_file."""

import asyncio
import os
import re
from difflib import SequenceMatcher

from agent_tui_agents.backends import images
from agent_tui_agents.backends.definitions import definitions, is_code
from agent_tui_agents.backends.listing import GENERATED, is_utf8
from agent_tui_agents.backends.text import Document
from agent_tui_agents.context.pictures import require_vision
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import (
    Target,
    fitting,
    lines_of,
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
    if not target.secret:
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
    lines = lines_of(document)
    # Models also fill `name` with the file's own name, or give one for a file that defines nothing.
    wanted = args.get("name", "").strip()
    by_name = wanted not in ("", name, os.path.basename(name)) and is_code(name)
    spans = (
        named_spans(document, wanted)
        if by_name
        else [page_span(name, len(lines), first, args.get("limit", 0))]
    )

    room = max(caller.room - len(name), 300)
    parts, summaries, sources, shown = [], [], {}, []
    for number, span in enumerate(spans):
        if number and room < 300:
            offsets = ", ".join(str(later.start + 1) for later in spans[number : number + 10])
            parts.append(f"[Also defined at offset {offsets}.]")
            break
        page = fitting(lines[span.start : span.stop], room)
        start, end, body = span.start, span.start + len(page), "\n".join(page)
        notes = []
        if len(body) > room - 150:
            body = body[: room - 200]
            notes.append(f"[Line {end} is cut. Use grep to look inside it.]")
        else:
            shown.append(range(start, end))
        if by_name and end < span.stop:
            notes.append(f"[For more, read with offset={end + 1} and no name.]")
        elif not by_name and end < len(lines):
            notes.append(f"[For more, read with offset={end + 1}.]")
        is_all = len(page) == len(lines)
        summaries.append(plural(end, "line") if is_all else f"lines {start + 1}-{end} of {len(lines)}")
        parts.append("\n".join([f"{name}, {summaries[-1]}:", body, *notes]))
        sources[f"{name}:{start + 1}"] = body
        room -= len(parts[-1]) + 2
    summary = summaries[0] if len(summaries) == 1 else plural(len(summaries), "definition")
    return {
        "text": "\n\n".join(parts),
        "summary": summary if document.encoding == "utf-8" else f"{summary}, {document.encoding}",
        "seen": {name: target.seen_after(document, shown)},
        "sources": sources,
    }


async def read_file_or_image(args: Args, caller: Caller) -> Result:
    target, _ = await asyncio.to_thread(wanted_file, args, caller)
    if not target.path or not images.is_image(target.name):
        return await asyncio.to_thread(read_file, args, caller)
    await require_vision(caller.harness, caller.role, target.name)
    copy = await asyncio.to_thread(images.keep, target.path, target.name, caller.harness.session.folder)
    return {"text": f"{target.name} is the image shown.", "summary": "an image", "images": [copy]}


def page_span(name: str, length: int, first: int, limit: int) -> range:
    if first > length:
        raise ToolError(f"{name} has only {plural(length, 'line')}. Use a smaller offset.")
    start = max(length + first, 0) if first < 0 else max(first - 1, 0)
    return range(start, start + limit if limit > 0 else length)


def named_spans(document: Document, wanted: str) -> list[range]:
    """The lines of each definition that is called `put` or `Shelf.put`."""
    wanted = wanted.removesuffix("()").replace("::", ".")
    defined = definitions(document.name, document.text)
    spans = [range(found.start, found.end) for found in defined if wanted in (found.name, found.title)]
    if spans:
        return list(dict.fromkeys(spans))
    titles = {found.title: found.title if "." in wanted else found.name for found in defined}
    nearest = sorted(titles, key=lambda title: -SequenceMatcher(None, wanted, titles[title]).ratio())[:5]
    advice = f"The nearest names are {', '.join(nearest)}." if nearest else "Read it with no name."
    raise ToolError(f"{document.name} does not define {wanted}. {advice}")


TOOLS = [
    Tool("ls", "List a folder.", {"path": Param(required=False)}, reading("list a folder"), threaded(ls)),
    Tool(
        "read_file",
        "Read a file.",
        {
            "path": Param(is_file=True),
            "offset": Param("integer", "first line", required=False),
            "limit": Param("integer", "line count", required=False),
            "name": Param(description="one function or class", required=False),
        },
        prepare_read,
        read_file_or_image,
    ),
]
