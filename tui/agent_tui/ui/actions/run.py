"""Starting, steering and stopping a run."""

from agent_tui.ui.actions.registry import ActionScreen, group
from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol.commands import Send
lazy from agent_tui.ui.screens.ask import ask
lazy from agent_tui.ui.screens.form import fill_in
lazy from agent_tui.ui.state.fields import REPAIR, from_schema

action = group("Run")


@action("stop", "escape", "Stop the run, or leave a pane")
def stop(screen: ActionScreen, _: str) -> None:
    if screen.body.focused_view or screen.body.arrangement.maximised:
        screen.body.go_home()
    elif screen.activity.running or screen.engine.approvals or not screen.engine.ready:
        screen.engine.send({"type": "cancel"})


@action("pause", "f7", "Pause before the next node")
def pause(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "pause"})


@action("step", "f6", "Run one node, then pause")
def step(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "step"})


@action("continue", "f5", "Continue a paused or stopped run")
@action("retry", "alt+y", "Retry the node that failed")
def proceed(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "continue"})


@action("reload", "f8", "Load your graph again after an edit")
def reload(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "reload"})


@action("repair", "alt+r", "Make a failing command pass", "TASK")
async def repair(screen: ActionScreen, task: str) -> None:
    if screen.activity.running:
        raise Stop("A run is going. Let it finish, or press Esc to stop it.")
    typed = screen.form_values.setdefault("repair", {})
    typed |= {"text": task} if task else {}
    values = await fill_in(screen.app, "Repair", REPAIR, typed)
    if values is None:
        return
    command: Send = {"type": "send", "text": values.pop("text", "Make the tests pass.")}
    command.update(values)  # type: ignore[typeddict-item]  # the form's fields are those of `Send`
    screen.engine.send({"type": "configure", "flags": {"graph": "repair"}})
    screen.engine.send(command)


@action("input", "alt+i", "Fill in your graph's input and run it", "MESSAGE")
async def graph_input(screen: ActionScreen, message: str) -> None:
    ready = screen.engine.ready
    if not ready or not (fields := from_schema(ready.get("input_schema", {}))):
        raise Stop("This graph takes only a message. Type it and press Enter.")
    typed = screen.form_values.setdefault(ready["graph"], {})
    values = await fill_in(screen.app, f"Input for {ready['graph']}", fields, typed)
    if values is not None:
        screen.engine.send({"type": "send", "text": message, "input": values})
    elif message:
        screen.body.prompt.fill(message)


@action("save", "alt+w", "Save the last draft or answer to a file", "PATH")
async def save(screen: ActionScreen, path: str) -> None:
    if path := path or await ask(screen.app, "Save to which file?") or "":
        screen.engine.send({"type": "save", "path": path.strip().removeprefix("@").strip("\"'")})


@action("compact", "alt+k", "Summarise, to free the window")
def compact(screen: ActionScreen, _: str) -> None:
    screen.engine.send({"type": "compact"})
