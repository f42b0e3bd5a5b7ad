import sys
from contextlib import nullcontext

from agent_tui.ui.screens.ask import edit
from agent_tui_agents.errors import Stop
from support.ui import DIFF, OPENED, READY, RecordingLink, running

CHANGES = {"diff": DIFF, "paths": ["cart.py"], "kept": ["notes.md"], "why_kept": {"notes.md": "it clashes"}}


def session(id, title):
    facts = {"workspace": "/shop", "graph": "agent", "model": "tiny", "status": "success", "updated": 0}
    return {"id": id, "title": title, "summary": f"About {id}.", **facts}


def checkpoint(id, **more):
    return {"id": id, "path": [], "label": f"before {id}", "time": 0, "branch": 0, "current": True} | more


def timeline():
    points = [checkpoint("plan"), checkpoint("old", current=False), checkpoint("act", path=["coder"])]
    return RecordingLink(checkpoints=points, rewind_preview=CHANGES, state={"n": 1, "kept": [1]})


async def test_a_model_is_picked_by_typing():
    models = [{"name": name, "size": 2e9, "parameters": "3B", "remote": False} for name in ("tiny", "Qwen")]
    async with running(RecordingLink(models=models)) as ui:
        await ui.press("ctrl+l")
        await ui.see("3B · 2.0 GB")
        await ui.press("q", "enter")
        assert ui.link.sent == [{"type": "configure", "flags": {"model": "Qwen"}}]


async def test_a_failed_query_is_explained():
    async with running(RecordingLink(models=Stop("Ollama is not running."))) as ui:
        await ui.press("ctrl+l")
        await ui.see("Ollama is not running.")


async def test_sessions_are_searched_previewed_renamed_deleted_and_opened():
    stored = [session("s2", "Essay"), session("s3", "Tax bug")]
    link = RecordingLink(sessions=lambda search: [s for s in stored if search in s["title"]])
    async with running(link, (80, 24)) as ui:
        await ui.press("ctrl+s")
        await ui.see("About s2.")
        await ui.type("Tax")
        await ui.see("About s3.")
        await ui.press("ctrl+r")
        await ui.see("Rename the session")
        await ui.press("s", "enter")
        await ui.see("About s3.")
        await ui.press("ctrl+x")
        await ui.see("for good?")
        await ui.press("y")
        await ui.see("enter open")
        await ui.see("About s3.")
        await ui.press("enter")
        assert ("rename_session", {"id": "s3", "title": "Tax bugs"}) in link.queries
        assert ("delete_session", {"id": "s3"}) in link.queries
        assert link.sent == [{"type": "open", "session": "s3"}]


async def test_a_rewind_shows_what_will_change_and_forks_with_a_message():
    async with running(timeline()) as ui:
        await ui.press("ctrl+r")
        await ui.see("41 + tax")
        assert "notes.md is left alone" in ui.text
        await ui.press("up", "up", "enter")
        await ui.see("With another message")
        await ui.press("down", "enter")
        await ui.see("The message to go on with")
        await ui.press(*"no", "enter")
        assert ui.link.sent == [{"type": "rewind", "checkpoint": "plan", "text": "no"}]


async def test_edited_state_sends_only_what_changed_and_bad_json_is_not_lost():
    async with running(timeline()) as ui:
        await ui.press("ctrl+r")
        await ui.see("41 + tax")
        await ui.press("enter")
        await ui.see("With edited state")
        await ui.press(*"edited", "enter")
        await ui.see("^s done")
        ui.app.screen.field.fill('{"n": 2, "kept": [1]')
        await ui.press("ctrl+s")
        await ui.see("That is not JSON")
        await ui.press("y")
        await ui.see("^s done")
        await ui.press("end", "}", "ctrl+s")
        assert ui.link.sent == [{"type": "rewind", "checkpoint": "act", "state": {"n": 2}}]


async def test_undo_shows_the_changes_and_waits_for_a_yes():
    async with running(RecordingLink(diff=CHANGES, undo=CHANGES)) as ui:
        for key, undone in (("escape", False), ("y", True)):
            await ui.send("/undo")
            await ui.see("41 + tax")
            await ui.press(key)
            assert (("undo", {}) in ui.link.queries) == undone
        await ui.see("Restored 1 file.")


async def test_undo_asks_about_files_that_the_user_may_have_saved_during_a_command():
    changes = CHANGES | {"paths": ["cart.py", "mine.md"], "by_command": ["mine.md"]}
    async with running(RecordingLink(diff=changes, undo=CHANGES, redo=changes)) as ui:
        await ui.send("/undo")
        await ui.see("Written while a command ran: mine.md")
        await ui.press("k")
        await ui.see("Keep as it is now")
        await ui.press("down", "enter")
        await ui.see("Undo these changes?")
        await ui.press("y")
        await ui.see("Restored 1 file.")
        assert ("undo", {"keep": ["mine.md"]}) in ui.link.queries
        await ui.send("/redo")
        await ui.see("Restored 2 files.")


async def test_the_repair_form_checks_its_fields():
    async with running(size=(80, 24)) as ui:
        await ui.send("/repair fix it")
        await ui.see("Command that must pass")
        await ui.press("tab", *"make", "down", *"a.py, b.py", "tab", "x", "enter")
        assert "needs a whole number" in ui.text
        await ui.press("backspace", "2", "enter")
        assert ui.link.sent == [
            {"type": "configure", "flags": {"graph": "repair"}},
            {"type": "send", "text": "fix it", "test": "make", "files": ["a.py", "b.py"], "max_attempts": 2},
        ]


async def test_a_users_graph_is_marked_as_outside_the_gate_and_gets_a_form():
    schema = {
        "properties": {"steps": {"type": "integer", "description": "[/x] steps"}},
        "required": ["steps"],
    }
    async with running(RecordingLink(READY | {"own_graph": True, "input_schema": schema}, OPENED)) as ui:
        assert "outside the gate" in ui.lines[0]
        await ui.send("go")
        await ui.see("steps *")
        assert "[/x] steps" in ui.text
        await ui.press("3", "enter")
        assert ui.link.sent == [{"type": "send", "text": "go", "input": {"steps": 3}}]


async def test_the_users_editor_is_used_and_line_ends_survive(monkeypatch):
    script = "import sys; open(sys.argv[1], 'ab').write(b'more')"
    monkeypatch.setenv("VISUAL", f'{sys.executable} -c "{script}"')
    async with running() as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)  # there is no terminal to hand over
        assert await edit(ui.app, "Edit", "one\r\n") == "one\r\nmore"


async def test_a_missing_editor_falls_back_to_editing_in_place(monkeypatch):
    monkeypatch.setenv("VISUAL", "no-such-editor")
    async with running() as ui:
        monkeypatch.setattr(ui.app, "suspend", nullcontext)
        await ui.press("ctrl+o")
        await ui.see("Could not use no-such-editor")
        await ui.press("h", "i", "ctrl+s")
        assert ui.body.prompt.text == "hi"
