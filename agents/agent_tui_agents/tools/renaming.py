"""rename: one name, changed everywhere under one approval."""

from agent_tui_agents.backends.renaming import renamed
from agent_tui_agents.tools.base import Args, Caller, Param
from agent_tui_agents.tools.common import locate
from agent_tui_agents.tools.editing import Change, editor, plan_many


def plan_rename(args: Args, caller: Caller) -> list[Change]:
    old, new = (args[name].strip("`'\" ").removesuffix("()") for name in ("old", "new"))
    changes = renamed(caller.harness.workspace, old, new)
    base = {path: locate(path, caller).read().hash for path in changes}
    return plan_many({"changes": changes, "base": base}, caller)


RENAME = editor(
    "rename", "Rename an identifier in all files.", {"old": Param(), "new": Param()}, plan_rename, whole=False
)
