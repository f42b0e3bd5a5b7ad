"""Moving around the screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_tui.ui.actions.registry import ACTIONS, group, key_name

if TYPE_CHECKING:
    from agent_tui.ui.desk import Desk

action = group("Screen")


@action("commands", "ctrl+p", "Search every command")
async def commands(desk: Desk, _: str) -> None:
    from agent_tui.ui.screens.picker import Item, pick

    items = [Item(name, f"/{name}", entry.title, key_name(entry.key)) for name, entry in ACTIONS.items()]
    items += [Item(f"pane {name}", f"/pane {name}", f"Go to the {name} pane") for name in desk.stage.panes]
    if chosen := await pick(desk.app, "Commands", [item for item in items if item.value != "commands"]):
        desk.action_do(*chosen.split())


@action("next", "tab", "Go to the next pane")
def next_pane(desk: Desk, _: str) -> None:
    desk.stage.cycle(1)


@action("previous", "shift+tab", "Go to the previous pane")
def previous_pane(desk: Desk, _: str) -> None:
    desk.stage.cycle(-1)


@action("pane", "f3", "Go to a pane by name", "NAME")
async def pane(desk: Desk, name: str) -> None:
    from agent_tui.ui.screens.picker import Item, pick

    stage = desk.stage
    items = [Item("conversation", "Conversation")]
    items += [Item(key, pane.TITLE, pane.status) for key, pane in stage.panes.items()]
    named = next((item.value for item in items if name and item.value.startswith(name.lower())), None)
    if chosen := named or await pick(desk.app, "Go to", items):
        stage.go_to(chosen)


@action("maximise", "f2", "Enlarge a pane or an approval")
def maximise(desk: Desk, _: str) -> None:
    arrangement = desk.stage.arrangement
    arrangement.maximised = not arrangement.maximised
    arrangement.front = desk.stage.focused_view or "conversation"
    desk.stage.place()


@action("pin", "f4", "Stop the lower pane following the run")
def pin(desk: Desk, _: str) -> None:
    desk.stage.arrangement.pinned = not desk.stage.arrangement.pinned
    desk.stage.place()


@action("editor", "ctrl+o", "Write the message in $EDITOR")
async def editor(desk: Desk, _: str) -> None:
    from agent_tui.ui.screens.ask import edit

    text = await edit(desk.app, "Message", desk.stage.prompt.text)
    if text is not None:
        desk.stage.prompt.fill(text.rstrip())


@action("interrupt", "ctrl+c", "Clear the prompt, or else stop the run")
def interrupt(desk: Desk, _: str) -> None:
    if desk.stage.prompt.text:
        desk.stage.prompt.fill("")
    elif desk.activity.running:
        desk.engine.send({"type": "cancel"})
    else:
        desk.notify("Press Ctrl+Q to quit.", timeout=2)


@action("help", "f1", "Show every key")
def show_help(desk: Desk, _: str) -> None:
    from agent_tui.ui.screens.help import help_page
    from agent_tui.ui.screens.reader import Reader

    desk.app.push_screen(Reader("Keys and commands", help_page(desk.stage)))


@action("quit", "ctrl+q", "Quit; the session is saved")
def leave(desk: Desk, _: str) -> None:
    desk.app.exit()
