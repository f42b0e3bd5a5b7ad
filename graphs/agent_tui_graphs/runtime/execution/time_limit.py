"""A run's time limit, which stands still while the run waits for the user."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class TimeLimit:
    def __init__(self, limit: float, expired: Callable[[], None]) -> None:
        self.waited = 0.0
        self._limit, self._expired = limit, expired
        self._began = self._stopped = time.monotonic()
        self._waits = 0
        self._timer: asyncio.TimerHandle | None = None
        self._start()

    def _start(self) -> None:
        if self._limit:
            left = self._limit - (time.monotonic() - self._began - self.waited)
            self._timer = asyncio.get_running_loop().call_later(left, self._expired)

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def close(self) -> None:
        self._limit = 0
        self._stop()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        if not self._waits:
            self._stopped = time.monotonic()
            self._stop()
        self._waits += 1
        try:
            yield
        finally:
            self._waits -= 1
            if not self._waits:
                self.waited += time.monotonic() - self._stopped
                self._start()
