"""Opening, exporting and rewinding sessions."""

from agent_tui.ui.actions.registry import ActionScreen, group
lazy from agent_tui.ui.actions import timeline
lazy from agent_tui.ui.screens.ask import ask
lazy from agent_tui.ui.screens.sessions import browse

action = group("Sessions")


@action("new", "ctrl+n", "Start a new session")
def new(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "open"})


@action("sessions", "ctrl+s", "Reopen, rename or delete a session", "SEARCH")
async def sessions(screen: ActionScreen, search: str) -> None:
    await browse(screen.app, screen.engine, search)


@action("rewind", "ctrl+r", "Go back to a checkpoint and fork")
async def rewind(screen: ActionScreen, _: str) -> None:
    await timeline.rewind(screen)


@action("export", "alt+e", "Export as Markdown, or as .jsonl", "PATH")
async def export(screen: ActionScreen, path: str) -> None:
    suggested = f"session-{screen.engine.session[:8]}.md"
    if path := (
        path or await ask(screen.app, "Export to which file? (.md or .jsonl)", suggested) or ""
    ).strip():
        form = "jsonl" if path.lower().endswith(".jsonl") else "markdown"
        screen.notify(f"Wrote {await screen.engine.query('export', format=form, path=path)}")
