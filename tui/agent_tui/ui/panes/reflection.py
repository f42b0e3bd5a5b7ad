"""The Reflection pane: each draft, what the critic made of it, and what changed."""

from dataclasses import replace
from functools import lru_cache
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.strip import Strip

from agent_tui.ui.panes.browser import Browser, Parts, marked
from agent_tui.ui.panes.folds.reflection import Round, Rounds
from agent_tui.ui.panes.word_diff import word_diff
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import line, spread
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, MUTED, ON_ADDED, ON_REMOVED, SUCCESS, VIOLET, WARNING
from agent_tui_agents.english import plural
from agent_tui_graphs.protocol.events import Event

_REMOVED = ERROR + ON_REMOVED + Style(strike=True)
_ADDED = SUCCESS + ON_ADDED


@lru_cache(maxsize=4)
def show_changes(old: str, new: str) -> Parts:
    """Brackets and signs carry the meaning where there is no colour."""
    text = Text()
    for kept, removed, added in word_diff(safe(old), safe(new)):
        text.append(kept)
        for sign, words, style in (("−", removed, _REMOVED), ("+", added, _ADDED)):
            if words:
                core = words.strip() or "¶"
                if words.strip() and (sign == "+" or not added):
                    text.append(words[: len(words) - len(words.lstrip())])
                text.append(f"[{sign}", style + Style(strike=False)).append(core, style)
                text.append("]", style + Style(strike=False))
                if sign == "+" or not added:
                    text.append(words[len(words.rstrip()) :])
    return list(text.split(allow_blank=True))


class ReflectionPane(Browser):
    TITLE = "Reflection"
    FRONT = frozenset({"draft"})
    EMPTY = (
        "Drafts and critiques appear here.",
        "Ask for a text, or press ^g and pick reflection.",
    )
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("d", "toggle_diff", "diff"),
        Binding("p", "toggle_pause", "pause rounds"),
        Binding("a", "accept", "accept"),
    ]

    shows_diff = True

    def reset(self) -> None:
        super().reset()
        self.state = Rounds()

    def apply(self, event: Event) -> bool:
        if event["type"] == "draft" and event["round"] == 1:
            self.following = True
        return self.state.apply(event)

    @property
    def rounds(self) -> list[Round]:
        return list(self.state.by_number.values())

    @property
    def pausing(self) -> bool:
        return bool(self.engine.ready and self.engine.ready["pause_drafts"])

    def count(self) -> int:
        return len(self.state.by_number)

    def live(self) -> int:
        numbers = list(self.state.by_number)
        return numbers.index(self.state.chosen) if self.state.chosen in numbers else len(numbers) - 1

    def summary(self) -> tuple[str, str]:
        status = f"round {self.count()}" if self.count() else ""
        if self.state.chosen is not None:
            status = f"chose {self.state.chosen}"
        legend = ["‖ pauses each round"] * self.pausing
        if self.shows_diff and self.cursor:
            legend.append("[−removed] [+added]")
        return status, "  ".join(legend)

    def row(self, index: int, width: int) -> Strip:
        shown = self.rounds[index]
        if shown.accepted is None:
            judging = self.state.chosen is None and index == self.count() - 1
            glyph, style, verdict = (
                ("●", ACCENT, "awaits the critic") if judging else ("○", MUTED, "not judged")
            )
        elif shown.accepted:
            glyph, style, verdict = "✓", SUCCESS, "accepted"
        else:
            glyph, style, verdict = "✗", WARNING, plural(len(shown.problems), "problem")
        chosen = shown.number == self.state.chosen
        left = line((f"{glyph} ", style), (f"Round {shown.number}  ", BOLD), (verdict, style))
        words = plural(len(shown.text.split()), "word")
        return spread(left, line(("★ chosen  " * chosen, VIOLET + BOLD), (f"{words} ", MUTED)), width)

    def subject(self, index: int) -> object:
        return replace(self.rounds[index]), self.shows_diff, self.state.chosen, self.state.why

    def detail(self, index: int) -> Parts:
        shown = self.rounds[index]
        notes: Parts = [marked("✗", WARNING, problem, WARNING) for problem in shown.problems]
        if self.state.why:
            notes.insert(0, marked("■", VIOLET, one_line(self.state.why), VIOLET))
        if notes:
            notes.append(Text())
        if index and self.shows_diff:
            return [*notes, *show_changes(self.rounds[index - 1].text, shown.text)]
        return [*notes, *document(shown.text)]

    def action_toggle_diff(self) -> None:
        self.shows_diff = not self.shows_diff
        self.draw()

    def action_toggle_pause(self) -> None:
        self.engine.send({"type": "configure", "flags": {"reflection": {"pause": not self.pausing}}})

    def action_accept(self) -> None:
        waiting = [id for id, approval in self.engine.approvals.items() if approval["kind"] == "draft"]
        if waiting and self.count():
            self.engine.answer(waiting[0], "accept", str(self.rounds[self.cursor].number))
        else:
            advice = "" if self.pausing else " Press p to pause each round."
            self.notify(f"A draft can be accepted while the loop is paused.{advice}")
