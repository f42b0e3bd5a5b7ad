"""Takes the values of secret files out of a command's output, before a model or a log gets it."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from agent_tui_agents.backends.secrecy import SECRET_NAME, TOKEN, URL_PASSWORD

HIDDEN = "[secret]"
MOST_FILES = 200
MOST_VALUES = 5000
LARGEST_FILE = 64_000

_SETTING = re.compile(
    r"""(?<![\w-])([\w-]++)(?=(["']?(?:[ \t]*+[=:]|[ \t])[ \t]*+["']?)"""
    r"""((?<=["'])[^"'\n]{1,500}|[^\s"']{1,500}))"""
)
_NAMES_A_PLACE = re.compile(r"(PATH|FILE|DIR|UR[LI]|SOCK|HOST|NAME|MODEL|TYPE)$", re.IGNORECASE)
_LONG_RUN = re.compile(r"[\w+/-]{20,}")
_WORD = re.compile(r"[A-Za-z_-]{,15}|.{,5}|\d{,7}")


class Mask:
    def __init__(self, files: Iterable[Path]) -> None:
        pairs = (pair for file in islice(files, MOST_FILES) for pair in _replacements(file))
        self._replacements = dict(sorted(islice(pairs, MOST_VALUES), key=lambda pair: -len(pair[0])))
        self._sorted = sorted(self._replacements)

    def hide(self, text: str) -> str:
        for value, replacement in self._replacements.items():
            text = text.replace(value, replacement)
        return text

    def split(self, text: str) -> tuple[str, str]:
        """What can be shown now, and an end that may be the start of a secret."""
        text, longest = self.hide(text), len(next(iter(self._replacements), ""))
        for start in range(max(len(text) - longest, 0), len(text)):
            following = bisect_left(self._sorted, end := text[start:])
            if following < len(self._sorted) and self._sorted[following].startswith(end):
                return text[:start], end
        return text, ""


def _replacements(file: Path) -> Iterator[tuple[str, str]]:
    """A plain word, such as the password `postgres`, is hidden only where it is set."""
    text = _read(file)
    for match in URL_PASSWORD.finditer(text):
        yield match[0], match[0].replace(f":{match[1]}@", f":{HIDDEN}@")
    values = [*URL_PASSWORD.findall(text), *TOKEN.findall(text), *filter(_is_random, _LONG_RUN.findall(text))]
    for name, joint, value in _SETTING.findall(text):
        if not joint.strip() and name != "password":  # only .netrc sets one with a space
            continue
        if is_secret := bool(SECRET_NAME.search(name)) and not _NAMES_A_PLACE.search(name):
            values.append(value)
        is_variable = "env" in file.name and len(value) > 5
        if joint.strip() and (is_secret or is_variable):
            yield name + joint + value, name + joint + HIDDEN
    if len(text.split()) == 1:
        values.append(text.strip().rpartition("=")[2] or text.strip())
    yield from ((value, HIDDEN) for value in values if not _WORD.fullmatch(value))


def _is_random(run: str) -> bool:
    """A key or a token, and not a path or a branch's name."""
    mixed = all(re.search(kind, run) for kind in ("[a-z]", "[A-Z]", r"\d"))
    separators = sum(map(run.count, "/-_"))
    return (mixed and separators <= len(run) // 12) or bool(re.fullmatch("[0-9a-f]{32,}", run))


def _read(file: Path) -> str:
    with suppress(OSError):
        if os.path.isfile(file):
            with file.open(encoding="utf-8-sig", errors="replace") as opened:
                return opened.read(LARGEST_FILE)
    return ""
