"""Mends two kinds of terminal input that Textual's parser would type out as stray keys."""

import re
from collections.abc import Iterable

from textual._xterm_parser import BRACKETED_PASTE_END, BRACKETED_PASTE_START, XTermParser
from textual.drivers import linux_driver
from textual.message import Message

ESCAPE = "\x1b"
# In the kitty keyboard protocol: a key, its modifiers, and text that goes on. 48 reports a new size instead.
MORE_TEXT = re.compile(r"(\x1b\[(?!48;)\d+;\d*;)\d+:")
LONGEST_SEQUENCE = 32  # Textual gives up on a longer one


class InputParser(XTermParser):
    """An input method may send a whole phrase in one sequence, and a paste may hold escape codes."""

    _sequence = ""  # since the last escape character
    _pasting = False

    def feed(self, data: str) -> Iterable[Message]:
        mended = "".join(self._in_paste(one) if self._pasting else self._typed(one) for one in data)
        return super().feed(mended) if mended or not data else ()  # no data at all means the end

    def _typed(self, character: str) -> str:
        """Gives each character of a phrase a sequence of its own."""
        if character == ESCAPE:
            self._sequence = ESCAPE
        elif 0 < len(self._sequence) < LONGEST_SEQUENCE:
            self._sequence += character
            if self._sequence == BRACKETED_PASTE_START:
                self._pasting, self._sequence = True, ""
            elif phrase := MORE_TEXT.fullmatch(self._sequence):
                self._sequence = phrase[1]
                return f"u{phrase[1]}"
        return character

    def _in_paste(self, character: str) -> str:
        """Holds back what may be the end of the paste, and shows any other escape as a symbol."""
        held = self._sequence + character
        if held == BRACKETED_PASTE_END:
            self._pasting, self._sequence = False, ""
            return held
        if BRACKETED_PASTE_END.startswith(held):
            self._sequence = held
            return ""
        self._sequence = ESCAPE if character == ESCAPE else ""
        return held.removesuffix(ESCAPE).replace(ESCAPE, "␛")


def use_input_parser() -> None:
    """Textual's driver, which serves macOS too, has no setting for its parser."""
    vars(linux_driver)["XTermParser"] = InputParser
