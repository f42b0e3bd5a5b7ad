"""Gets one reply out of a model, in spite of server faults and of thinking that crowds out the answer."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from agent_tui_agents.backends.images import original_name
from agent_tui_agents.errors import Overflow, Stop
from agent_tui_agents.harness import current, notify
from agent_tui_agents.models.call import Call
from agent_tui_agents.models.effort import LEAST, thinking_bound, with_room
from agent_tui_agents.models.model import Model
from agent_tui_agents.models.reply import Reply
from agent_tui_agents.models.server.exchange import Request, ServerFault
from agent_tui_agents.state import Message

TRIES = 3
BACKOFF_SECONDS = 0.5
PROBE = "Reply with one word: ready"


class BrokenToolCall(Stop):
    """The server could not read the model's native tool call. A call under a schema may still work."""


@dataclass
class Asking:
    model: Model
    role: str
    shown: bool = False
    enough: Callable[[str], bool] | None = None

    @property
    def _room(self) -> int:
        return thinking_bound(current().settings.think)

    async def ask(self, request: Request) -> Reply:
        if not self.model.sees:
            request = replace(request, messages=[self._without_images(turn) for turn in request.messages])
        if not self.model.thinks:
            request = replace(request, think=False)
        elif not request.think and request.free and self.model.habits.cannot_stop_thinking:
            # It will reason anyway. Asked to, it keeps it short, and the server keeps it apart from the text.
            request = replace(request, think=LEAST)
        call = await (self._thinking(request) if request.think else self._not_thinking(request))
        call.finish("cut" if call.reply.cut else "done")
        return call.reply

    def _without_images(self, turn: Message) -> Message:
        """The model is told too, or it would make up what they show."""
        if "images" not in turn:
            return turn
        names = ", ".join(map(original_name, turn["images"]))
        if names not in self.model.unseen:
            self.model.unseen.add(names)
            notify("warning", f"{self.model.name} cannot see images, so it is not shown {names}.", self.role)
        rest = {key: value for key, value in turn.items() if key != "images"}
        return rest | {"content": f"{turn['content']}\n\n(You cannot see images, such as {names}.)"}

    async def _thinking(self, request: Request) -> Call:
        call = await self._send(with_room(request, self._room))
        if not call.reply.empty:
            return call
        call.finish("retry")
        notify("info", "Thinking gave no answer, so the model is asked again without it.", self.role)
        return await self._not_thinking(replace(request, think=False))

    async def _not_thinking(self, request: Request) -> Call:
        has_room = request.free and bool(self.model.habits.unasked_thoughts)
        call = await self._send(with_room(request, self._room) if has_room else request)
        if not request.free:
            return call
        ended_by_us = call.usage is None and not call.reply.thought  # it may have been reasoning so far
        if not ended_by_us:
            self.model.habits.observe(call.reply)
        if await self._starved(call.reply) and not (has_room and call.reply.cut):
            call.finish("retry")
            return await self._send(with_room(request, self._room))
        return call

    async def _starved(self, reply: Reply) -> bool:
        """Whether reasoning took the place of the answer."""
        if reply.thought:
            return reply.cut or reply.empty
        habits = self.model.habits
        if reply.ending == "length" and self.model.thinks and habits.unasked_thoughts is None:
            # Reasoning that is cut off before its closing tag looks like any long text. One word tells.
            probe = await self.model.ask_once(PROBE)
            habits.unasked_thoughts = 1 if probe.thought else 0
            return probe.thought
        return False

    def _has_enough(self, request: Request, reply: Reply) -> bool:
        if request.free and self.model.habits.unasked_thoughts and not reply.thought:
            return False  # the text so far is probably reasoning
        return self.enough is not None and self.enough(reply.text)

    async def _send(self, request: Request) -> Call:
        """Retries server faults. The caller finishes the call."""
        for attempt in range(TRIES):
            call = Call(self.model, self.role, request, self.shown)
            last = attempt == TRIES - 1
            try:
                await call.run(partial(self._has_enough, request), self._room if request.think else None)
            except ServerFault as fault:
                if fault.kind == "tool_call":
                    call.finish("retry")
                    raise BrokenToolCall(
                        f"{self.model.name} wrote a tool call that the server could not read. "
                        "Set native_tools = false in config.toml."
                    ) from fault
                if last or fault.kind in ("overflow", "denied", "refused"):
                    call.finish("failed")
                    if fault.kind == "overflow":
                        raise Overflow(self.model.name, self.model.window) from fault
                    raise self.model.failure(fault) from fault
                reason = "the connection broke" if fault.kind == "unreachable" else str(fault)
            else:
                if call.reply.ending or last:
                    return call
                reason = "the reply broke off"
                if request.temperature is not None:  # the server hangs up on a model that repeats one token
                    request = replace(request, temperature=request.temperature + 0.3)
            call.finish("retry")
            notify("warning", f"Trying again: {reason}.", self.role)
            await asyncio.sleep(BACKOFF_SECONDS * attempt)
        raise AssertionError("the last try returns or raises")
