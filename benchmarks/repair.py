"""Measures how many broken projects the repair loop mends within a time limit.

    python benchmarks/repair.py TASKS --model smollm2:1.7b

TASKS holds one folder for each project. A project counts as solved when the test command fails before the
run and passes after it, with its test files unchanged. The folders themselves are never written.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from agent_tui_agents.context.outline import TEST_FILE

TASK = "Fix the bug so that the tests pass."
CHECK_SECONDS = 60


class Result(NamedTuple):
    solved: bool
    seconds: float
    candidates: int
    tokens: int


def passes(command: str, folder: Path) -> bool:
    limited = ["env", "PYTHONDONTWRITEBYTECODE=1", "timeout", str(CHECK_SECONDS), "sh", "-c", command]
    return subprocess.run(limited, cwd=folder, capture_output=True).returncode == 0


def test_files(folder: Path) -> dict[Path, bytes]:
    tests = (path for path in folder.rglob("*") if TEST_FILE.search(path.relative_to(folder).as_posix()))
    return {path: path.read_bytes() for path in tests if path.is_file()}


def measure(task: Path, options: argparse.Namespace, passed_on: list[str]) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(task, Path(scratch, task.name), symlinks=True))
        if passes(options.test, folder):
            sys.exit(f"`{options.test}` already passes in {task}, so there is nothing to measure.")
        before = test_files(folder)
        command = [str(Path(sys.executable).with_name("agent-tui")), "run", TASK, "--json", "-g", "repair"]
        command += ["-C", str(folder), "--test", options.test, "--approve", "edits"]
        started = time.monotonic()
        run = subprocess.run(
            [*command, "--timeout", str(options.seconds), *passed_on], capture_output=True, text=True
        )
        seconds = time.monotonic() - started
        events = [json.loads(line) for line in run.stdout.splitlines()]
        if not any(event["type"] == "attempt_started" for event in events):
            sys.exit(f"The run did not start: {run.stderr or events[-1]['summary']}")
        if options.events:
            options.events.mkdir(parents=True, exist_ok=True)
            (options.events / f"{task.name}.jsonl").write_text(run.stdout)
        solved = seconds <= options.seconds and test_files(folder) == before and passes(options.test, folder)
    candidates = sum(event["type"] == "changes_applied" and not event["final"] for event in events)
    tokens = sum(event["tokens"] for event in events if event["type"] == "model_text")
    return Result(solved, seconds, candidates, tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `agent-tui run`.")
    parser.add_argument("tasks", type=Path, help="a folder of project folders")
    parser.add_argument("--test", default="pytest -q", help="the command that must pass")
    parser.add_argument("--seconds", type=float, default=90, help="the limit for each project")
    parser.add_argument("--events", type=Path, help="keep each run's events in this folder")
    options, passed_on = parser.parse_known_args()
    tasks = sorted(path for path in options.tasks.glob("*") if path.is_dir())
    if not tasks:
        parser.error(f"{options.tasks} holds no project folders")
    print("| Task | Solved | Seconds | Candidates | Tokens written |\n|---|---|---|---|---|")
    results = []
    for task in tasks:
        results.append(result := measure(task, options, passed_on))
        solved = "yes" if result.solved else "no"
        print(
            f"| {task.name} | {solved} | {result.seconds:.0f} | {result.candidates} | {result.tokens} |",
            flush=True,
        )
    times = [result.seconds for result in results if result.solved]
    median = f", in a median of {statistics.median(times):.0f} s" if times else ""
    print(f"\nSolved {len(times)} of {len(results)} within {options.seconds:.0f} s each{median}.")


if __name__ == "__main__":
    main()
