"""PostgreSQL and Redis for one cluster. They listen only on sockets in a private folder."""

import asyncio
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler

from agent_tui.cluster.processes import Child, stop
from agent_tui_agents.errors import Stop
from agent_tui_agents.models.setup.install import CHANNEL, install
from agent_tui_agents.settings.folders import data_dir

PROGRAMS = ("initdb", "postgres", "pg_isready", "redis-server")
PACKAGES = ("postgresql >=16", "redis-server >=7")
CONNECTIONS_PER_WORKER = 50  # what Aegra's two pools may open
OWNER = "aegra"


@dataclass
class Databases:
    children: list[Child]
    variables: dict[str, str]  # that lead Aegra to them


def find_programs(announce: Callable[[int], None]) -> dict[str, str]:
    """Our own copies if there are any, else those on the PATH. `announce` hears a download's size."""
    ours = data_dir() / "cluster" / "env" / "bin"

    async def choose(gateway: rattler.Gateway) -> list[rattler.RepoDataRecord]:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve([CHANNEL], PACKAGES, gateway=gateway, virtual_packages=machine)
        announce(sum(record.size or 0 for record in records))
        return records

    if not ours.exists():
        found = {name: path for name in PROGRAMS if (path := shutil.which(name))}
        if len(found) == len(PROGRAMS):
            return found
        instead = f"put {', '.join(PROGRAMS)} on the PATH"
        asyncio.run(install("PostgreSQL and Redis", ours / "postgres", choose, instead))
    return {name: str(ours / name) for name in PROGRAMS}


@contextmanager
def running(programs: dict[str, str], folder: Path, workers: int) -> Iterator[Databases]:
    data, children = folder / "postgresql", []
    if not data.exists():
        _create(programs["initdb"], data)
    with TemporaryDirectory() as sockets:  # a socket's path must be short
        redis_socket = Path(sockets, "redis")
        postgres = [programs["postgres"], "-D", str(data), "-h", "", "-k", sockets, "-p", "5432"]
        postgres += ["-N", str(CONNECTIONS_PER_WORKER * (workers + 1))]
        is_ready = [programs["pg_isready"], "-h", sockets, "-p", "5432", "-U", OWNER, "-d", "postgres", "-q"]
        # Redis keeps nothing: Aegra queues again whatever PostgreSQL lists as unfinished.
        redis = [programs["redis-server"], "--port", "0", "--unixsocket", str(redis_socket), "--save", ""]
        try:
            children.append(Child("PostgreSQL", postgres, folder))
            children[-1].wait_until(lambda: subprocess.call(is_ready) == 0)
            children.append(Child("Redis", redis, folder))
            children[-1].wait_until(redis_socket.exists)
            variables = {
                "DATABASE_URL": f"postgresql://{OWNER}@/postgres?host={sockets}&port=5432",
                "REDIS_URL": f"unix://{redis_socket}",
            }
            yield Databases(children, variables)
        finally:
            stop(children)


def _create(initdb: str, data: Path) -> None:
    with TemporaryDirectory(dir=data.parent) as scratch:
        staged = Path(scratch, "data")
        command = [initdb, "-D", str(staged), "-U", OWNER, "-A", "trust", "-E", "UTF8", "--no-locale"]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if done.returncode:
            raise Stop(f"PostgreSQL could not make its database in {data}: {done.stderr.strip()}")
        staged.rename(data)  # so an interrupted start never looks complete
