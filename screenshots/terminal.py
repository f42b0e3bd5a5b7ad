"""The real app in a pseudo-terminal, driven by keys."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pexpect
import pyte
from camera import photograph
from PIL import Image

KEYS = {"enter": "\r", "esc": "\x1b", "backspace": "\x7f", "left": "\x1b[D"}
PATIENCE = 900  # seconds for anything to happen
MOST_FRAMES = 80


class Spoilt(Exception):
    """The run gave no picture worth keeping."""


class Terminal:
    def __init__(self, home: Path, arguments: list[str], size: tuple[int, int]) -> None:
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self.film: list[Image.Image] | None = None
        self._filmed, self._frame_seconds = 0.0, 0.4
        self._private = (str(home), sys.prefix, f"{Path.home()}/")
        programs = Path(sys.executable).parent
        environment = {
            "HOME": str(home),
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "LANG": "C.UTF-8",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # their warnings would name local paths
            "OLLAMA_HOST": os.environ.get("OLLAMA_HOST", ""),
        }
        self._app = pexpect.spawn(
            str(programs / "agent-tui"), arguments, cwd=home / "shop", env=environment, dimensions=size[::-1]
        )
        self.until(lambda: "○ ready" in self.text or self.busy or self.waiting)

    @property
    def text(self) -> str:
        rows = (self.screen.buffer[y] for y in range(self.screen.lines))
        return "\n".join("".join(row[x].data for x in range(self.screen.columns)) for row in rows)

    @property
    def waiting(self) -> bool:
        return self.screen.title.startswith("?")

    @property
    def busy(self) -> bool:
        return self.screen.title.startswith("●")

    def _read(self) -> None:
        """Until a pause in the output, so that no picture catches half a frame."""
        try:
            while True:
                self._stream.feed(self._app.read_nonblocking(1 << 16, timeout=0.03))
        except pexpect.TIMEOUT:
            pass
        except pexpect.EOF:
            raise Spoilt(f"The app ended early:\n{self.text.strip()}") from None
        if self.film is not None and time.monotonic() - self._filmed > self._frame_seconds:
            self._filmed = time.monotonic()
            self.film.append(self.picture())
            if len(self.film) > MOST_FRAMES:  # a slow run plays faster, so that the film stays short
                del self.film[1::2]
                self._frame_seconds *= 2

    def until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if time.monotonic() > deadline:
                raise Spoilt(f"Nothing happened for {PATIENCE} s. The screen:\n{self.text}")
            self._read()

    def rest(self, seconds: float = 0.6) -> None:
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end)

    def press(self, *keys: str) -> None:
        for key in keys:
            self._app.send(KEYS.get(key, key))
            self.rest()

    def enter(self, text: str) -> None:
        self.press(text, "enter")

    def settle(self) -> None:
        """Waits for the run to end, or to ask something."""
        self.rest(2)
        self.until(lambda: not self.busy)
        self.rest(2)

    def finish(self) -> None:
        """Approves whatever the run asks. It works in a temporary folder."""
        self.settle()
        while self.waiting:
            self.press("y")
            self.settle()
        if "✗ failed" in self.text:
            raise Spoilt(f"The run failed:\n{self.text}")

    def picture(self) -> Image.Image:
        if any(path in self.text for path in self._private):
            raise Spoilt(f"A local path is on the screen:\n{self.text}")
        return photograph(self.screen)

    def close(self) -> None:
        self._app.sendcontrol("q")
        self._app.expect([pexpect.EOF, pexpect.TIMEOUT], timeout=10)
        self._app.close()
