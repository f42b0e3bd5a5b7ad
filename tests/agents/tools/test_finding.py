import pytest

from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools import finding
from support.files import write_files


@pytest.fixture(autouse=True)
def project(workspace, tmp_path):
    files = {
        ".gitignore": "build\n",
        ".env": "round(hunter2)",
        "build/a.py": "round(hunter2)",
        "image.bin": b"\0round(hunter2)",
        "cart.py": "import tax\r\n\r\ndef lineTotal(x):\r\n    return round(x)\r\n",
        "src/deep/Tax.PY": "RATE = 0.2\n",
        "ko.md": "장바구니의 세금은 마지막에 반올림합니다.\n",
        "zh.txt": "购物车的税款最后四舍五入。\n",
        "../outside": "round(hunter2)",
    }
    write_files(workspace, files)
    (workspace / "link").symlink_to(tmp_path / "outside")


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("*.py", "cart.py\nsrc/deep/Tax.PY"),
        ("**/*.py", "cart.py\nsrc/deep/Tax.PY"),
        ("./*.py", "cart.py"),
        ("src/", "src/deep/Tax.PY"),
        ("src/*/t??.py", "src/deep/Tax.PY"),
        ("*.{md, txt}", "ko.md\nzh.txt"),
        ("src/*.py", "No file matches. Try ls, or *part*."),
    ],
)
async def test_glob(agent, pattern, found):
    assert await agent.text("glob", pattern=pattern) == found


@pytest.mark.parametrize("pattern", ["round(", "round(x)", r"round\(\w+\)$", "round", r"none\|round"])
async def test_grep_takes_text_or_a_regex_and_skips_what_it_must(agent, pattern):
    result = await agent.use("grep", pattern=pattern)
    assert result["text"] == "cart.py:4: return round(x)"
    assert result["sources"] == {"cart.py:4": "return round(x)"}


async def test_grep_minds_case_only_for_a_pattern_with_capitals(agent):
    assert "RATE" in await agent.text("grep", pattern="rate", path="src")
    assert "No matches" in await agent.text("grep", pattern="Rate", path="*.py")


async def test_grep_will_not_look_inside_a_named_secret(agent):
    with pytest.raises(ToolError, match="secrets"):
        await agent.use("grep", pattern="h", path=".env")


async def test_many_matches_fit_the_room(agent, workspace):
    write_files(workspace, {"many": "needle\n" * 2000})
    text = await agent.text("grep", pattern="needle")
    assert len(text) <= agent.caller.room and "over 500 matches" in text


async def test_a_catastrophic_regex_is_stopped(agent, workspace, monkeypatch):
    monkeypatch.setattr(finding, "GREP_SECONDS", 1)
    write_files(workspace, {"a": "a" * 60 + "!"})
    with pytest.raises(ToolError, match="simpler pattern"):
        await agent.use("grep", pattern="(a+)+$")


@pytest.mark.parametrize(
    ("query", "source"),
    [
        ("Where is the rounding?", "cart.py:3"),
        ('line "total" AND (', "cart.py:3"),
        ("세금 반올림", "ko.md:1"),
        ("税款", "zh.txt:1"),
        ("税", "zh.txt:1"),
    ],
)
async def test_search_returns_source_ids(agent, query, source):
    result = await agent.use("search", query=query)
    assert list(result["sources"]) == [source]
    assert result["text"] == f"[{source}]\n{result['sources'][source]}"


async def test_search_ranks_and_follows_changes(agent, workspace):
    assert not (await agent.use("search", query="hunter2 discount"))["sources"]
    write_files(workspace, {"cart.py": "discount\n", "long.md": "filler\n" * 50 + "\ncoupon discount\n"})
    assert list((await agent.use("search", query="coupon discount"))["sources"]) == [
        "long.md:52",
        "cart.py:1",
    ]
    (workspace / "long.md").unlink()
    assert not (await agent.use("search", query="coupon round"))["sources"]


@pytest.mark.parametrize("pattern", ["a || b", r"\|\|"])
async def test_a_logical_or_does_not_match_every_line(agent, workspace, pattern):
    write_files(workspace, {"a.js": "a || b\nc\n"})
    assert await agent.text("grep", pattern=pattern) == "a.js:1: a || b"
