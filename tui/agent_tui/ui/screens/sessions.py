"""The session browser."""

import time
from typing import Any

from rich.text import Text
from textual.app import App

from agent_tui.ui.engine_client import EngineClient
from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import Part
from agent_tui.ui.screens.ask import ask
from agent_tui.ui.screens.picker import Item, Picker
from agent_tui.ui.screens.reader import confirm
from agent_tui.ui.text import one_line
from agent_tui.ui.theme import BOLD, MUTED
from agent_tui_graphs.protocol.queries import SessionInfo

RENAME, DELETE = "ctrl+r", "ctrl+x"
_MARKS = {"success": "✓ ", "failed": "✗ ", "waiting": "? ", "running": "● "}


def _age(when: float) -> str:
    minutes = max(0, int(time.time() - when) // 60)
    if minutes < 24 * 60:
        return f"{minutes // 60} h ago" if minutes >= 60 else f"{minutes} min ago" if minutes else "just now"
    return time.strftime("%Y-%m-%d", time.localtime(when))


def _describe(info: SessionInfo) -> list[Part | Text]:
    facts = (info["status"], info["graph"], info["model"], info["workspace"], info["id"])
    return [
        Text(one_line(info["title"]), BOLD),
        Text(one_line(" · ".join(filter(None, facts))), MUTED),
        Text(),
        *document(info["summary"], "markdown"),
    ]


async def browse(app: App[Any], engine: EngineClient, search: str) -> None:
    seen: dict[str, SessionInfo] = {}

    async def find(text: str) -> list[Item]:
        found: list[SessionInfo] = await engine.query("sessions", search=text)
        seen.update((info["id"], info) for info in found)
        return [
            Item(
                info["id"],
                info["title"] or "Untitled",
                note=f"{info['graph']} · "
                + ("open now" if info["id"] == engine.session else _age(info["updated"])),
                mark=_MARKS.get(info["status"], "■ "),
            )
            for info in found
        ]

    async def preview(id: str) -> list[Part | Text]:
        return _describe(seen[id])

    keys, id = {RENAME: "rename", DELETE: "delete"}, ""
    while True:
        picker = Picker("Sessions", find, id, verb="open", preview=preview, keys=keys, search=search)
        picked = await app.push_screen_wait(picker)
        if picked is None:
            return
        id, search = picked.value, picker.search.text
        if picked.key == RENAME:
            if title := (await ask(app, "Rename the session", seen[id]["title"]) or "").strip():
                await engine.query("rename_session", id=id, title=title)
        elif picked.key == DELETE:
            if await confirm(app, "Delete this session for good?", _describe(seen[id]), "delete"):
                await engine.query("delete_session", id=id)
        else:
            engine.send({"type": "open", "session": id})
            return
