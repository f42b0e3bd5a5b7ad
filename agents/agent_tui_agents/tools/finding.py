"""glob, grep and search."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

from agent_tui_agents.backends import index
from agent_tui_agents.backends.listing import MAX_FILES
from agent_tui_agents.backends.patterns import PathPattern
from agent_tui_agents.backends.scratch import is_scratch
from agent_tui_agents.backends.workspace import Workspace, fold
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import fitting, listed, locate, quoted, reading, scratch_files, threaded

GREP_SECONDS = 15
MAX_PATTERN = 1000
PASSAGES = 4
PASSAGE_LENGTH = 600
SCAN = "import sys; sys.path[:] = sys.argv[1:]; from agent_tui_agents.backends.scanner import main; main()"
SKIPPED = {
    "too_large": "Too large to search",
    "unreadable": "No text could be read in",
    "no_time": "There was no time left to search",
}


def alternatives(pattern: str) -> list[str]:
    """Spells out `*.{js,ts}`."""
    done: list[str] = []
    pending = [pattern]
    while pending:
        if len(done) + len(pending) > 100 or len(pattern) > MAX_PATTERN:
            raise ToolError("The pattern is too long or has too many choices. Use a simpler one.")
        pattern = pending.pop()
        if group := re.search(r"\{([^{}]*,[^{}]*)\}", pattern):
            before, after = pattern[: group.start()], pattern[group.end() :]
            pending += [before + choice.strip() + after for choice in group[1].split(",")]
        else:
            done.append(pattern)
    return done


def matching(pattern: str, caller: Caller) -> list[str]:
    """Letter case does not count, and a pattern with no folder matches at any depth."""
    workspace = caller.harness.workspace
    pattern = pattern.strip().removeprefix(f"{workspace.root}/")
    files = sorted(scratch_files(caller)) if is_scratch(pattern) else workspace.files()
    patterns = [
        PathPattern(choice.removeprefix(".") if choice.startswith("./") else choice)
        for choice in alternatives(fold(pattern) + "**" * pattern.endswith("/"))
    ]
    return [path for path in files if any(pattern.matches(fold(path)) for pattern in patterns)]


def glob(args: Args, caller: Caller) -> Result:
    paths = matching(args["pattern"], caller)
    text = listed(paths, caller.room, "Use a narrower pattern.") or "No file matches. Try ls, or *part*."
    return {"text": text, "summary": plural(len(paths), "file")}


def scope(path: str, caller: Caller) -> dict[str, object]:
    """The files, or scratch texts, that a grep covers."""
    workspace, target = caller.harness.workspace, locate("." if path == "/" else path, caller)
    if not target.path:
        texts = {name: text for name, text in scratch_files(caller).items() if name.startswith(target.name)}
        if not texts:
            raise target.missing()
        return {"paths": [], "texts": texts}
    if target.secret:
        raise ToolError(f"grep skips {target.name}, which may hold secrets. Use read_file.")
    if target.path.is_dir():
        prefix = "" if target.name == "." else f"{target.name}/"
        paths = [file for file in workspace.files() if file.startswith(prefix)]
        if not paths and prefix:
            return {"paths": ignored_files(target.name, workspace), "texts": {}}
    elif not (paths := [target.name] if target.exists() else matching(path, caller)):
        raise target.missing()
    readable = {target.name, *workspace.readable_files()}
    return {"paths": [file for file in paths if file in readable], "texts": {}}


def ignored_files(folder: str, workspace: Workspace) -> list[str]:
    """Those that may be read unasked, in a folder that git ignores."""
    is_secret = workspace.secret_rule(workspace.tree())
    inside = (
        [] if ".git" in folder.lower().split("/") else Workspace(workspace.root / folder).readable_files()
    )
    paths = [f"{folder}/{name}" for name in inside if not is_secret(f"{workspace.root}/{folder}/{name}")]
    if not paths:
        raise ToolError(f"{folder} has no files to search. Name one file, or leave out the path.")
    return paths


async def scan(job: dict[str, object], root: Path) -> bytes:
    pipe = asyncio.subprocess.PIPE
    libraries = filter(os.path.isabs, sys.path)  # a relative entry would mean the workspace
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-I", "-S", "-Wignore", "-c", SCAN, *libraries, stdin=pipe, stdout=pipe, cwd=root
    )
    try:
        output, _ = await process.communicate(json.dumps(job).encode())
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise ToolError(f"grep gave up after {GREP_SECONDS} s. Use a simpler pattern or a narrower path.")
    return output


async def grep(args: Args, caller: Caller) -> Result:
    pattern = args["pattern"].strip("\r\n")
    if not pattern or "\n" in pattern or len(pattern) > MAX_PATTERN:
        raise ToolError("Give a word or one short line to look for.")
    job = await asyncio.to_thread(scope, args.get("path", "."), caller)
    job |= {"pattern": pattern, "seconds": GREP_SECONDS}
    found = json.loads(await scan(job, caller.harness.workspace.root))
    matches = [(f"{path}:{number}", line) for path, number, line in found["matches"]]
    summary = "over " * found["more"] + plural(len(matches), "match")
    shown = [*fitting([f"{source}: {line}" for source, line in matches], caller.room - 100)]
    sources = dict(matches[: len(shown)])
    if len(shown) < len(matches) or found["more"]:
        shown.append(f"[{summary} in all. Use a narrower pattern or path.]")
    if not matches:
        shown.append("No matches. Try one shorter word, or search.")
    for reason, paths in found["skipped"].items():
        if paths:
            others = f" and {plural(len(paths) - 1, 'other file')}" if len(paths) > 1 else ""
            shown.append(f"[{SKIPPED[reason]}: {paths[0]}{others}.]")
    if isinstance(job["paths"], list) and len(job["paths"]) >= MAX_FILES * 0.99:
        shown.append(f"[Only about {MAX_FILES:,} files were searched.]")
    return {"text": "\n".join(shown), "summary": summary, "sources": sources}


def search(args: Args, caller: Caller) -> Result:
    length = min(max(caller.room // PASSAGES - 80, 160), PASSAGE_LENGTH)
    passages = index.search(caller.harness.workspace, args["query"], PASSAGES, length, caller.show)
    sources = {f"{passage.path}:{passage.line}": passage.text for passage in passages}
    return quoted(sources, caller.room, "passage")


TOOLS = [
    Tool(
        "glob", "Find files by name, like *.py.", {"pattern": Param()}, reading("find files"), threaded(glob)
    ),
    Tool(
        "grep",
        "Find lines with a word or regex.",
        {"pattern": Param(), "path": Param(required=False)},
        reading("find lines"),
        grep,
    ),
    Tool("search", "Find passages about a topic.", {"query": Param()}, reading("search"), threaded(search)),
]
