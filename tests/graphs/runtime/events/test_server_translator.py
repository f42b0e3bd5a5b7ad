import pytest

from agent_tui_graphs.runtime.events.server_translator import ServerTranslator
from agent_tui_graphs.runtime.storage.journal import Journal


def start(visit):
    return "tasks", {"id": visit, "name": visit, "input": {}}


def end(visit, *messages):
    return "tasks", {"id": visit, "result": {"messages": list(messages)}}


def token(visit, text):
    metadata = {"langgraph_checkpoint_ns": f"{visit}:{visit}", "ls_provider": "ollama"}
    return "messages", [{"type": "AIMessageChunk", "id": "m1", "content": text}, metadata]


def translated(*parts):
    journal = Journal("thread")
    translator = ServerTranslator(journal, "graph")
    for part in parts:
        translator.take(*part)
    return journal.past()


def of(events, kind, field):
    return [event[field] for event in events if event["type"] == kind]


@pytest.mark.parametrize(
    "message",
    [
        {"type": "ai", "content": "Hello"},
        {"role": "assistant", "content": [{"type": "text", "text": "Hel"}, {"type": "image"}, "lo"]},
        ["assistant", "Hello"],
    ],
)
def test_a_message_is_said_once_though_its_graph_returns_it_again_with_an_id(message):
    named = {"type": "ai", "content": "Hello", "id": "m1"}
    events = translated(start("outer"), start("inner"), end("inner", message), end("outer", named))
    assert of(events, "said", "message") == ["Hello"]


async def test_a_run_that_another_worker_takes_over_repeats_only_the_unfinished_node():
    first_try = [start("a"), end("a"), start("b"), token("b", "Hal")]
    events = translated(*first_try, ("metadata", {}), start("a"), end("a"), start("b"), end("b"))
    assert of(events, "node_started", "step") == [1, 2, 2]
    assert of(events, "node_finished", "outcome") == ["done", "cancelled", "done"]
    assert of(events, "model_finished", "outcome") == ["failed"]


@pytest.mark.parametrize(
    "event", [{"type": "session_finished", "status": "success", "summary": ""}, {"type": "draft"}, 7]
)
def test_a_custom_event_that_is_not_a_panes_is_left_out(event):
    assert translated(("custom", event)) == []
