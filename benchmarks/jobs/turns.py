"""Runs a job's turns through the agent's command line."""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Turn:
    task: str
    answer: str
    stderr: str
    exit_code: int | None  # None when the time ran out
    seconds: float


def environment(homes):
    variables = dict(os.environ)
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    for name in ("CONFIG", "DATA", "STATE", "CACHE"):
        home = homes / name.lower()
        home.mkdir(parents=True)
        variables[f"XDG_{name}_HOME"] = str(home)
    return variables


def command_line(template, task, session):
    words = []
    for word in shlex.split(template):
        if session and "{task}" in word:
            words += ["--resume", session]
        words.append(word.replace("{task}", task))
    return words


def stop(process):
    """Gives the process a moment to end its children, then ends what is left of its group."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(5)


def run_turn(task, words, folder, variables, limit):
    # Files, not pipes: a child that outlived the agent would hold a pipe open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.monotonic()
        process = subprocess.Popen(
            words,
            cwd=folder,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            start_new_session=True,
        )
        try:
            exit_code = process.wait(limit)
        except subprocess.TimeoutExpired:
            exit_code = None
        finally:
            seconds = time.monotonic() - started
            stop(process)
        return Turn(task, contents(stdout), contents(stderr), exit_code, seconds)


def contents(file):
    file.seek(0)
    return file.read().decode(errors="replace")


def converse(tasks, template, folder, homes, limit):
    """Runs the tasks in one session, up to the first that does not succeed."""
    variables = environment(homes)
    turns, session = [], None
    for task in tasks:
        turn = run_turn(task, command_line(template, task, session), folder, variables, limit)
        turns.append(turn)
        if turn.exit_code != 0:
            break
        if header := re.search(r"· session (\S+)", turn.stderr):
            session = header[1]
    return turns
