"""Outside text made safe to show, and numbers made readable."""

import re
from collections.abc import Mapping
from typing import Any

# Control characters, bidi overrides, line separators and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
_CONTROL_PICTURES = 0x2400


def _visible(match: re.Match[str]) -> str:
    code = ord(match[0])
    return chr(_CONTROL_PICTURES + code) if code < 0x20 else f"<U+{code:04X}>"


def safe(text: str) -> str:
    """Shows what a terminal would obey. Put the result in a `Text` or `Content`, never in markup."""
    return _UNSAFE.sub(_visible, text.replace("\r\n", "\n")).expandtabs(4)


def masked(text: str) -> str:
    """Like `safe`, but each character keeps its place, as an editor's cursor needs."""
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str, limit: int = 400) -> str:
    """The safe start of `text`, on one line."""
    return " ".join(safe(text[:limit]).split()) + ("…" if len(text) > limit else "")


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else clock(seconds)


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes}:{rest:02}"


def thousands(tokens: int) -> str:
    """Counts tokens as windows are named: 8,192 is 8k."""
    return str(tokens) if tokens < 1000 else f"{tokens / 1024:.1f}".removesuffix(".0") + "k"


def standing(step: Mapping[str, Any]) -> str:
    """A step's status, or `unchecked` if it is done and code found no evidence of that."""
    return "unchecked" if step["status"] == "done" and step.get("evidence") == "" else str(step["status"])


def evidence(step: Mapping[str, Any]) -> str:
    return "nothing that code can check" if standing(step) == "unchecked" else str(step.get("evidence", ""))
