import itertools

import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.order_guide import practice
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.patterns.registry import catalogue, find
from support.acting import block, carry_out, job, order, play, written
from support.engine import open_engine
from support.files import read_tree, write_files
from support.replies import ANSWER, call, route, verdict

TEAMS = ["supervisor", "hierarchy", "network"]
DESCRIBED = (
    '[members.poet]\ndescription = "rhymes"\ntools = []\n[members.clerk]\ndescription = "files"\ntools = []\n'
)


def members(engine):
    return [node for node in engine.visited() if "/" not in node]


def routes(engine):
    return [event["to"] for event in engine.of("routed")]


def checklist(engine):
    return list({event["step"]["id"]: event["step"] for event in engine.of("plan_step")}.values())


def team(text, name="mine"):
    (config_dir() / "teams").mkdir(parents=True, exist_ok=True)
    (config_dir() / "teams" / f"{name}.toml").write_text(text)


async def test_a_greeting_gets_a_direct_answer_and_follow_ups_continue(ollama, workspace):
    play(ollama, order("chat"), "Hello, Ada.", "Ada.")
    async with open_engine(workspace) as engine:
        assert (await engine.ask("Hi, I am Ada"))["summary"] == "Hello, Ada."
        await engine.ask("Who am I?")
    turns = [turn["content"] for turn in ollama.requests[-1]["messages"][1 + len(practice()) :]]
    assert [turn.partition("\n")[0] for turn in turns] == ["Hi, I am Ada", "Hello, Ada.", "Who am I?"]
    assert engine.of("plan", "plan_step", "routed") == []


async def test_one_session_fills_every_pane_on_one_shared_prompt(ollama, workspace):
    (workspace / "cart.py").write_text("TAX_RATE = 0.21\n")
    jobs = [
        job("answer_question", "What is the tax rate in cart.py?"),
        job("logic_puzzle", "Work out the percentage"),
        job("write_text", "Tell it nicely"),
    ]
    thinking = "It is 21.", verdict("21"), "So, 21.", verdict("21")
    play(ollama, jobs, "The tax rate is 0.21. It rose in 1999.", *thinking, "Tax is 21 per cent.")
    task = "Find the tax rate in cart.py, work out the percentage and tell it nicely"
    finished, engine = await carry_out(workspace, task, graph="Supervisor")
    assert routes(engine) == ["researcher", "thinker", "writer"]
    assert "The tax rate is 0.21 [cart.py:1]. It rose in 1999 [unsupported]." in finished["summary"]
    assert "Tax is 21 per cent." in finished["summary"]
    assert {"thought", "draft", "routed", "plan"} <= {event["type"] for event in engine.events}
    assert len({(r["messages"][0]["content"], r["options"]["num_ctx"]) for r in ollama.requests}) == 1
    for request in ollama.requests:
        roles = [turn["role"] for turn in request["messages"]]
        assert all(a != b for a, b in itertools.pairwise(roles))
        assert roles.count("system") == 1


@pytest.mark.parametrize("graph", ["supervisor", "network"])
async def test_the_checklist_shows_who_has_each_part_why_and_what_closed_it(ollama, workspace, graph):
    write_files(workspace, {"cfg.py": "PORT = 80\n"})
    jobs = [job("change_value", "Set PORT to 8080 in cfg.py"), job("write_text", "Write a poem in port.md")]
    play(ollama, jobs, block("PORT = 8080"), "A new port.")
    finished, engine = await carry_out(
        workspace, "Set PORT to 8080 in cfg.py, write a poem in port.md", graph=graph
    )
    (drawn,) = engine.of("plan")
    assert [(s["action"], s["status"]) for s in drawn["steps"]] == [
        (j["in_english"], "pending") for j in jobs
    ]
    changes = [(e["step"]["id"], e["step"]["member"], e["step"]["status"]) for e in engine.of("plan_step")]
    assert changes == [
        (1, "coder", "running"),
        (1, "coder", "done"),
        (2, "writer", "running"),
        (2, "writer", "done"),
    ]
    edit, poem = checklist(engine)
    assert edit["reason"] and poem["reason"]
    assert ("8080" in edit["evidence"], "port.md" in poem["evidence"], finished["checked"]) == (True,) * 3


