"""Starting, steering and stopping a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from agent_tui.ui.actions.registry import group
from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol.commands import Send

if TYPE_CHECKING:
    from agent_tui.ui.desk import Desk

action = group("Run")


@action("stop", "escape", "Stop the run, or leave a pane")
def stop(desk: Desk, _: str) -> None:
    if desk.stage.focused_view or desk.stage.arrangement.maximised:
        desk.stage.go_home()
    elif desk.activity.running or desk.engine.approvals or not desk.engine.ready:
        desk.engine.send({"type": "cancel"})


@action("pause", "f7", "Pause before the next node")
def pause(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "pause"})


@action("step", "f6", "Run one node, then pause")
def step(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "step"})


@action("continue", "f5", "Continue a paused or stopped run")
@action("retry", "alt+y", "Retry the node that failed")
def proceed(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "continue"})


@action("reload", "f8", "Load your graph again after an edit")
def reload(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "reload"})


@action("repair", "alt+r", "Make a failing command pass", "TASK")
async def repair(desk: Desk, task: str) -> None:
    from agent_tui.ui.screens.form import fill_in
    from agent_tui.ui.state.fields import REPAIR

    if desk.activity.running:
        raise Stop("A run is going. Let it finish, or press Esc to stop it.")
    typed = desk.form_values.setdefault("repair", {})
    typed |= {"text": task} if task else {}
    values = await fill_in(desk.app, "Repair", REPAIR, typed)
    if values is None:
        return
    command: Send = {"type": "send", "text": values.pop("text", "Make the tests pass.")}
    command.update(values)  # type: ignore[typeddict-item]  # the form's fields are those of `Send`
    desk.engine.send({"type": "configure", "flags": {"graph": "repair"}})
    desk.engine.send(command)


@action("input", "alt+i", "Fill in your graph's input and run it", "MESSAGE")
async def graph_input(desk: Desk, message: str) -> None:
    from agent_tui.ui.screens.form import fill_in
    from agent_tui.ui.state.fields import from_schema

    ready = desk.engine.ready
    if not ready or not (fields := from_schema(ready.get("input_schema", {}))):
        raise Stop("This graph takes only a message. Type it and press Enter.")
    typed = desk.form_values.setdefault(ready["graph"], {})
    values = await fill_in(desk.app, f"Input for {ready['graph']}", fields, typed)
    if values is not None:
        desk.engine.send({"type": "send", "text": message, "input": values})
    elif message:
        desk.stage.prompt.fill(message)


@action("save", "alt+w", "Save the last draft or answer to a file", "PATH")
async def save(desk: Desk, path: str) -> None:
    from agent_tui.ui.screens.ask import ask

    if path := path or await ask(desk.app, "Save to which file?") or "":
        desk.engine.send({"type": "save", "path": path.strip().removeprefix("@").strip("\"'")})


@action("compact", "alt+k", "Summarise, to free the window")
def compact(desk: Desk, _: str) -> None:
    desk.engine.send({"type": "compact"})
