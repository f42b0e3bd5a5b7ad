import socket
import subprocess
import sys

import psutil
import pytest

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.setup.local import LocalServer, find_program, private_program

# Stands in for `ollama serve`: tells each caller its process ID and whether the cloud is off.
SERVER = """
import contextlib, os, socket
server = socket.create_server(("127.0.0.1", int(os.environ["OLLAMA_HOST"].rpartition(":")[2])))
while True:
    with server.accept()[0] as caller, contextlib.suppress(OSError):
        caller.sendall(f"{os.getpid()} {os.environ['OLLAMA_NO_CLOUD']} {os.environ['HOME']}".encode())
"""
USER = """
import sys
from agent_tui_agents.models.setup.local import LocalServer, find_program
server = LocalServer(sys.argv[1])
server.join() or server.start(find_program())
print("ready", flush=True)
sys.stdin.read()
"""


def install(script):
    private_program().parent.mkdir(parents=True)
    private_program().write_text(f"#!{sys.executable}\n{script}")
    private_program().chmod(0o755)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with socket.create_server(("127.0.0.1", 0)) as free:
        return LocalServer(f"http://127.0.0.1:{free.getsockname()[1]}")


@pytest.fixture
def start_users(server):
    started = []

    def start(count):
        command = [sys.executable, "-c", USER, server.url]
        users = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(count)
        ]
        started.extend(users)
        assert [user.stdout.readline() for user in users] == [b"ready\n"] * count
        return users

    install(SERVER)
    yield start
    for user in started:
        user.kill()
        user.communicate()


def introduce(server):
    with socket.create_connection(server.address) as connection:
        pid, no_cloud, home = connection.recv(4096).decode().split(" ", 2)
    return psutil.Process(int(pid)), no_cloud, home


def test_two_copies_share_one_server_that_ends_when_the_last_is_killed(server, start_users):
    first, second = start_users(2)
    process, no_cloud, home = introduce(server)
    assert (no_cloud, home) == ("1", str(private_program().parents[2]))
    first.kill()
    first.wait()
    assert introduce(server)[0] == process
    second.kill()
    process.wait(20)
    assert not process.is_running()


def test_a_later_copy_starts_afresh(server, start_users):
    assert not server.expected
    (first,) = start_users(1)
    earlier = introduce(server)[0]
    first.communicate()
    earlier.wait(20)
    assert server.expected
    start_users(1)
    assert introduce(server)[0] != earlier


def test_a_server_that_cannot_start_says_why(server):
    install("raise SystemExit('no room on the device')")
    with pytest.raises(Stop, match="no room on the device"):
        server.start(find_program())


@pytest.mark.parametrize(
    "url", ["http://box:11434", "https://localhost:11434", "http://localhost:11434/proxy"]
)
def test_no_server_is_started_for_an_address_that_it_could_not_serve(url):
    assert not LocalServer(url).expected
