import random
import sqlite3
from contextlib import closing

import pytest

from agent_tui_graphs.runtime.storage import sessions
from agent_tui_graphs.runtime.storage.log import Log
from agent_tui_graphs.runtime.storage.salvage import is_damaged, salvage
from support.engine import open_engine

PAGE = 4096
COMMAND = {"name": "execute", "arguments": {"command": "echo ran >> runs.txt"}}


@pytest.fixture
async def stored(workspace, model):
    """The folder of a session with one answer, and a command that ran after it."""
    model.script("Paris.", COMMAND, "It ran.")
    async with open_engine(workspace, graph="agent", approve="all") as engine:
        await engine.ask("Capital of France?")
        await engine.ask("Run it")
    return sessions.folder(engine.session)


def change(folder, statement):
    with closing(sqlite3.connect(folder / "session.db")) as database, database:
        database.execute(statement)


def said(opened):
    return " ".join(event.get("message", "") for event in opened["events"])


@pytest.mark.parametrize("content", [b"", b"\0" * 300, b"[]", b'{"id": "x"}'])
async def test_a_damaged_listing_is_rebuilt(stored, workspace, tmp_path, content):
    (before,) = sessions.listed()
    (stored / "meta.json").write_bytes(content)
    (after,) = sessions.listed()
    for key in ("id", "title", "workspace", "graph", "model", "status", "summary"):
        assert after[key] == before[key]
    async with open_engine(tmp_path, {"resume": stored.name}) as engine:
        assert engine.of("ready")[0]["workspace"] == str(workspace)
        assert "Paris." in said(engine.of("opened")[0]) and "meta.json was damaged" in said(
            engine.of("opened")[0]
        )
    assert "damage" not in sessions.find(stored.name)


async def test_a_session_whose_folder_is_lost_takes_the_one_of_its_next_message(stored, tmp_path, model):
    change(stored, "UPDATE log SET key = 'other' WHERE key = 'info'")  # as release 0.1.0 wrote it
    (stored / "meta.json").write_bytes(b"")
    model.script("Rome.")
    async with open_engine(tmp_path, {"resume": stored.name}) as engine:
        assert "folder is not known" in said(engine.of("opened")[0])
        await engine.ask("And Italy?")
    assert sessions.find(stored.name)["workspace"] == str(tmp_path)


@pytest.mark.parametrize("content", [b"", b"not a database" * 500, None])
async def test_a_lost_database_is_named_and_the_session_goes_on(stored, workspace, model, content):
    if content is None:
        (stored / "session.db").unlink()
    else:
        (stored / "session.db").write_bytes(content)
    model.script("Rome.")
    async with open_engine(workspace, {"resume": stored.name}) as engine:
        assert "session.db was damaged" in said(engine.of("opened")[0])
        assert (await engine.ask("And Italy?"))["summary"] == "Rome."
    assert [file.read_bytes() for file in stored.glob("damaged-*.db")] == [content or b""]


async def test_a_power_cut_that_hits_both_files_leaves_the_session_in_its_folder(stored, workspace, tmp_path):
    (stored / "meta.json").write_bytes(b"")
    (stored / "session.db").write_bytes((stored / "session.db").read_bytes()[:-PAGE])
    async with open_engine(tmp_path, {"resume": stored.name}) as engine:
        told = said(engine.of("opened")[0])
        assert engine.of("ready")[0]["workspace"] == str(workspace)
    assert "Paris." in told and "session.db was damaged" in told and "meta.json was damaged" in told


async def test_the_intact_start_opens_and_no_command_runs_again(stored, workspace, model):
    change(stored, "UPDATE log SET value = x'dc' WHERE key LIKE 'ticket:%'")
    model.script("Rome.")
    async with open_engine(workspace, {"resume": stored.name}, approve="all") as engine:
        opened = engine.of("opened")[0]
        assert "Paris." in said(opened) and "It ran." not in said(opened) and not opened["unfinished"]
        assert (await engine.ask("And Italy?"))["summary"] == "Rome."
    assert "Paris." in model.prompt() and (workspace / "runs.txt").read_text() == "ran\n"


@pytest.mark.parametrize("seed", range(12))
def test_a_cut_or_overwritten_file_keeps_a_start_of_its_records(tmp_path, seed):
    chance, path = random.Random(seed), tmp_path / "session.db"
    key = "a record is about as long as this, in a real session" * 3
    written = [chance.randbytes(chance.choice([10, 300, 3000])).hex() for _ in range(150)]
    with closing(Log(path)) as log:
        for value in written:
            log.add(("note", key, value))
    assert not is_damaged(path)
    content = path.read_bytes()
    at = chance.randrange(len(content) // 2, len(content) - PAGE, PAGE // 2) // PAGE * PAGE
    path.write_bytes(content[:at] + (b"" if seed % 2 else bytes(PAGE) + content[at + PAGE :]))
    assert is_damaged(path)
    salvage(path)
    with closing(Log(path)) as log:
        kept = log.values("note", key, log.view)
    assert kept and kept == written[: len(kept)]
