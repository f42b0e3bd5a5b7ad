"""Separates the reasoning at a reply's start from its text, however the tags are split across chunks."""

import re

OPEN, CLOSE = "<think>", "</think>"
# After a quote or a space, and with more on its line, the tag is being talked about.
_CLOSING = re.compile(rf"""(?<![`'" ]){CLOSE}|{CLOSE}(?=\n)""")


def lone_close(text: str) -> int | None:
    """Where reasoning ends that has no opening tag, because the template wrote that into the prompt."""
    for tag in _CLOSING.finditer(text):
        before = text[: tag.start()]
        in_code_block = len(re.findall(r"^ *```", before, re.MULTILINE)) % 2 == 1
        if OPEN not in before and not in_code_block:
            return tag.start()
    return None


class ThinkSplitter:
    """Only a block at the very start counts: later on, the tag is something that the reply talks about."""

    def __init__(self) -> None:
        self._held = ""
        self._stage = "start"

    def feed(self, piece: str) -> tuple[str, str]:
        """Returns (thinking, text), holding back what may be the start of a tag."""
        if self._stage == "text":
            return "", piece
        self._held += piece
        if self._stage == "start":
            start = self._held.lstrip()
            if start.startswith(OPEN):
                self._held, self._stage = start.removeprefix(OPEN), "thinking"
            elif OPEN.startswith(start):
                return "", ""
            else:
                self._stage = "text"
                return self.finish()
        thinking, closed, text = self._held.partition(CLOSE)
        if closed:
            self._held, self._stage = "", "text"
            return thinking, text
        safe = max(0, len(thinking) - len(CLOSE))
        self._held = thinking[safe:]
        return thinking[:safe], ""

    def finish(self) -> tuple[str, str]:
        held, self._held = self._held, ""
        return (held, "") if self._stage == "thinking" else ("", held)
