"""The table of actions."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, Protocol

from textual.app import App
from textual.notifications import SeverityLevel

from agent_tui.ui.body.layout import ScreenBody
from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.state.activity import Activity


class ActionScreen(Protocol):
    """What an action may use of the main screen."""

    engine: EngineClient
    activity: Activity
    body: ScreenBody
    form_values: dict[str, dict[str, str]]

    @property
    def app(self) -> App[Any]: ...

    def action_do(self, name: str, argument: str = "") -> None: ...

    def notify(self, message: str, *, severity: SeverityLevel = ..., timeout: float | None = ...) -> None: ...


Handler = Callable[[ActionScreen, str], Awaitable[None] | None]
"""Takes what followed the slash command. One that is async may raise `Stop` to explain a failure."""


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
