import os
import subprocess

import pytest

from support.ollama import Hold


def run(cli, *args, **streams):
    command = [*cli.command, "run", "Review this", "-g", "agent", *args]
    return subprocess.run(command, cwd=cli.workspace, capture_output=True, timeout=120, **streams)


@pytest.fixture
def open_pipe():
    ends = os.pipe()
    yield ends
    for end in ends:
        os.close(end)


def test_a_piped_diff_is_attached_to_the_task(cli, ollama):
    ollama.script("Fine.")
    done = run(cli, input="-# 예전 합계입니다\r\n+# 새로운 합계입니다\r\n".encode("cp949"))
    assert (done.returncode, done.stdout) == (0, b"Fine.\n")
    assert "Review this\n\n<stdin>\n-# 예전 합계입니다\n+# 새로운 합계입니다\n</stdin>" in ollama.prompt()


def test_an_idle_open_pipe_does_not_hang_the_run(cli, ollama, open_pipe):
    ollama.script("Fine.")
    done = run(cli, stdin=open_pipe[0])
    assert (done.returncode, done.stdout) == (0, b"Fine.\n") and b"Nothing came" in done.stderr


def test_input_that_never_ends_is_not_answered_in_part(cli, ollama, open_pipe):
    os.write(open_pipe[1], b"the first half")
    done = run(cli, "--timeout", "0.1", stdin=open_pipe[0])
    assert done.returncode == 1 and b"--timeout" in done.stderr and not ollama.requests


@pytest.mark.parametrize(("size", "data", "cause"), [(2**20 + 1, b"a", b"1 MB"), (9, b"\0\1\2", b"not text")])
def test_input_that_cannot_be_attached_is_refused(cli, size, data, cause):
    done = run(cli, input=data * size)
    assert done.returncode == 2 and cause in done.stderr


def test_it_runs_with_standard_input_closed(cli, ollama):
    ollama.script("Fine.")
    cli.command = ["sh", "-c", 'exec "$@" <&-', "sh", *cli.command]
    done = run(cli)
    assert (done.returncode, done.stdout) == (0, b"Fine.\n")


def test_the_timeout_stops_a_task_with_a_huge_word(cli, ollama):
    ollama.fallback = Hold()
    done = cli("run", "-", "--timeout", "0.5", stdin=f"Explain {'a' * 100_000}{' ' * 20_000}x")
    assert done.returncode == 1 and "(--timeout)" in done.stderr
