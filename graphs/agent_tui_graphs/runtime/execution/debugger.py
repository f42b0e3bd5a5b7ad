"""Holds a node, at any depth, just before it runs: pause, step and breakpoints."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler

Enter = Callable[[dict[str, Any]], Coroutine[Any, Any, None]]


class Debugger:
    def __init__(self) -> None:
        self.breakpoints: list[list[str]] = []
        self.paused = False
        self._steps = 0
        self._moved = asyncio.Event()

    def go(self, steps: int | None = None) -> None:
        """Lets that many nodes start, or all."""
        self.paused = steps is not None
        self._steps = self._steps + steps if steps else 0
        self._moved.set()

    def stops(self, place: list[str]) -> bool:
        if place in self.breakpoints:
            self.paused = True
        if self.paused and self._steps:
            self._steps -= 1
            return False
        return self.paused

    async def hold(self) -> None:
        while self.paused and not self._steps:
            self._moved.clear()
            await self._moved.wait()
        self._steps = max(0, self._steps - 1)


def node_hooks(enter: Enter) -> list[BaseCallbackHandler]:
    """Callbacks that await `enter` on this event loop before each node, with the node's metadata."""
    loop, thread = asyncio.get_running_loop(), threading.current_thread()

    def is_node(tags: list[str] | None) -> bool:
        return any(tag.startswith("graph:step:") for tag in tags or ())

    class OnLoop(BaseCallbackHandler):
        run_inline = raise_error = True

        async def on_chain_start(self, *args: Any, **details: Any) -> None:
            if threading.current_thread() is thread and is_node(details.get("tags")):
                await enter(details["metadata"])

    class InThread(BaseCallbackHandler):
        """For a subgraph that a plain function invokes."""

        run_inline = raise_error = True

        def on_chain_start(self, *args: Any, **details: Any) -> None:
            if threading.current_thread() is not thread and is_node(details.get("tags")):
                asyncio.run_coroutine_threadsafe(enter(details["metadata"]), loop).result()

    return [OnLoop(), InThread()]
