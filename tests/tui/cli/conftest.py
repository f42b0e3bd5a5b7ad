import os
import shlex
import subprocess
import sys

import pexpect
import pytest

from support.replies import large


class Cli:
    """The real command, in a process of its own. AGENT_TUI_TEST_COMMAND names an installed one."""

    def __init__(self, workspace):
        self.workspace = workspace
        self.command = shlex.split(os.environ.get("AGENT_TUI_TEST_COMMAND", "")) or [
            sys.executable,
            "-Pm",
            "agent_tui",
        ]

    def __call__(self, *args, stdin=""):
        command = [*self.command, *args]
        return subprocess.run(
            command, cwd=self.workspace, input=stdin, capture_output=True, text=True, timeout=120
        )

    def at_terminal(self, *args):
        program, *rest = self.command
        return pexpect.spawn(program, [*rest, *args], cwd=self.workspace, encoding="utf-8", timeout=120)


@pytest.fixture
def cli(workspace, ollama):
    large(ollama)
    return Cli(workspace)
