"""Installs conda-forge's programs into private folders, with no administrator."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.setup import hardware
from agent_tui_agents.models.setup.local import private_program
from agent_tui_agents.settings.folders import data_dir, private

if TYPE_CHECKING:
    import rattler

CHANNEL = "conda-forge"
OLLAMA = "ollama >=0.12.11"  # the first that gives token probabilities
OLDEST_CARD_FOR_CUDA_13 = 7.5  # a compute capability; newer drivers still serve the older cards

Chooser = Callable[["rattler.Gateway"], Awaitable["list[rattler.RepoDataRecord]"]]


async def install_ollama(announce: Callable[[str, bool, int], None]) -> str:
    """Returns the program's path. `announce` hears the version, whether it has CUDA, and the size."""

    async def choose(gateway: "rattler.Gateway") -> "list[rattler.RepoDataRecord]":
        records = await choose_build(gateway)
        ollama = next(record for record in records if record.name.normalized == "ollama")
        size = sum(record.size or 0 for record in records)
        announce(str(ollama.version), str(ollama.build).startswith("cuda"), size)
        return records

    await install("Ollama", private_program(), choose, "install it from https://ollama.com/download")
    return str(private_program())


async def install(name: str, program: Path, choose: Chooser, instead: str) -> None:
    """Makes the environment whose bin folder holds `program`. `instead` is the advice if that fails."""
    import rattler
    from filelock import FileLock

    private(data_dir())
    target = program.parents[1]
    folder = private(target.parent)
    with FileLock(folder / "install.lock"), TemporaryDirectory(dir=folder) as downloads:
        if program.exists():
            return
        cache, staged = folder / downloads / "cache", folder / downloads / "env"
        try:
            records = await choose(rattler.Gateway(cache_dir=cache))
            await rattler.install(
                records, staged, cache_dir=cache, alternative_target_prefix=target, show_progress=False
            )
        except Exception as error:  # rattler's errors share no narrower base
            raise Stop(
                f"Could not install {name} from conda-forge: {str(error).strip()}\n"
                f"Check the network, or {instead}."
            ) from None
        staged.rename(target)  # so an interrupted install never looks complete


async def choose_build(gateway: "rattler.Gateway") -> "list[rattler.RepoDataRecord]":
    """A CUDA build that the driver can run, if there is one. Left to itself, the solver may take either."""
    import rattler
    from rattler.exceptions import SolverError

    detected = rattler.VirtualPackage.detect(rattler.VirtualPackageOverrides.from_env())
    machine = [package.into_generic() for package in detected]
    driver = next((package.version for package in machine if package.name.normalized == "__cuda"), None)
    if driver is not None:
        specs = [f"{OLLAMA} cuda*", f"cuda-version <={driver}"]
        if any(card < OLDEST_CARD_FOR_CUDA_13 for card in hardware.ask_nvidia("compute_cap")):
            specs.append("cuda-version <13")
        with suppress(SolverError):
            return await rattler.solve([CHANNEL], specs, gateway=gateway, virtual_packages=machine)
    specs = [OLLAMA if sys.platform == "darwin" else f"{OLLAMA} cpu*"]  # there is no CUDA for a Mac
    return await rattler.solve([CHANNEL], specs, gateway=gateway, virtual_packages=machine)
