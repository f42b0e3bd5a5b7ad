import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import ormsgpack
import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.types import Send

from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.blobs import Encoded
from agent_tui_graphs.runtime.storage.log import Log
from agent_tui_graphs.runtime.storage.saver import Saver
from support.engine import open_engine

CALL, METHOD = 0, 3  # how LangGraph marks an object that it rebuilds by a call


@dataclass
class Point:
    x: int


def stored_and_loaded(tmp_path, plain, user_types):
    log = Log(tmp_path / "session.db")
    saver = Saver(log, user_types)
    log.add(("saved", "key", plain(saver)))
    return saver.deserialize(next(log.records("saved", "key", None)))


@pytest.mark.parametrize("user_types", [False, True])
@pytest.mark.parametrize(
    ("code", "module", "name"),
    [
        (CALL, "os", "mkdir"),
        (CALL, "this", "anything"),
        (METHOD, "pathlib", "os"),
        (METHOD, "pathlib", "Path"),
    ],
)
def test_loading_calls_and_imports_nothing_that_the_file_names(tmp_path, user_types, code, module, name):
    forged = Encoded(code, ormsgpack.packb([module, name, str(tmp_path / "made"), "mkdir"]))
    stored_and_loaded(tmp_path, lambda saver: forged, user_types)
    assert not (tmp_path / "made").exists()
    assert "this" not in sys.modules


@pytest.mark.parametrize(("user_types", "expected"), [(True, Point(1)), (False, {"x": 1})])
def test_only_a_users_graph_gets_its_classes_back(tmp_path, user_types, expected):
    loaded = stored_and_loaded(tmp_path, lambda saver: saver.plain([Point(1), AIMessage("hi")]), user_types)
    assert loaded == [expected, AIMessage("hi")]


def test_everyday_values_come_back_whole(tmp_path):
    values = [
        {1, 2},
        datetime.now(UTC),
        Path("a/b"),
        uuid4(),
        Decimal("1.10"),
        b"x" * 999,
        Send("a", {"b": 1}),
    ]
    assert stored_and_loaded(tmp_path, lambda saver: saver.plain(values), user_types=False) == values


@pytest.mark.parametrize("capability", ["put", "put_writes", "get_tuple", "list"])
async def test_it_meets_langgraphs_contract_for_a_checkpointer(tmp_path, capability):
    """Deleting a thread is left out: the log is only appended to, and a session is deleted whole."""

    @checkpointer_test(name="Saver")
    async def saver():
        with closing(Log(tmp_path / "session.db")) as log:
            yield Saver(log, user_types=False)

    result = (await validate(saver, capabilities={capability})).results[capability]
    assert result.failures == []
    assert result.tests_passed


async def test_a_users_messages_are_stored_once(workspace, own):
    graph = own("""
        async def speak(state):
            return {"messages": [AIMessage(os.urandom(512).hex())]}
        graph = chain(MessagesState, speak=speak)
        graph.add_conditional_edges("speak", lambda state: "speak" if len(state["messages"]) <= 150 else END)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go"))["status"] == "success"
    assert (sessions.folder(engine.session) / "session.db").stat().st_size < 150 * 7_000
