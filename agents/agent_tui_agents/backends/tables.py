"""Answers a query over a CSV file. SQLite holds it in memory, and the query can only read."""

import csv
import io
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Any

from agent_tui_agents.errors import ToolError

SECONDS = 10
MOST_ROWS = 200  # of a result
FEW_VALUES = 12  # a column with no more than this many is described by all of them
READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "total": sum,
    "avg": statistics.fmean,
    "median": statistics.median,
    "stddev": statistics.stdev,
}
_POINT = re.compile(r"[-+]?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?")
_COMMA = re.compile(r"[-+]?(0|[1-9]\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?")

Cell = float | str | None


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv"))


class Table:
    def __init__(self, path: str, text: str) -> None:
        self.name = re.sub(r"\W", "_", PurePath(path).stem)
        try:
            delimiter, rows = _rows(text)
        except csv.Error as error:
            raise ToolError(f"{path} cannot be read as a table: {error}.") from error
        if not rows:
            raise ToolError(f"{path} is empty.")
        heading, *body = rows
        if uneven := next((row for row in body if len(row) != len(heading)), None):
            raise ToolError(
                f"{path} has {len(heading)} columns, but this row has {len(uneven)}: "
                f"{delimiter.join(uneven)[:80]}. Mend that row, or any total would be wrong."
            )
        names = [name.strip() or f"column{number}" for number, name in enumerate(heading, 1)]
        if len({name.casefold() for name in names}) < len(names):
            raise ToolError(f"{path} has two columns of the same name. Rename one.")
        self.size = len(body)
        self.columns = {
            name: _typed([row[number].strip() for row in body], decimal_comma=delimiter == ";")
            for number, name in enumerate(names)
        }

    def describe(self) -> str:
        """Its schema, with enough of each column's values that a query spells them right."""
        lines = []
        for name, cells in self.columns.items():
            values = list(dict.fromkeys(cell for cell in cells if cell is not None))
            numeric = _is_numeric(cells)
            listed = values if len(values) <= FEW_VALUES and not numeric else values[:2]
            shown = ", ".join(show(value) if numeric else repr(str(value)[:40]) for value in listed)
            more = ", …" if len(listed) < len(values) else ""
            lines.append(f"  {_quoted(name)} {'REAL' if numeric else 'TEXT'}, -- {shown}{more}")
        return "\n".join([f"CREATE TABLE {_quoted(self.name)} (", *lines, ");"])

    def add_to(self, database: sqlite3.Connection) -> None:
        kinds = {name: "REAL" if _is_numeric(cells) else "TEXT" for name, cells in self.columns.items()}
        columns = ", ".join(f"{_escaped(name)} {kind} COLLATE NOCASE" for name, kind in kinds.items())
        database.execute(f"CREATE TABLE {_escaped(self.name)} ({columns})")
        marks = ", ".join("?" for _ in self.columns)
        rows = zip(*self.columns.values(), strict=True)
        database.executemany(f"INSERT INTO {_escaped(self.name)} VALUES ({marks})", rows)


def query(tables: Sequence[Table], sql: str) -> tuple[list[str], list[Sequence[Cell]]]:
    """The result's column names and its rows."""
    database, deadline = sqlite3.connect(":memory:"), time.monotonic() + SECONDS
    try:
        for table in tables:
            table.add_to(database)
        for name, function in AGGREGATES.items():
            database.create_aggregate(name, 1, _aggregate(function))
        database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10**6)
        database.set_authorizer(
            lambda action, *_: sqlite3.SQLITE_OK if action in READS else sqlite3.SQLITE_DENY
        )
        database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        cursor = database.execute(sql)
        return [column[0] for column in cursor.description or ()], cursor.fetchmany(MOST_ROWS + 1)
    except sqlite3.Error as error:
        cause = "a column that it adds up holds text" if "user-defined" in str(error) else error
        raise ToolError(f"The query failed: {cause}.") from error
    finally:
        database.close()


def show(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:.4f}".rstrip("0").rstrip(".") if abs(cell) >= 1 or not cell else f"{cell:.4g}"
    return "" if cell is None else str(cell)


def _rows(text: str) -> tuple[str, list[list[str]]]:
    """Without empty rows, or a title above the heading."""
    sample = text.split("\n")[:20]
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in sample))
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if "".join(row).strip()]
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:20]]
    first = next((number for number, count in enumerate(filled) if count > 1), 0)
    return delimiter, rows[first:]


def _typed(cells: list[str], decimal_comma: bool) -> list[Cell]:
    """Numbers only if every cell is one, so that no total leaves a cell out."""
    filled = [cell for cell in cells if cell]
    point, comma = (all(map(form.fullmatch, filled)) for form in (_POINT, _COMMA))
    if comma and (decimal_comma or not point):
        return [float(cell.replace(".", "").replace(",", ".")) if cell else None for cell in cells]
    if point:
        return [float(cell.replace(",", "")) if cell else None for cell in cells]
    return [cell or None for cell in cells]


def _is_numeric(cells: list[Cell]) -> bool:
    return not any(isinstance(cell, str) for cell in cells)


def _aggregate(function: Callable[[list[float]], float]) -> Any:
    """SQLite's own would count text as 0."""

    class Aggregate(list[float]):
        def step(self, value: Cell) -> None:
            if value is not None:
                self.append(float(value))

        def finalize(self) -> float | None:
            return function(self) if self else None

    return Aggregate


def _escaped(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _quoted(name: str) -> str:
    return name if name.isidentifier() else _escaped(name)
