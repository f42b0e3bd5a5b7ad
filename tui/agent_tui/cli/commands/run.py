"""`agent-tui run`: one task, without the UI."""

import asyncio
import shlex
import signal
import time
from argparse import Namespace

from agent_tui.cli import approve
from agent_tui.cli.arguments import first_send, launch_of
from agent_tui.cli.local_server import prepare
from agent_tui.cli.progress import Progress
from agent_tui.cli.standard_input import task_with_input
from agent_tui.cli.terminal import UNTRUSTED, YELLOW, Exit, attended, result, result_json, tell
from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_graphs.protocol.child import ChildLink
from agent_tui_graphs.protocol.commands import Send
from agent_tui_graphs.protocol.events import Event, SessionFinished
from agent_tui_graphs.protocol.link import Link, Message, Opened, Refused

CANCEL_SECONDS = 5
EXITS = {"success": Exit.OK, "failed": Exit.FAILED, "waiting": Exit.WAITING, "cancelled": Exit.CANCELLED}


def main(args: Namespace) -> int:
    send = first_send(args, task_with_input(args.task, args.timeout))
    if send is None and args.resume is None:
        raise UsageError('Give a task, as in: agent-tui run "Explain cart.py"')
    launch = launch_of(args)
    launch["unattended"] = not attended()
    prepare(launch)
    return asyncio.run(Run(ChildLink(launch), send, args.answer, args.interrupted, args.json).follow())


