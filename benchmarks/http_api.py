"""Runs many sessions at once, with many readers, and checks that no event is lost or reordered.

    python benchmarks/http_api.py [--sessions 20] [--readers 100]

It starts its own `agent-tui serve` and a scripted model server, both on loopback. Of each session's readers,
some drop their connection again and again, and some read nothing until the run is over.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import httpx
import psutil

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.ollama import Hold, ScriptedOllama

TOKEN = "benchmark"
STEPS = 12  # tool calls in each run
Events = list[dict[str, Any]]


async def read(http: httpx.AsyncClient, session: str, habit: str, over: asyncio.Event, arrive: Any) -> Events:
    events: Events = []
    while not events or events[-1]["type"] != "session_finished":
        resume = {"Last-Event-ID": str(events[-1]["seq"])} if events else {}
        async with http.stream("GET", f"/api/sessions/{session}/events", headers=resume) as response:
            if not events:
                arrive()
            if habit == "stalls":
                await over.wait()
            async for line in response.raise_for_status().aiter_lines():
                if line.startswith("data: "):
                    events.append(json.loads(line.removeprefix("data: ")))
                    if habit == "drops" and len(events) % 40 == 0:
                        break
    if habit != "stalls":
        over.set()
    return events


async def measure(url: str, hold: Hold, sessions: int, readers: int) -> dict[str, float]:
    limits, headers = httpx.Limits(max_connections=None), {"Authorization": f"Bearer {TOKEN}"}
    absent = readers

    def arrive() -> None:
        nonlocal absent
        absent -= 1
        if not absent:
            hold.release.set()  # the runs go on only once every reader is there

    async with httpx.AsyncClient(
        base_url=url, headers=headers, limits=limits, timeout=300, trust_env=False
    ) as http:
        start = time.monotonic()
        started = await asyncio.gather(
            *(http.post("/api/sessions", json={"task": "Add"}) for _ in range(sessions))
        )
        ids = [response.raise_for_status().json()["id"] for response in started]
        over = {session: asyncio.Event() for session in ids}
        habits = ["follows", "drops", "stalls", "follows", "follows"]
        plan = [(ids[n % sessions], habits[n // sessions % len(habits)]) for n in range(readers)]
        seen = await asyncio.gather(*(read(http, id, habit, over[id], arrive) for id, habit in plan))
        seconds = time.monotonic() - start
        stored = {id: (await http.get(f"/api/sessions/{id}")).json()["events"] for id in ids}
    return {
        "sessions": sessions,
        "readers": readers,
        "sessions that failed": sum(events[-1]["status"] != "success" for events in stored.values()),
        "events stored": sum(map(len, stored.values())),
        "events delivered": sum(map(len, seen)),
        "readers that saw anything else": sum(
            events != stored[id] or events[-1]["seq"] != len(events)
            for (id, _), events in zip(plan, seen, strict=True)
        ),
        "seconds": round(seconds, 1),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sessions", type=int, default=20)
    parser.add_argument("--readers", type=int, default=100, help="in all")
    args = parser.parse_args()

    def call(step: int) -> dict[str, Any]:
        return {"name": "calculate", "arguments": {"expression": f"{step} + 1"}}

    def reply(request: dict[str, Any]) -> Any:
        step = sum(message["role"] == "assistant" for message in request["messages"])
        return hold if step == 0 else call(step) if step < STEPS else "A word. " * 200

    hold, ollama = Hold(rest=json.dumps(call(0))), ScriptedOllama()
    ollama.capabilities, ollama.fallback = ["completion", "tools"], reply
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as workspace:
        environment = {"PATH": os.environ["PATH"], "HOME": home, "AGENT_TUI_TOKEN": TOKEN}
        settings = Path(home, ".config/agent-tui/config.toml")
        settings.parent.mkdir(parents=True)
        settings.write_text("native_tools = true\n")
        environment["XDG_CONFIG_HOME"] = str(settings.parents[1])
        options = ["--port", "0", "-g", "agent", "-m", "tiny", "--host", ollama.url, "-C", workspace]
        command = [sys.executable, "-m", "agent_tui", "serve", *options]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert server.stderr
                url = re.findall(r"http://\S+", server.stderr.readline())[0]
                figures = asyncio.run(measure(url, hold, args.sessions, args.readers))
                process = psutil.Process(server.pid)
                figures["server CPU seconds"] = round(sum(process.cpu_times()[:2]), 1)
                figures["server memory, MB"] = round(process.memory_info().rss / 1e6)
            finally:
                server.terminate()
    for name, value in figures.items():
        print(f"{name:32}{value:>10,}")
    return 1 if figures["sessions that failed"] or figures["readers that saw anything else"] else 0


if __name__ == "__main__":
    sys.exit(main())
