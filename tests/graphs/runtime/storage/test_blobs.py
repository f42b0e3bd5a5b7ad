import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.runtime.storage.log import FORMAT, Log

leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.binary(max_size=200)
texts = st.builds(str.__mul__, st.text(max_size=8), st.sampled_from([1, 40, 3000]))
values = st.recursive(
    leaves | texts,
    lambda inner: (
        st.builds(list.__mul__, st.lists(inner, max_size=3), st.sampled_from([1, 7]))
        | st.dictionaries(st.text(max_size=5) | st.integers(0, 99), inner, max_size=20)
    ),
    max_leaves=25,
)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return Log(tmp_path_factory.mktemp("log") / "session.db")


@given(value=values)
def test_any_value_comes_back_as_it_went_in(log, value):
    log.add(("saved", "key", [value]))
    assert log.last("saved", "key", None) == [value]


@pytest.mark.parametrize(
    "state",
    [
        lambda n: [f"{i:>500}" for i in range(n)],
        lambda n: {str(i): f"{i:>500}" for i in range(n)},
        lambda n: "".join(f"{i:>500}" for i in range(n)),
    ],
    ids=["list", "dict", "text"],
)
def test_a_growing_value_takes_room_in_proportion(tmp_path, state):
    def size(steps):
        log = Log(tmp_path / f"{steps}.db")
        log.add(*(("saved", "key", state(step)) for step in range(steps)))
        log.close()
        return (tmp_path / f"{steps}.db").stat().st_size

    assert size(300) < 3.5 * size(100)


def test_a_branch_sees_its_parent_only_up_to_the_fork(tmp_path):
    log = Log(tmp_path / "session.db")
    log.add(("note", "key", "shared"), ("note", "key", "old"))
    shared, old = log.records("note", "key", log.view)
    log.fork(shared)
    log.add(("note", "key", "new"))
    assert log.values("note", "key", log.view) == ["shared", "new"]
    log.fork(old)
    assert log.values("note", "key", log.view) == ["shared", "old"]


def test_a_newer_format_and_a_damaged_file_are_refused(tmp_path):
    log = Log(tmp_path / "newer.db")
    log._database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    log.close()
    with pytest.raises(UsageError, match="newer agent-tui"):
        Log(tmp_path / "newer.db")
    (tmp_path / "damaged.db").write_bytes(b"not a database" * 100)
    with pytest.raises(UsageError, match="is damaged"):
        Log(tmp_path / "damaged.db")
