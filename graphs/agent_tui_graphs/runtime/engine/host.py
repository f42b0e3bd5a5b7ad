"""What an engine may ask of the process that it runs in."""

from typing import Protocol

from agent_tui_graphs.runtime.engine.launching import Setup


class Host(Protocol):
    """The process, when the engine has one to itself."""

    def admit(self, setup: Setup, reload: bool = False) -> None:
        """Raises `Restart` if this process cannot load the graph of `setup`."""

    def started(self) -> None: ...

    def printed(self, keep: bool = False) -> bytes:
        """What went to the standard streams since it was last taken. With `keep`, it is only read."""
