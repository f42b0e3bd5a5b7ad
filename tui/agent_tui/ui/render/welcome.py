"""What an empty conversation says."""

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.lines import BLANK, hang, line, wrap
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import ACCENT, BOLD, MUTED, WARNING
from agent_tui_graphs.protocol.link import Ready

_TIPS = (
    ("@", "name a file"),
    ("/", "run a command, such as /graph or /model"),
    ("^s", "reopen a session"),
    ("tab", "move between the panes"),
    ("f1", "see every key"),
)
_SERVER_TIPS = (("/", "run a command, such as /graph"), *_TIPS[2:])  # it fixes its own files and model
_PROMISES = {
    "none": "The agents can read this folder, and change nothing.",
    "ask": "The agents read this folder, and ask before they edit or run anything.",
    "edits": "The agents edit this folder freely, and ask before they run anything.",
    "all": "The agents edit this folder and run commands without asking.",
}


def welcome(ready: Ready | None, width: int) -> list[Strip]:
    if ready and "server" in ready:
        where = f"{one_line(ready['graph'])} runs on {one_line(ready['server'])}"
        promise = Text(f"{where}, which gets all that you send. A run goes on there if you quit.", WARNING)
    elif ready and ready["own_graph"]:
        graph = one_line(ready["graph"])
        promise = Text(
            f"{graph} is your own code. It runs outside the approval gate and the sandbox.", WARNING
        )
    else:
        promise = Text(_PROMISES.get(ready["approve"], "") if ready else "", MUTED)
    rows = [BLANK, *wrap(Text("Type a task and press Enter.", BOLD), width), BLANK]
    for key, meaning in _SERVER_TIPS if ready and "server" in ready else _TIPS:
        rows += hang(line(f"{key:>4}  ", style=ACCENT + BOLD), Text(meaning, MUTED), width)
    return [*rows, BLANK, *wrap(promise, width)]
