"""Looking at a session's changes to files, and taking them back."""

from rich.text import Text

from agent_tui.ui.actions.registry import ActionScreen, group
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import Part
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import WARNING
from agent_tui_agents.english import plural
from agent_tui_agents.errors import Stop
from agent_tui_agents.records import Changes
lazy from agent_tui.ui.screens.picker import Item, pick
lazy from agent_tui.ui.screens.reader import Reader

MOST_NAMED = 20

action = group("Inspect")


def show_changes(changes: Changes, advice: str = "") -> list[Part | Text]:
    """`advice` says how to keep a file that the user saved while a command ran."""
    why = changes.get("why_kept", {})
    notes = [f"{path} is left alone: {why.get(path, 'it has changed')}." for path in changes["kept"]]
    if written := changes.get("by_command"):
        notes.append(f"Written while a command ran: {_named(written)}. Did you save one yourself? {advice}")
    diff = document(changes["diff"], "diff") if changes["diff"] else []
    return [*(Text(f"! {one_line(note, len(note))}", WARNING) for note in notes), *diff]


def _named(paths: list[str]) -> str:
    more = len(paths) - MOST_NAMED
    return ", ".join(paths[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _outcome(changes: Changes) -> str:
    kept = f" Left alone: {_named(changes['kept'])}." if changes["kept"] else ""
    return f"Restored {plural(len(changes['paths']), 'file')}.{kept}"


async def _changes(screen: ActionScreen) -> Changes:
    changes: Changes = await screen.engine.query("diff")
    if not changes["paths"] and not changes["kept"]:
        raise Stop("This session has changed no files.")
    return changes


@action("diff", "alt+d", "Show what this session changed")
async def diff(screen: ActionScreen, _: str) -> None:
    changes = await _changes(screen)
    title = f"Changes in {plural(len({*changes['paths'], *changes['kept']}), 'file')}"
    screen.app.push_screen(Reader(title, document(changes["diff"], "diff"), copy=changes["diff"]))


@action("undo", "alt+z", "Take back this session's changes to files")
async def undo(screen: ActionScreen, _: str) -> None:
    keep: dict[str, list[str]] = {}
    changes = await _changes(screen)
    while True:
        parts = show_changes(changes, advice="Press k to keep it.")
        question = Reader("Undo these changes?", parts, choices={"y": "undo", "k": "keep a file"})
        if (key := await screen.app.push_screen_wait(question)) != "k":
            break
        items = [Item(path, path) for path in changes["paths"]]
        if path := await pick(screen.app, "Keep as it is now", items, verb="keep"):
            keep.setdefault("keep", []).append(path)
            changes = await screen.engine.query("diff", **keep)
    if key == "y":
        screen.notify(f"{_outcome(await screen.engine.query('undo', **keep))} /redo takes this back.")


@action("redo", "alt+j", "Take back the last undo")
async def redo(screen: ActionScreen, _: str) -> None:
    screen.notify(_outcome(await screen.engine.query("redo")))
