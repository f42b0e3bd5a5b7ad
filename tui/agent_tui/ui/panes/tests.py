"""The Tests pane: every change that the repair loop tried, and what the command said."""

import re
from dataclasses import replace
from functools import partial

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.panes.browser import Browser, Parts, heading
from agent_tui.ui.panes.folds.tests import Trials
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import line, spread, wrap
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, MUTED, PLAIN, SUCCESS
from agent_tui_agents.english import plural
from agent_tui_graphs.protocol.events import Event
lazy from agent_tui.ui.render.diff import tally

_FILLER = re.compile(r"(?<!\s)\s{12,}(?=\[)|([=_!-])\1{11,}")


def _output_row(row: str, width: int) -> list[Strip]:
    """Test runners pad their banners to the terminal's width. The padding gives way before a line wraps."""
    if (excess := len(row) - width) > 0 and (runs := len(_FILLER.findall(row))):
        cut = -(-excess // runs)
        row = _FILLER.sub(lambda run: run[0][: max(3, len(run[0]) - cut)], row)
    return wrap(Text(row), width)


class TestsPane(Browser):
    TITLE = "Tests"
    FRONT = frozenset({"attempt_started", "tests_failed", "tests_passed"})
    EMPTY = ("Attempts at a fix appear here, with diffs and test output.", "Press ^g and pick repair.")
    LIST_SHARE = 0.35

    def reset(self) -> None:
        super().reset()
        self.state = Trials()

    def apply(self, event: Event) -> bool:
        if event["type"] == "user_message" and not event["steering"]:
            self.following = True
        return self.state.apply(event)

    def count(self) -> int:
        return len(self.state.items)

    def summary(self) -> tuple[str, str]:
        if not self.state.attempt:
            return "", ""
        return f"attempt {self.state.attempt}", f"{plural(self.state.candidates, 'candidate')} tried"

    def row(self, index: int, width: int) -> Strip:
        trial = self.state.items[index]
        applied = trial.change is not None and trial.change["final"]
        if trial.result is None:
            glyph, style, verdict = ("◆", SUCCESS, "") if applied else ("○", ACCENT, "no result yet")
        elif trial.result["type"] == "tests_passed":
            glyph, style, verdict = "✓", SUCCESS, "passed"
        else:
            glyph, style, verdict = "✗", ERROR, one_line(trial.result.get("kind", "failed"))
        name = f"Attempt {trial.attempt}" if trial.attempt else "Before any change"
        if applied:
            name = "Applied to the workspace"
        candidate = f" · candidate {trial.candidate}" if trial.candidate else ""
        left = line(
            (f"{glyph} ", style),
            (name, BOLD if applied else PLAIN),
            (candidate, MUTED),
            (f"  {verdict}", style),
        )
        return (
            spread(left, line(tally(trial.change["diff"]), " ", style=MUTED), width) if trial.change else left
        )

    def subject(self, index: int) -> object:
        return replace(self.state.items[index])

    def detail(self, index: int) -> Parts:
        change, result = self.state.items[index].change, self.state.items[index].result
        parts: Parts = []
        if change:
            if why := change.get("message"):
                parts.append(Text(safe(why), MUTED))
            parts += document(change["diff"], "diff")
        if result:
            style = SUCCESS if result["type"] == "tests_passed" else ERROR
            parts += [Text()] * bool(change)
            parts.append(heading(f"$ {one_line(result['command'])}", style))
            parts += [partial(_output_row, row) for row in safe(result["output"]).splitlines()]
        return parts
