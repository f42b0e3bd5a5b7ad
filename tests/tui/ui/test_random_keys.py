"""Seeded keys, pastes and resizes during live runs. AGENT_TUI_TEST_KEYS=10000 makes it a long one."""

import asyncio
import json
import os
import random

from textual import events

from agent_tui.ui.actions import ACTIONS
from support.ui import real_link, running

KEYS = int(os.environ.get("AGENT_TUI_TEST_KEYS", 300))
MOVES = ["up", "down", "left", "right", "pageup", "pagedown", "home", "end", "backspace", "space", "ctrl+x"]
PLAIN = [*"ynreabcdfopxz12/@ㅛ한[", *MOVES, *["enter", "tab", "escape"] * 4]
SHORTCUTS = [action.key for name, action in ACTIONS.items() if name != "quit"]
SIZES = [(80, 24), (120, 35), (200, 60), (100, 22), (40, 12), (12, 5)]
GRAPHS = ["agent", "supervisor", "reflection", "tree", "plan"]
PROSE = "# Title\n\nSome [/x] **text** 한국어 \x1b[2J\n\n- one\n- two\n\n```python\nx = 1\n```\n"


def any_value(schema, root, chance):
    if "$ref" in schema:
        return any_value(root["$defs"][schema["$ref"].rpartition("/")[2]], root, chance)
    if "anyOf" in schema:
        return any_value(chance.choice(schema["anyOf"]), root, chance)
    if "enum" in schema or "const" in schema:
        return chance.choice(schema.get("enum") or [schema["const"]])
    if "properties" in schema:
        return {name: any_value(part, root, chance) for name, part in schema["properties"].items()}
    if "items" in schema:
        return [any_value(schema["items"], root, chance) for _ in range(schema.get("minItems", 1))]
    simple = {"integer": 1, "number": 1, "boolean": chance.random() < 0.5}
    return simple.get(schema.get("type"), f"note{chance.randrange(99)}")


async def test_nothing_that_can_be_pressed_crashes_the_screen(ollama, workspace, monkeypatch):
    for name in ("EDITOR", "VISUAL"):
        monkeypatch.delenv(name, raising=False)
    chance, model = random.Random(7), random.Random(8)
    ollama.fallback = lambda request: (
        json.dumps(any_value(schema, schema, model)) if (schema := request.get("format")) else PROSE
    )
    monkeypatch.setitem(ACTIONS, "quit", ACTIONS["help"])
    export = ACTIONS["export"]  # a random path could lie outside the test's folder
    monkeypatch.setitem(
        ACTIONS, "export", export._replace(run=lambda screen, _: export.run(screen, "talk.md"))
    )
    async with running(real_link(workspace, graph="agent")) as ui:
        for number in range(KEYS):
            assert ui.app.is_running
            roll = chance.random()
            if number % 60 == 0:
                ui.link.send({"type": "configure", "flags": {"graph": GRAPHS[number // 60 % len(GRAPHS)]}})
                ui.link.send({"type": "send", "text": "Write a note and save it as note.md"})
            if roll < 0.03:
                await ui.pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.04:
                ui.app.post_message(events.Paste(PROSE))
            else:
                ui.burst(chance.choice(SHORTCUTS if roll < 0.15 else PLAIN))
            await (ui.pilot.pause(0) if chance.random() < 0.3 else asyncio.sleep(0))  # some come in bursts
        await ui.pilot.pause()
        assert ui.app.is_running
        assert not ui.app.engine.gone
        assert ollama.requests
