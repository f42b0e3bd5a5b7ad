"""The gate: policy, approval, snapshot, then the action, at most once.

A resumed node runs again from its top, so each stage is saved as a ticket before the next begins.
"""

import asyncio
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from typing import Any, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.errors import ToolError
from agent_tui_agents.events import Answer, ToolFinished, ToolOutput, ToolStarted
from agent_tui_agents.gate import requests
from agent_tui_agents.gate.arguments import fit
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.gate.policy import Verdict, judge
from agent_tui_agents.harness import emitter
from agent_tui_agents.tools.base import Action, Args, Caller, Result, Tool

REPEATABLE = ("read", "secret", "subagent")
READ_ONLY = "Denied: this session is read-only. Do not try again; say what you would have done."


class Outcome(Result):
    args: Args  # as run, after any edit by the user
    changed: NotRequired[bool]  # it had a side effect
    refused: NotRequired[bool]  # by the user or the mode


class Ticket(TypedDict):
    action: Action
    verdict: Verdict
    starts: int
    answer: NotRequired[Answer]
    outcome: NotRequired[Outcome]


class _Refused(ToolError):
    pass


async def use_tool(tool: Tool, args: Args, caller: Caller) -> Outcome:
    """Failures and refusals come back as an outcome that is not `ok`."""
    return await _Passage(tool, args, caller).run()


class _Passage:
    def __init__(self, tool: Tool, args: Args, caller: Caller) -> None:
        self.tool, self.args, self.harness = tool, args, caller.harness
        self.id = stable_id(tool.name, args)
        self.emit = emitter()
        self.caller = replace(
            caller, show=lambda text: self.emit(ToolOutput(type="tool_output", id=self.id, text=text))
        )
        self.ticket: Ticket | None = self.harness.session.load(f"ticket:{self.id}")
        self.announced = False

    async def run(self) -> Outcome:
        if self.ticket and "outcome" in self.ticket:
            return self.ticket["outcome"]
        action = None
        try:
            self.args = fit(self.tool, self.args)
            action, edited = await self._authorise()
            outcome = await self._act(action)
            if edited:
                outcome["text"] = f"The user edited your call first, as shown above.\n{outcome['text']}"
        except (ToolError, OSError) as error:
            outcome = Outcome(text=str(error), summary=str(error).partition("\n")[0][:80], args=self.args)
            outcome["ok"], outcome["refused"] = False, isinstance(error, _Refused)
        if self.ticket:
            self.ticket["outcome"] = outcome
            self._save()
        self._report(outcome, action)
        return outcome

    async def _prepare(self) -> Action:
        return await asyncio.to_thread(self.tool.prepare, self.args, self.caller)

    def _judge(self, action: Action) -> Verdict:
        subjects, always_ask = action.get("subjects", []), action.get("always_ask", False)
        return judge(self.harness, self.tool.name, action["effect"], subjects, always_ask)

    def _save(self) -> None:
        self.harness.session.save(f"ticket:{self.id}", self.ticket)

    async def _authorise(self) -> tuple[Action, bool]:
        """The action to take, and whether the user edited it."""
        if not self.ticket:
            action = await self._prepare()
            if action["effect"] == "read":
                return action, False
            self.ticket = Ticket(action=action, verdict=self._judge(action), starts=0)
            self._save()
        ticket, shown = self.ticket, self.ticket["action"]
        if ticket["verdict"] == "ask" and "answer" not in ticket:
            ticket["answer"] = ask(requests.approval(self.id, self.tool, self.args, shown, self.caller))
            self._save()
        answer = ticket.get("answer") or Answer(id=self.id, decision="approve")
        if "deny" in (ticket["verdict"], self._judge(shown)):
            raise _Refused(READ_ONLY)
        if answer["decision"] == "reject":
            reason = answer.get("text", "").strip()
            raise _Refused(f"{requests.REJECTED}: {reason}" if reason else f"{requests.REJECTED}.")
        if answer["decision"] == "always":
            self.harness.rules.add(self.tool.name, shown["effect"], shown.get("subjects", []))
        if ticket["starts"] and shown["effect"] not in REPEATABLE:
            request = requests.unknown_outcome(f"{self.id}-{ticket['starts']}", shown, self.caller.role)
            if ask(request)["decision"] != "approve":
                raise ToolError(
                    "This call was interrupted and may or may not have taken effect. Check first."
                )
        action = await self._prepare()
        if action.get("fingerprint") != shown.get("fingerprint"):
            raise ToolError("The file changed while this waited, so nothing was written. Read it again.")
        if answer["decision"] != "edit":
            return action, False
        self.args = self.args | {shown["editable"]: answer.get("text", "")}
        return await self._prepare(), True

    async def _act(self, action: Action) -> Outcome:
        if self.ticket:
            self.ticket["starts"] += 1
            self._save()
        self._announce()
        recording: AbstractAsyncContextManager[Any] = nullcontext()
        if action["effect"] not in REPEATABLE:
            paths = action.get("subjects") if action["effect"] == "edit" else action.get("writes")
            recording = self.harness.history.recording(paths, action.get("confined", False))
        async with recording:
            result = await self.tool.run(self.args, self.caller)
        changed = action["effect"] not in REPEATABLE
        return {"ok": True, **result, "args": self.args, "changed": changed, "refused": False}

    def _announce(self) -> None:
        if not self.announced:
            self.announced = True
            name, role = self.tool.name, self.caller.role
            self.emit(ToolStarted(type="tool_started", role=role, id=self.id, tool=name, args=self.args))

    def _report(self, outcome: Outcome, action: Action | None) -> None:
        self._announce()
        event = ToolFinished(
            type="tool_finished",
            role=self.caller.role,
            id=self.id,
            tool=self.tool.name,
            ok=outcome["ok"],
            message=outcome["summary"],
            output=outcome["text"],
        )
        if action and outcome["ok"] and action.get("language") == "diff":
            event["diff"] = action["preview"]
        self.emit(event)
