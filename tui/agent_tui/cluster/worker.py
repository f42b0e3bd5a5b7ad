"""`python -m agent_tui.cluster.worker SOCKET READY` is one Aegra server, on a socket that all workers share.

It makes the file READY once it takes requests.
"""

import os
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import langsmith
import uvicorn

from agent_tui.cluster import config
from agent_tui.server.guard import Guard

# The user's environment may set these otherwise.
DEFAULTS = {"BG_JOB_TIMEOUT_SECS": "86400", "WORKER_DRAIN_TIMEOUT": "3", "LOG_LEVEL": "WARNING"}
FIXED = {
    "AEGRA_CONFIG": config.FILE,
    "AEGRA_CHECKPOINT_DURABILITY": "sync",
    "REDIS_BROKER_ENABLED": "true",
    "OTEL_TARGETS": "",
}


class Worker(uvicorn.Server):
    ready: Path

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        if self.started:
            self.ready.touch()


def _aegra(variables: dict[str, str]) -> Any:
    """Aegra reads its settings on import. They must not stay, or a project's tests would get its database."""
    users = dict(os.environ)
    os.environ.update(DEFAULTS | users | FIXED | variables)
    from aegra_api.main import app

    os.environ.clear()
    os.environ.update(users)
    return app


def main(descriptor: int, ready: Path) -> None:
    langsmith.configure(enabled=False)  # whatever the environment says, nothing is uploaded
    given = config.read()
    # By itself, Aegra would take requests from any user of this machine and any web page.
    app = Guard(_aegra(given["variables"]), given["token"], hosts=())
    worker = Worker(
        uvicorn.Config(app, ws="none", lifespan="on", log_config=None, timeout_graceful_shutdown=2)
    )
    worker.ready = ready
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has shut down
        worker.run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
