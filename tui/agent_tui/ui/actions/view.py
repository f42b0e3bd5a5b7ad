"""Moving around the screen."""

from agent_tui.ui.actions.registry import ACTIONS, ActionScreen, group
from agent_tui.ui.keys import key_name
lazy from agent_tui.ui.actions.help import help_page
lazy from agent_tui.ui.screens.ask import edit
lazy from agent_tui.ui.screens.picker import Item, pick
lazy from agent_tui.ui.screens.reader import Reader

action = group("Screen")


@action("commands", "ctrl+p", "Search every command")
async def commands(screen: ActionScreen, _: str) -> None:
    items = [Item(name, f"/{name}", entry.title, key_name(entry.key)) for name, entry in ACTIONS.items()]
    items += [Item(f"pane {name}", f"/pane {name}", f"Go to the {name} pane") for name in screen.body.panes]
    if chosen := await pick(screen.app, "Commands", [item for item in items if item.value != "commands"]):
        screen.action_do(*chosen.split())


@action("next", "tab", "Go to the next pane")
def next_pane(screen: ActionScreen, _: str) -> None:
    screen.body.cycle(1)


@action("previous", "shift+tab", "Go to the previous pane")
def previous_pane(screen: ActionScreen, _: str) -> None:
    screen.body.cycle(-1)


@action("pane", "f3", "Go to a pane by name", "NAME")
async def pane(screen: ActionScreen, name: str) -> None:
    body = screen.body
    items = [Item("conversation", "Conversation")]
    items += [Item(key, pane.TITLE, pane.status) for key, pane in body.panes.items()]
    named = next((item.value for item in items if name and item.value.startswith(name.lower())), None)
    if chosen := named or await pick(screen.app, "Go to", items):
        body.go_to(chosen)


@action("maximise", "f2", "Enlarge a pane or an approval")
def maximise(screen: ActionScreen, _: str) -> None:
    arrangement = screen.body.arrangement
    arrangement.maximised = not arrangement.maximised
    arrangement.front = screen.body.focused_view or "conversation"
    screen.body.place()


@action("pin", "f4", "Stop the lower pane following the run")
def pin(screen: ActionScreen, _: str) -> None:
    screen.body.arrangement.pinned = not screen.body.arrangement.pinned
    screen.body.place()


@action("editor", "ctrl+o", "Write the message in $EDITOR")
async def editor(screen: ActionScreen, _: str) -> None:
    text = await edit(screen.app, "Message", screen.body.prompt.text)
    if text is not None:
        screen.body.prompt.fill(text.rstrip())


@action("interrupt", "ctrl+c", "Clear the prompt, or else stop the run")
def interrupt(screen: ActionScreen, _: str) -> None:
    if screen.body.prompt.text:
        screen.body.prompt.fill("")
    elif screen.activity.running:
        screen.engine.send({"type": "cancel"})
    else:
        screen.notify("Press Ctrl+Q to quit.", timeout=2)


@action("help", "f1", "Show every key")
def show_help(screen: ActionScreen, _: str) -> None:
    screen.app.push_screen(Reader("Keys and commands", help_page(screen.body)))


@action("quit", "ctrl+q", "Quit; the session is saved")
def leave(screen: ActionScreen, _: str) -> None:
    screen.app.exit()