@pytest.mark.parametrize("graph", [*TEAMS, "agent"])
async def test_after_a_part_fails_no_later_part_changes_anything(ollama, workspace, graph):
    write_files(workspace, {"cfg.py": "PORT = 80\n"})
    jobs = [
        job("run_command", "Run `false`"),
        job("change_value", "Set PORT to 8080 in cfg.py"),
        job("answer_question", "What is PORT in cfg.py?"),
    ]
    play(ollama, jobs, "PORT is 80.")
    finished, engine = await carry_out(
        workspace, "Run `false`, set PORT to 8080 in cfg.py and tell me it", graph=graph
    )
    assert (finished["status"], read_tree(workspace)) == ("failed", {"cfg.py": b"PORT = 80\n"})
    assert [step["status"] for step in checklist(engine)] == ["failed", "failed", "done"]
    assert "✗ Set PORT to 8080 in cfg.py" in finished["summary"]


async def test_the_researcher_is_offered_no_way_to_change_anything(ollama, workspace):
    play(ollama, order("open_ended_task"), call("execute", command="touch x"), "No.")
    await carry_out(workspace, "Look", graph="supervisor/researcher")
    offered = str([request.get("format") for request in ollama.requests])
    assert ("read_file" in offered, "execute" in offered, list(workspace.iterdir())) == (True, False, [])


@pytest.mark.parametrize("nonsense", ["", "I think the coder.", order("cast_spell")])
async def test_a_useless_work_order_is_retried_and_then_explained(ollama, workspace, nonsense):
    ollama.fallback = lambda request: nonsense
    finished, _ = await carry_out(workspace, "Go")
    assert (finished["status"], len(ollama.requests)) == ("failed", 3)
    assert "no usable decision" in finished["summary"]


async def test_members_that_declare_no_kinds_are_chosen_by_the_model_until_there_is_no_progress(
    ollama, workspace
):
    team(DESCRIBED)
    ollama.script(*[route("Clerk"), "Nothing to do."] * 2)
    _, engine = await carry_out(workspace, "Go", graph="mine")
    assert members(engine).count("clerk") == 2
    assert "same report twice" in engine.of("notice")[0]["message"]


@pytest.mark.parametrize("kinds", ["", 'kinds = ["write"]\n'])
async def test_a_users_cues_choose_the_member(ollama, workspace, kinds):
    team(DESCRIBED.replace("tools = []\n", f"tools = []\n{kinds}") + 'cues = ["invoices?"]\n')
    play(ollama, order("write_text"), "Filed.")
    finished, engine = await carry_out(workspace, "Write up the Invoices", graph="mine")
    assert (routes(engine), finished["summary"]) == (["clerk"], "Filed.")


@pytest.mark.parametrize(("action", "member"), [("write_text", "poet"), ("answer_question", "clerk")])
async def test_a_users_kinds_choose_the_member(ollama, workspace, action, member):
    team('[members.poet]\ntools = []\nkinds = ["Write"]\n[members.clerk]\ntools = []\nkinds = ["question"]\n')
    play(ollama, order(action), "Here.")
    finished, engine = await carry_out(workspace, "Go", graph="mine")
    assert (routes(engine), finished["summary"]) == ([member], "Here.")


async def test_the_coder_stands_in_when_the_fixer_finds_no_tests(ollama, workspace):
    play(ollama, order("fix_failing_tests"))
    finished, engine = await carry_out(workspace, "Fix the tests")
    assert (routes(engine), finished["status"]) == (["fixer", "coder"], "failed")


