"""Installs conda-forge's Ollama into a private folder. It needs no administrator and touches nothing else."""

from collections.abc import Callable
from tempfile import TemporaryDirectory

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.setup.local import private_copy, private_program
from agent_tui_agents.settings.folders import data_dir, private


async def install_ollama(announce: Callable[[str, int], None]) -> str:
    """Returns the program's path. `announce` hears the version and the download's size."""
    import rattler
    from filelock import FileLock

    private(data_dir())
    folder = private(private_copy())
    with FileLock(folder / "install.lock"), TemporaryDirectory(dir=folder) as downloads:
        if private_program().exists():
            return str(private_program())
        cache, staged = folder / downloads / "cache", folder / downloads / "env"
        target = private_program().parents[1]
        try:
            # With this machine's virtual packages, the solver picks a CUDA build only where it can run.
            records = await rattler.solve(
                ["conda-forge"],
                ["ollama"],
                gateway=rattler.Gateway(cache_dir=cache),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            ollama = next(record for record in records if record.name.normalized == "ollama")
            announce(str(ollama.version), sum(record.size or 0 for record in records))
            await rattler.install(
                records, staged, cache_dir=cache, alternative_target_prefix=target, show_progress=False
            )
        except Exception as error:  # rattler's errors share no narrower base
            raise Stop(
                f"Could not install Ollama from conda-forge: {str(error).strip()}\n"
                "Check the network, or install it from https://ollama.com/download."
            ) from None
        staged.rename(target)  # so an interrupted install never looks complete
    return str(private_program())
