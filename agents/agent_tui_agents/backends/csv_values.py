"""Reads a CSV column as figures or dates. What could be read two ways stays text, with a doubt."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

Cell = float | str | None

MISSING = frozenset({"", "-", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none"})
LONGEST_FIGURE = 40  # characters
_SIGNS = str.maketrans("\u00a0\u202f\u2009−’", "   -'")
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₩￦￥₹₽₺₫฿\\]"  # Korean and Japanese Windows store their sign as a backslash
_FIGURE = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>{_CURRENCY}|[A-Z]{{3}}(?= ))? ?(?P<inner_sign>-?)(?P<digits>[\d.,' ]*\d)"
    rf"(?P<power>[eE][-+]?\d{{1,2}})?(?P<last_sign>-?) ?(?P<after>{_CURRENCY}|%|[^\W\d_]{{1,5}})?"
)
# By decimal mark. India groups by two above the thousands.
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])\d{3}(\2\d{3})*|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])\d{3}(\2\d{3})*)(,\d+)?"),
}
_CODE = re.compile(r"0\d+|\d{16,}")  # as a figure it would lose digits
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?")
_DATE_LIKE = re.compile(r"\d{1,4}[-./년年 ] ?\w{1,9}[-./월月 ] ?\d{1,4}(?!\d)|[A-Z][a-z]{2,8} \d\d?, \d{4}")
_DATES = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y. %m. %d.", "%Y. %m. %d", "%Y년 %m월 %d일", "%Y年%m月%d日"),
    *("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


@dataclass(frozen=True)
class Column:
    cells: list[Cell]
    kind: Literal["figure", "code", "text"] = "text"
    unit: str = ""
    doubt: str = ""  # why nothing may be worked out from it


class Figure(NamedTuple):
    unit: str
    values: dict[str, float]  # by each decimal mark that it can be read with


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_figure(cell: str) -> bool:
    return bool((found := figure(cell)) and found.values)


@lru_cache(maxsize=2**16)
def figure(cell: str) -> Figure | None:
    text = cell.translate(_SIGNS)
    in_brackets = text.startswith("(") and text.endswith(")")  # an accountant's minus
    found = len(text) <= LONGEST_FIGURE and _FIGURE.fullmatch(text[1:-1] if in_brackets else text)
    if not found:
        return None
    sign = "-" if in_brackets or "-" in found.group("sign", "inner_sign", "last_sign") else ""
    values = {
        mark: float(
            sign + re.sub(rf"[^\d{mark}]", "", found["digits"]).replace(",", ".") + (found["power"] or "")
        )
        for mark, form in _DIGITS.items()
        if form.fullmatch(found["digits"])
    }
    return Figure((found["before"] or "") + (found["after"] or ""), values)


def typed(columns: Sequence[Sequence[str]], usual_mark: str) -> list[Column]:
    """`1.234` takes the decimal mark that other figures show, or else `usual_mark`, which may be empty."""
    figures = [{cell: figure(cell) for cell in cells if not is_missing(cell)} for cells in columns]
    possible = [_marks(each.values()) for each in figures]
    shown = {mark for marks in possible if len(marks) == 1 for mark in marks} or set(usual_mark)
    return [
        _column(cells, found, marks if len(marks) < 2 else shown or marks)
        for cells, found, marks in zip(columns, figures, possible, strict=True)
    ]


def _marks(figures: Collection[Figure | None]) -> set[str]:
    """The decimal marks under which every cell is a figure."""
    return {mark for mark in _DIGITS if all(found and mark in found.values for found in figures)}


def _column(cells: Sequence[str], figures: dict[str, Figure | None], marks: set[str]) -> Column:
    """Figures only if every cell is one, so that no total leaves a cell out."""
    texts: list[Cell] = [cell or None for cell in cells]
    if not figures:
        return Column(texts)
    if all(map(str.isdecimal, figures)) and any(map(_CODE.fullmatch, figures)):
        return Column(texts, "code")
    if not marks:
        return _dates_or_text(cells, figures)
    read = {cell: found for cell, found in figures.items() if found}
    for cell, found in read.items():
        if len({found.values[mark] for mark in marks}) > 1:
            return Column(texts, doubt=f"{cell} may have decimals or thousands. Write it without grouping")
    units = {found.unit: cell for cell, found in read.items()}
    if len(units) > 1 and not (len(units) == 2 and "" in units and re.fullmatch(_CURRENCY, max(units))):
        return Column(texts, doubt=f"{' and '.join([*units.values()][:2])} differ in unit. Use one unit")
    mark = min(marks)
    return Column([read[cell].values[mark] if cell in read else None for cell in cells], "figure", max(units))


def _dates_or_text(cells: Sequence[str], figures: dict[str, Figure | None]) -> Column:
    texts: list[Cell] = [cell or None for cell in cells]
    filled = [cell for cell in cells if cell in figures]
    if all(map(_ISO_DATE.fullmatch, figures)):
        return Column([cell if cell in figures else None for cell in cells])
    if 2 * sum(bool(_DATE_LIKE.match(cell)) for cell in filled) > len(filled):
        readings = _as_dates(figures)
        if readings and all(reading == readings[0] for reading in readings):
            return Column([readings[0].get(cell) for cell in cells])
        return Column(texts, doubt=f"dates such as {filled[0]} are unclear. Write them all as 2024-01-31")
    if 2 * sum(figures[cell] is not None for cell in filled) < len(filled):
        return Column(texts)
    if odd := next((cell for cell in figures if not is_figure(cell)), ""):
        return Column(texts, doubt=f"it holds text among its figures, such as {odd[:40]!r}. Mend that cell")
    return Column(texts, doubt="it has both decimal points and decimal commas. Use one of them")


def _as_dates(cells: Collection[str]) -> list[dict[str, str]]:
    """The cells in ISO form, under each format that fits them all."""
    readings = []
    for date in _DATES:
        for time in _TIMES:
            shape = "%Y-%m-%d %H:%M:%S" if time else "%Y-%m-%d"
            with suppress(ValueError):
                readings.append(
                    {cell: datetime.strptime(cell, date + time).strftime(shape) for cell in cells}
                )
    return readings
