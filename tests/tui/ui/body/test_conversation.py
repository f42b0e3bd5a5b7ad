from rich.cells import cell_len

from support.ui import OPENED, READY, STARTED, RecordingLink, approval, finished, running, tokens

TOOL = {"type": "tool_started", "id": "t", "tool": "execute", "args": {"command": "make"}, "role": "coder"}


def said(text):
    return {"type": "said", "role": "agent", "message": text}


async def test_a_tool_shows_live_output_then_folds_and_can_be_opened_and_copied():
    async with running() as ui:
        await ui.emit(STARTED, TOOL, {"type": "tool_output", "id": "t", "text": "10%\r90%"})
        assert "│ 90%" in ui.text
        assert "running execute" in ui.lines[-1]
        done = {"type": "tool_finished", "ok": True, "output": "all built", "message": "exit 0"}
        await ui.emit(TOOL | done, said("Done."))
        assert "▸ ✓ execute make  exit 0" in ui.text
        assert "all built" not in ui.text
        await ui.press("tab", "up", "enter", "ㅊ")  # `c`, with a Korean input method on
        assert "│ all built" in ui.text
        assert ui.app.clipboard == "all built"


async def test_thinking_is_folded():
    async with running() as ui:
        await ui.emit(tokens("private musing", "thinking"), tokens("Four."))
        assert "▸ thought · 2 words" in ui.text
        assert "musing" not in ui.text


async def test_outside_text_stays_text_everywhere():
    odd = "[/x] [@click=app.quit]a[/] \x1b[2J\u202e"
    async with running(size=(200, 60)) as ui:
        await ui.emit(
            STARTED,
            {"type": "user_message", "message": odd, "steering": False},
            said(odd) | {"role": odd},
            TOOL | {"tool": odd, "args": {}},
            {"type": "todos", "items": [{"text": odd, "status": "doing"}]},
            approval(message=odd, preview=odd, language="bash", warning=odd, choices={"approve": odd}),
            {"type": "refused", "message": odd, "usage": False, "fatal": False},
        )
        await ui.until(lambda: ui.text.count("[/x] [@click=app.quit]a[/] ␛[2J<U+202E>") == 10)
        assert not {"\x1b", "\u202e"} & set(ui.text)


async def test_wide_characters_keep_the_borders_aligned():
    async with running(size=(101, 30)) as ui:
        await ui.emit(said("한국어와 中文 그리고 🎉 " * 20))
        assert {cell_len(line) for line in ui.lines} == {101}


async def test_a_long_session_draws_only_what_is_in_view():
    history = [said(f"Message {n}") for n in range(10_000)]
    async with running(RecordingLink(READY, OPENED | {"events": history})) as ui:
        await ui.see("Message 9999")
        assert len(ui.body.conversation._painters) < 40
        await ui.press("tab", "home")
        assert "Message 0" in ui.text


async def test_streaming_causes_no_relayout_and_leaves_a_reader_in_place(monkeypatch):
    async with running() as ui:
        await ui.emit(STARTED, *(said(f"Message {n}") for n in range(50)), tokens("Start"))
        layouts = []
        monkeypatch.setattr(ui.app.main_screen, "_refresh_layout", lambda *args, **more: layouts.append(args))
        for n in range(5):
            await ui.emit(tokens(f"\n\nword{n}"))
        assert "word4" in ui.text
        await ui.press("pageup")
        before = ui.lines[2]
        await ui.emit(tokens("\n\nlater"))
        assert (ui.lines[2], layouts) == (before, [])
        assert "↓ more below" in ui.text


async def test_the_checklist_is_live_and_a_run_says_where_its_time_went():
    async with running(size=(80, 24)) as ui:
        items = [{"text": "Read", "status": "done"}, {"text": "Fix", "status": "doing"}]
        await ui.emit(STARTED, {"type": "todos", "items": items})
        assert all(words in ui.text for words in ("1 of 2 done", "✓ Read", "● Fix"))
        await ui.emit(finished("Fixed.") | {"spent": {"reading": 1.5, "writing": 0.5, "tools": 0}})
        assert "done in 2.0 s · reading 1.5 s · writing 0.5 s " in ui.text


async def test_a_session_opened_behind_another_tab_can_be_scrolled():
    async with running(size=(80, 24)) as ui:
        await ui.emit(*(said(f"Message {n}") for n in range(50)))
        ui.body.go_to("graph")
        await ui.pilot.pause()
        await ui.emit(OPENED | {"events": [said("Only this")]})
        ui.body.prompt.focus()
        await ui.press("pageup", "tab")
        assert "Only this" in ui.text
