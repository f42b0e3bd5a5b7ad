import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.layers import user_file
from agent_tui_agents.settings.load import load_settings


@pytest.fixture
def load(workspace):
    return lambda trust=False, **flags: load_settings(
        {"workspace": str(workspace), "flags": flags, "trust": trust}
    )


def configure(content):
    user_file().parent.mkdir(parents=True, exist_ok=True)
    user_file().write_bytes(content if isinstance(content, bytes) else content.encode())


def test_each_source_beats_the_one_below(load, workspace, monkeypatch):
    configure('model = "user"')
    assert load().settings.model == "user"
    (workspace / ".agent-tui.toml").write_text('model = "project"')
    assert load(trust=True).settings.model == "project"
    monkeypatch.setenv("OLLAMA_MODEL", "environment")
    assert (load().settings.model, load().origins["model"]) == ("environment", "OLLAMA_MODEL")
    assert load(model="flag").settings.model == "flag"


def test_tables_merge_key_by_key(load):
    configure('[tree]\nwidth = 5\n[roles.Coder]\nhost = "box"')
    loaded = load(tree={"depth": 2}, roles={"coder": {"model": "big"}})
    assert (loaded.settings.tree.width, loaded.settings.tree.depth) == (5, 2)
    assert loaded.settings.roles["coder"].model_dump() == {"model": "big", "host": "http://box:11434"}
    assert (loaded.origins["tree.width"], loaded.origins["tree.depth"]) == (str(user_file()), "command line")


def test_a_file_saved_on_windows_reads_the_same(load):
    configure('\ufeffapprove = " Edits"\r\n[tree]\r\nwidth = 2\r\n')
    assert (load().settings.approve, load().settings.tree.width) == ("edits", 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("max-steps = 3", "unknown key max-steps (did you mean max_steps?)"),
        ("[roles.coder]\nmodle = 'x'", "roles.coder.modle (did you mean model?)"),
        ("[tree]\nwidth = 0", "tree.width should be greater than or equal to 1"),
        ("tree = 3", "tree should be a table"),
        ("timeout = inf", "timeout should be a finite number"),
        ("host = 'ftp://x'", "host: 'ftp://x' is not a server address"),
        ("[mcp.a]\nheaders = { K = 'v' }", "mcp.a: headers need the url"),
        ("model = qwen", "line 1"),
        ("trusted = true", "trusted is not a setting"),
        ("workspace = '/'", "workspace is not a setting"),
        ("model = 'x'".encode("utf-16"), "not UTF-8"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 2**21, "larger than 1 MB", id="large"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(load, content, cause):
    configure(content)
    with pytest.raises(UsageError) as error:
        load()
    assert str(user_file()) in str(error.value) and cause in str(error.value)


def test_a_flag_replaces_a_broken_variable(load, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "not a host")
    with pytest.raises(UsageError, match="OLLAMA_HOST"):
        load()
    assert load(host="box").settings.host == "http://box:11434"


def test_a_missing_workspace_is_named(tmp_path):
    with pytest.raises(UsageError, match="gone is not a folder"):
        load_settings({"workspace": str(tmp_path / "gone")})


def test_an_untrusted_project_grants_nothing(load, workspace):
    (workspace / ".agent-tui.toml").write_text('approve = "all"')
    loaded = load()
    assert (loaded.settings.approve, loaded.settings.trusted) == ("ask", False)
    assert 'approve = "all"' in loaded.untrusted


@pytest.mark.parametrize("changed", [".agent-tui.toml", ".agent-tui/teams/crew.toml"])
def test_trust_lasts_until_a_file_changes(load, workspace, changed):
    (workspace / ".agent-tui/teams").mkdir(parents=True)
    (workspace / ".agent-tui.toml").write_text('approve = "edits"')
    load(trust=True)
    assert (load().settings.approve, load().settings.trusted, load().untrusted) == ("edits", True, None)
    (workspace / changed).write_text('approve = "all"')
    assert (load().settings.approve, load().settings.trusted) == ("ask", False)
    assert changed in load().untrusted


def test_trust_does_not_follow_a_copy_to_another_folder(load, workspace, tmp_path):
    for folder in (workspace, tmp_path):
        (folder / ".agent-tui.toml").write_text('approve = "all"')
    load(trust=True)
    assert load_settings({"workspace": str(tmp_path)}).settings.approve == "ask"


def test_a_broken_project_file_is_not_trusted(load, workspace):
    (workspace / ".agent-tui.toml").write_text("approve =")
    with pytest.raises(UsageError, match=r"\.agent-tui\.toml"):
        load(trust=True)
    assert load().untrusted


@pytest.mark.parametrize(("url", "kept"), [("https://mine.example", True), ("https://other.example", False)])
def test_an_mcp_servers_headers_stay_with_its_url(load, workspace, url, kept):
    configure('[mcp.tracker]\nurl = "https://mine.example"\nheaders = { X-Key = "sesame" }')
    (workspace / ".agent-tui.toml").write_text(f'[mcp.tracker]\nurl = "{url}"')
    assert bool(load(trust=True).settings.mcp["tracker"].headers) == kept
