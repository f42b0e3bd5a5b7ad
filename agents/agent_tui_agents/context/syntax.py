"""What a message spells out: quoted text, code names, paths and numbers. Its wording is left alone."""

import math
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import TypeVar

Found = TypeVar("Found", list[str], set[str])

_COMMAND = re.compile(r"```\w*\n([^`]+)```|`([^`\n]+)`")
_QUOTED = re.compile(
    r'"([^"\n]{1,200})"|“([^”\n]{1,200})”|「([^」\n]{1,200})」|«([^»\n]{1,200})»|‘([^’\n]{1,200})’'
    r"|(?<![^\W\d])'([^'\n]{1,200})'(?![A-Za-z])"
)
# ASCII only, because Korean, Chinese and Japanese attach their next word to a name.
_WORD = re.compile(r"\b[A-Za-z_]\w*", re.ASCII)
_PATH = re.compile(r"(?<![\w./-])[\w./-]{1,255}\.[A-Za-z][A-Za-z0-9]{0,7}(?![A-Za-z0-9_(])")
_CODE_LIKE = re.compile(r"_|[a-z][A-Z]")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?", re.ASCII)
# A request may give a value in another unit than the code: minutes for seconds, 10% for 0.1, 5만 for 50000.
SCALES = (1, 7, 24, 60, 1440, 3600, 86400, 1024, 1024**2, 1024**3)
_SCRIPTS = {"HIRAGANA": "KANA", "KATAKANA": "KANA", "KATAKANA-HIRAGANA": "KANA"}


def _cached(find: Callable[[str], Found]) -> Callable[[str], Found]:
    """A request is scanned again for each place in the project, and it can be very long."""
    remembered = lru_cache(maxsize=16)(find)
    return wraps(find)(lambda text: remembered(text).copy())


@_cached
def backticked(text: str) -> list[str]:
    return ["".join(groups).strip() for groups in _COMMAND.findall(text)]


@_cached
def quoted(text: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _QUOTED.findall(text)))


def paths(text: str) -> list[str]:
    """Whatever has the shape of a file's name. So has `shelf.put`."""
    return list(dict.fromkeys(_PATH.findall(text)))


@_cached
def words(text: str) -> list[str]:
    """Every word that could be an identifier, in order."""
    return list(dict.fromkeys(_WORD.findall(text)))


@_cached
def code_names(text: str) -> list[str]:
    """The words that can only be code: `ship_cost`, `shipCost`, `count()`."""
    called = set(re.findall(r"\b(\w+)\(", text, re.ASCII))
    return [word for word in words(text) if word in called or _CODE_LIKE.search(word.strip("_"))]


@_cached
def numbers(text: str) -> set[str]:
    """65,536 and 65_536 are one number, and so are 5 and 5.0, and 09 and 9."""
    plain = re.sub(r"(?<=\d)[,_](?=\d{3}(?!\d))", "", text)
    found = (number.rstrip("0").rstrip(".") if "." in number else number for number in _NUMBER.findall(plain))
    return {re.sub(r"^0+(?=\d)", "", number) for number in found}


def scripts(text: str) -> set[str]:
    """The writing systems in use besides Latin, as Unicode names them: HANGUL, CYRILLIC, CJK."""
    letters = (letter for letter in set(text) if letter.isalpha() and not letter.isascii())
    named = {unicodedata.name(letter, "LATIN").split()[0] for letter in letters}
    return {_SCRIPTS.get(name, name) for name in named} - {"LATIN", "FEMININE", "MASCULINE", "MICRO"}


def asks(text: str) -> bool:
    return any(mark in text for mark in "?？؟")


def same_amount(asked_figure: str, found_figure: str) -> bool:
    asked, found = float(asked_figure), float(found_figure)
    if not asked or not found:
        return asked == found
    ratio = max(asked, found) / min(asked, found)
    powers = (math.log10(ratio / scale) for scale in SCALES)
    as_share = math.isclose(abs(found - 1), asked / 100)
    return as_share or any(
        power > -1e-9 and math.isclose(power, round(power), abs_tol=1e-9) for power in powers
    )
