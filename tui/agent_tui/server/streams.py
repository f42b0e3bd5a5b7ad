"""Streams that readers pull at their own pace. A reader is only a position, so a slow one costs nothing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing, suppress

from fastapi import HTTPException

from agent_tui.server.hosted import Hosted
from agent_tui.server.hub import Hub
from agent_tui_agents.errors import Stop
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.link import Message, Opened
from agent_tui_graphs.runtime.storage import sessions

PAGE = 200
POLL_SECONDS = 0.5  # for a session that another process runs
HEARTBEAT_SECONDS = 10


class Cursor:
    """Reads every event in order, of every branch."""

    def __init__(self, session: str, seq: int) -> None:
        self._session, self._seq, self._tick = session, seq, 0

    def read(self, hosted: Hosted | None) -> list[Event]:
        """The next few events; none once caught up."""
        if hosted and hosted.recent and hosted.recent[0]["seq"] <= self._seq + 1:
            events = [event for event in hosted.recent if event["seq"] > self._seq]
        else:
            events = self._from_store()
        self._seq = events[-1]["seq"] if events else self._seq
        return events

    def _from_store(self) -> list[Event]:
        if not sessions.folder(self._session).exists():
            return []
        with closing(sessions.open_log(self._session)) as log:
            while records := list(log.records("event", "", None, after=self._tick, limit=PAGE)):
                self._tick = records[-1].tick
                if log.value(records[-1])["seq"] > self._seq:
                    return [event for event in map(log.value, records) if event["seq"] > self._seq]
        return []


async def events(hub: Hub, session: str, after: int) -> AsyncIterator[list[Event]]:
    """The past, then the present, until nothing runs or waits."""
    cursor = Cursor(session, after)
    with suppress(HTTPException, Stop):  # the session was deleted meanwhile
        while True:
            hosted = hub.open.get(session)
            # Asked first: a run in another process may end between the two.
            busy = hosted.busy if hosted else hub.stored(session)["status"] in ("running", "waiting")
            if page := cursor.read(hosted):
                yield page
                await asyncio.sleep(0)  # a long past must not hold up the runs
            elif not busy or hub.closed:
                return
            else:
                await (hosted.news.wait() if hosted else asyncio.sleep(POLL_SECONDS))


async def mirror(hosted: Hosted) -> AsyncIterator[list[Message]]:
    """What a `Link` yields. An empty batch is a heartbeat."""
    ready, openings, cursor = None, 0, Cursor(hosted.id, 0)
    with hosted.in_use():
        while not hosted.gone:
            if ready is not hosted.ready:
                yield [ready := hosted.ready]
            elif openings != hosted.openings:
                openings, opened = hosted.openings, _opened(hosted)
                cursor = Cursor(hosted.id, opened["events"][-1]["seq"] if opened["events"] else 0)
                yield [opened]
            elif page := cursor.read(hosted):
                yield [*page]
            else:
                try:
                    await asyncio.wait_for(hosted.news.wait(), HEARTBEAT_SECONDS)
                except TimeoutError:
                    yield []


def _opened(hosted: Hosted) -> Opened:
    return {
        "type": "opened",
        "session": hosted.id,
        "events": sessions.events(hosted.id) if sessions.folder(hosted.id).exists() else [],
        "running": hosted.standing.running,
        "unfinished": hosted.unfinished and not hosted.standing.running,
    }
