"""Breaks a running session at seeded points, and checks that it opens and finishes with no effect repeated.

    python benchmarks/crashes.py [--points 200] [--fault kill|full-disk] [--seed 1]

A point is one Python function call, drawn from all that an unbroken run makes in any thread. There the
process is killed with SIGKILL, or every write to a file starts to fail. The task runs two commands that are
not safe to repeat, one of them in a subagent, and writes a file. A scripted Ollama stands in for the model.
"""

import argparse
import asyncio
import itertools
import json
import multiprocessing
import os
import random
import resource
import signal
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from agent_tui_graphs.runtime.storage import sessions
from support.engine import Driver, Refusal, open_engine
from support.ollama import ScriptedOllama
from support.replies import ANSWER, call, choose_plain_loop, native, with_tools

TASK = "Keep the ledger"
STEPS = [
    call("execute", command="echo first >> ledger"),
    call("task", description="Add a line"),
    call("write_file", path="note.txt", content="kept\n"),
]
SUBAGENT_STEP = call("execute", command="echo second >> ledger")
FORK = multiprocessing.get_context("fork")  # so that no point pays for the imports


def reply(request):
    """Depends on the request alone, as a model's reply does, so a repeated call gets the same one."""
    if "format" in request:
        return ANSWER if "echo second" in json.dumps(request["messages"]) else SUBAGENT_STEP
    taken = sum(message["role"] == "tool" for message in request["messages"])
    return native(STEPS[taken]) if request.get("tools") and taken < len(STEPS) else "It is done."


def serve(address):
    server = with_tools(ScriptedOllama())
    server.fallback = reply
    address.send(server.url)
    signal.pause()


def took_effect(request, workspace):
    """What a user does when asked about an unknown outcome: look."""
    ledger = workspace / "ledger"
    word = next((word for word in ("first", "second") if word in request["preview"]), None)
    return (ledger.exists() and word in ledger.read_text()) if word else (workspace / "note.txt").exists()


async def attend(engine: Driver, workspace: Path, report):
    """Answers approvals until the run ends, and reports each event as soon as a user could have seen it."""
    while True:
        message = await engine.next()
        if "seq" in message:
            report.send(message["seq"])
        if message["type"] == "approval_requested":
            unknown = message["kind"] == "unknown_outcome"
            engine.answer(message, "reject" if unknown and took_effect(message, workspace) else "approve")
        elif message["type"] == "refused":
            raise Refusal(message["message"])
        elif message["type"] == "session_finished":
            return message


async def drive(workspace: Path, report, arm=lambda: None):
    earlier = {"resume": ""} if sessions.listed() else {}
    async with open_engine(workspace, earlier, graph="agent") as engine:
        opened = engine.of("opened")[0]
        arm()
        if opened["unfinished"]:
            engine.send("continue")
        elif not opened["events"]:
            engine.send("send", text=TASK)
        else:
            return
        await attend(engine, workspace, report)


def broken_run(workspace: Path, report, point: int, fault: str):
    calls = itertools.count()

    def count(frame, event, argument):
        if event == "call" and next(calls) == point:
            if fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    armed = []
    threading.setprofile(lambda *where: armed and count(*where))
    sys.stderr = sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    try:
        asyncio.run(drive(workspace, report, lambda: (armed.append(True), sys.setprofile(count))))
    finally:
        report.send({"calls": next(calls)})


def in_process(target, workspace, *args):
    """Returns what the process reported."""
    reader, writer = FORK.Pipe(duplex=False)
    process = FORK.Process(target=target, args=(workspace, writer, *args))
    process.start()
    process.join()
    writer.close()
    reports = []
    try:
        while reader.poll():
            reports.append(reader.recv())
    except EOFError:
        pass
    return reports


def faults_in(workspace: Path) -> tuple[list[str], bool]:
    events = sessions.events(sessions.listed()[0]["id"])
    kinds = Counter(event["type"] for event in events)
    ledger, note = workspace / "ledger", workspace / "note.txt"
    checks = {
        "each command ran once": ledger.exists() and ledger.read_text() == "first\nsecond\n",
        "the file is whole": note.exists() and note.read_text() == "kept\n",
        "the run finished": events[-1].get("status") == "success",
        "the task is there once": kinds["user_message"] == 1,
        "no number is missing": [event["seq"] for event in events] == list(range(1, len(events) + 1)),
        "nothing is left open": all(
            kinds[f"{thing}_started"] == kinds[f"{thing}_finished"] for thing in ("session", "node", "model")
        ),
    }
    asked = any(event.get("kind") == "unknown_outcome" for event in events)
    return [name for name, holds in checks.items() if not holds], asked


def new_home(folder: str) -> Path:
    """Returns an empty workspace."""
    for name in ("CONFIG", "DATA", "CACHE", "STATE"):
        os.environ[f"XDG_{name}_HOME"] = f"{folder}/{name}"
    choose_plain_loop()
    Path(folder, "project").mkdir()
    return Path(folder, "project")


def trial(point: int, fault: str) -> tuple[list[str], bool, int]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = new_home(folder)
        reports = in_process(broken_run, workspace, point, fault)
        shown = [seq for seq in reports if isinstance(seq, int)]
        saved = len(sessions.events(found[0]["id"])) if (found := sessions.listed()) else 0
        in_process(lambda *args: asyncio.run(drive(*args)), workspace)
        faults, asked = faults_in(workspace)
        if fault == "kill" and shown and saved < shown[-1]:
            faults.append("every event that was shown is stored")
        return faults, asked, reports[-1]["calls"] if reports and isinstance(reports[-1], dict) else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--points", type=int, default=200)
    parser.add_argument("--fault", choices=["kill", "full-disk"], default="kill")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    reader, writer = FORK.Pipe(duplex=False)
    FORK.Process(target=serve, args=(writer,), daemon=True).start()
    os.environ.update(OLLAMA_HOST=reader.recv(), OLLAMA_MODEL="tiny")
    warm_up()
    faults, _, calls = trial(-1, options.fault)
    failed, questions = {"unbroken": faults} if faults else {}, 0
    for point in sorted(random.Random(options.seed).sample(range(calls), options.points)):
        faults, asked, _ = trial(point, options.fault)
        questions += asked
        if faults:
            failed[str(point)] = faults
    print(json.dumps({**vars(options), "calls": calls, "unknown_outcomes": questions, "failed": failed}))
    return bool(failed)


def warm_up() -> None:
    """One run in this process, so that the points fall in the work and not in imports."""
    with tempfile.TemporaryDirectory() as folder:
        unread, report = FORK.Pipe(duplex=False)
        asyncio.run(drive(new_home(folder), report))
        unread.close()


if __name__ == "__main__":
    sys.exit(main())
