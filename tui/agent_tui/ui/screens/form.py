"""A form of one-line fields."""

from typing import Any, ClassVar

from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.content import Content

from agent_tui.ui.screens.dialog import Dialog
from agent_tui.ui.state.fields import FormField
from agent_tui.ui.text import one_line
from agent_tui.ui.widgets.field import Field


class _Box(Field):
    def on_focus(self) -> None:
        self.select_all()  # so that typing replaces a default


class Form(Dialog[dict[str, Any]]):
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next", priority=True),
        Binding("up", "app.focus_previous", priority=True),
    ]

    def __init__(self, title: str, fields: list[FormField], typed: dict[str, str]) -> None:
        super().__init__(title, "tab next · enter run · esc cancel")
        self.typed = typed
        self.boxes: list[tuple[FormField, Field]] = []
        for field in fields:
            box = _Box(
                typed.get(field.name, field.default), placeholder=one_line(field.hint or field.expected)
            )
            box.border_title = Content(one_line(field.label) + " *" * field.required)
            self.boxes.append((field, box))
        self.hug(3 * len(fields))

    def compose(self) -> ComposeResult:
        with self.frame, VerticalScroll(can_focus=False):
            yield from (box for _, box in self.boxes)

    def finish(self, result: dict[str, Any] | None) -> None:
        self.typed |= {field.name: box.text for field, box in self.boxes}
        super().finish(result)

    def on_field_submitted(self) -> None:
        values = {}
        for field, box in self.boxes:
            box.border_subtitle = None
            try:
                if box.text.strip() or field.required:
                    values[field.name] = field.parse(box.text)
            except ValueError as error:
                box.border_subtitle = Content.styled(one_line(str(error)), "$error")
                box.focus()
                return
        self.finish(values)


async def fill_in(
    app: App[Any], title: str, fields: list[FormField], typed: dict[str, str]
) -> dict[str, Any] | None:
    """The values of the fields that were filled in. `typed` keeps their texts for the next time."""
    return await app.push_screen_wait(Form(title, fields, typed))
