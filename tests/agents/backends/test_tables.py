import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends.tables import Table, query
from agent_tui_agents.errors import ToolError

ROWS = st.lists(
    st.tuples(st.sampled_from(["North", "서울", "a, b", 'the "end"']), st.integers(-(10**7), 10**7)),
    min_size=1,
)


def rows_of(text, sql):
    return query([Table("data/sales.csv", text)], sql)[1]


@given(ROWS, st.sampled_from(",;\t"))
def test_totals_are_those_of_the_rows(rows, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("region", "amount"), *rows])
    totals = {region: sum(n for other, n in rows if other == region) for region, _ in rows}
    assert dict(rows_of(text.getvalue(), "SELECT region, SUM(amount) FROM sales GROUP BY 1")) == totals


@pytest.mark.parametrize("text", ['a,n\nx,"1,200.5"\ny,\nz,2\n', "Sales\n\na;n\nx;1.200,5\nz;2\n"])
def test_numbers_are_read_as_they_are_written(text):
    assert rows_of(text, "SELECT SUM(n) FROM sales") == [(1202.5,)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,n\nx,1,2\n", "Mend that row"),
        ("n,N\n1,2\n", "same name"),
        ("a,n\nx,1\ny,lots\n", "text"),
    ],
)
def test_a_total_that_would_be_wrong_is_refused(text, cause):
    with pytest.raises(ToolError, match=cause):
        rows_of(text, "SELECT SUM(n) FROM sales")


@pytest.mark.parametrize("sql", ["DELETE FROM sales", "DROP TABLE sales", "ATTACH ':memory:' AS other"])
def test_a_query_can_only_read(sql):
    with pytest.raises(ToolError):
        rows_of("a,n\nx,1\n", sql)


@given(st.text('a1,;."\n\r\t '))
def test_any_text_is_a_table_or_is_explained(text):
    try:
        table = Table("sales.csv", text)
    except ToolError as error:
        assert "sales.csv" in str(error)
    else:
        assert query([table], "SELECT COUNT(*) FROM sales")[1] == [(table.size,)]
