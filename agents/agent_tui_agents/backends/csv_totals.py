"""Finds the rows of a CSV table that only total others, and would make every sum count twice."""

import math
import re
from collections.abc import Sequence

from agent_tui_agents.backends.csv_rows import Row
from agent_tui_agents.backends.csv_values import Column, figure, is_figure
from agent_tui_agents.errors import ToolError

FEWEST_SUMMED = 3  # rows; below that, a row is too often their sum by chance
_LABEL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt(summe)?|итого|всего"
    r"|[합총소] ?계|총합계?|계|[合総总總小][計计]):?",
    re.IGNORECASE,
)


def apart(body: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows of data, and those that call themselves a total."""
    rows: list[Row] = []
    totals: list[Row] = []
    for row in body:
        is_total = any(map(_LABEL.fullmatch, row.cells)) and any(map(is_figure, row.cells))
        (totals if is_total else rows).append(row)
    return rows, totals


def confirm(path: str, totals: Sequence[Row], rows: Sequence[Row], columns: Sequence[Column]) -> None:
    """Each of `totals` must be the sum of all `rows`, or of those since the total before it."""
    figures = {number: column.cells for number, column in enumerate(columns) if column.kind == "figure"}
    whole = {number: _sum(cells) for number, cells in figures.items()}
    start = 0
    for total in totals:
        end = start
        while end < len(rows) and rows[end].line < total.line:
            end += 1
        if not any(
            _states(total.cells[number], amount)
            for number, cells in figures.items()
            for amount in (whole[number], _sum(cells[start:end]))
        ):
            raise ToolError(
                f"Line {total.line} of {path} is called a total, but is not the sum of the other rows. "
                "Remove it or rename it."
            )
        start = end


def ends_in_total(path: str, rows: Sequence[Row], columns: Sequence[Column]) -> bool:
    """Whether the last row, under any label, is the sum of the others and has a gap as totals do."""
    last = [column.cells for column in columns if column.kind == "figure" and column.cells[-1:] != [None]]
    summed = [_ends_in_sum(cells) for cells in last]
    if not any(summed):
        return False
    has_gap = any(column.cells[-1] is None and None not in column.cells[:-1] for column in columns)
    if has_gap and all(summed):
        return True
    if has_gap or (all(summed) and len(rows) > FEWEST_SUMMED):
        raise ToolError(
            f"Line {rows[-1].line} of {path} is the sum of the rows above it. "
            "If it is a total, label it Total. If not, move it up."
        )
    return False


def _ends_in_sum(cells: Sequence[object]) -> bool:
    amount = _sum(cells[-1:])
    return bool(amount) and sum(map(bool, cells[:-1])) > 1 and math.isclose(_sum(cells[:-1]), amount)


def _sum(cells: Sequence[object]) -> float:
    return math.fsum(cell for cell in cells if isinstance(cell, float))


def _states(cell: str, amount: float) -> bool:
    """A total may have been taken before the rows were rounded."""
    found = figure(cell)
    return bool(found and any(math.isclose(value, amount, rel_tol=1e-3) for value in found.values.values()))
