"""`agent-tui serve`: the HTTP API."""

import asyncio
import socket
from argparse import Namespace
from collections.abc import Callable

from fastapi import HTTPException

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.local_server import prepare
from agent_tui.cli.terminal import UNTRUSTED, YELLOW, Exit, tell
from agent_tui.server.app import Server
from agent_tui.server.hub import Hub
from agent_tui.server.token import VARIABLE, given_token, stored_token, token_file
from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.hosts import is_local
from agent_tui_agents.settings.load import load_settings


def main(args: Namespace) -> int:
    launch = launch_of(args)
    loaded = load_settings(launch)
    token = given_token() or stored_token()
    family = socket.AF_INET6 if ":" in args.bind else socket.AF_INET
    try:
        listener = socket.create_server((args.bind, args.port), family=family, backlog=1024)
    except OSError as error:
        raise UsageError(
            f"Cannot listen on {args.bind} port {args.port}: {error.strerror}. Try --port."
        ) from None
    prepare(launch)
    url = f"http://{f'[{args.bind}]' if ':' in args.bind else args.bind}:{listener.getsockname()[1]}"
    if loaded.untrusted:
        tell(UNTRUSTED, YELLOW)
    if not is_local(url):
        tell("Other machines can connect, and nothing is encrypted. An SSH tunnel is safer.", YELLOW)

    def announce() -> None:
        tell(f"Serving {loaded.settings.workspace} at {url} with --approve {loaded.settings.approve}")
        tell(f"The token is in {VARIABLE if given_token() else token_file()}")

    asyncio.run(_serve(Hub(launch, loaded.settings), token, listener, announce))
    return Exit.OK


async def _serve(hub: Hub, token: str, listener: socket.socket, announce: Callable[[], None]) -> None:
    try:
        await hub.release((await hub.new({})).id)  # so that a graph that cannot load is reported now
    except HTTPException as error:
        raise UsageError(error.detail) from None
    announce()
    await Server(hub, token).serve([listener])
