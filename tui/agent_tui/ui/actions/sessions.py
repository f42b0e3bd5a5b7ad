"""Opening, exporting and rewinding sessions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_tui.ui.actions.registry import group

if TYPE_CHECKING:
    from agent_tui.ui.desk import Desk

action = group("Sessions")


@action("new", "ctrl+n", "Start a new session")
def new(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "open"})


@action("sessions", "ctrl+s", "Reopen, rename or delete a session", "SEARCH")
async def sessions(desk: Desk, search: str) -> None:
    from agent_tui.ui.screens.sessions import browse

    await browse(desk.app, desk.engine, search)


@action("rewind", "ctrl+r", "Go back to a checkpoint and fork")
async def rewind(desk: Desk, _: str) -> None:
    from agent_tui.ui.screens.timeline import rewind

    await rewind(desk)


@action("export", "alt+e", "Export as Markdown, or as .jsonl", "PATH")
async def export(desk: Desk, path: str) -> None:
    from agent_tui.ui.screens.ask import ask

    suggested = f"session-{desk.engine.session[:8]}.md"
    if path := (
        path or await ask(desk.app, "Export to which file? (.md or .jsonl)", suggested) or ""
    ).strip():
        form = "jsonl" if path.lower().endswith(".jsonl") else "markdown"
        desk.notify(f"Wrote {await desk.engine.query('export', format=form, path=path)}")
