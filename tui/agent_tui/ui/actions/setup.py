"""Choosing the graph, the model and what needs approval."""

from agent_tui.ui.actions.registry import ActionScreen, group
from agent_tui.ui.remembered import save_theme
from agent_tui_agents.errors import Stop
lazy from agent_tui.ui.screens.picker import Item, pick

action = group("Settings")

MODES = {
    "ask": "Ask before edits and commands",
    "edits": "Edits go ahead; commands still ask",
    "all": "Never ask",
    "none": "Read-only",
}


async def choose_model(screen: ActionScreen) -> str | None:
    models = await screen.engine.query("models")
    if not models:
        raise Stop("The server has no models. Get one with: agent-tui models pull NAME")
    items = [
        Item(m["name"], m["name"], f"{m['parameters']} · {'remote' if m['remote'] else _size(m['size'])}")
        for m in models
    ]
    current = screen.engine.ready["model"] if screen.engine.ready else ""
    return await pick(screen.app, "Model", items, current if ":" in current else f"{current}:latest")


def _size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _configure(screen: ActionScreen, setting: str, value: str | None) -> None:
    if value:
        screen.engine.send({"type": "configure", "flags": {setting: value}})


@action("graph", "ctrl+g", "Choose the graph", "NAME")
async def graph(screen: ActionScreen, name: str) -> None:
    if name:
        return _configure(screen, "graph", name)
    items = [
        Item(g["name"], g["name"], g["description"] or g["origin"])
        for g in await screen.engine.query("graphs")
    ]
    current = screen.engine.ready["graph"] if screen.engine.ready else ""
    return _configure(screen, "graph", await pick(screen.app, "Graph", items, current))


@action("model", "ctrl+l", "Choose the model", "NAME")
async def model(screen: ActionScreen, name: str) -> None:
    _configure(screen, "model", name or await choose_model(screen))


@action("approve", "alt+a", "Choose what needs your approval", "MODE")
async def approve(screen: ActionScreen, mode: str) -> None:
    items = [Item(name, name, meaning) for name, meaning in MODES.items()]
    current = screen.engine.ready["approve"] if screen.engine.ready else ""
    _configure(screen, "approve", mode.lower() or await pick(screen.app, "Approvals", items, current))


@action("rules", "alt+u", "List and revoke “always” rules")
async def rules(screen: ActionScreen, _: str) -> None:
    while found := await screen.engine.query("rules"):
        items = [Item(rule["id"], rule["description"]) for rule in found]
        chosen = await pick(screen.app, "Always allowed", items, verb="revoke")
        if chosen is None:
            return
        await screen.engine.query("revoke_rule", id=chosen)
    screen.notify("Nothing is always allowed. Press a at an approval to add a rule.")


@action("theme", "ctrl+t", "Switch between light and dark", "NAME")
def theme(screen: ActionScreen, name: str) -> None:
    name = name.lower() or ("light" if screen.app.theme == "dark" else "dark")
    if name not in ("light", "dark"):
        return screen.notify("The themes are light and dark.", severity="warning")
    screen.app.theme = name
    return save_theme(name)
