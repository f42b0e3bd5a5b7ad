"""The table of actions."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from agent_tui.ui.main_screen import MainScreen

Handler = Callable[["MainScreen", str], Awaitable[None] | None]
"""Takes what followed the slash command. One that is async may raise `Stop` to explain a failure."""

_SHORT_NAMES = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


class Action(NamedTuple):
    title: str
    key: str
    group: str
    run: Handler
    argument: str


ACTIONS: dict[str, Action] = {}


def group(heading: str) -> Callable[..., Callable[[Handler], Handler]]:
    """The decorator for the actions that the help lists under one heading."""

    def action(name: str, key: str, title: str, argument: str = "") -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            ACTIONS[name] = Action(title, key, heading, handler, argument)
            return handler

        return register

    return action


def key_name(keys: str) -> str:
    """How the first of a binding's keys is written on screen."""
    key = keys.split(",")[0] or keys
    return _SHORT_NAMES.get(key, key).replace("ctrl+", "^")
