"""Gets a server and a model. Nothing is downloaded without consent."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeRemainingColumn

from agent_tui.cli.terminal import BOLD, GREEN, YELLOW, attended, size, tell
from agent_tui.ui.state.choices import latin
from agent_tui.ui.text import one_line
from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server import Server
from agent_tui_agents.models.server.ollama import same_model
from agent_tui_agents.models.setup import hardware, hub, transfer
from agent_tui_agents.models.setup.install import install_ollama
from agent_tui_agents.models.setup.local import LocalServer, find_program, private_copy
from agent_tui_agents.models.setup.offers import FROM_HUB, best_offer
from agent_tui_agents.models.sizing import GIB
from agent_tui_agents.records import ModelRow
from agent_tui_agents.settings.load import load_settings
from agent_tui_graphs.protocol.commands import Launch


class FirstRun:
    def __init__(self, launch: Launch, yes: bool) -> None:
        self.settings = load_settings(launch).settings
        self.yes = yes

    def complete(self) -> None:
        self.get_server()
        if not asyncio.run(self._has_model()):
            self._get_model()

    def get_server(self) -> None:
        server = LocalServer(self.settings.host)
        if not server.possible or server.join():
            return
        server.start(find_program() or self._install())
        tell(f"Ollama runs at {server.url} until agent-tui ends.")

    def pull(self, name: str) -> None:
        with _progress_bar() as progress:
            transfer.pull(self.settings, name, progress)
        tell(f"{name} is installed.", GREEN)

    def import_model(self, source: str, name: str | None = None) -> None:
        name = name or hub.model_name(source)
        with _progress_bar() as progress:
            has_template = hub.import_model(self.settings, source, name, progress)
        tell(f"{name} is installed.", GREEN)
        if not has_template:
            tell(f"Ollama found no chat template for {name}. Give it one with `ollama create`.", YELLOW)

    def _install(self) -> str:
        tell("Ollama, which runs the models, is neither running nor installed.", BOLD)
        tell(f"A private copy from conda-forge can go in {private_copy()}.")
        tell("It is a download of tens of megabytes, or about 1 GB with NVIDIA support.")
        self._consent("Install it?", "install Ollama from https://ollama.com/download")
        return asyncio.run(install_ollama(_announce_build))

    async def _has_model(self) -> bool:
        server = Server(self.settings)
        try:
            installed = await server.models()
            if wanted := self.settings.model:
                return any(same_model(row["name"], wanted) for row in installed)
            return any([await _chats(server, row) for row in installed])
        finally:
            await server.close()

    def _get_model(self) -> None:
        instead = "get a model with `agent-tui models pull NAME` or `agent-tui models import OWNER/REPO`"
        if named := self.settings.model:
            self._consent(f"{named} is not installed. Download it?", instead)
            return self.pull(named)
        memory = hardware.memory_of(self.settings.host)
        offer = best_offer(memory)
        tell("No chat model is installed yet.", BOLD)
        if memory.gpu_holds(offer.size):
            room = f"{memory.graphics / GIB:.0f} GB of graphics memory"
        else:
            room = f"{memory.system / GIB:.0f} GB of memory"
        tell(f"{offer.name} suits a machine with {room}. {offer.expect}")
        self._consent(f"Download {offer.name} ({size(offer.size)})?", instead)
        try:
            return self.pull(offer.name)
        except Stop as error:
            tell(str(error), YELLOW)
        tell(f"If this network blocks Ollama's registry, Hugging Face has {FROM_HUB.name}.", BOLD)
        tell(FROM_HUB.expect)
        self._consent(
            f"Download it ({size(FROM_HUB.size)}; converting it needs 12 GB of disk for a while)?", instead
        )
        return self.import_model(FROM_HUB.name)

    def _consent(self, question: str, instead: str) -> None:
        if self.yes:
            return tell(f"{question} Yes, as --yes was given.")
        if not attended():
            raise Stop(f"Nothing was downloaded, as nobody could be asked. Add --yes, or {instead}.")
        tell(f"{question} [y/N] ", BOLD, end="")
        if latin(sys.stdin.readline().strip()) not in ("y", "yes"):
            raise Stop(f"Nothing more was downloaded. Run `agent-tui setup` when ready, or {instead}.")
        return None


def _announce_build(version: str, cuda: bool, total: int) -> None:
    if not cuda and hardware.ask_nvidia("memory.total"):
        tell(
            "conda-forge has no build for this NVIDIA card and driver, so models will run on the CPU.", YELLOW
        )
        tell("To use the card, install Ollama from https://ollama.com/download.", YELLOW)
    tell(f"Downloading Ollama {version}{' for NVIDIA cards' if cuda else ''} ({size(total)})…")


async def _chats(server: Server, row: ModelRow) -> bool:
    return not row["remote"] and "completion" in (await server.describe(row["name"])).capabilities


@contextmanager
def _progress_bar() -> Iterator[transfer.Progress]:
    """One bar, for the current step. Without a terminal, a line for each step."""
    text = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), text, BarColumn(), TextColumn("{task.fields[bytes]}"), TimeRemainingColumn()
    drawn = sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not drawn) as bar:
        task = bar.add_task("connecting", total=None, bytes="")

        def advance(step: str, done: int, total: int) -> None:
            nonlocal task
            label = one_line(step, 36)
            if label != bar.tasks[0].description:
                bar.remove_task(task)
                task = bar.add_task(label, total=total or None, bytes="")
                if not drawn:
                    tell(one_line(step))
            bar.update(task, completed=done, bytes=f"{size(done)} of {size(total)}" if total > 1e6 else "")

        yield advance
