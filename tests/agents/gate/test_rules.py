import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.gate.commands import family, plain_words
from agent_tui_agents.gate.rules import Rules


@pytest.fixture
def rules(workspace):
    return Rules(workspace)


@pytest.mark.parametrize(
    ("approved", "asked", "allowed"),
    [
        ("git status", "git  status --short src", True),
        ("python -m pytest -q", "python -m pytest tests/a.py::test -k 'a or b'", True),
        ("git log", "git log HEAD~2", True),
        ("python run.py", "python 'run.py'", True),
        ("git status", "git status; rm x", False),
        ("git status", "git status $(rm x)", False),
        ("git status", 'git status "`rm x`"', False),
        ("git status", "git status\nrm x", False),
        ("git status", "git status > a.py", False),
        ("git status", "git statusx", False),
        ("git status", "git push", False),
        ("git status", "PATH=. git status", False),
        ("git diff", "git diff --output=a.py", False),
        ("git show", "git show HEAD:.env", False),
        ("ls", "ls ../other", False),
        ("npm run lint", "npm run deploy", False),
        ("rm a", "rm a b", False),
        ("python run.py", "python -c 'print(1)'", False),
    ],
)
def test_a_command_rule_covers_only_its_like(rules, approved, asked, allowed):
    rules.add("execute", "command", [approved])
    assert rules.allows("execute", "command", [asked]) == allowed


@given(st.text(" ab'\"\\-"), st.sampled_from(";&|<>`$\n(*"), st.text(" ab"))
def test_an_unquoted_operator_never_fits_a_rule(before, operator, after):
    assert family(f"git status {before}{operator}{after}x") is None


@given(st.text())
def test_any_text_can_be_judged(command):
    assert plain_words(command) != []


def test_scopes_are_spelled_out(rules):
    assert rules.scope("edit_file", "edit", ["cart.py"]) == "always allow edits to cart.py"
    assert (
        rules.scope("execute", "command", ["pytest -q"]) == "always allow commands that start with `pytest`"
    )
    assert rules.scope("execute", "command", ["rm a"]) == "always allow exactly `rm a`"
    assert rules.scope("execute", "command", ["a | b"]) is None


def test_an_edit_rule_covers_one_path_and_nothing_else(rules):
    rules.add("edit_file", "edit", [".env"])
    assert rules.allows("write_file", "edit", [".env"])
    assert not rules.allows("change_files", "edit", [".env", "b.py"])
    assert not rules.allows("read_file", "secret", [".env"])
    assert not rules.allows("edit_file", "edit", [])


def test_rules_last_belong_to_one_workspace_and_can_be_revoked(rules, workspace, tmp_path):
    action = ("fetch_url", "outside", ["docs.example"])
    rules.add(*action)
    assert Rules(workspace).allows(*action) and not Rules(tmp_path).allows(*action)
    [rule] = rules.listed()
    assert rule["description"] == "always allow fetch_url for docs.example"
    Rules(workspace).revoke(rule["id"])
    assert not rules.allows(*action) and not list(workspace.iterdir())
