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
    rows = [*rows, ("North", 10**12)]  # which is no sum of the others
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("region", "amount"), *rows])
    totals = {region: sum(n for other, n in rows if other == region) for region, _ in rows}
    assert dict(rows_of(text.getvalue(), "SELECT region, SUM(amount) FROM sales GROUP BY 1")) == totals


@pytest.mark.parametrize(
    "text",
    [
        'a,n\nx,"1,200.5"\ny,\nz,2\n',
        "Sales\n\na;n\nx;1.200,5\nz;2\n",
        "Sales, by region\nIn euros, net\na;n\nx;1200,5\nz;2,0\n",
        "Account;1234;\nPrinted;today;\n;;\na;b;n\nx;y;1 200,50 €\nz;y;2 €\n;;\nSource: the till;;\n",
        "sep=;\na;n;rate\nx;1.200;0,5\nz;2,5;1\n",
        'a,n\nx,"$1,210.50"\ny,N/A\nz,($8.00)\n',
        ",n\nx,1.2005E+03\ny,−1\nz,3\n",
        "a\tn\nx\t1'200.5\na\tn\nz\t2\n",
        "a;n\nx;1200,5\nz;2\n합계;1202,5\n",
        "year,n\n2023,1200\nSubtotal,1200\n2024,2.5\nSubtotal,2.5\nTotal,1202.5\n",
        "a,b,n\nx,y,1200.5\nz,y,2\nAll,,1202.5\n",
    ],
)
def test_numbers_are_read_as_they_are_written(text):
    assert rows_of(text, "SELECT SUM(n) FROM sales") == [(1202.5,)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("a,n\nx,1,2\n", "Mend that row"),
        ("n,N\n1,2\n", "same name"),
        ("a,n\nx,1\ny,lots\n", "text"),
        ("a;n\nx;1.234\ny;2.500\n", "1.234 may have decimals or thousands"),
        ("a;n\nx;1.5\ny;2,5\n", "both decimal points and decimal commas"),
        ("a,n\nx,$1\ny,€2\n", "differ in unit"),
        ('a,n\nx,"1\ny,2\n', "quotation marks"),
        ("x,1\ny,2\n", "no heading"),
        ("a,n\nname,kg\nx,1\ny,2\n", "second heading"),
        ("a,n\nShell,1\nTotal,5\n", "not the sum"),
        ("a,n\nx,1\ny,2\nz,4\nAll,7\n", "Line 5 .* the sum of the rows above"),
    ],
)
def test_a_total_that_would_be_wrong_is_refused(text, cause):
    with pytest.raises(ToolError, match=cause):
        rows_of(text, "SELECT SUM(n) FROM sales")


@pytest.mark.parametrize(
    "sql",
    ["SELECT MAX(DISTINCT n) FROM sales", 'SELECT SUM(2 * "n") FROM sales', "SELECT a FROM sales ORDER BY n"],
)
def test_a_column_with_text_among_its_figures_can_be_listed_but_not_worked_with(sql):
    text = "a,n\nx,9\ny,10\nz,ask\n"
    assert rows_of(text, "SELECT a, n FROM sales WHERE n = '10'") == [("y", "10")]
    with pytest.raises(ToolError, match="'ask'"):
        rows_of(text, sql)


@pytest.mark.parametrize("dates", [("31.01.2024", "02.03.2024"), ("1/31/2024", "3/2/2024")])
def test_dates_compare_as_dates(dates):
    text = "day;n\n{};1\n{};2\n".format(*dates)
    assert rows_of(text, "SELECT MAX(day), SUM(n) FROM sales WHERE day > '2024-02'") == [("2024-03-02", 2)]


@pytest.mark.parametrize("day", ["01/02/2024", "45323"])
def test_dates_that_can_be_read_two_ways_are_refused(day):
    with pytest.raises(ToolError, match="as 2024-01-31"):
        rows_of(f"day,n\n{day},1\n", "SELECT SUM(n) FROM sales WHERE strftime('%m', day) = '02'")


def test_a_code_keeps_its_zeros_and_compares_as_a_number():
    assert rows_of("zip\n007\n012\n", "SELECT zip FROM sales WHERE zip > 9") == [("012",)]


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
