"""Finds the table in a CSV file: its delimiter, its heading, and the rows between any title and footnotes."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby, islice
from typing import NamedTuple

from agent_tui_agents.backends.csv_values import is_figure, is_missing
from agent_tui_agents.errors import ToolError

SAMPLE = 50  # rows that the layout is judged by
DELIMITERS = "\t;|,"  # a comma loses a tie, since it also stands in figures and prose
_YEAR = re.compile(r"(19|20)\d\d")
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?$', re.MULTILINE)


class Row(NamedTuple):
    line: int
    cells: list[str]
    apart: bool  # an empty row stands above it


def heading_and_rows(path: str, text: str) -> tuple[list[str], list[Row], str]:
    """And the delimiter. Each row has as many cells as the heading."""
    hint = _EXCEL_HINT.match(text)
    text = _EXCEL_HINT.sub("", text)
    delimiter = hint[1] if hint else _delimiter(text)
    try:
        rows = list(_rows(text, delimiter))
    except csv.Error as error:
        raise ToolError(f"{path} cannot be read as a table: {error}. Check its quotation marks.") from error
    if not rows:
        raise ToolError(f"{path} is empty.")
    heading, *body = rows[_heading_at(path, rows[:SAMPLE]) :]
    names = heading.cells
    if len(names) > 1:
        body = [row for row in _without_footnotes(body) if row.cells != names and not _is_comment(row)]
    if all(len(row.cells) == len(names) + 1 and not row.cells[-1] for row in body):
        body = [row._replace(cells=row.cells[:-1]) for row in body]  # each ends with a delimiter
    if uneven := next((row for row in body if len(row.cells) != len(names)), None):
        raise ToolError(
            f"{path} has {len(names)} columns, but line {uneven.line} has {len(uneven.cells)}: "
            f"{delimiter.join(uneven.cells)[:80]}. Mend that row, or any total would be wrong."
        )
    if _has_second_heading(body[:SAMPLE]):
        raise ToolError(f"Line {body[0].line} of {path} looks like a second heading. Keep one heading row.")
    return names, body, delimiter


def looks_like_table(text: str) -> bool:
    """For text with no file name: whether most of its first rows split alike, and hold a figure."""
    delimiter = _delimiter(text)
    with suppress(csv.Error):
        rows = list(islice(_rows(text, delimiter), SAMPLE))
        alike = Counter(
            len(row.cells) for row in rows if len(row.cells) > 1 and any(map(is_figure, row.cells))
        )
        return max(alike.values(), default=0) >= max(2, len(rows) / 2)
    return False


def _delimiter(text: str) -> str:
    return max(DELIMITERS, key=lambda mark: _even_rows(text, mark))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    """Strict, because a quotation mark that is never closed would swallow the rows after it."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    apart = False
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield Row(reader.line_num, cells, apart)
        apart = not any(cells)


def _even_rows(text: str, delimiter: str) -> int:
    """The longest run of rows that the delimiter splits alike."""
    widths = []
    with suppress(csv.Error):
        for row in islice(_rows(text, delimiter), SAMPLE):
            widths.append(len(row.cells))
    return max((len(list(run)) for width, run in groupby(widths) if width > 1), default=0)


def _heading_at(path: str, rows: list[Row]) -> int:
    """The first row of names that is about as full as any. What stands above it is a title."""
    named = {number: _filled(row) for number, row in enumerate(rows) if _is_names(row)}
    fullest = max(named.values(), default=0)
    at = next((number for number, filled in named.items() if filled > fullest * 2 / 3), None)
    if at is None or (at and not rows[at].apart and _filled(rows[at - 1]) >= named[at]):
        raise ToolError(f"{path} seems to have no heading. Add a first row that names its columns.")
    return at


def _filled(row: Row) -> int:
    """A column of row labels often has no name."""
    filled = sum(map(bool, row.cells))
    return filled + (not row.cells[0] and filled == len(row.cells) - 1)


def _is_names(row: Row) -> bool:
    bare = (cell for cell in row.cells if not any(map(str.isalpha, cell)) and not _YEAR.fullmatch(cell))
    return not any(map(is_figure, bare)) and not _is_comment(row)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("# ") and not any(map(is_figure, row.cells[1:]))


def _without_footnotes(rows: list[Row]) -> list[Row]:
    """Those are lines of one cell each, set apart below the table."""
    end = len(rows)
    for number in reversed(range(1, len(rows))):
        if any(rows[number].cells[1:]):
            break
        if rows[number].apart:
            end = number
    return rows[:end]


def _has_second_heading(rows: list[Row]) -> bool:
    """Whether the first row has words wherever the others have figures."""
    columns = zip(*(row.cells for row in rows), strict=True)
    tops = [top for top, *rest in columns if len(rest) > 1 and all(map(is_figure, rest))]
    return bool(tops) and not any(is_figure(top) or is_missing(top) for top in tops)
