"""execute."""

import re

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
WALLED_IN = re.compile("Read-only file system|Network is unreachable|name resolution|resolve host|EAI_AGAIN")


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
    reach = "it can reach all your files and the network."
    if not caller.harness.shell.sandboxed:
        action["warning"] = f"There is no sandbox, so this command is unconfined: {reach}"
    elif wants_out(args):
        action["warning"] = f"This command would run outside the sandbox, unconfined: {reach}"
        action["always_ask"] = True
    return action


async def run(args: Args, caller: Caller) -> Result:
    shell, confined = caller.harness.shell, not wants_out(args)
    finished = await shell.run(args["command"], show=caller.show, confined=confined)
    # Of a progress bar, only its last state matters.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in COLOURS.sub("", finished.output).split("\n")]
    output = "\n".join(lines).strip("\n") or "(no output)"
    if finished.timed_out:
        summary = f"stopped after {shell.settings.timeout:g} s"
        ending = f"It was {summary}. Use a command that ends by itself."
    else:
        summary, ending = f"exit {finished.code}", f"Exit code {finished.code}."
    if finished.code and confined and shell.sandboxed and WALLED_IN.search(output):
        ending += " The sandbox has no network and protects .git and other folders. To ask, set unsandboxed."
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