class Run:
    def __init__(
        self, link: Link, send: Send | None, answer: str | None, interrupted: str | None, as_json: bool
    ) -> None:
        self.link, self.send, self.answer, self.as_json = link, send, answer, as_json
        self.interrupted, self.mode = interrupted, "ask"
        self.session, self.seq, self.progress = "", 0, Progress()
        self.server = ""
        self.started = self.cancelling = False
        self.waiting: dict[str, ApprovalRequested] = {}
        self.answered: set[str] = set()  # sent, and not yet confirmed
        self.prompt: tuple[str, asyncio.Task[None]] | None = None

    async def follow(self) -> int:
        reading = asyncio.create_task(self._read())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._cancel, reading)
        try:
            return await reading
        except asyncio.CancelledError:
            tell("Cancelled.")
            return Exit.CANCELLED
        finally:
            await self.link.close()

    def _cancel(self, reading: asyncio.Task[int]) -> None:
        """The engine gets a moment to record the cancellation, unless the user insists."""
        patience = CANCEL_SECONDS if self.started and not self.cancelling else 0
        asyncio.get_running_loop().call_later(patience, reading.cancel)
        self.cancelling = True
        self.link.send({"type": "cancel"})

    async def _read(self) -> int:
        async for batch in self.link.messages():
            for message in batch:
                if (code := self._handle(message)) is not None:
                    return code
            self._ask_next()
        raise Stop("The engine ended before the run did. Try `agent-tui doctor`.")

    def _handle(self, message: Message) -> int | None:
        match message["type"]:
            case "ready":
                self.mode, self.server = message["approve"], message.get("server", "")
                if message.get("untrusted") and not self.session:
                    tell(UNTRUSTED, YELLOW)
            case "opened":
                return self._begin(message)
            case "refused":
                return self._refused(message)
            case "reply":
                pass
            case _:
                return self._event(message)
        return None

    def _refused(self, refused: Refused) -> int | None:
        reason = refused["message"]
        if self.answered and attended() and not refused["fatal"]:
            tell(reason, YELLOW)  # a mistyped answer, so ask again
            self.answered.clear()
            return None
        if refused["usage"]:
            raise UsageError(reason)
        if self.as_json:  # a script can count on a last event, even when the run could not start
            stamp = {"seq": self.seq + 1, "session": self.session, "time": time.time(), "message": reason}
            result_json({**stamp, "type": "session_finished", "status": "failed", "summary": reason})
        raise Stop(reason)

    def _begin(self, opened: Opened) -> int | None:
        self.session = opened["session"]
        for event in opened["events"]:
            self._track(event)
        if opened["events"] and (last := opened["events"][-1])["type"] == "notice":
            tell(last["message"], YELLOW)  # such as damage that was found on opening
        if self.send:
            self.link.send(self.send)
        elif opened["unfinished"] or self.waiting:
            if not self._give_answer():
                self.link.send({"type": "continue"})
        else:
            ends = [event for event in opened["events"] if event["type"] == "session_finished"]
            if not ends:
                raise UsageError(f"Session {self.session} has nothing to go on with. Give a task.")
            return self._event(ends[-1])
        return None

    def _event(self, event: Event) -> int | None:
        self.started = True
        self._track(event)
        if self.as_json:
            result_json(event)
        elif line := self.progress.describe(event):
            tell(*line)
        if event["type"] == "approval_requested" and attended():
            self._give_answer()
        if event["type"] == "paused" and attended():  # where nobody attends, the engine goes on by itself
            self.link.send({"type": "continue"})
        # With nobody to ask, the engine first ends the run as waiting; an answer then starts it again.
        if event["type"] == "session_finished" and not (event["status"] == "waiting" and self._give_answer()):
            self._report(event)
            return EXITS[event["status"]]
        return None

    def _track(self, event: Event) -> None:
        self.seq = event["seq"]
        if event["type"] == "approval_requested":
            self.waiting[event["id"]] = event
        elif event["type"] == "approval_resolved":
            self.waiting.pop(event["id"], None)
            self.answered.discard(event["id"])

    def _give_answer(self) -> bool:
        """`--answer` and `--interrupted` are for one request each. `--answer` never approves an action."""
        for request in self.waiting.values():
            if self.interrupted and request["kind"] == "unknown_outcome":
                decision: Decision = "approve" if self.interrupted == "repeat" else "reject"
                self.link.send({"type": "answer", "id": request["id"], "decision": decision})
                self.answered.add(request["id"])
                self.interrupted = None
                return True
            if self.answer is not None and request["kind"] in ("input", "question"):
                self.link.send(
                    {"type": "answer", "id": request["id"], "decision": "respond", "text": self.answer}
                )
                self.answered.add(request["id"])
                self.answer = None
                return True
        return False

    def _ask_next(self) -> None:
        if self.prompt and (self.prompt[1].done() or self.prompt[0] not in self.waiting):
            self.prompt[1].cancel()
            self.prompt = None
        if (
            self.started
            and self.waiting
            and attended()
            and not (self.prompt or self.answered or self.cancelling)
        ):
            request = next(iter(self.waiting.values()))
            self.prompt = request["id"], asyncio.create_task(self._ask(request))

    async def _ask(self, request: ApprovalRequested) -> None:
        try:
            self.link.send(await approve.ask(request))
            self.answered.add(request["id"])
        except EOFError:
            self.cancelling = True
            self.link.send({"type": "cancel"})

    def _report(self, end: SessionFinished) -> None:
        if end["status"] == "success" or end.get("answered"):
            if end["status"] == "failed":
                tell("Not everything was done.", YELLOW)
            if not self.as_json:
                result(end["summary"])
            return
        if end["status"] == "waiting" and not self.as_json:
            for request in self.waiting.values():
                approve.show(request)
        tell(end["summary"], YELLOW)
        if end["status"] != "failed":
            tell(f"Go on with: {self._next_command()}")

    def _next_command(self) -> str:
        where = f" --server {shlex.quote(self.server)}" if self.server else ""
        resume = f"agent-tui run{where} --resume {self.session}"
        same_mode = resume if self.server or self.mode == "ask" else f"{resume} --approve {self.mode}"
        requests = self.waiting.values()
        kinds = {request["kind"] for request in requests}
        if not kinds:
            return same_mode
        if "unknown_outcome" in kinds:
            return f"{same_mode} --interrupted skip\nTo run it again, give `repeat` in place of `skip`."
        if kinds & {"input", "question"}:
            return f"{same_mode} --answer JSON"
        if self.server or self.mode == "all" or not all(map(_follows_the_mode, requests)):
            return f"{same_mode}\nRun that at a terminal, as no option can give this answer."
        edits = all(request.get("effect") == "edit" for request in requests)
        return f"{resume} --approve {'edits' if edits else 'all'}"


def _follows_the_mode(request: ApprovalRequested) -> bool:
    return request["kind"] == "plan" or ("effect" in request and not request.get("always_ask"))
