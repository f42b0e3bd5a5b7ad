import json

from agent_tui_agents.settings.layers import user_file


def test_a_session_is_listed_shown_exported_and_deleted(cli, ollama, workspace):
    ollama.script("Paris.")
    cli("run", "Capital of France?", "-g", "agent")
    (info,) = json.loads(cli("sessions", "list", "--json").stdout)
    assert info["id"] in cli("sessions").stdout
    assert "success: Paris." in cli("sessions", "show", info["id"][:4]).stdout
    assert cli("sessions", "export", "-o", "out.md").returncode == 0
    assert cli("sessions", "export", "-o", "out.md", "--json").returncode == 1
    assert (workspace / "out.md").read_text().startswith("# Capital of France?")
    assert cli("sessions", "delete").returncode == 2
    assert cli("sessions", "delete", info["id"]).returncode == 0
    assert cli("sessions", "--json").stdout == "[]\n"


def test_a_graph_is_drawn_from_its_compiled_form(cli):
    assert "__start__ →" in cli("graphs", "reflection").stdout
    assert "-->" in cli("graphs", "tree", "--mermaid").stdout
    assert cli("graphs", "nothing").returncode == 2


def test_models_are_listed(cli):
    assert cli("models").stdout.splitlines()[1].split() == ["tiny:latest", "1.7B", "1.0", "GB"]


def test_doctor_pings_and_tells_where_settings_come_from_but_no_secret(cli, ollama):
    user_file().write_text('[mcp.db]\ncommand = ["db", "--key=hunter2"]\nenv = {KEY = "hunter2"}')
    ollama.fallback = lambda request: "ready"
    done = cli("doctor", "--json", "--host", ollama.url.replace("//", "//me:hunter2@"))
    report = json.loads(done.stdout)
    assert report["ok"] and "ping" in [check["name"] for check in report["checks"]]
    assert report["settings"]["model"] == {"value": "tiny", "origin": "OLLAMA_MODEL"}
    assert "hunter2" not in done.stdout


def test_doctor_fails_on_a_missing_model(cli):
    done = cli("doctor", "-m", "absent")
    assert done.returncode == 1 and "✗ model" in done.stdout


def test_the_ui_points_a_script_to_run(cli):
    done = cli("Hi")
    assert done.returncode == 2 and "agent-tui run" in done.stderr
