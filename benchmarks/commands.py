"""Times the command line and the HTTP API, at a usual size and at ten times that. Needs no model.

python benchmarks/commands.py
"""

import asyncio
import os
import re
import shutil
import statistics
import subprocess
import time
from contextlib import contextmanager

import httpx
from bench import COMMAND, bench, long_session
from workspace import generate

from agent_tui_graphs.runtime.storage import sessions

RUNS = 3
TOKEN = "benchmark"
SIZES = ((100, 1000, 5000), (1000, 10_000, 50_000))  # sessions, events in one of them, and files


def seconds(work):
    def once():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(RUNS))


def command(*arguments):
    return lambda: subprocess.run([COMMAND, *map(str, arguments)], check=True, capture_output=True)


def multiply(session, count):
    info = sessions.find(session)
    for number in range(count):
        shutil.copytree(sessions.folder(session), sessions.folder(f"copy{number}"))
        sessions.write_info(info | {"id": f"copy{number}"})


@contextmanager
def serving(workspace):
    arguments = [COMMAND, "serve", "--port", "0", "-g", "agent", "-C", workspace]
    environment = os.environ | {"AGENT_TUI_TOKEN": TOKEN}
    with subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.findall(r"http://\S+", server.stderr.readline())[0]
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as http:
                yield http
        finally:
            server.terminate()


def run_over(http):
    session = http.post("/api/sessions", json={"task": "Say more."}).raise_for_status().json()["id"]
    with http.stream("GET", f"/api/sessions/{session}/events") as response:
        next(line for line in response.iter_lines() if '"session_finished"' in line)


def measure(stored, events, files):
    with bench() as (_, workspace):
        multiply(asyncio.run(long_session(workspace, 1)), stored - 2)
        long = asyncio.run(long_session(workspace, events))
        generate(workspace, files)
        jobs = {
            "`--help`": command("--help"),
            "`sessions list`": command("sessions", "list"),
            "`sessions export`": command("sessions", "export", long),
            "`run --resume`, one more turn": command("run", "--resume", long, "Go on."),
        }
        for graph in ("agent", "supervisor", "reflection", "tree", "plan"):
            options = ("-g", graph, "-C", workspace, "--approve", "all")
            jobs[f"`run -g {graph}`"] = command("run", "Write about cart.py.", *options)
        figures = {name: seconds(job) for name, job in jobs.items()}
        with serving(workspace) as http:
            requests = {
                "HTTP: a run, to its last event": lambda: run_over(http),
                "HTTP: the list of sessions": lambda: http.get("/api/sessions").raise_for_status(),
                "HTTP: the long session": lambda: http.get(f"/api/sessions/{long}").raise_for_status(),
            }
            return figures | {name: seconds(job) for name, job in requests.items()}


if __name__ == "__main__":
    usual, large = (measure(*size) for size in SIZES)
    headings = " | ".join("{:,} sessions, {:,} events, {:,} files".format(*size) for size in SIZES)
    print(f"| Seconds | {headings} |\n|---|---|---|")
    for name in usual:
        print(f"| {name} | {usual[name]:.2f} | {large[name]:.2f} |")
