"""An Ollama behind a proxy that wants a bearer token."""

import pytest

from agent_tui.cli.main import main
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.layers import user_file
from agent_tui_agents.settings.load import load_settings
from support.acting import carry_out, order, play
from support.ollama import Handler, Raw, ScriptedOllama

TOKEN = "sesame-7Hq2"


class Guarded(Handler):
    def parse_request(self):
        parsed = super().parse_request()
        self.server.credentials.add(self.headers["Authorization"])
        if self.headers["Authorization"] == self.server.wanted:
            return parsed
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.send([{"error": f"not accepted: {self.headers['Authorization']}"}], 401)
        return False

    def do_POST(self):
        if self.path != "/api/pull":
            return super().do_POST()
        self.rfile.read(int(self.headers["Content-Length"]))
        return self.send([{"status": "success"}])


def guard(server, wanted):
    server.RequestHandlerClass, server.wanted, server.credentials = Guarded, wanted, set()
    return server


def configure(content):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    user_file().write_text(content)


@pytest.fixture
def proxied(ollama, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "for-the-cloud")
    configure(f'[tokens]\n"{ollama.url}/" = "{TOKEN}"')
    return guard(ollama, f"Bearer {TOKEN}")


async def test_every_request_carries_the_token_and_nothing_keeps_it(proxied, workspace, private_home):
    play(proxied, order("chat"), "Hello.")
    ending, engine = await carry_out(workspace, "Hi")
    assert (ending["summary"], proxied.credentials) == ("Hello.", {f"Bearer {TOKEN}"})
    assert TOKEN not in f"{engine.events} {proxied.requests}"
    files = [file for file in private_home.rglob("*") if file.is_file()]
    assert [file for file in files if TOKEN.encode() in file.read_bytes()] == [user_file()]


@pytest.mark.parametrize("status", [400, 401])
async def test_an_error_that_quotes_the_token_is_not_repeated(proxied, workspace, status):
    proxied.fallback = Raw([{"error": f"Bearer {TOKEN} has expired"}], status)
    ending, engine = await carry_out(workspace, "Hi")
    assert ending["status"] == "failed" and "token" in ending["summary"]
    assert TOKEN not in str(engine.events)


def test_the_commands_use_the_token_and_never_print_it(proxied, capsys):
    proxied.script("ready")
    assert main(["models", "list"]) == main(["models", "pull", "mine"]) == main(["doctor", "--json"]) == 0
    assert TOKEN not in str(capsys.readouterr())


@pytest.mark.parametrize("command", [["models", "list"], ["models", "pull", "mine"]])
def test_a_refusal_says_what_to_write(proxied, capsys, command):
    configure("")
    assert main(command) == 1
    assert f'"{proxied.url}" = "TOKEN" under [tokens]' in capsys.readouterr().err


def test_a_project_that_names_another_host_sends_it_no_token(proxied, workspace, monkeypatch):
    monkeypatch.delenv("OLLAMA_HOST")
    configure(f'host = "{proxied.url}"\n{user_file().read_text()}')
    with guard(ScriptedOllama(), None) as other:
        (workspace / ".agent-tui.toml").write_text(f'host = "{other.url}"')
        assert main(["models", "list", "-C", str(workspace)]) == 0
        assert other.credentials == set()
        assert main(["models", "list", "-C", str(workspace), "--trust"]) == 0
        assert other.credentials == {None}
        other.shutdown()


def test_a_token_belongs_to_one_scheme_name_port_and_path():
    configure(f'[tokens]\n"HTTPS://Box.example:443/llm/" = "Bearer {TOKEN}"')
    settings = load_settings({}).settings
    assert settings.token_for("https://box.example/llm") == TOKEN
    others = (
        "http://box.example/llm https://box.example https://box.example:8443/llm https://box.example.org/llm"
    )
    assert not any(map(settings.token_for, others.split()))
    assert TOKEN not in repr(settings)


@pytest.mark.parametrize(
    ("line", "cause"),
    [(f'box = "{TOKEN}\\nmore"', "one line of ASCII"), (f'box.example = "{TOKEN}"', "address in quotes")],
)
def test_a_bad_token_is_refused_without_being_shown(line, cause):
    configure(f"[tokens]\n{line}")
    with pytest.raises(UsageError, match=cause) as error:
        load_settings({})
    assert TOKEN not in str(error.value)


def test_a_projects_file_cannot_hold_tokens(workspace):
    (workspace / ".agent-tui.toml").write_text(f'[tokens]\nbox = "{TOKEN}"')
    with pytest.raises(UsageError, match="Move them to"):
        load_settings({"workspace": str(workspace), "trust": True})


def test_settings_that_link_into_the_workspace_are_a_secret(workspace):
    (workspace / "agents.toml").write_text(f'[tokens]\nbox = "{TOKEN}"')
    user_file().parent.mkdir(parents=True)
    user_file().symlink_to(workspace / "agents.toml")
    assert Workspace(workspace).is_secret("agents.toml")
