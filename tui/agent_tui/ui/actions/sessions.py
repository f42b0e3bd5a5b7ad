"""Opening, exporting and rewinding sessions."""

from agent_tui.ui.actions.registry import ActionScreen, group

action = group("Sessions")


@action("new", "ctrl+n", "Start a new session")
def new(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "open"})


@action("sessions", "ctrl+s", "Reopen, rename or delete a session", "SEARCH")
async def sessions(screen: ActionScreen, search: str) -> None:
    from agent_tui.ui.screens.sessions import browse

    await browse(screen.app, screen.engine, search)


@action("rewind", "ctrl+r", "Go back to a checkpoint and fork")
async def rewind(screen: ActionScreen, _: str) -> None:
    from agent_tui.ui.actions.timeline import rewind

    await rewind(screen)


@action("export", "alt+e", "Export as Markdown, or as .jsonl", "PATH")
async def export(screen: ActionScreen, path: str) -> None:
    from agent_tui.ui.screens.ask import ask

    suggested = f"session-{screen.engine.session[:8]}.md"
    if path := (
        path or await ask(screen.app, "Export to which file? (.md or .jsonl)", suggested) or ""
    ).strip():
        form = "jsonl" if path.lower().endswith(".jsonl") else "markdown"
        screen.notify(f"Wrote {await screen.engine.query('export', format=form, path=path)}")
