"""Gathers a model call's tokens into a few events a second."""

import asyncio
from collections.abc import Callable
from typing import Literal

BATCH_SECONDS = 0.125  # every event costs a redraw, which takes CPU from the model

Kind = Literal["text", "thinking", "private"]


class TokenBatch:
    def __init__(self, send: Callable[[Kind, str, int], None]) -> None:
        """`send` is given each kind's text, and the number of tokens in it."""
        self._send = send
        self._unsent: dict[Kind, list[str]] = {}
        self._timer: asyncio.TimerHandle | None = None

    def add(self, kind: Kind, token: str) -> None:
        if token:
            self._unsent.setdefault(kind, []).append(token)
            self._timer = self._timer or asyncio.get_running_loop().call_later(BATCH_SECONDS, self.flush)

    def flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        unsent, self._unsent, self._timer = self._unsent, {}, None
        for kind, tokens in unsent.items():
            self._send(kind, "".join(tokens), len(tokens))
