"""The timeline of checkpoints, and the ways to fork from one."""

import json
import time
from typing import Any

from rich.text import Text

from agent_tui.ui.actions.changes import show_changes
from agent_tui.ui.actions.registry import ActionScreen
from agent_tui.ui.actions.setup import choose_model
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import Part
from agent_tui.ui.screens.ask import ask, edit
from agent_tui.ui.screens.picker import Item, Picker
from agent_tui.ui.screens.reader import confirm
from agent_tui.ui.theme import BOLD, MUTED
from agent_tui_agents.english import plural
from agent_tui_agents.errors import Stop
from agent_tui_agents.records import Changes
from agent_tui_graphs.protocol.commands import Command, Rewind
from agent_tui_graphs.protocol.queries import CheckpointInfo

_FORKS = [
    Item("back", "Only go back", "f5 then continues from there"),
    Item("text", "With another message"),
    Item("again", "With other approval answers", "it runs on, and asks again"),
    Item("model", "With another model"),
    Item("state", "With edited state"),
]


def _item(point: CheckpointInfo) -> Item:
    branch = "" if point["current"] else f"branch {point['branch']} · "
    when = time.strftime("%H:%M:%S", time.localtime(point["time"]))
    mark = "│ " * len(point["path"]) + ("● " if point["current"] else "○ ")
    return Item(point["id"], point["label"], note=branch + when, mark=mark)


def _as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _effects(changes: Changes) -> list[Part | Text]:
    if not changes["paths"]:
        return [Text("Going back here changes no files.", MUTED), *show_changes(changes)]
    return [
        Text(f"Going back here changes {plural(len(changes['paths']), 'file')}:", BOLD),
        *show_changes(changes),
    ]


async def rewind(screen: ActionScreen) -> None:
    app, engine = screen.app, screen.engine
    points: list[CheckpointInfo] = await engine.query("checkpoints")
    if not points:
        raise Stop("There is nothing to rewind yet. Each step of a run leaves a checkpoint.")

    async def inspect(id: str) -> list[Part | Text]:
        effects = _effects(await engine.query("rewind_preview", checkpoint=id))
        state = _as_json(await engine.query("state", checkpoint=id))
        return [*effects, Text(), Text("State", BOLD), *document(state, "json")]

    id = next((point["id"] for point in reversed(points) if point["current"]), "")
    items = [_item(point) for point in points]
    while picked := await app.push_screen_wait(
        Picker("Rewind to just before…", items, id, verb="fork here", preview=inspect)
    ):
        id = picked.value
        if commands := await _fork(screen, id):
            for command in commands:
                engine.send(command)
            return


async def _fork(screen: ActionScreen, id: str) -> list[Command]:
    effects = _effects(await screen.engine.query("rewind_preview", checkpoint=id))

    async def preview(_: str) -> list[Part | Text]:
        return effects

    command: Rewind = {"type": "rewind", "checkpoint": id}
    picked = await screen.app.push_screen_wait(Picker("Fork from this checkpoint", _FORKS, preview=preview))
    match picked and picked.value:
        case "back":
            return [command]
        case "again":
            return [command, {"type": "continue"}]
        case "text" if text := await ask(screen.app, "The message to go on with"):
            return [{**command, "text": text}]
        case "model" if model := await choose_model(screen):
            return [{**command, "model": model}]
        case "state" if (state := await _edited_state(screen, id)) is not None:
            return [{**command, "state": state}]
    return []


async def _edited_state(screen: ActionScreen, id: str) -> dict[str, Any] | None:
    """Only the keys that the user changed, since each goes through its reducer."""
    before = await screen.engine.query("state", checkpoint=id)
    text: str | None = _as_json(before)
    while text is not None and (text := await edit(screen.app, "State", text, ".json")) is not None:
        try:
            after = json.loads(text)
            if isinstance(after, dict):
                return {
                    key: value for key, value in after.items() if key not in before or before[key] != value
                }
            problem = "The state must be a JSON object."
        except (ValueError, RecursionError) as error:
            problem = f"That is not JSON: {error}."
        if not await confirm(screen.app, "The state cannot be used", [Text(problem)], "edit it again"):
            break
    return None
