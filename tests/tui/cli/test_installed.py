"""Touches each part that an installation must hold. CI also runs this on the wheel and the git URL."""

import json

import httpx


def test_the_graphs_and_the_teams_are_there(cli):
    names = {graph["name"] for graph in json.loads(cli("graphs", "--json").stdout)}
    assert names >= {"supervisor", "reflection", "tree", "agent", "repair", "plan", "hierarchy", "network"}
    assert "coder" in json.loads(cli("graphs", "supervisor", "--json").stdout)["nodes"]


def test_an_answer_is_printed_in_any_locale(cli, ollama, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    ollama.script("Café")
    assert cli("run", "Name a place", "-g", "agent").stdout == "Café\n"


def test_a_run_executes_a_command(cli, ollama, workspace):
    ollama.script({"name": "execute", "arguments": {"command": "echo hi > made"}}, "Made.")
    assert cli("run", "Make it", "-g", "agent", "--approve", "all").returncode == 0
    assert (workspace / "made").read_text() == "hi\n"


def test_the_ui_answers_a_task(cli, ollama):
    ollama.script("Marzipan")
    ui = cli.at_terminal("Name a sweet", "-g", "agent")
    ui.expect("Marzipan")
    ui.close(force=True)


def test_the_ui_attaches_to_the_server(cli, ollama):
    ollama.script("Nougat")
    server = cli.at_terminal("serve", "--port", "0", "-g", "agent")
    server.expect(r"at (http://\S+) ")
    assert httpx.get(f"{server.match[1]}/api/health", trust_env=False, timeout=60).json() == {"ok": True}
    ui = cli.at_terminal("Name a sweet", "--attach", server.match[1])
    ui.expect("Nougat")
    ui.close(force=True)
    server.sendintr()
    assert "Traceback" not in server.read()


def test_the_ui_types_a_phrase_from_an_input_method(cli):
    ui = cli.at_terminal("-g", "agent")
    ui.expect("tiny")
    ui.send("\x1b[0;;35831:24110:25105:20462:25913u")
    ui.expect("请帮我修改")
    ui.close(force=True)
