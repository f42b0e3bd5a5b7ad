"""The help page, made from the action registry and each widget's own keys."""

from collections.abc import Iterable
from functools import partial

from rich.text import Text
from textual.binding import Binding
from textual.widget import Widget

from agent_tui.ui.actions.registry import ACTIONS
from agent_tui.ui.body.layout import ScreenBody
from agent_tui.ui.keys import key_name
from agent_tui.ui.render.lines import Part, hang, line
from agent_tui.ui.theme import ACCENT, BOLD, MUTED

Row = tuple[str, str, str]  # a key, its slash command and its meaning

_PROMPT = [
    ("enter", "", "Send; during a run, steer it"),
    ("^j", "", "New line (also shift+enter)"),
    ("↑ ↓", "", "Earlier messages"),
    ("pgup pgdn", "", "Scroll the conversation"),
    ("@", "", "Complete a file's name"),
]
_APPROVALS = [
    ("y n", "", "Approve or reject"),
    ("r", "", "Reject with a reason, or write a response"),
    ("e", "", "Edit it first"),
    ("a", "", "Always allow what the label spells out"),
    ("← → enter", "", "Choose an answer"),
    ("↑ ↓", "", "Scroll the diff or command"),
]


def _own_keys(widget: Widget) -> list[Row]:
    declared = (binding for kind in type(widget).__mro__ for binding in vars(kind).get("BINDINGS", ()))
    keys: dict[str, str] = {}
    for binding in declared:
        if isinstance(binding, Binding) and binding.description:
            keys.setdefault(key_name(binding.key_display or binding.key), binding.description)
    return [(key, "", meaning) for key, meaning in keys.items()]


def _section(heading: str, rows: Iterable[Row]) -> list[Part | Text]:
    parts: list[Part | Text] = [Text(heading, BOLD)]
    for key, command, meaning in rows:
        mark = line((f"  {key:<11}", ACCENT), (f"{command:<18}" if command else "", MUTED))
        parts.append(partial(hang, mark, Text(meaning)))
    return [*parts, Text()]


def help_page(body: ScreenBody) -> list[Part | Text]:
    """The focused pane's keys come first."""
    sections: dict[str, list[Row]] = {
        body.focused_view.title(): [],
        "Prompt": _PROMPT,
        "Approvals": _APPROVALS,
    }
    for name, action in ACTIONS.items():
        row = (key_name(action.key), f"/{name} {action.argument}", action.title)
        sections.setdefault(action.group, []).append(row)
    for name in ("conversation", *body.panes):
        sections[name.title()] = _own_keys(body.view(name))
    return [part for heading, rows in sections.items() if rows for part in _section(heading, rows)][:-1]
