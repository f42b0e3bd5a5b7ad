import pytest
from textual import events

from support.ui import DIFF, OPENED, READY, STARTED, RecordingLink, approval, running


def answer(decision, id="a1", **more):
    return {"type": "answer", "id": id, "decision": decision, **more}


@pytest.mark.parametrize(
    ("keys", "decision"),
    [
        ("y", "approve"),
        ("ㅛ", "approve"),
        ("N", "reject"),
        ("ㅁ", "always"),
        ("left left left enter", "reject"),
    ],
)
async def test_one_key_answers(keys, decision):
    async with running() as ui:
        await ui.emit(STARTED, approval())
        await ui.armed()
        assert "coder asks to edit cart.py" in ui.text
        assert "41 + tax = round(sum(ts), 2)" in ui.text
        assert ui.app.title.startswith("? waiting")
        await ui.press(*keys.split())
        await ui.until(lambda: ui.link.sent)
        assert ui.link.sent == [answer(decision)]
        assert ui.app.focused is ui.body.prompt


async def test_it_waits_while_the_user_types():
    async with running() as ui:
        ui.body.approval.PAUSE = 600
        await ui.type("sa")
        await ui.emit(approval())
        await ui.type("y any")
        assert (ui.body.prompt.text, ui.link.sent) == ("say any", [])
        await ui.press("tab", "y")
        await ui.until(lambda: ui.link.sent == [answer("approve")])
        assert ui.body.prompt.text == "say any"


async def test_a_word_that_starts_with_an_answer_key_goes_to_the_prompt():
    async with running() as ui:
        await ui.emit(approval())
        await ui.armed()
        ui.body.approval.PAUSE = ui.body.approval.ALONE = 600
        ui.burst(*"yearn again")
        await ui.until(lambda: len(ui.body.prompt.text) == 11)
        assert (ui.body.prompt.text, ui.link.sent) == ("yearn again", [])


async def test_a_paste_never_answers_and_enter_sends_the_draft():
    async with running() as ui:
        await ui.emit(approval())
        await ui.armed()
        ui.app.post_message(events.Paste("y\n"))
        await ui.until(lambda: ui.body.prompt.text)
        await ui.armed()
        await ui.press("enter")
        assert ui.link.sent == [{"type": "send", "text": "y"}]


async def test_approvals_queue_and_each_is_answered_once():
    async with running() as ui:
        await ui.emit(
            approval(), approval("a2", message="tester asks to run", preview="pytest", language="bash")
        )
        assert "1 of 2" in ui.text
        await ui.armed()
        await ui.press("y")
        await ui.see("tester asks to run")
        await ui.armed()
        await ui.press("r")
        await ui.see("Reject with a reason")
        await ui.press(*"slow", "enter")
        assert ui.link.sent == [answer("approve"), answer("reject", "a2", text="slow")]


async def test_a_double_tap_does_not_answer_the_next_approval():
    async with running() as ui:
        await ui.emit(approval(), approval("a2"))
        await ui.armed()
        ui.body.approval.PAUSE = ui.body.approval.ALONE = 600
        await ui.press("enter", "enter")
        assert ui.link.sent == [answer("approve")]


async def test_keys_meant_for_a_dialog_do_not_answer_what_arrived_behind_it():
    async with running() as ui:
        ui.body.approval.PAUSE = ui.body.approval.ALONE = 600
        await ui.press("f1")
        await ui.emit(approval())
        await ui.press("escape", "enter", "y")
        assert (ui.link.sent, ui.body.prompt.text) == ([], "y")


async def test_an_edit_in_place_is_what_is_sent():
    async with running() as ui:
        await ui.emit(approval())
        await ui.armed()
        await ui.press("e")
        await ui.see("^s done")
        await ui.press("#", "enter", "ctrl+s")
        assert ui.link.sent == [answer("edit", text="#\ntax = 1\n")]


async def test_a_refused_answer_brings_the_question_back():
    async with running() as ui:
        await ui.emit(approval())
        await ui.armed()
        await ui.press("y")
        await ui.until(lambda: ui.link.sent)
        await ui.emit({"type": "refused", "message": "Not JSON.", "usage": True, "fatal": False})
        await ui.see("y approve")


async def test_a_question_is_answered_in_words_or_by_number():
    question = {"kind": "question", "choices": {"respond": "answer"}, "preview": "Which?", "language": "text"}
    async with running() as ui:
        await ui.emit(approval(**question))
        await ui.press(*"red", "enter")
        await ui.emit(approval("a2", **question, options=["tea", "coffee"]))
        await ui.press("tab", "2")
        await ui.until(lambda: len(ui.link.sent) == 2)
        assert ui.link.sent == [answer("respond", text="red"), answer("respond", "a2", text="coffee")]


async def test_a_long_diff_scrolls_and_nothing_is_cut_off_at_80_columns():
    diff = DIFF + "@@ -99,0 +99,5000 @@\n" + "".join(f"+line {n}\n" for n in range(5000))
    async with running(size=(80, 24)) as ui:
        await ui.emit(approval(preview=diff, warning="This command is unconfined."))
        await ui.armed()
        await ui.press("end")
        for words in ("line 4999", "unconfined", "y approve", "a always allow cart.py", "Conversation"):
            assert words in ui.text
        assert len(ui.body.approval.preview._rows) < 100


async def test_a_waiting_approval_survives_reopening():
    async with running(
        RecordingLink(READY, OPENED | {"events": [STARTED, approval()], "running": True})
    ) as ui:
        await ui.see("y approve")


@pytest.mark.parametrize(
    ("key", "sent"), [("y", [{"type": "configure", "flags": {}, "trust": True}]), ("n", [])]
)
async def test_project_settings_are_shown_before_they_are_trusted(key, sent):
    async with running(RecordingLink(READY | {"untrusted": 'approve = "all"'}, OPENED)) as ui:
        await ui.armed()
        assert 'approve = "all"' in ui.text
        await ui.press(key)
        await ui.until(lambda: "Trust this" not in ui.text)
        assert ui.link.sent == sent
