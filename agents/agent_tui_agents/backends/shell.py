"""Runs commands: with a time limit, capped output, no input, and no secrets in or out."""

import asyncio
import codecs
import os
import shutil
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent_tui_agents.backends.inventory import surveyor
from agent_tui_agents.backends.masking import Mask
from agent_tui_agents.backends.protection import secret_files, secrets_elsewhere, store_files, untouchable
from agent_tui_agents.backends.sandbox import bubblewrap, confine
from agent_tui_agents.backends.secrecy import credential_stores, without_secrets
from agent_tui_agents.backends.workspace import PROTECTED, Workspace
from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.schema import Commands

REAPER = str(Path(__file__).with_name("reaper.py"))
HEAD, TAIL = 20_000, 80_000  # characters of output that are kept
MAX_COMMAND_BYTES = 100_000
SHOW_EVERY_S = 0.1
NOT_INTERACTIVE = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "PYTHONUNBUFFERED": "1",
}


@dataclass(frozen=True)
class Finished:
    code: int
    output: str
    timed_out: bool


class Output(asyncio.SubprocessProtocol):
    """Keeps the start and the end of what a process prints."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.head = self.tail = self.unshown = ""
        self.length = 0
        self.decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self.exited: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.drained: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        text = self.decoder.decode(data)
        space = HEAD - len(self.head)
        self.length += len(text)
        self.head += text[:space]
        self.tail = (self.tail + text[space:])[-TAIL:]
        self.unshown = (self.unshown + text)[-HEAD:]

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self.drained.set_result(None)

    def process_exited(self) -> None:
        self.exited.set_result(None)

    def text(self) -> str:
        lost = self.length - len(self.head) - len(self.tail)
        if not lost:
            return self.mask.hide(self.head + self.tail)
        return f"{self.mask.split(self.head)[0]}\n[{lost:,} characters left out]\n{self.mask.hide(self.tail)}"

    async def follow(self, show: Callable[[str], None] | None) -> None:
        """Until the process exits. Live output stops at the cap, since every piece of it is stored."""
        allowance = HEAD + TAIL
        while not self.exited.done():
            await asyncio.wait([self.exited], timeout=SHOW_EVERY_S if show else None)
            if self.exited.done():
                await asyncio.wait([self.drained], timeout=1)
            if show and self.unshown and allowance > 0:
                text, self.unshown = self.mask.split(self.unshown)
                if self.exited.done():
                    text += self.unshown
                if not text:
                    continue
                allowance -= len(text)
                show(text if allowance > 0 else f"{text}\n[The rest is shown when the command ends.]\n")


class Shell:
    def __init__(self, workspace: Workspace, settings: Commands) -> None:
        self.workspace = workspace
        self.settings = settings

    @property
    def sandboxed(self) -> bool:
        return self.settings.sandbox and bubblewrap() is not None

    async def run(
        self,
        command: str | list[str],
        *,
        timeout: float | None = None,
        show: Callable[[str], None] | None = None,
        confined: bool = True,
        instead: Path | None = None,
        borrow: Sequence[str] = (),
        protect: Collection[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Finished:
        """A list runs with no shell. `env` adds to the user's environment.

        `instead` stands in for the workspace, at the workspace's own path if there is a sandbox.
        `borrow` names relative paths of the real workspace, such as `.venv`, that it can read as well.
        `protect` names further ones that the sandbox keeps read-only, beside secrets and repositories.
        """
        words = [shutil.which("bash") or "sh", "-c", command] if isinstance(command, str) else command
        if not words or any("\0" in word or len(os.fsencode(word)) > MAX_COMMAND_BYTES for word in words):
            raise ToolError(f"A command must be text of at most {MAX_COMMAND_BYTES:,} bytes.")
        environment = {**without_secrets(os.environ), **NOT_INTERACTIVE, **(env or {})}
        instead = instead and instead.resolve()
        if confined and self.sandboxed:
            arguments, mask = await asyncio.to_thread(
                self._inside, words, environment, instead, borrow, protect
            )
        else:
            arguments, mask = await asyncio.to_thread(self._outside, words, instead, borrow)
        process, output = await asyncio.get_running_loop().subprocess_exec(
            lambda: Output(mask),
            *(sys.executable, "-I", "-S", REAPER, *arguments),
            stderr=asyncio.subprocess.STDOUT,
            cwd=instead or self.workspace.root,
            env=environment,
            start_new_session=True,
        )
        timed_out = False
        try:
            async with asyncio.timeout(timeout or self.settings.timeout):
                await output.follow(show)
        except TimeoutError:
            timed_out = True
        finally:
            if lifeline := process.get_pipe_transport(0):
                lifeline.close()
            await asyncio.wait([output.exited], timeout=10)
            await asyncio.wait([output.drained], timeout=1)
            process.close()
        return Finished(124 if timed_out else process.get_returncode() or 0, output.text(), timed_out)

    def _inside(
        self,
        words: list[str],
        env: Mapping[str, str],
        instead: Path | None,
        borrow: Sequence[str],
        protect: Collection[str],
    ) -> tuple[list[str], Mask]:
        """The reaper's arguments for a command in the sandbox, and the mask for its output."""
        workspace, inventory = self.workspace, surveyor(self.workspace).by_name()
        readable = secret_files(workspace, inventory)
        hidden = [*credential_stores(), *secrets_elsewhere(workspace, needed=readable)]
        protect = {*protect, *untouchable(inventory)}
        absent = [] if instead else [name for name in PROTECTED if not os.path.lexists(workspace.root / name)]
        line = confine(words, workspace, env, instead, borrow, protect, hidden)
        return [*absent, "--", *line], Mask(readable)

    def _outside(
        self, words: list[str], instead: Path | None, borrow: Sequence[str]
    ) -> tuple[list[str], Mask]:
        root = self.workspace.root
        for name in borrow:
            if instead and (root / name).exists() and not os.path.lexists(instead / name):
                (instead / name).parent.mkdir(parents=True, exist_ok=True)
                (instead / name).symlink_to(root / name)
        readable = secret_files(self.workspace, surveyor(self.workspace).by_name())
        return ["--", *words], Mask([*readable, *store_files()])
