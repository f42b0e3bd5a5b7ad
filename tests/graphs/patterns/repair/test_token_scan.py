import pytest

from agent_tui_agents.models.continuation import Token
from agent_tui_graphs.patterns.repair.token_scan import Departure, extend, scan, swap
from support.predicting import beliefs

HEAD = "def total(items):"
RIGHT = """
    result = 0
    for item in items:
        if item is None:
            continue
        result += abs(item)
    return result"""


async def predict(written, limit, temperature):
    for token, likeliest in beliefs(f"{HEAD}{RIGHT}\n\n\nprint(1)", HEAD + written):
        yield Token(token, likeliest)


async def proposals(code):
    first = min(
        (doubt for doubt in await scan(predict, code, len(code)) if doubt["strength"] > 0),
        key=lambda d: d["at"],
    )
    departure = Departure(code, code[: first["at"]] + first["expected"], level=0)
    await departure.follow(predict, 60)
    return [swap(code, first), *departure.joinings()]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("+=", "-="),
        ("abs(item)", "item"),
        ("is None", "is not None"),
        ("        if item is None:\n            continue\n", ""),
        ("    return result", "    result = 0\n    return result"),
        ("\n    return result", ""),
    ],
)
async def test_what_the_model_believes_is_among_its_candidates(right, wrong):
    assert RIGHT in await proposals(RIGHT.replace(right, wrong))


async def test_code_that_the_model_expects_raises_no_doubt():
    assert all(doubt["strength"] < 0 for doubt in await scan(predict, RIGHT, len(RIGHT)))


def test_a_doubled_space_survives_only_as_indentation_or_in_quotes():
    assert [extend(code, " b") for code in ("a ", "\n ", "'a ")] == ["a b", "\n  b", "'a  b"]


def test_a_token_that_lengthens_a_number_replaces_nothing():
    assert swap("x / 10 + 1", {"at": 6, "found": " +", "expected": "0", "strength": 1}) == "x / 100 + 1"


async def test_comments_are_not_doubted():
    code = RIGHT.replace("= 0", "= 0  # start\n    # then add")
    comments = range(code.index("  # start"), code.index("\n    for"))
    assert not [doubt for doubt in await scan(predict, code, len(code)) if doubt["at"] in comments]


async def test_a_server_that_sends_nothing_ends_the_scan():
    asked = []

    async def silent(written, limit, temperature):
        asked.append(written)
        for token in ():
            yield token

    assert await scan(silent, RIGHT, len(RIGHT)) == []
    assert len(asked) == 3
