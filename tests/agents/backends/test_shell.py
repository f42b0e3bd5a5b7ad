import asyncio
import os
import select
import socket
import subprocess
import sys

import pytest

from agent_tui_agents.backends import sandbox
from agent_tui_agents.backends.shell import HEAD, TAIL, Shell
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.schema import Commands
from support.files import read_tree, write_files

# Its children, one of them a daemon, hold the pipe `alive` open for as long as they live.
SPAWN = "exec 3>alive; sleep 60 & (setsid sleep 60 &); echo up >&3; echo started"


def make_shell(workspace, confined):
    if confined and not sandbox.bubblewrap():
        pytest.skip("needs bubblewrap")
    return Shell(Workspace(workspace), Commands(sandbox=confined))


@pytest.fixture(params=[True, False], ids=["sandboxed", "unconfined"])
def shell(request, workspace):
    return make_shell(workspace, request.param)


@pytest.fixture
def confined(workspace):
    return make_shell(workspace, True)


@pytest.fixture
def visible_tmp(monkeypatch):
    """The test's home is under /tmp, which the sandbox would otherwise hide altogether."""
    monkeypatch.setattr(sandbox, "TEMPORARY", ("/run",))
    monkeypatch.delenv("TMPDIR", raising=False)


@pytest.fixture
def hear(workspace):
    """Waits for the next bytes from `alive`; they are empty once no process holds it."""
    os.mkfifo(workspace / "alive")
    pipe = os.open(workspace / "alive", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 100) if select.select([pipe], [], [], 30)[0] else None
    os.close(pipe)


async def test_output_and_exit_code_come_back_and_input_is_closed(shell):
    shown = []
    finished = await shell.run("cat; echo 한; echo err >&2; exit 3", show=shown.append)
    assert (finished.code, finished.output, "".join(shown)) == (3, "한\nerr\n", "한\nerr\n")


async def test_a_list_runs_without_a_shell(shell):
    assert (await shell.run(["echo", "$HOME; x"])).output == "$HOME; x\n"
    missing = await shell.run(["no-such-program"])
    assert missing.code and "no-such-program" in missing.output


async def test_background_children_end_with_the_shell(shell, hear):
    assert not (await shell.run(SPAWN)).timed_out
    assert [hear(), hear()] == [b"up\n", b""]


async def test_cancelling_ends_every_child(shell, hear):
    running = asyncio.create_task(shell.run(f"{SPAWN}; sleep 60", show=lambda text: running.cancel()))
    with pytest.raises(asyncio.CancelledError):
        await running
    assert [hear(), hear()] == [b"up\n", b""]


