"""execute."""

import os
import re
from collections.abc import Collection

from agent_tui_agents.backends.inventory import surveyor
from agent_tui_agents.backends.protection import rescuable
from agent_tui_agents.backends.sandbox import why_no_sandbox
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
WALLED_IN = re.compile(
    "read-only file system|resource busy|readonly database|network is unreachable|name resolution"
    "|resolve host|EAI_AGAIN",
    re.IGNORECASE,
)
WALLS = (
    "The sandbox has no network. It keeps .git, secrets, files too large to undo, and all outside the "
    "workspace read-only. To ask, set unsandboxed."
)
MOST_NAMED = 8


def wants_out(args: Args) -> bool:
    """The model asks with an argument. The user adds a comment while editing the command."""
    return bool(args.get("unsandboxed") or re.search(r"\s#\s*unsandboxed\s*$", args["command"]))


def prepare(args: Args, caller: Caller) -> Action:
    if not (command := args["command"].strip()):
        raise ToolError("The command is empty.")
    first, more, _ = command.partition("\n")
    action: Action = {
        "effect": "command",
        "title": f"run {first[:60]}" + "…" * bool(more or first[60:]),
        "preview": command,
        "language": "bash",
        "subjects": [command],
        "editable": "command",
    }
    shell, reach = caller.harness.shell, "it can reach all your files and the network."
    if shell.sandboxed and not wants_out(args):
        return action | {"confined": True}
    lost = beyond_undo(caller, command)
    if not shell.sandboxed:
        cause = why_no_sandbox() if shell.settings.sandbox else ""
        warning = f"There is no sandbox, so this command is unconfined: {reach} {lost} {cause}"
    else:
        warning = f"This command would run outside the sandbox, unconfined: {reach} {lost}"
        action["always_ask"] = True
    return action | {"warning": " ".join(warning.split())}


def beyond_undo(caller: Caller, command: str) -> str:
    """Names what the command could destroy for good, and the secrets that undo would have to store."""
    workspace = caller.harness.workspace
    inventory, _ = surveyor(workspace).by_size()
    secrets = rescuable(workspace, inventory)
    lost = {*inventory.irreplaceable} - {*secrets}
    notes = [f"Undo cannot bring back {named(lost, command)}."] if lost else []
    if secrets:
        notes.append(f"If it changes {named(secrets, command)}, the session stores a copy for undo.")
    return " ".join(notes)


def named(paths: Collection[str], command: str) -> str:
    """First those that the command mentions."""
    ranked = sorted(paths, key=lambda path: (path.partition("/")[0] not in command, path.count("/"), path))
    more = f" or {len(paths) - MOST_NAMED:,} more" if len(paths) > MOST_NAMED else ""
    return ", ".join(os.fsencode(path).decode(errors="replace") for path in ranked[:MOST_NAMED]) + more


async def run(args: Args, caller: Caller) -> Result:
    shell, confined = caller.harness.shell, not wants_out(args)
    protect = caller.harness.history.mirror.last_found.irreplaceable
    finished = await shell.run(args["command"], show=caller.show, confined=confined, protect=protect)
    # Of a progress bar, only its last state matters.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in COLOURS.sub("", finished.output).split("\n")]
    output = "\n".join(lines).strip("\n") or "(no output)"
    if finished.timed_out:
        summary = f"stopped after {shell.settings.timeout:g} s"
        ending = f"It was {summary}. Use a command that ends by itself."
    else:
        summary, ending = f"exit {finished.code}", f"Exit code {finished.code}."
    if finished.code and confined and shell.sandboxed and WALLED_IN.search(output):
        ending += f" {WALLS}"
    return {"text": f"{output}\n[{ending}]", "summary": summary, "ok": finished.code == 0}


TOOLS = [
    Tool(
        "execute",
        "Run a shell command.",
        {
            "command": Param(),
            "unsandboxed": Param("boolean", "only if the sandbox blocked it", required=False),
        },
        prepare,
        run,
    )
]
