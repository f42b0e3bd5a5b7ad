"""The header, the status line and the to-do list."""

from collections.abc import Iterable
from pathlib import Path

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.lines import line, spread
from agent_tui.ui.state.activity import Activity
from agent_tui.ui.text import clock, one_line, thousands
from agent_tui.ui.theme import ACCENT, BOLD, ERROR, FAINT, MUTED, PLAIN, SUCCESS, WARNING
from agent_tui_agents.events import Todo
from agent_tui_graphs.protocol.link import Ready

TODO_ROWS = 5
_DOT = Text.assemble((" · ", FAINT))
_MODES = {
    "none": ("read-only", MUTED),
    "ask": ("ask", MUTED),
    "edits": ("edits go ahead", WARNING),
    "all": ("never asks", ERROR),
}
_TODOS = {"pending": ("○", MUTED, PLAIN), "doing": ("●", ACCENT, BOLD), "done": ("✓", SUCCESS, MUTED)}


def meter(share: float, cells: int) -> Text:
    filled = min(cells, max(round(share * cells), share > 0))
    colour = ERROR if share >= 0.85 else WARNING if share >= 0.7 else ACCENT
    return Text.assemble(("━" * filled, colour), ("─" * (cells - filled), FAINT))


def header(ready: Ready | None, activity: Activity, width: int) -> Strip:
    """As the terminal narrows, what matters least goes first."""
    name = Text(" agent-tui ", ACCENT + BOLD)
    if ready is None:
        return line(name)
    if "server" in ready:
        return _server_header(name, ready["graph"], ready["server"], width)
    folder, home = Path(ready["workspace"]), Path.home()
    short = Path("~", folder.relative_to(home)) if folder.is_relative_to(home) else folder
    remote = ", ".join(host.partition("://")[2] or host for host in ready["remote_hosts"])
    place = Text(f"remote {one_line(remote)}", WARNING) if remote else Text("local", MUTED)
    graph = ready["graph"].rpartition("/")[2]
    models = [] if ready["own_graph"] else [Text(one_line(ready["model"]) or "no model"), place]
    setup = _DOT.join([Text(one_line(graph)), *models])
    mode = ("outside the gate", WARNING) if ready["own_graph"] else _MODES.get(ready["approve"], ("", MUTED))
    window = activity.window or ready["window"]
    count = Text(f"{thousands(activity.context)}/{thousands(window)} " if window else "", MUTED)
    gauge = Text.assemble(meter(activity.context / window, 8), " ", count) if window else count
    for start, where, context in (
        (name, str(short), Text.assemble(("context " if window else "", MUTED), gauge)),
        (name, folder.name, gauge),
        (name, folder.name, count),
        (Text(), folder.name, count),
        (Text(), "", count),
    ):
        left = line(start, (f" {one_line(where)}  " if where else " ", MUTED), setup)
        right = line(mode, "  ", context)
        if left.cell_length + right.cell_length < width:
            break
    return spread(left, right, width)


def _server_header(name: Text, graph: str, server: str, width: int) -> Strip:
    """The place comes first, so that it is the last to be cut off."""
    setup = _DOT.join(
        [Text(f" remote {one_line(server.partition('://')[2])}", WARNING), Text(one_line(graph))]
    )
    left, right = line(name, setup), line(("the server's settings apply ", MUTED))
    if left.cell_length + right.cell_length >= width:
        left, right = line(setup), line("")
    return spread(left, right, width)


def doing(activity: Activity, waiting: int, now: float) -> Text:
    if waiting:
        return Text("? waiting for you" + (f" ({waiting})" if waiting > 1 else ""), WARNING + BOLD)
    if not activity.running:
        return Text("■ stopped", WARNING) if activity.unfinished else Text("○ ready", MUTED)
    if activity.paused:
        return Text("‖ paused", WARNING + BOLD)
    phase = activity.phase
    spinner = "◐◓◑◒"[int(now) % 4]
    facts = [
        Text.assemble((f"{spinner} {one_line(phase.name)}", ACCENT), (f" {clock(now - phase.since)}", MUTED))
    ]
    if activity.rate:
        facts.append(Text(f"{activity.rate:.0f} tok/s", MUTED))
    return _DOT.join([*facts, Text(f"run {clock(now - activity.started)}", MUTED)])


def key_hints(hints: Iterable[tuple[str, str]]) -> Text:
    return Text("  ").join(Text.assemble((key, BOLD), (f" {label}", MUTED)) for key, label in hints)


def status(state: Text, hints: list[tuple[str, str]], width: int) -> Strip:
    """The last hint, for the help, stays; the others leave from the right."""
    left = line(" ", state)
    while len(hints) > 1 and left.cell_length + key_hints(hints).cell_len + 3 > width:
        hints = [*hints[:-2], hints[-1]]
    return spread(left, line(key_hints(hints), " "), width)


def checklist(todos: list[Todo]) -> list[Strip]:
    """The rows around the first item that is not done."""
    current = next((number for number, todo in enumerate(todos) if todo["status"] != "done"), 0)
    start = max(0, min(current - 1, len(todos) - TODO_ROWS))
    rows = []
    for todo in todos[start : start + TODO_ROWS]:
        glyph, colour, style = _TODOS[todo["status"]]
        rows.append(line((f"{glyph} ", colour), (one_line(todo["text"]), style)))
    return rows
