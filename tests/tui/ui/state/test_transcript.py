import subprocess
import sys

from agent_tui.ui.state.activity import Activity
from agent_tui.ui.state.transcript import LIVE_OUTPUT, Transcript
from support.ui import STARTED, finished, model_finished, tokens


def fold(*events, into=Transcript):
    state = into()
    for second, event in enumerate(events):
        state.apply({"time": float(second)} | event)
    return state


def shown(*events):
    return [(block.kind, block.text) for block in fold(*events).blocks if block.kind not in ("void", "end")]


def test_what_was_said_replaces_what_was_streamed_and_is_not_repeated_as_the_summary():
    said = {"type": "said", "call": "c1", "message": "Hello."}
    assert shown(tokens("Hel"), tokens("lo"), model_finished(), said, finished("Hello.")) == [
        ("speech", "Hello.")
    ]


def test_a_retried_call_leaves_no_doubled_text():
    assert shown(tokens("Hel"), model_finished("retry"), tokens("Hello", call="c2")) == [("speech", "Hello")]


def test_decisions_stay_out_and_thinking_is_apart():
    events = tokens("hm", "thinking"), tokens('{"to"', "private"), tokens("Yes")
    assert shown(*events) == [("thinking", "hm"), ("speech", "Yes")]


def test_a_draft_shows_only_while_it_is_written():
    writing = tokens("Dear", "private") | {"readable": True}
    assert shown(writing) == [("working", "Dear")]
    assert shown(writing, model_finished("cut")) == shown(writing, finished("", "cancelled")) == []


def test_a_cut_reply_is_labelled():
    assert fold(tokens("and so"), model_finished("cut")).blocks[0].result == "cut off"


def test_a_failure_is_explained_and_a_running_tool_is_stopped():
    tool = {"type": "tool_started", "id": "t", "tool": "execute", "args": {"command": "yes"}}
    output = {"type": "tool_output", "id": "t", "text": "y\n" * LIVE_OUTPUT}
    step, note, _ = fold(tool, output, output, finished("Out of steps.", "failed")).blocks
    assert (step.subject, step.result, len(step.text)) == ("yes", "stopped", LIVE_OUTPUT)
    assert (note.text, note.mood) == ("Out of steps.", "bad")


def test_the_phase_follows_the_model_and_the_tools():
    call = {"type": "model_started", "call": "c1", "model": "tiny"}
    steps = [
        (STARTED, "working"),
        (call | {"loaded": False}, "loading the model"),
        (call | {"loaded": True}, "reading the prompt"),
        (tokens("hm", "thinking"), "thinking"),
        (tokens("Hi"), "writing"),
        (call | {"call": "queued", "loaded": True}, "writing"),
        (model_finished() | {"call": "queued"}, "writing"),
        (model_finished(), "working"),
        ({"type": "tool_started", "id": "t", "tool": "grep", "args": {}}, "running grep"),
        ({"type": "paused", "node": "act", "path": []}, "paused"),
    ]
    activity = Activity()
    for event, phase in steps:
        activity.apply(event)
        assert activity.phase.name == phase


def test_speed_is_measured_while_tokens_arrive():
    assert fold(*[tokens("x") | {"tokens": 20}] * 4, into=Activity).rate == 20


def test_view_state_needs_no_textual_and_the_first_screen_nothing_heavy():
    code = """
import sys
from agent_tui.ui.state import activity, arrangement, choices, fields, transcript
assert "textual" not in sys.modules
import agent_tui.ui.app
heavy = {"pydantic", "langchain_core", "langgraph", "agent_tui.ui.panes", "agent_tui.ui.render.markdown"}
assert not heavy & set(sys.modules), heavy & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