@pytest.mark.parametrize("graph", TEAMS)
async def test_a_draft_is_shortened_and_then_saved_word_for_word(ollama, workspace, graph):
    orders = order("write_text"), order("rewrite_text", length="shorter"), order("save_last_reply")
    play(ollama, *orders, "Tea is good for you.", "Tea is good.")
    await carry_out(workspace, "Write a poem on tea", "Make it shorter", "tea.md로 저장해 줘", graph=graph)
    assert ((workspace / "tea.md").read_text(), len(written(ollama))) == ("Tea is good.\n", 2)


async def test_a_hierarchy_delegates_through_a_team(ollama, workspace):
    play(ollama, order("write_text"), "A poem.")
    finished, engine = await carry_out(workspace, "Write a poem", graph="hierarchy")
    assert finished["summary"] == "A poem."
    assert "editorial/writer/generate" in engine.visited()


async def test_peers_hand_off_and_approvals_name_the_member(ollama, workspace):
    play(ollama, [job("run_command", "Run `touch x`"), job("write_text", "Tell of x")], "About x.")
    async with open_engine(workspace, graph="network") as engine:
        asked = await engine.ask("Make x and tell of it", until="approval_requested")
        engine.answer(asked, "approve")
        assert "About x." in (await engine.until("session_finished"))["summary"]
    assert asked["role"] == "coder"
    assert [(e["role"], e["to"]) for e in engine.of("routed")] == [("intake", "coder"), ("coder", "writer")]


async def test_a_workflow_maps_state_and_gives_a_member_its_model(ollama, workspace):
    ollama.models["other:latest"] = {}
    team(
        'shape = "Workflow"\n[members.Poet]\ntools = []\nthen = "translator "\n'
        '[members.translator]\ntools = []\nmodel = "other"\ninput = "Translate: {poet}"\n'
    )
    ollama.script("Roses.", "Rosen.")
    async with open_engine(workspace, graph="mine") as engine:
        assert (await engine.ask("My secret muse"))["summary"] == "Rosen."
    assert [request["model"] for request in ollama.requests] == ["tiny", "other"]
    assert "Translate: Roses." in ollama.prompt()
    assert "muse" not in ollama.prompt()


async def test_a_member_runs_alone(ollama, workspace):
    ollama.script(ANSWER, "Looks fine.")
    async with open_engine(workspace, graph="reviewed/reviewer") as engine:
        assert (await engine.ask("Review"))["summary"] == "Looks fine."
    assert members(engine) == ["reviewer", "answer"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[members.a]\ntools = ["fly"]', "members.a.tools: there is no tool fly"),
        ('[members.a]\ngraph = "nope"', "members.a.graph: no nope"),
        ('[members.a]\ngraph = "mine"', "cannot contain themselves"),
        ('[members.a]\ngraph = "mine/a"', "cannot contain themselves"),
        ('[members.a]\ninstruction = "x"', "did you mean instructions"),
        ('shape = "workflow"\n[members.a]\nthen = "b"', "members.a.then: there is no member b"),
        ('shape = "workflow"\n[members.a]\nthen = "a"', "never ends"),
        ('[members.a]\ncues = ["("]', "members.a.cues.0: not a regular expression"),
        ('[members.a]\nkinds = ["sing"]', "members.a.kinds.0: there is no kind sing"),
        ("[members.answer]", "members.answer"),
    ],
)
def test_a_team_files_error_names_the_file_key_and_cause(workspace, text, cause):
    team(text)
    with pytest.raises(UsageError, match=f"mine.toml.*{cause}"):
        find("mine", Settings(workspace=workspace))


def test_a_projects_team_needs_trust(workspace):
    (workspace / ".agent-tui/teams").mkdir(parents=True)
    (workspace / ".agent-tui/teams/theirs.toml").write_text("[members.a]")
    with pytest.raises(UsageError, match="--trust"):
        find("theirs", Settings(workspace=workspace))


def test_every_listed_graph_compiles(workspace):
    settings = Settings(workspace=workspace)
    assert all(find(row["name"], settings).compile().nodes for row in catalogue(settings))
