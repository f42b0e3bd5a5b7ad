from pathlib import Path

import pytest

from agent_tui.ui.actions import ACTIONS
from agent_tui.ui.app import AgentTui
from support.ui import OPENED, READY, STARTED, RecordingLink, model_finished, running


def fatal(message, usage=False):
    return {"type": "refused", "message": message, "usage": usage, "fatal": True}


async def test_the_first_task_is_sent_and_run_keys_reach_the_engine():
    first = {"type": "send", "text": "go"}
    async with running(first=first) as ui:
        await ui.emit(STARTED)
        await ui.press("f7", "f6", "f5", "f8", "escape", "ctrl+n")
        sent = [command["type"] for command in ui.link.sent]
        assert sent == ["send", "pause", "step", "continue", "reload", "cancel", "open"]


@pytest.mark.parametrize(("usage", "code"), [(True, 2), (False, 1)])
async def test_an_engine_that_cannot_start_ends_the_app_with_its_reason(usage, code):
    app = AgentTui(RecordingLink(fatal("No such graph.", usage)))
    assert (await app.run_async(headless=True), app.return_code) == ("No such graph.", code)


async def test_an_engine_that_dies_later_leaves_the_screen_and_the_draft():
    async with running() as ui:
        await ui.emit(STARTED, fatal("The engine crashed."))
        await ui.send("hello")
        assert "The engine crashed." in ui.text
        assert (ui.body.prompt.text, ui.link.sent) == ("hello", [])


async def test_the_header_fits_80_columns_with_a_remote_host_and_the_meter():
    ready = READY | {"remote_hosts": ["http://gpu-box:11434"], "workspace": "/a/very/long/path/to/the/shop"}
    async with running(RecordingLink(ready, OPENED), (80, 24)) as ui:
        await ui.emit(STARTED, model_finished())
        assert all(words in ui.lines[0] for words in ("shop", "tiny", "remote gpu-box:11434", "3k/8k"))
        assert "24 tok/s" in ui.lines[-1]


async def test_the_theme_is_remembered():
    async with running() as ui:
        await ui.press("ctrl+t")
    async with running() as ui:
        assert ui.app.theme == "light"


async def test_no_color_draws_no_colour_and_still_shows_the_focus(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with running() as ui:
        styles = [part.style for strip in ui.app.screen._compositor.render_strips() for part in strip]
        colours = [colour for style in styles if style for colour in (style.color, style.bgcolor) if colour]
        assert all(colour.is_default for colour in colours)
        assert ui.lines[-2].startswith("┗━")


async def test_every_action_has_its_own_key_and_is_in_the_palette_the_help_and_the_manual():
    assert len({action.key for action in ACTIONS.values()}) == len(ACTIONS)
    manual = (Path(__file__).parents[3] / "docs" / "keys.md").read_text()
    async with running(size=(120, 150)) as ui:
        await ui.press("f1")
        for name, action in ACTIONS.items():
            assert f"/{name} " in ui.text
            assert f"| `{action.key}` | `/{name}" in manual
        await ui.press("escape", "ctrl+p")
        await ui.see("Commands")
        await ui.press(*"compact", "enter")
        assert ui.link.sent == [{"type": "compact"}]


@pytest.mark.parametrize("width", [40, 120])
async def test_the_header_says_that_a_servers_run_is_remote(width):
    ready = READY | {"server": "https://agents.example.com", "own_graph": True}
    async with running(RecordingLink(ready, OPENED), size=(width, 24)) as ui:
        assert "remote agents.example.com" in ui.lines[0]
