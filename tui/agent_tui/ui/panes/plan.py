"""The Plan pane: a request's parts or a plan's steps, who has each, and the evidence that closed it."""

from textual.strip import Strip

from agent_tui.ui.panes.browser import Browser, Parts, marked
from agent_tui.ui.panes.folds.plan import Steps
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import line, spread
from agent_tui.ui.text import evidence, one_line, standing
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, MUTED, PLAIN, SUCCESS, TEAL, VIOLET, WARNING, role_style
from agent_tui_graphs.protocol.events import Event, PlanStep

_LOOKS = {  # the glyph, its style and the text's
    "pending": ("○", MUTED, MUTED),
    "running": ("●", ACCENT, ACCENT + BOLD),
    "done": ("✓", SUCCESS, PLAIN),
    "unchecked": ("◐", WARNING, PLAIN),
    "failed": ("✗", ERROR, ERROR),
    "blocked": ("⊘", WARNING, MUTED),
}


class PlanPane(Browser):
    TITLE = "Plan"
    FRONT = frozenset({"plan"})
    EMPTY = ("The parts of your request appear here, and tick off as they are proved.", "Type a task.")
    LIST_SHARE = 0.6

    def reset(self) -> None:
        super().reset()
        self.state = Steps()

    def apply(self, event: Event) -> bool:
        if event["type"] == "plan":
            self.following = True
        return self.state.apply(event)

    @property
    def steps(self) -> list[PlanStep]:
        return list(self.state.by_id.values())

    def count(self) -> int:
        return len(self.state.by_id)

    def live(self) -> int:
        return next((index for index, id in enumerate(self.state.by_id) if id == self.state.focus), 0)

    def summary(self) -> tuple[str, str]:
        if not self.count():
            return "", ""
        statuses = [standing(step) for step in self.steps]
        legend = [f"{glyph} {status}" for status, (glyph, _, _) in _LOOKS.items() if status in statuses]
        progress = f"{statuses.count('done') + statuses.count('unchecked')}/{len(statuses)} done"
        return progress, "  ".join(["↻ reused"] * self.state.reused + legend)

    def row(self, index: int, width: int) -> Strip:
        step = self.steps[index]
        glyph, glyph_style, text_style = _LOOKS[standing(step)]
        left = line(
            (f"{glyph} ", glyph_style), (f"{step['id']} ", MUTED), (one_line(step["action"]), text_style)
        )
        if member := one_line(step.get("member", "")):
            return spread(left, line(f" {member}", style=role_style(member)), width)
        if not step["needs"]:
            return left
        by_id = self.state.by_id
        needs = [(f"{id} ", _LOOKS[by_id[id]["status"]][1] if id in by_id else MUTED) for id in step["needs"]]
        return spread(left, line(("after ", MUTED), *needs).crop(0, width // 2), width)

    def subject(self, index: int) -> object:
        return self.steps[index]

    def detail(self, index: int) -> Parts:
        step = self.steps[index]
        notes = (
            ("who   ", ACCENT, step.get("member")),
            ("why   ", VIOLET, step["reason"]),
            ("after ", MUTED, ", ".join(map(str, step["needs"]))),
            ("before", MUTED, ", ".join(map(str, self.state.needed_by(step["id"])))),
            ("fault " if step["status"] == "failed" else "proof ", _LOOKS[standing(step)][1], evidence(step)),
            ("result", ERROR if step["status"] == "failed" else TEAL, step.get("result")),
        )
        return [
            *document(step["action"]),
            *(marked(label, style, note, MUTED) for label, style, note in notes if note),
        ]
