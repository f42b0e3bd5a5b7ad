from textual import events

from support.ui import RecordingLink, running


async def test_keys_sent_in_a_burst_keep_their_order():
    async with running() as ui:
        ui.burst("한", "x", "backspace", "글", "ctrl+j", "中", "enter", "z")
        await ui.until(lambda: ui.link.sent and ui.body.prompt.text == "z")
        assert ui.link.sent == [{"type": "send", "text": "한글\n中"}]


async def test_keys_in_a_burst_follow_the_focus():
    async with running() as ui:
        await ui.send("earlier")
        ui.burst("tab", "up", "enter", "escape", "ctrl+p", *"compact", "enter")
        await ui.until(lambda: len(ui.link.sent) == 2)
        assert ui.link.sent[1] == {"type": "compact"}


async def test_a_big_paste_is_one_draft():
    text = "\r".join(f"line {n} \x1b[2J" for n in range(2000))
    async with running(size=(80, 24)) as ui:
        ui.app.post_message(events.Paste(text))
        await ui.see("2,000 lines")
        await ui.see("line 1999")
        assert (ui.body.prompt.text, ui.link.sent) == (text.replace("\r", "\n"), [])
        assert "\x1b" not in ui.text


async def test_history_outlives_the_app_and_keeps_the_draft():
    async with running() as ui:
        await ui.send("first")
        await ui.send("second")
    async with running() as ui:
        await ui.press("d", "up", "up", "up")
        assert ui.body.prompt.text == "first"
        await ui.press("down", "down")
        assert ui.body.prompt.text == "d"


async def test_file_names_are_completed():
    async with running(RecordingLink(files=["cart.py", "my cart.md"])) as ui:
        await ui.type("see @ca")
        await ui.see("▸ @cart.py")
        await ui.press("down", "tab")
        assert (ui.body.prompt.text, ui.link.sent) == ('see @"my cart.md" ', [])


async def test_slash_commands_are_completed_and_a_path_is_not_one():
    async with running() as ui:
        await ui.type("/comp")
        assert "▸ /compact" in ui.text
        await ui.press("enter")
        await ui.send("/usr/bin/env fails")
        await ui.send("/Model big")
        assert ui.link.sent == [
            {"type": "compact"},
            {"type": "send", "text": "/usr/bin/env fails"},
            {"type": "configure", "flags": {"model": "big"}},
        ]


async def test_a_misspelt_command_is_not_sent_to_the_model():
    async with running() as ui:
        await ui.send("/modle big")
        await ui.see("Did you mean /model?")
        assert (ui.link.sent, ui.body.prompt.text) == ([], "/modle big")
