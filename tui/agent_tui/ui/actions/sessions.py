"""Opening, exporting and rewinding sessions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_tui.ui.actions.registry import group

if TYPE_CHECKING:
    from agent_tui.ui.main_screen import MainScreen

action = group("Sessions")


@action("new", "ctrl+n", "Start a new session")
def new(screen: MainScreen, _: str) -> None:
    screen.engine.send({"type": "open"})


@action("sessions", "ctrl+s", "Reopen, rename or delete a session", "SEARCH")
async def sessions(screen: MainScreen, search: str) -> None:
    from agent_tui.ui.screens.sessions import browse

    await browse(screen.app, screen.engine, search)


@action("rewind", "ctrl+r", "Go back to a checkpoint and fork")
async def rewind(screen: MainScreen, _: str) -> None:
    from agent_tui.ui.screens.timeline import rewind

    await rewind(screen)


@action("export", "alt+e", "Export as Markdown, or as .jsonl", "PATH")
async def export(screen: MainScreen, path: str) -> None:
    from agent_tui.ui.screens.ask import ask

    suggested = f"session-{screen.engine.session[:8]}.md"
    if path := (
        path or await ask(screen.app, "Export to which file? (.md or .jsonl)", suggested) or ""
    ).strip():
        form = "jsonl" if path.lower().endswith(".jsonl") else "markdown"
        screen.notify(f"Wrote {await screen.engine.query('export', format=form, path=path)}")
