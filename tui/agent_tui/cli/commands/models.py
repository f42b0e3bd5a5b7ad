"""`agent-tui models`: what the server has, and two ways to add to it."""

import asyncio
from argparse import Namespace

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.first_run import FirstRun
from agent_tui.cli.local_server import prepare
from agent_tui.cli.terminal import Exit, result_json, size, table, tell
from agent_tui_agents.errors import UsageError
from agent_tui_agents.models.server import Server
from agent_tui_agents.models.setup.local import LocalServer
from agent_tui_agents.settings.load import load_settings


def main(args: Namespace) -> int:
    launch = launch_of(args)
    if args.action == "list":
        prepare(launch, offer=False)
        asyncio.run(_list(Server(load_settings(launch).settings), args.json))
        return Exit.OK
    if not (source := (args.source or "").strip()):
        raise UsageError(f"Name the model to {args.action}. See `agent-tui models --help`.")
    first_run = FirstRun(launch, args.yes)
    if args.yes or LocalServer(first_run.settings.host).expected:
        first_run.get_server()
    if args.action == "pull":
        first_run.pull(source)
    else:
        first_run.import_model(source, args.name)
    return Exit.OK


async def _list(server: Server, as_json: bool) -> None:
    try:
        installed = await server.models()
    finally:
        await server.close()
    if as_json:
        result_json(installed)
    elif installed:
        rows = [(m["name"], m["parameters"], "cloud" if m["remote"] else size(m["size"])) for m in installed]
        table([("NAME", "PARAMETERS", "SIZE"), *rows])
    else:
        tell("No model is installed. Run `agent-tui setup` to get one.")
