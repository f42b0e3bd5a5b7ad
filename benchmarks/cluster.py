"""Runs sessions at once on `agent-tui cluster`, kills one of its two workers, and checks every effect.

    python benchmarks/cluster.py [--sessions 20] [--approve ask|all]

Each session runs three commands that are not safe to repeat: each adds a line to a ledger, then waits.
The worker is killed with SIGKILL while it runs some of them. The client approves every command, and answers
"skip it" when asked about one that was cut short. A scripted Ollama stands in for the model.
"""

import argparse
import asyncio
import re
import sys
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

import httpx
import psutil
from bench import bench
from langgraph_sdk import get_client

from support.cluster import cluster
from support.replies import call, native

COMMANDS = 3
ANSWER = "The ledger is kept."
PATIENCE = 300


@dataclass
class Session:
    name: str
    skipped: list[str] = field(default_factory=list)  # the lines of commands that were cut short
    failed_runs: int = 0
    messages: list[dict] = field(default_factory=list)
    ended: float = 0

    @property
    def lines(self):
        return [f"{self.name}-{number}" for number in range(COMMANDS)]

    @property
    def answered(self):
        said = [message["content"] for message in self.messages]
        return len(said) == 2 and said[1].startswith(ANSWER)


def reply(request):
    """Depends on the request alone, so a call that is repeated after the kill gets the same reply."""
    time.sleep(0.5)
    name = re.search(r"session-\d+", str(request["messages"]))[0]
    taken = sum(message["role"] == "tool" for message in request["messages"])
    if taken == COMMANDS:
        return ANSWER
    return native(call("execute", command=f"echo {name}-{taken} >> ledger; sleep 2"))


async def advance(client, thread, session):
    """Does the next thing that the thread needs. It holds no state, so it can follow a dropped request."""
    runs = await client.runs.list(thread, limit=100)
    session.failed_runs = sum(run["status"] in ("error", "timeout") for run in runs)
    if session.failed_runs:
        session.ended = time.monotonic()
    elif not runs:
        task = {"role": "user", "content": f"Keep the ledger of {session.name}"}
        await client.runs.create(thread, "agent", input={"messages": [task]})
    elif not any(run["status"] in ("pending", "running") for run in runs):
        state = await client.threads.get_state(thread)
        if answers := {each["id"]: decide(each["value"], session) for each in state["interrupts"]}:
            await client.runs.create(thread, "agent", command={"resume": answers})
        else:
            session.messages, session.ended = state["values"]["messages"], time.monotonic()


def decide(request, session):
    if request["kind"] != "unknown_outcome":
        return {"id": request["id"], "decision": "approve"}
    session.skipped += re.findall(r"session-\d+-\d+", request["preview"])
    return {"id": request["id"], "decision": "reject"}


async def drive(client, session):
    thread = (await client.threads.create())["thread_id"]
    while not session.ended:
        with suppress(httpx.TransportError):  # the killed worker had this connection
            await advance(client, thread, session)
        await asyncio.sleep(0.5)


async def kill_at_work(workers, ledger, sessions):
    """Waits for the middle of the work. Returns the time, and how many commands the worker was running."""
    while True:
        await asyncio.sleep(0.1)
        if ledger.exists() and len(ledger.read_text().split()) > sessions * COMMANDS / 2:
            for worker in map(psutil.Process, workers):
                if running := len(worker.children()):
                    worker.kill()
                    return time.monotonic(), running


async def measure(served, ledger, count):
    client = get_client(url=served.url, api_key=served.key)
    sessions, began = [Session(f"session-{number}") for number in range(count)], time.monotonic()
    async with asyncio.timeout(PATIENCE):
        (killed, running), *_ = await asyncio.gather(
            kill_at_work(served.workers, ledger, count), *(drive(client, session) for session in sessions)
        )
    written = Counter(ledger.read_text().split())
    skipped = {line for session in sessions for line in session.skipped}
    lost = [line for session in sessions for line in session.lines if line not in {*written, *skipped}]
    repeated = sum(times - 1 for times in written.values())
    answered = sum(session.answered for session in sessions)
    last = max(session.ended for session in sessions)
    figures = {
        "Sessions that finished, with one answer": f"{answered} of {count}",
        "Runs that failed": sum(session.failed_runs for session in sessions),
        "Commands that took effect": f"{len(written)} of {count * COMMANDS}",
        "Effects repeated": repeated,
        "Effects lost without a question": len(lost),
        "Commands running in the killed worker": running,
        "Commands put to the client as cut short": len(skipped),
        "From the start to the kill": f"{killed - began:.0f} s",
        "From the kill to the last answer": f"{last - killed:.0f} s",
    }
    print("| Measure | Result |\n|---|---|")
    for name, value in figures.items():
        print(f"| {name} | {value} |")
    return answered == count and not repeated and not lost


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sessions", type=int, default=20)
    parser.add_argument("--approve", choices=["ask", "all"], default="ask")
    args = parser.parse_args()
    with bench() as (ollama, workspace), cluster(workspace, "--approve", args.approve) as served:
        ollama.fallback = reply
        passed = asyncio.run(measure(served, workspace / "ledger", args.sessions))
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
