"""write_file, edit_file and change_files. Each plans its changes; one piece of code shows and makes them."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from agent_tui_agents.backends.definitions import syntax_problem
from agent_tui_agents.backends.diffs import dropped_text, tally, unified_diff
from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.listing import is_utf8
from agent_tui_agents.backends.replace import replace_once
from agent_tui_agents.backends.text import MAX_BYTES, Document
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import PARTLY, Target, locate, scratch_document, threaded


@dataclass(frozen=True)
class Change:
    target: Target
    before: Document | None
    after: Document

    @cached_property
    def diff(self) -> str:
        return unified_diff(self.target.name, self.before.text if self.before else None, self.after.text)

    @cached_property
    def warning(self) -> str:
        """Set when the change breaks the file's syntax."""
        problem = syntax_problem(self.target.name, self.after.text)
        if not problem or (self.before and syntax_problem(self.target.name, self.before.text)):
            return ""
        return f"This leaves {self.target.name} with a syntax error: {problem}."


def change(target: Target, before: Document | None, text: str) -> Change:
    adds_null = "\0" in text and not (before and "\0" in before.text)
    if len(text) > MAX_BYTES or adds_null or not is_utf8(text):
        raise ToolError(f"Only text of up to {MAX_BYTES // 10**6} MB can be written.")
    if target.path and before and not os.access(target.path, os.W_OK):
        raise ToolError(f"{target.name} is read-only. Tell the user.")
    if target.path and (blocker := next(filter(os.path.isfile, target.path.parents), None)):
        raise ToolError(f"{blocker.name} is a file, so it cannot hold other files. Choose another path.")
    if not target.path:
        return Change(target, before, scratch_document(target.name, text))
    return Change(target, before, before.edited(text) if before else Document.new(target.name, text))


def plan_write(args: Args, caller: Caller) -> list[Change]:
    if args["path"].rstrip().endswith("/"):
        raise ToolError("Give a file's path. Its folders are created for you.")
    target = locate(args["path"], caller, write=True)
    before = target.read() if target.exists() else None
    if before and before.text.strip() and not args["content"].strip():
        raise ToolError(f"The content is empty, which would erase {target.name}. Give the whole new text.")
    if target.path and before and before.data and (unread := target.unread(before)):
        if target.seen.startswith(PARTLY + before.hash):
            raise ToolError(
                f"You have read only part of {target.name}. "
                f"Use edit_file, or first read the rest, from offset={unread[0] + 1}."
            )
        state = "has changed since you read it" if target.seen else "already exists"
        raise ToolError(f"{target.name} {state}. Read it with read_file before you replace it.")
    if before and not caller.state.get("checked") and (fault := dropped_text(before.text, args["content"])):
        raise ToolError(
            f"Not written: {fault}. Give the whole text, or use edit_file to change or delete a part."
        )
    return [change(target, before, args["content"])]


def plan_edit(args: Args, caller: Caller) -> list[Change]:
    target = locate(args["path"], caller, write=True)
    if not target.exists() and not args["old"]:
        return [change(target, None, args["new"])]
    before = target.read()
    if target.secret and not target.seen:  # a miss would quote the file
        raise ToolError(f"{target.name} may hold secrets. Read it with read_file first.")
    text = replace_once(
        before.text, args["old"], args["new"], lambda text: not syntax_problem(target.name, text)
    )
    if text == before.text:
        raise ToolError("`new` is the same as `old`, so nothing changed. Put the corrected text in `new`.")
    return [change(target, before, text)]


def plan_many(args: Args, caller: Caller) -> list[Change]:
    changes = []
    for path, text in args["changes"].items():
        target = locate(path, caller, write=True)
        before = target.read() if target.exists() else None
        if (before.hash if before else "") != args["base"].get(path, ""):
            raise ToolError(f"{target.name} has changed since it was read, so nothing was written.")
        changes.append(change(target, before, text))
    if not changes:
        raise ToolError("There is nothing to change.")
    return changes


def summarise(changes: list[Change]) -> str:
    return tally(*(item.diff for item in changes))


def show(changes: list[Change], editable: str) -> Action:
    names = [item.target.name for item in changes]
    verb = "edit" if any(item.before for item in changes) else "create"
    action: Action = {
        "effect": "edit" if any(item.target.path for item in changes) else "read",
        "title": f"{verb} {', '.join(names) if len(names) < 3 else plural(len(names), 'file')}",
        "preview": "".join(item.diff for item in changes),
        "language": "diff",
        "subjects": names,
        "fingerprint": json.dumps([(item.target.name, item.before and item.before.hash) for item in changes]),
    }
    action["title"] += f"  {summarise(changes)}"
    if editable:
        action["editable"] = editable
    if warning := " ".join(filter(None, (item.warning for item in changes))):
        action["warning"] = warning
    return action


def apply(changes: list[Change], whole: bool) -> Result:
    """`whole` says that the caller wrote all of each file, and so knows it."""
    lines, seen, scratch = [], {}, {}
    for item in changes:
        target, before, after = item.target, item.before, item.after
        if not target.path:
            scratch[target.name] = after.text
        elif before != after:
            write_atomically(target.path, after.data)
        if whole or not before or target.seen == before.hash:
            seen[target.name] = after.hash
        verb = "Created" if not before else "Nothing changed in" if before == after else "Edited"
        lines.append(f"{verb} {target.name}." + (f" {warning} Fix it." if (warning := item.warning) else ""))
    result: Result = {"text": "\n".join(lines), "summary": summarise(changes), "seen": seen}
    if scratch:
        result["update"] = {"scratch": scratch}
    return result


def editor(
    name: str,
    description: str,
    params: Mapping[str, Param],
    plan: Callable[[Args, Caller], list[Change]],
    editable: str = "",
    whole: bool = True,
) -> Tool:
    return Tool(
        name,
        description,
        params,
        lambda args, caller: show(plan(args, caller), editable),
        threaded(lambda args, caller: apply(plan(args, caller), whole)),
    )


TOOLS = [
    editor(
        "write_file",
        "Write a whole file.",
        {"path": Param(), "content": Param(long=True)},
        plan_write,
        "content",
    ),
    editor(
        "edit_file",
        "Replace the exact text old with new in a file.",
        {"path": Param(is_file=True), "old": Param(long=True), "new": Param(long=True)},
        plan_edit,
        "new",
        whole=False,
    ),
]

# For code, not for models. `base` holds each existing file's `content_hash`.
CHANGE_FILES = editor(
    "change_files",
    "Change several files under one approval.",
    {"changes": Param("object"), "base": Param("object"), "reason": Param(required=False)},
    plan_many,
)
