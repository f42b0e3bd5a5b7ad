"""The terminal application."""

import asyncio
import gc
import os
import sys
from contextlib import suppress
from typing import Any, ClassVar

from textual import events
from textual.app import App
from textual.binding import Binding, BindingType
from textual.widget import Widget

from agent_tui.ui import clipboard
from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.keyboard import use_input_parser
from agent_tui.ui.main_screen import MainScreen
from agent_tui.ui.remembered import load_theme
from agent_tui.ui.state.choices import latin
from agent_tui.ui.text import safe
from agent_tui.ui.theme import ANSI_DARK, ANSI_LIGHT, THEMES
from agent_tui.ui.widgets.field import Field
from agent_tui_graphs.protocol.commands import Send
from agent_tui_graphs.protocol.link import Link

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class AgentTui(App[str], inherit_bindings=False):
    """Its result is the reason why it could not start."""

    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q", "quit", show=False, priority=True)]

    def __init__(self, link: Link, first: Send | None = None) -> None:
        # With the terminal's own colours, NO_COLOR means none at all, not shades of grey.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.ansi_theme_dark, self.ansi_theme_light = ANSI_DARK, ANSI_LIGHT
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = load_theme()
        self.stylesheet.set_variables(self.get_css_variables())
        self._painted = False
        self.animation_level = "none"
        self.engine, self._first = EngineClient(link), first
        self._window_title = self._last_key = ""

    def get_default_screen(self) -> MainScreen:
        self.main_screen = MainScreen(self.engine)
        return self.main_screen

    def on_mount(self) -> None:
        if self._first:
            self.engine.send(self._first)

    def on_ready(self) -> None:
        """The prompt has been painted; everything else may load now."""
        self._painted = True
        gc.enable()
        self.main_screen.run_worker(self.main_screen.listen(), "listen", "link")

    def refresh_css(self, animate: bool = True) -> None:
        """Choosing the first theme asks for this twice, though no style has been read yet."""
        if self._painted:
            super().refresh_css(animate)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            key = event.key if isinstance(event, events.Key) else ""
            await self._keep_order(key)
            if self.focused is not self.main_screen.body.approval:
                self.main_screen.body.approval.heard(key)
                if not isinstance(self.focused, Field) and not key.isascii():
                    event = events.Key(latin(key), latin(key))  # outside a text box, a letter is a command
        await super().on_event(event)

    async def _keep_order(self, key: str) -> None:
        """Keys come in bursts over a slow link, and each must find the focus where the last one left it."""
        if len(self._last_key) > 1:
            await asyncio.sleep(0)  # its action may be about to open a dialog
            await _caught_up(self.screen)
        if self.focused and len(key) > 1:
            await _caught_up(self.focused)
        self._last_key = key

    def watch_title(self, title: str) -> None:
        if self._driver and title != self._window_title:
            self._driver.write(f"{'' if self._window_title else _SAVE_TITLE}\x1b]2;{title}\a")
            self._window_title = title

    def on_unmount(self) -> None:
        if self._driver and self._window_title:
            self._driver.write(_RESTORE_TITLE)

    def notify(self, message: str, **options: Any) -> None:
        """Every toast may quote outside text, so none is read as markup."""
        options["markup"] = False
        super().notify(safe(message[:2000]), **options)

    def copy_to_clipboard(self, text: str) -> None:
        text = text.encode(errors="replace").decode()
        super().copy_to_clipboard(text)
        self.run_worker(lambda: self.notify(clipboard.copy(text)), thread=True)


async def _caught_up(widget: Widget) -> None:
    done = asyncio.Event()
    if widget.post_message(events.Callback(done.set)):
        with suppress(TimeoutError):  # it may be removed first
            await asyncio.wait_for(done.wait(), 0.5)


def run(link: Link, first: Send | None) -> int:
    """Shows the screen until the user quits, and returns the exit code."""

    async def main() -> int:
        app = AgentTui(link, first)
        try:
            failure = await app.run_async()
        finally:
            await link.close()
        if failure:
            print(safe(failure), file=sys.stderr)
        return app.return_code or int(bool(app.engine.gone))

    use_input_parser()
    gc.freeze()  # what has been imported is never garbage, so collections stay short
    return asyncio.run(main())
