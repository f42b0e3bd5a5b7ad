"""A real `agent-tui cluster` on a free port. It needs the cluster extra, and a user who is not root."""

import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from agent_tui.server.token import stored_token


@dataclass
class Cluster:
    process: subprocess.Popen
    url: str
    key: str
    workers: list[int]


@contextmanager
def cluster(workspace, *options):
    command = [sys.executable, "-Pm", "agent_tui", "cluster", "--port", "0", "-C", workspace, *options]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = ""
            while "The key is in" not in said:
                line = process.stderr.readline()
                assert line, said
                said += line
            workers = [int(number) for number in re.findall(r"is process (\d+)", said)]
            yield Cluster(process, re.search(r"http://\S+", said)[0], stored_token(), workers)
        finally:
            process.terminate()
            process.communicate()
