"""Answers a query over a CSV file. SQLite holds it in memory, and the query can only read."""

import math
import re
import sqlite3
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from agent_tui_agents.backends import csv_totals
from agent_tui_agents.backends.csv_rows import heading_and_rows
from agent_tui_agents.backends.csv_values import Cell, typed
from agent_tui_agents.errors import ToolError

SECONDS = 10
MOST_ROWS = 200  # of a result
FEW_VALUES = 12  # a column with no more than this many is described by all of them
READS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
AGGREGATES: dict[str, Callable[[list[float]], float]] = {
    "sum": math.fsum,
    "total": math.fsum,
    "avg": statistics.fmean,
    "median": statistics.median,
    "stddev": statistics.stdev,
}
KINDS = {"figure": "REAL", "text": "TEXT COLLATE NOCASE", "code": "TEXT COLLATE digits"}


def is_table(path: str) -> bool:
    return path.lower().endswith((".csv", ".tsv"))


class Table:
    def __init__(self, path: str, text: str) -> None:
        self.name = re.sub(r"\W", "_", PurePath(path).stem)
        heading, body, delimiter = heading_and_rows(path, text)
        names = [name or f"column{number}" for number, name in enumerate(heading, 1)]
        if len({name.casefold() for name in names}) < len(names):
            raise ToolError(f"{path} has two columns of the same name. Rename one.")
        rows, totals = csv_totals.apart(body)
        mark = "." if delimiter == "," else ""
        columns = typed([[row.cells[number] for row in rows] for number in range(len(names))], mark)
        csv_totals.confirm(path, totals, rows, columns)
        if not totals and csv_totals.ends_in_total(path, rows, columns):
            totals.append(rows.pop())
            columns = [replace(column, cells=column.cells[:-1]) for column in columns]
        self.path, self.size = path, len(rows)
        self.total_lines = [row.line for row in totals]  # of the rows that are left out
        self.columns = dict(zip(names, columns, strict=True))

    def describe(self) -> str:
        """Its schema, with enough of each column's values that a query spells them right."""
        lines = []
        for name, column in self.columns.items():
            values = list(dict.fromkeys(cell for cell in column.cells if cell is not None))
            numeric = column.kind == "figure"
            listed = values if len(values) <= FEW_VALUES and not numeric else values[:2]
            shown = ", ".join(show(value) if numeric else repr(str(value)[:40]) for value in listed)
            more = ", …" if len(listed) < len(values) else ""
            more += f" (in {column.unit})" if column.unit else ""
            lines.append(f"  {sql_name(name)} {'REAL' if numeric else 'TEXT'}, -- {shown}{more}")
        return "\n".join([f"CREATE TABLE {sql_name(self.name)} (", *lines, ");"])

    def check(self, sql: str) -> None:
        """SQLite would take the first digits of a text for its value, and sort "9" after "10"."""
        for name, column in self.columns.items():
            if column.doubt and _works_out(name, sql):
                raise ToolError(f"Column {name} of {self.path} cannot be relied on: {column.doubt}.")
            if column.kind == "figure" and _takes_for_date(name, sql):
                raise ToolError(f"Column {name} of {self.path} holds numbers. Write its dates as 2024-01-31.")

    def add_to(self, database: sqlite3.Connection) -> None:
        columns = ", ".join(f"{_escaped(name)} {KINDS[column.kind]}" for name, column in self.columns.items())
        database.execute(f"CREATE TABLE {_escaped(self.name)} ({columns})")
        marks = ", ".join("?" for _ in self.columns)
        rows = zip(*(column.cells for column in self.columns.values()), strict=True)
        database.executemany(f"INSERT INTO {_escaped(self.name)} VALUES ({marks})", rows)


def query(tables: Sequence[Table], sql: str) -> tuple[list[str], list[Sequence[Cell]]]:
    """The result's column names and its rows."""
    database, deadline = sqlite3.connect(":memory:"), time.monotonic() + SECONDS
    try:
        database.create_collation("digits", _compare_codes)
        for table in tables:
            table.check(sql)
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


def _works_out(column: str, sql: str) -> bool:
    """Whether the query does more with the column than to list it, count it, group by it or match it."""
    name = _spellings(column)
    harmless = [rf"{name}\s*(=|!=|<>|IN\b|IS\b)", rf"(GROUP BY|COUNT\((DISTINCT)?)\s*{name}(?!\s*[-+*/])"]
    if re.search(r"\bGROUP BY\b", sql, re.IGNORECASE) or not re.search(r"ORDER BY\s+\d", sql, re.IGNORECASE):
        harmless.append(rf"(SELECT( DISTINCT)?|,)\s*{name}(?=\s*(,|FROM\b))")
    return bool(re.search(name, re.sub("|".join(harmless), " ", sql, flags=re.IGNORECASE), re.IGNORECASE))


def _takes_for_date(column: str, sql: str) -> bool:
    name = _spellings(column)
    use = rf"\b(strftime\('[^']*',|date\()\s*{name}|{name}\s*([<>=]+|BETWEEN|LIKE)\s*'\d{{4}}-"
    return bool(re.search(use, sql, re.IGNORECASE))


def _spellings(column: str) -> str:
    escaped = re.escape(column.replace('"', '""'))
    return rf'(?<!\w)(?:\w+\.)?["`\[]?{escaped}["`\]]?(?!\w)'


def _compare_codes(one: str, other: str) -> int:
    """As numbers, so that 007 is less than 10."""
    first, second = ((len(code.lstrip("0")), code.lstrip("0")) for code in (one, other))
    return (first > second) - (first < second)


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


def sql_name(name: str) -> str:
    return name if name.isidentifier() else _escaped(name)
