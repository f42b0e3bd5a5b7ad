"""Sessions saved by released code must open and go on. Never remake the folders in tests/fixtures."""

import json
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from agent_tui_graphs.runtime.storage import sessions
from support.acting import is_order, order
from support.engine import Refusal, open_engine
from support.files import read_tree, write_files
from support.replies import simplest

FIXTURES = Path(__file__).parents[3] / "fixtures"
# The workspace as it was when each session of release 0.1.0 was saved.
PROJECT = {
    "cart.py": "RATE = 1\n",
    "calc.py": "def add(a, b):\n    return a - b\n",
    "check.py": "import calc\n\n"
    'raise SystemExit(0 if calc.add(2, 3) == 5 else "calc.py: add(2, 3) is not 5")\n',
}
SET_RATE, RUN = "Set RATE to 2 in cart.py", "Run `echo ran >> log.txt`"
RATE_SET, RAN = {"cart.py": "RATE = 2\n"}, {"log.txt": "ran\n"}


@dataclass
class Stored:
    messages: list
    shown: str = ""  # in the preview of the approval that waits
    tool: str = ""  # what approving it runs
    written: dict = field(default_factory=dict)
    size: str = "1.7B"


WAITING = {
    "supervisor-coder": Stored(["Hello there!", SET_RATE], "+RATE = 2\n", "edit_file", RATE_SET),
    "supervisor-writer": Stored(
        ["Write a poem on tea and save it as tea.md"],
        "+Tea is warm.\n",
        "write_file",
        {"tea.md": "Tea is warm.\n"},
    ),
    "supervisor-fixer": Stored(
        ["The tests fail, please fix add in calc.py"],
        "+    return a + b\n",
        "change_files",
        {"calc.py": "def add(a, b):\n    return a + b\n"},
        size="8B",
    ),
    "supervisor-command": Stored([f"{RUN}, then write a poem on tea"], "echo ran", "execute", RAN),
    "reflection-draft": Stored(["Write a poem on tea"], "Tea is warm."),
    "plan-outline": Stored([RUN], RUN, "execute", RAN),
    "plan-step": Stored([SET_RATE], "+RATE = 2\n", "edit_file", RATE_SET),
    "network": Stored([SET_RATE], "+RATE = 2\n", "edit_file", RATE_SET, size="8B"),
    "hierarchy": Stored([SET_RATE], "+RATE = 2\n", "edit_file", RATE_SET),
}
CANCELLED = Stored(["If 4 pens cost $6, what do 10 cost?"])


def install(folder, workspace):
    info = json.loads((folder / "meta.json").read_text()) | {"workspace": str(workspace)}
    shutil.copytree(folder, sessions.folder(info["id"]))
    sessions.write_info(info)
    return info["id"]


def reply(request):
    if is_order(request) and RUN in request["messages"][-1]["content"]:
        return order("run_command", RUN)
    return simplest(request["format"]) if request.get("format") else "It is 15."


def reopen(name, stored, workspace, ollama):
    write_files(workspace, PROJECT)
    ollama.parameters = stored.size
    ollama.fallback = reply
    return open_engine(workspace, {"resume": install(FIXTURES / "release-0.1.0" / name, workspace)})


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def texts(workspace):
    files = read_tree(workspace).items()
    return {path: data.decode() for path, data in files if "__pycache__" not in path}


async def past(engine, stored):
    """The stored events, once they and the state have been found whole."""
    events = engine.of("opened")[0]["events"]
    assert [event["seq"] for event in events] == [event["seq"] for event in sessions.events(engine.session)]
    assert [event["message"] for event in of_type(events, "user_message")] == stored.messages
    state = json.dumps(await engine.query("state"))
    assert all(message in state for message in stored.messages)
    assert await engine.query("checkpoints")
    return events


async def finish(engine, approved=""):
    """Runs to the end. Of the actions that come up, it allows only those that `approved` shows."""
    while (message := await engine.next())["type"] != "session_finished":
        if message["type"] == "refused":
            raise Refusal(message["message"])
        if message["type"] == "approval_requested":
            allowed = message["kind"] in ("draft", "plan") or message["preview"] in approved
            engine.answer(message, "approve" if allowed else "reject")
    return message


async def follow_up(engine):
    engine.send("send", text="Thank you")
    finished = await finish(engine)
    assert finished["status"] == "success", finished["summary"]
    assert "Thank you" in json.dumps(await engine.query("state"))


@pytest.mark.parametrize("name", WAITING)
async def test_a_waiting_approval_is_carried_out_once_as_it_was_shown(workspace, ollama, name):
    stored = WAITING[name]
    async with reopen(name, stored, workspace, ollama) as engine:
        asked = of_type(await past(engine, stored), "approval_requested")[-1]
        assert stored.shown in asked["preview"]
        assert texts(workspace) == PROJECT

        engine.answer(asked, "approve")
        finished = await finish(engine, asked["preview"])
        assert finished["status"] == "success", finished["summary"]
        assert texts(workspace) == PROJECT | stored.written
        assert asked["preview"] not in [again["preview"] for again in engine.of("approval_requested")]
        if stored.tool:
            assert sum(call["ok"] for call in engine.of("tool_finished") if call["tool"] == stored.tool) == 1
        else:
            assert finished["summary"] == stored.shown

        await follow_up(engine)
    assert texts(workspace) == PROJECT | stored.written


@pytest.mark.parametrize("continued", [True, False])
async def test_a_cancelled_search_goes_on_or_gives_way_to_a_new_message(workspace, ollama, continued):
    async with reopen("tree-cancelled", CANCELLED, workspace, ollama) as engine:
        events = await past(engine, CANCELLED)
        assert "One pen costs $1.50." in [thought["text"] for thought in of_type(events, "thought")]
        if continued:
            engine.send("continue")
            finished = await finish(engine)
            assert finished["status"] == "success" and "15" in finished["summary"]
        await follow_up(engine)


def test_every_stored_session_is_tested():
    assert {path.name for path in (FIXTURES / "release-0.1.0").iterdir()} == {*WAITING, "tree-cancelled"}


@pytest.mark.parametrize("stored", sorted(FIXTURES.glob("format-*")), ids=lambda path: path.name)
async def test_a_session_in_each_storage_format_opens_and_goes_on(workspace, model, stored):
    """Its first turn is finished, and its second waits for an approval."""
    model.fallback = lambda request: simplest(request["format"]) if request.get("format") else "Saved."
    async with open_engine(workspace, {"resume": install(stored, workspace)}) as engine:
        events = engine.of("opened")[0]["events"]
        messages = [event["message"] for event in of_type(events, "user_message")]
        assert messages == ["What is 6 × 7?", "Save that in answer.txt"]
        engine.answer(of_type(events, "approval_requested")[-1], "approve")
        await engine.until("session_finished", status="success")
        assert "6 × 7 is 42." in json.dumps(await engine.query("state"), ensure_ascii=False)
    assert (workspace / "answer.txt").read_text() == "42\n"
