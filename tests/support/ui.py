"""Drives the real app through Textual's pilot."""

import asyncio
import itertools
from contextlib import asynccontextmanager

from textual import events

from agent_tui.ui.app import AgentTui
from agent_tui_graphs.protocol.child import ChildLink

TOPOLOGY = {
    "nodes": ["__start__", "agent", "__end__"],
    "edges": [
        {"source": "__start__", "target": "agent", "conditional": False},
        {"source": "agent", "target": "__end__", "conditional": False},
    ],
    "subgraphs": {},
}
READY = {
    "type": "ready",
    "workspace": "/shop",
    "graph": "agent",
    "topology": TOPOLOGY,
    "own_graph": False,
    "model": "tiny",
    "host": "http://127.0.0.1:11434",
    "remote_hosts": [],
    "window": 8192,
    "approve": "ask",
    "max_steps": 300,
    "pause_drafts": False,
}
OPENED = {"type": "opened", "session": "s1", "events": [], "running": False, "unfinished": False}
STARTED = {"type": "session_started", "graph": "agent", "model": "tiny"}
DIFF = """--- a/cart.py
+++ b/cart.py
@@ -41 +41 @@
-tax = sum(round(t, 2) for t in ts)
+tax = round(sum(ts), 2)
"""


def approval(id="a1", **changes):
    return {
        "type": "approval_requested",
        "id": id,
        "kind": "tool",
        "message": "coder asks to edit cart.py",
        "choices": {
            "approve": "approve",
            "reject": "reject",
            "edit": "edit",
            "always": "always allow cart.py",
        },
        "preview": DIFF,
        "language": "diff",
        "editable": "tax = 1\n",
    } | changes


def tokens(text, kind="text", call="c1"):
    return {"type": "model_text", "call": call, "kind": kind, "text": text, "tokens": 1, "role": "agent"}


def model_finished(outcome="done"):
    counts = {"prompt_tokens": 3024, "output_tokens": 48, "window": 8192}
    times = {"load_s": 0, "read_s": 1, "write_s": 2}
    return {"type": "model_finished", "call": "c1", "outcome": outcome} | counts | times


def finished(summary, status="success"):
    return {"type": "session_finished", "status": status, "summary": summary}


class RecordingLink:
    """Keeps what it is sent. `results` answers queries: a value, or a function of the arguments."""

    def __init__(self, *start, **results):
        self.sent, self.queries, self.results = [], [], {"state": {}, "files": []} | results
        self.inbox = asyncio.Queue()
        self.inbox.put_nowait(list(start or (READY, OPENED)))

    def send(self, command):
        if command["type"] != "query":
            return self.sent.append(command)
        self.queries.append((command["name"], command["args"]))
        result = self.results.get(command["name"])
        result = result(**command["args"]) if callable(result) else result
        outcome = {"error": str(result)} if isinstance(result, Exception) else {"result": result}
        return self.inbox.put_nowait([{"type": "reply", "id": command["id"], **outcome}])

    async def messages(self):
        while True:
            yield await self.inbox.get()

    async def close(self):
        pass


def real_link(workspace, resume=None, **flags):
    """A real engine in a child process."""
    return ChildLink(
        {"workspace": str(workspace), "flags": flags} | ({} if resume is None else {"resume": resume})
    )


class Ui:
    def __init__(self, app, pilot, link):
        self.app, self.pilot, self.link = app, pilot, link
        self.body = app.main_screen.body
        self._seq = itertools.count(1)

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        return "\n".join(self.lines)

    async def emit(self, *events):
        self.link.inbox.put_nowait([{"seq": (n := next(self._seq)), "time": float(n)} | e for e in events])
        await self.until(self.link.inbox.empty)
        await self.pilot.pause()

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()

    def burst(self, *keys):
        """All at once, as over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))

    async def type(self, text):
        await self.press(*text)

    async def send(self, text):
        self.body.prompt.fill(text)
        await self.press("enter")

    async def until(self, condition, seconds=20):
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    await self.pilot.pause(0.01)
        except TimeoutError:
            raise AssertionError(f"It never happened. The screen:\n{self.text}") from None

    async def see(self, text):
        await self.until(lambda: text in self.text)

    async def armed(self):
        await self.until(lambda: self.app.focused is self.body.approval)


@asynccontextmanager
async def running(link=None, size=(120, 35), first=None):
    """The app, once it has its settings. Approvals do not wait for pauses unless a test sets that."""
    link = link or RecordingLink()
    app = AgentTui(link, first)
    try:
        async with app.run_test(size=size, notifications=True) as pilot:
            ui = Ui(app, pilot, link)
            ui.body.approval.PAUSE = ui.body.approval.ALONE = 0
            await ui.until(lambda: app.engine.session)
            await pilot.pause()
            yield ui
    finally:
        await link.close()
