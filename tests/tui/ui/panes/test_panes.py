from contextlib import asynccontextmanager
from functools import partial

import pytest
from rich.cells import cell_len

from agent_tui.ui.panes import PANES
from support.panes import change, critique, draft, finished, outcome, started, step, thought
from support.ui import OPENED, READY, RecordingLink, approval, running

ROUNDS = [
    draft(1, "The tide comes in daily."),
    critique(1, "Say how often."),
    draft(2, "The tide comes in twice."),
]
TREE = [thought("r", None), thought("a", "r", score=0.9), thought("b", "r", score=0.2), thought("a1", "a")]


@asynccontextmanager
async def pane(name, *events, size=(80, 24), **results):
    async with running(RecordingLink(**results), size) as ui:
        await ui.emit(*events)
        ui.body.go_to(name)
        await ui.pilot.pause()
        yield ui


def shows(ui, widget, text):
    return any(text in line for line in ui.lines[widget.region.y : widget.region.bottom])


async def test_each_empty_pane_says_what_to_press():
    async with running(size=(80, 24)) as ui:
        for each in PANES[1:]:
            ui.body.go_to(each.TITLE.lower())
            await ui.see(each.EMPTY[1])


async def test_reflection_shows_changes_without_colour_and_why_it_stopped():
    async with pane("reflection", *ROUNDS) as ui:
        await ui.see("The tide comes in [−daily.][+twice.]")
        await ui.press("d")
        await ui.see("The tide comes in twice.")
        await ui.emit({"type": "draft_chosen", "round": 1, "message": "No round did better."})
        await ui.see("✗ Say how often.")
        assert "No round did better." in ui.text
        assert any("Round 1" in line and "★ chosen" in line for line in ui.lines)


async def test_reflection_can_pause_and_accept_an_earlier_round():
    async with pane("reflection", *ROUNDS) as ui:
        await ui.press("a", "p")
        assert ui.link.sent == [{"type": "configure", "flags": {"reflection": {"pause": True}}}]
        await ui.emit(approval("d", kind="draft", choices={"approve": "go on", "accept": "accept"}))
        ui.body.go_to("reflection")
        await ui.press("up", "a")
        assert ui.link.sent[-1] == {"type": "answer", "id": "d", "decision": "accept", "text": "1"}


async def test_the_tree_marks_current_best_answer_and_pruned():
    later = [
        thought("b", "r", "pruned", score=0.2),
        thought("a1", "a", "answer", score=1.0, result="42 items"),
    ]
    best = {"type": "best_path", "ids": ["r", "a", "a1"]}
    async with pane("tree", *TREE, thought("c", "r", "current", score=0.5), *later, best) as ui:
        await ui.see("42 items")
        assert all(mark in ui.text for mark in ("★ 0.90 idea a", "× 0.20", "◆ 1.00", "▶ 0.50"))


async def test_the_selected_thought_stays_selected_as_the_tree_grows():
    async with pane("tree", *TREE) as ui:
        await ui.press("end")
        await ui.emit(thought("a2", "a", "current"))
        await ui.press("x", "up", "e")
        assert ui.link.sent == [{"type": "prune", "thought": "b"}, {"type": "explore", "thought": "a2"}]


async def test_a_branch_folds_and_unfolds():
    async with pane("tree", *TREE) as ui:
        await ui.press("down", "left")
        assert "idea a1" not in ui.text
        await ui.press("right")
        assert "idea a1" in ui.text


async def test_the_plan_shows_dependencies_status_and_reuse():
    plan = {"type": "plan", "steps": [step(1), step(2), step(3, needs=[1, 2])], "reused": True}
    async with pane("plan", plan) as ui:
        await ui.emit({"type": "plan_step", "step": step(1, "failed", result="No such file.")})
        await ui.see("No such file.")
        assert all(text in ui.text for text in ("✗ 1 do 1", "after 1 2", "reused"))


async def test_tests_show_each_candidate_with_its_diff_and_output():
    attempt = [
        {"type": "attempt_started", "attempt": 1},
        change(1),
        outcome(1, False, kind="syntax"),
        change(1),
    ]
    async with pane("tests", outcome(0, False), *attempt, outcome(1, True, "3 passed")) as ui:
        await ui.see("3 passed")
        assert all(text in ui.text for text in ("candidate 1  syntax", "candidate 2  passed", "+ x = 2"))
        await ui.emit(outcome(0, False))
        assert "candidate" not in ui.text


async def test_a_test_runners_banner_shrinks_to_one_line():
    async with pane("tests", outcome(0, False, " FAILURES ".center(160, "="))) as ui:
        await ui.see("= FAILURES =")
        assert sum("===" in line for line in ui.lines) == 1


async def test_state_is_asked_for_only_while_it_shows():
    link = RecordingLink(state={"count": 7})
    async with running(link, (80, 24)) as ui:
        await ui.emit(started("agent"), finished("agent", changes={"note": "first words"}))
        assert not link.queries
        ui.body.go_to("state")
        await ui.see("count: 7")
        await ui.press("down")
        await ui.see("note: first words")
        assert len(link.queries) == 1


async def test_opening_another_session_empties_the_panes():
    async with pane("tree", *TREE) as ui:
        await ui.press("end")
        await ui.emit(READY, OPENED)
        await ui.press("x", "space", "left", "enter")
        assert "idea" not in ui.text
        assert not ui.link.sent


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
async def test_markup_and_controls_stay_text_and_wide_characters_keep_borders_in_line(size):
    text = "[/x]한글\x1b[2J\u202e[@click=app.quit]"
    events = [
        started(text.replace("/", "")),
        finished(text.replace("/", ""), changes={text: text}),
        *(draft(1, text), critique(1, text), draft(2, f"{text} {text}")),
        thought("r", None, text=text, action=text),
        {"type": "plan", "steps": [step(1, action=text, reason=text)], "reused": False},
        *(change(1, f"+{text}\n", message=text), outcome(1, False, text, command=text)),
    ]
    async with pane("graph", *events, size=size, state={text: text}) as ui:
        for name, shown in ui.body.panes.items():
            ui.body.go_to(name)
            await ui.until(partial(shows, ui, shown, "x]한글␛"))
            assert not {"\x1b", "\u202e"} & set(ui.text)
            assert {cell_len(line) for line in ui.lines} == {size[0]}