def test_no_child_outlives_a_killed_engine(shell, hear, workspace):
    script = f"""
import asyncio, pathlib
from agent_tui_agents.backends.shell import Commands, Shell, Workspace
asyncio.run(Shell(Workspace(pathlib.Path()), Commands(sandbox={shell.sandboxed})).run("{SPAWN}; sleep 60"))"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=workspace) as engine:
        assert hear() == b"up\n"
        engine.kill()
    assert hear() == b""


async def test_an_endless_command_times_out(shell):
    assert (await shell.run("sleep 60", timeout=0.1)).timed_out


async def test_long_output_keeps_its_start_and_end(shell):
    output = (await shell.run("echo first; yes | head -c 3000000; echo last")).output
    assert output.startswith("first") and output.endswith("last\n") and len(output) < HEAD + TAIL + 100


async def test_secrets_leave_the_environment_and_the_rest_stays(shell, monkeypatch):
    for name in ("OPENAI_API_KEY", "SMTP_PW", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY", "SSH_AUTH_SOCK"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("DATABASE_URL", "postgres://me:hunter2@db/shop")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "kept")
    output = (await shell.run("env", env={"EXTRA": "added"})).output
    assert "hunter2" not in output and "PARALLELISM=kept" in output and "EXTRA=added" in output


async def test_a_copy_stands_in_for_the_workspace(shell, workspace, tmp_path):
    write_files(tmp_path, {"project/a": "real", "project/.venv/lib": " lib", "copy/a": "trial"})
    finished = await shell.run(
        "cat a .venv/lib; echo x >a", instead=tmp_path / "copy", borrow=[".venv", "none"]
    )
    assert finished.output == "trial lib" and (workspace / "a").read_text() == "real"


async def test_only_the_workspace_is_writable(confined, workspace, tmp_path, visible_tmp):
    protected = {".git/config": "c", "sub/.git/config": "c", ".agent-tui.toml": "t", ".agent-tui/a": "a"}
    write_files(workspace, protected)
    before = read_tree(workspace)
    await confined.run(
        f"for f in {' '.join(protected)} ../out ok; do echo x >$f; done; mv .git g; rm -r .agent*"
    )
    assert read_tree(workspace) == before | {"ok": b"x\n"} and not (tmp_path / "out").exists()


async def test_the_temporary_folder_is_private(confined, tmp_path):
    finished = await confined.run("echo x >../note; echo y >$(mktemp) && cat ../note")
    assert finished.output == "x\n" and not (tmp_path / "note").exists()


async def test_a_protected_path_that_a_command_creates_is_set_aside(confined, workspace):
    finished = await confined.run("echo x >.agent-tui.toml; mkdir .git")
    assert finished.code == 1 and ".git is protected" in finished.output
    assert all(".blocked-" in name for name in read_tree(workspace))


async def test_credentials_are_hidden_and_the_rest_of_home_is_not(confined, private_home, visible_tmp):
    secrets = [".ssh/id_rsa", ".netrc", ".cache/huggingface/token", config_dir() / "config.toml"]
    write_files(private_home, dict.fromkeys(secrets, "hunter2") | {".cache/tool/a": "plain"})
    finished = await confined.run(
        "find ~ -type f -exec cat {} +; cat ~/.netrc; mkdir ~/.cache/uv && echo ' made'"
    )
    assert "hunter2" not in finished.output and "plain" in finished.output and "made" in finished.output


@pytest.mark.parametrize("family", [socket.AF_INET, socket.AF_UNIX], ids=["tcp", "unix"])
async def test_servers_outside_cannot_be_reached(confined, tmp_path_factory, visible_tmp, family):
    with socket.socket(family) as server:
        server.bind(("127.0.0.1", 0) if family == socket.AF_INET else f"{tmp_path_factory.mktemp('s')}/s")
        server.listen()
        script = f"import socket; socket.socket({family:d}).connect({server.getsockname()!r})"
        assert (await confined.run([sys.executable, "-c", script])).code == 1
        assert (await confined.run([sys.executable, "-c", script], confined=False)).code == 0


async def test_a_projects_tests_pass_in_the_sandbox(confined, workspace):
    test = (
        "import multiprocessing as m\ndef test(tmp_path):\n    with m.Manager() as s: assert s.list([1])[0]\n"
    )
    write_files(workspace, {"test_a.py": test})
    finished = await confined.run(
        [sys.executable, "-m", "pytest"], env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    assert "1 passed" in finished.output


async def test_programs_installed_under_tmp_still_run(confined, tmp_path, monkeypatch):
    write_files(tmp_path, {"env/bin/hello": "#!/bin/sh\necho hi"})
    (tmp_path / "env/bin/hello").chmod(0o755)
    assert (await confined.run(f"{tmp_path}/env/bin/hello")).output == "hi\n"
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin", prepend=os.pathsep)
    assert (await confined.run("hello")).output == "hi\n"


async def test_our_settings_are_safe_when_the_workspace_is_the_home_folder(private_home):
    command = f"mv .config moved; mkdir -p {config_dir()}; echo x >{config_dir()}/config.toml; touch ok"
    await make_shell(private_home, True).run(command)
    assert (private_home / "ok").exists() and not (config_dir() / "config.toml").exists()


async def test_another_projects_secret_is_hidden_but_a_shared_one_can_be_used(private_home, visible_tmp):
    write_files(private_home, {"code/other/.env": "x", "code/shop/.env": "x", "code/shop/app/a": ""})
    shell = make_shell(private_home / "code/shop/app", True)
    assert (await shell.run("grep -ls x ../.env ../../other/.env")).output == "../.env\n"


async def test_a_store_cannot_be_renamed_into_view(private_home):
    write_files(private_home, {".local/share/keyrings/login": "x"})
    before = read_tree(private_home / ".local/share/keyrings")
    assert (await make_shell(private_home, True).run("mv .local/share/keyrings k || mv .local l")).code
    assert read_tree(private_home / ".local/share/keyrings") == before


@pytest.mark.parametrize(
    ("switch", "advice"), [("1", "AppArmor blocks it"), ("0", "user namespaces, in the")]
)
def test_a_blocked_bubblewrap_is_not_called_missing(tmp_path, monkeypatch, switch, advice):
    refusal = "bwrap: setting up uid map: Permission denied"
    write_files(tmp_path, {"bwrap": f"#!/bin/sh\necho '{refusal}' >&2; exit 1", "switch": switch})
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", tmp_path / "switch")
    monkeypatch.setattr(sandbox, "_trial", sandbox._trial.__wrapped__)
    assert sandbox.bubblewrap() is None
    assert advice in sandbox.why_no_sandbox() and refusal in sandbox.why_no_sandbox()


async def test_a_projects_secrets_can_be_used_but_not_printed_changed_or_renamed(confined, workspace):
    write_files(workspace, {".env": "SMTP_PW=made-up-1\n", ".secrets/mail": "made-up-2\n"})
    before, shown = read_tree(workspace), []
    await confined.run(
        "exec 2>/dev/null; . ./.env; echo ${#SMTP_PW} $SMTP_PW; cat .secrets/*; rm .env; mv .secrets open",
        show=shown.append,
    )
    assert "".join(shown) == "9 [secret]\n[secret]\n" and read_tree(workspace) == before
