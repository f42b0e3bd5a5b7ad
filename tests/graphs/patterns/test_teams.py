import itertools

import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import config_dir
from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.patterns.registry import catalogue, find
from support.engine import open_engine
from support.replies import ACCEPT, ANSWER, call, large, route, verdict


@pytest.fixture(autouse=True)
def a_model_that_plans(ollama):
    large(ollama)


def members(engine):
    return [node for node in engine.visited() if "/" not in node]


def team(text, name="mine"):
    (config_dir() / "teams").mkdir(parents=True, exist_ok=True)
    (config_dir() / "teams" / f"{name}.toml").write_text(text)


async def test_a_greeting_gets_a_direct_answer_and_follow_ups_continue(ollama, workspace):
    ollama.script(route("FINISH"), "Hello, Ada.", route("FINISH"), "Ada.")
    async with open_engine(workspace) as engine:
        assert (await engine.ask("Hi, I am Ada"))["summary"] == "Hello, Ada."
        await engine.ask("Who am I?")
    assert [turn["content"] for turn in ollama.requests[-1]["messages"][1:]] == [
        "Hi, I am Ada",
        "Hello, Ada.",
        "Who am I?",
    ]


async def test_one_session_fills_every_pane_on_one_shared_prompt(ollama, workspace):
    (workspace / "cart.py").write_text("TAX_RATE = 0.21\n")
    ollama.script(route("researcher"), call("read_file", path="cart.py"), ANSWER)
    ollama.script("The tax rate is 0.21. It was chosen by the board.")
    ollama.script(route("thinker"), "It is 21.", verdict("21"), "So, 21.", verdict("21"))
    ollama.script(route("writer"), "Tax is 21 per cent.", ACCEPT, route("FINISH"))
    async with open_engine(workspace, graph="Supervisor") as engine:
        finished = await engine.ask("Find the tax rate, work out the percentage and tell it nicely")
    assert finished["summary"] == "Tax is 21 per cent."
    report = engine.of("said")[0]["message"]
    assert report == "The tax rate is 0.21 [cart.py:1]. It was chosen by the board [unsupported]."
    assert {"thought", "draft", "routed"} <= {event["type"] for event in engine.events}
    assert len({(r["messages"][0]["content"], r["options"]["num_ctx"]) for r in ollama.requests}) == 1
    for request in ollama.requests:
        roles = [turn["role"] for turn in request["messages"]]
        assert all(a != b for a, b in itertools.pairwise(roles))
        assert roles.count("system") == 1
    assert "TAX_RATE" not in ollama.prompt()


async def test_the_researcher_is_offered_no_way_to_change_anything(ollama, workspace):
    ollama.script(route("researcher"), call("execute", command="touch x"), ANSWER, "No.", route("FINISH"))
    async with open_engine(workspace, approve="all") as engine:
        await engine.ask("Look")
    assert "execute" not in str(ollama.requests[1]["format"])
    assert list(workspace.iterdir()) == []


@pytest.mark.parametrize("nonsense", ["", "I think the coder.", route("wizard")])
async def test_a_useless_router_is_retried_and_then_explained(ollama, workspace, nonsense):
    ollama.fallback = lambda request: nonsense
    async with open_engine(workspace) as engine:
        finished = await engine.ask("Go")
    assert (finished["status"], len(ollama.requests)) == ("failed", 3)
    assert "no usable decision" in finished["summary"]


async def test_delegation_without_progress_stops(ollama, workspace):
    large(ollama).script(*[route("Coder"), ANSWER, "Nothing to do."] * 2, "Nothing was done.")
    async with open_engine(workspace) as engine:
        await engine.ask("Go")
    assert members(engine).count("coder") == 2
    assert "same report twice" in engine.of("notice")[0]["message"]


async def test_a_small_model_gets_one_member_for_each_part_and_sorts_what_has_no_cue(ollama, workspace):
    ollama.parameters = "1.7B"
    ollama.script(
        "It is 5.", verdict("5"), "It is 5.", "Five.", ACCEPT, {"kind": "small talk or trivia"}, "Bye."
    )
    async with open_engine(workspace) as engine:
        assert (await engine.ask("Work out 2 + 3, then write a poem on it"))["summary"] == "Five."
        assert (await engine.ask("Cheerio"))["summary"] == "Bye."
    routes = [(event["to"], event["brief"]) for event in engine.of("routed")]
    assert routes == [("thinker", "Work out 2 + 3"), ("writer", "write a poem on it")]


async def test_then_inside_a_word_problem_does_not_split_it(ollama, workspace):
    ollama.parameters = "1.7B"
    ollama.script("It is 4.", verdict("4"), "It is 4.")
    async with open_engine(workspace) as engine:
        await engine.ask("I buy 2 pens and 3 pads, then lose 1. What is left?")
    assert members(engine) == ["supervisor", "thinker", "supervisor", "answer"]


async def test_the_coder_stands_in_when_the_fixer_finds_no_tests(ollama, workspace):
    ollama.parameters = "1.7B"
    ollama.script(ANSWER, "Nothing to fix.", "No bug was found.")
    async with open_engine(workspace) as engine:
        await engine.ask("Fix the bug")
    assert [event["to"] for event in engine.of("routed")] == ["fixer", "coder"]


@pytest.mark.parametrize("graph", ["supervisor", "hierarchy", "network"])
@pytest.mark.parametrize("saving", ["Great, please save it as tea.md", "tea.md로 저장해 줘"])
async def test_a_small_model_is_not_asked_who_shortens_or_saves_a_draft(ollama, workspace, graph, saving):
    ollama.parameters = "1.7B"
    ollama.script("Tea is good for you.", ACCEPT, "Tea is good.", ACCEPT)
    async with open_engine(workspace, graph=graph, approve="edits") as engine:
        for task in ("Write a poem on tea", "Make it shorter", saving):
            await engine.ask(task)
    assert (workspace / "tea.md").read_text() == "Tea is good.\n"
    assert len(ollama.requests) == 4


async def test_an_answer_with_no_source_at_all_is_marked_once(ollama, workspace):
    claims = "Orders never expire. Refunds take a week. Staff approve each one."
    ollama.script(ANSWER, claims)
    async with open_engine(workspace, graph="supervisor/researcher") as engine:
        answer = (await engine.ask("How do orders work?"))["summary"]
    assert answer == f"{claims}\n\nNothing that was read backs this [unsupported]."


async def test_a_hierarchy_delegates_through_a_team(ollama, workspace):
    ollama.script(route("editorial"), route("writer"), "A poem.", ACCEPT, route("FINISH"), route("FINISH"))
    async with open_engine(workspace, graph="hierarchy") as engine:
        assert (await engine.ask("Write a poem"))["summary"] == "A poem."
    assert "editorial/writer/generate" in engine.visited()


async def test_peers_hand_off_and_approvals_name_the_member(ollama, workspace):
    ollama.script(route("coder"), call("execute", command="touch x"), ANSWER, "Made x.")
    ollama.script(route("writer"), "About x.", ACCEPT, route("FINISH"))
    async with open_engine(workspace, graph="network") as engine:
        asked = await engine.ask("Make x and tell of it", until="approval_requested")
        engine.answer(asked, "approve")
        assert (await engine.until("session_finished"))["summary"] == "About x."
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
