"""Looking at what a session knows and has printed."""

from pathlib import Path

from rich.text import Text

from agent_tui.ui.actions.registry import ActionScreen, group
from agent_tui.ui.render.bars import meter
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import Part
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import BOLD, MUTED
lazy from agent_tui.ui.screens.ask import edit
lazy from agent_tui.ui.screens.picker import Item, Picker
lazy from agent_tui.ui.screens.reader import Reader

action = group("Inspect")


def _read(screen: ActionScreen, title: str, text: str, language: str = "text") -> None:
    screen.app.push_screen(Reader(title, document(text, language), copy=text))


@action("context", "alt+x", "Show what fills the model's window")
async def context(screen: ActionScreen, _: str) -> None:
    parts = {one_line(part["name"], 28): part["tokens"] for part in await screen.engine.query("context")}
    used = sum(parts.values())
    window = (
        screen.activity.window or (screen.engine.ready["window"] if screen.engine.ready else 0) or used or 1
    )
    width = max(map(len, ["in all", *parts]))

    def row(name: str, tokens: int) -> Text:
        return Text.assemble(
            f"{name:<{width}} {tokens:>7,} ", meter(tokens / window, 20), (f" {tokens / window:.0%}", MUTED)
        )

    total = row("in all", used)
    total.stylize(BOLD)
    rows = [*map(row, parts, parts.values(), strict=True), Text(), total]
    screen.app.push_screen(Reader(f"Context · a window of {window:,} tokens", rows))


@action("memory", "alt+m", "Show and edit what the agents remember")
async def memory(screen: ActionScreen, _: str) -> None:
    files = {file["scope"]: file for file in await screen.engine.query("memory")}

    async def preview(scope: str) -> list[Part]:
        return document(files[scope]["text"] or "*Nothing yet.*", "markdown")

    items = [Item(scope, scope, file["path"]) for scope, file in files.items()]
    if picked := await screen.app.push_screen_wait(Picker("Memory", items, verb="edit", preview=preview)):
        file = files[picked.value]
        text = await edit(screen.app, Path(file["path"]).name, file["text"])
        if text is not None and text != file["text"]:
            await screen.engine.query("save_memory", scope=file["scope"], text=text)
            screen.notify(f"Saved {file['path']}. New sessions will read it.")


@action("log", "alt+l", "Show what your graph printed")
async def log(screen: ActionScreen, _: str) -> None:
    _read(screen, "Log", await screen.engine.query("log") or "Nothing has been printed.")


@action("mermaid", "alt+g", "Show the graph as Mermaid text")
async def mermaid(screen: ActionScreen, _: str) -> None:
    _read(screen, "Mermaid", await screen.engine.query("mermaid"))


@action("copy", "alt+c", "Copy the last answer")
def copy(screen: ActionScreen, _: str) -> None:
    if answer := screen.body.conversation.transcript.last_answer():
        screen.app.copy_to_clipboard(answer)
    else:
        screen.notify("There is no answer to copy yet.")
