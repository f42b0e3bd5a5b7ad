"""Finds the method that answers a query, and calls it."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.protocol.commands import Query


async def answer(queries: object, query: Query, missing: str = "") -> Any:
    name, args = query["name"], query["args"]
    method: Callable[..., Any] | None = None if name.startswith("_") else getattr(queries, name, None)
    if method is None:
        raise UsageError(missing or f"There is no query {name!r}.")
    try:
        inspect.signature(method).bind(**args)
    except TypeError as error:
        raise UsageError(f"The query {name!r} was asked wrongly: {error}.") from error
    return await (
        method(**args) if inspect.iscoroutinefunction(method) else asyncio.to_thread(method, **args)
    )
