import sys
from dataclasses import dataclass

import ormsgpack
import pytest
from langchain_core.messages import AIMessage

from agent_tui_graphs.runtime import sessions
from agent_tui_graphs.runtime.blobs import Encoded
from agent_tui_graphs.runtime.log import Log
from agent_tui_graphs.runtime.saver import Saver
from support.engine import open_engine

CALL_WITH_ONE_ARGUMENT = 0


@dataclass
class Point:
    x: int


def stored_and_loaded(tmp_path, plain, own_types):
    log = Log(tmp_path / "session.db")
    saver = Saver(log, own_types)
    log.add(("saved", "key", plain(saver)))
    return saver.revive(next(log.records("saved", "key", None)))


@pytest.mark.parametrize("own_types", [False, True])
@pytest.mark.parametrize("name", [("os", "mkdir"), ("this", "anything")])
def test_loading_calls_and_imports_nothing_that_the_file_names(tmp_path, own_types, name):
    forged = Encoded(CALL_WITH_ONE_ARGUMENT, ormsgpack.packb([*name, str(tmp_path / "made")]))
    stored_and_loaded(tmp_path, lambda saver: forged, own_types)
    assert not (tmp_path / "made").exists()
    assert "this" not in sys.modules


@pytest.mark.parametrize(("own_types", "expected"), [(True, Point(1)), (False, {"x": 1})])
def test_only_a_users_graph_gets_its_classes_back(tmp_path, own_types, expected):
    loaded = stored_and_loaded(tmp_path, lambda saver: saver.plain([Point(1), AIMessage("hi")]), own_types)
    assert loaded == [expected, AIMessage("hi")]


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
