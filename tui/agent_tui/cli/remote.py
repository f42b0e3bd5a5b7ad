"""One question to a LangGraph server, for the commands that list what it has."""

import asyncio
from collections.abc import Awaitable, Callable

from agent_tui_graphs.protocol.commands import Launch
from agent_tui_graphs.runtime.sources.server.connection import Connection


def ask_server[T](launch: Launch, question: Callable[[Connection], Awaitable[T]]) -> T:
    async def ask() -> T:
        connection = Connection(launch)
        try:
            with connection.explaining():
                return await question(connection)
        finally:
            await connection.close()

    return asyncio.run(ask())
