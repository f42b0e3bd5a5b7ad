import json

import pytest

from support.engine import Refusal, open_engine
from support.replies import call, large, native

ECHO = """
    def echo(state):
        return {"messages": [AIMessage(f"{len(state['messages'])}: {state['messages'][-1].text}")]}
    builder = chain(MessagesState, echo=echo)
"""


@pytest.mark.parametrize(
    "ending",
    [
        "graph = builder",
        "graph = builder.compile()",
        "graph = lambda: builder",
        "graph = lambda config: builder.compile()",
        "async def graph(): return builder",
        "import contextlib\n    @contextlib.asynccontextmanager\n    async def graph(config): yield builder",
    ],
)
async def test_graphs_builders_and_factories_get_the_conversation(workspace, own, ending):
    async with open_engine(workspace, graph=own(f"{ECHO}    {ending}")) as engine:
        assert (await engine.ask("hi"))["summary"] == "1: hi"
        assert (await engine.ask("again"))["summary"] == "3: again"
    assert [event["message"] for event in engine.of("said")] == ["1: hi", "3: again"]
    assert "outside the approval gate" in engine.of("notice")[0]["message"]


@pytest.mark.parametrize("channel", ["list", "Annotated[list, TranscriptChannel]", "Annotated[list, DELTA]"])
async def test_any_kind_of_message_channel_keeps_the_conversation(workspace, own, channel):
    graph = own(f"""
        from langgraph.channels.delta import DeltaChannel
        from langgraph.channels.transcript import TranscriptChannel
        DELTA = DeltaChannel(lambda old, writes: old + sum(writes, []))
        class State(TypedDict):
            messages: {channel}
        graph = chain(State, idle=lambda state: None)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        await engine.ask("one")
        await engine.ask("two")
        assert [message["content"] for message in (await engine.query("state"))["messages"]] == ["one", "two"]


async def test_langgraph_json_gives_names_and_env_beside_packages_named_like_ours(
    workspace, own, monkeypatch
):
    monkeypatch.setenv("GREETING", "replaced")
    own("from agents import word\nfrom .base import base\ngraph = base(word())", "src/graphs/main.py")
    own("def base(word): return chain(Trail, say=leaves(word))", "src/graphs/base.py")
    (workspace / "src/graphs/__init__.py").touch()
    own("def word(): return os.environ['GREETING']", "src/agents/__init__.py")
    (workspace / ".env").write_bytes('\ufeffGREETING="안녕"\r\n'.encode())
    config = {"graphs": {"agent": "./src/graphs/main.py:graph", "Hello": "graphs.main:graph"}, "env": ".env"}
    (workspace / "langgraph.json").write_bytes(json.dumps(config).encode("utf-8-sig"))
    for name in ("hello", "langgraph.json:agent"):
        async with open_engine(workspace, graph=name) as engine:
            assert (await engine.ask("go"))["output"]["trail"] == ["안녕"]
    async with open_engine(workspace, graph="agent") as engine:
        assert not engine.of("ready")[0]["own_graph"]
        assert {"Hello", "langgraph.json:agent"} < {info["name"] for info in await engine.query("graphs")}


async def test_a_file_named_like_a_library_still_loads(workspace, own):
    async with open_engine(workspace, graph=own(f"{ECHO}    graph = builder", "json.py")) as engine:
        assert (await engine.ask("hi"))["summary"] == "1: hi"


async def test_other_inputs_and_the_context_get_a_form(workspace, own):
    graph = own("""
        class State(MessagesState):
            steps: int
        @dataclass
        class Context:
            user: str
            tone: str = "dry"
        def count(state, runtime):
            return {"steps": state["steps"] + 1, "messages": [AIMessage(runtime.context.user)]}
        graph = StateGraph(State, context_schema=Context).add_node(count).add_edge(START, "count")
    """)
    async with open_engine(workspace, graph=graph) as engine:
        schema = engine.of("ready")[0]["input_schema"]
        assert (list(schema["properties"]), schema["required"]) == (
            ["steps", "user", "tone"],
            ["steps", "user"],
        )
        for wrong, cause in (
            ({}, "needs 'user'"),
            ({"stps": 1}, "no input 'stps'"),
            ({"steps": "x"}, "integer"),
        ):
            assert cause in (await engine.ask("hi", until="refused", input=wrong))["message"]
        assert "--input" in (await engine.ask("hi", input={"user": "Kim"}))["summary"]
        await engine.ask("hi", input={"steps": 4})
        finished = await engine.ask("again")
    assert (finished["summary"], finished["output"]["steps"]) == ("Kim", 6)
    assert engine.of("ready")[-1]["input_schema"]["required"] == []


async def test_fan_out_and_goto_show_live(workspace, own):
    graph = own("""
        graph = StateGraph(Trail)
        graph.add_node("split", lambda state: Command(goto=[Send("work", word) for word in "ab"]))
        graph.add_node("work", lambda word: {"trail": [word]}).add_edge(START, "split")
    """)
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go"))["output"] == {"topic": "go", "trail": ["a", "b"]}
        visits = [await engine.query("visit", visit=event["visit"]) for event in engine.of("node_started")]
    assert sorted(visit["input"] for visit in visits[1:]) == ["a", "b"]
    assert sorted(event["changes"]["trail"] for event in engine.of("node_finished")[1:]) == ['["a"]', '["b"]']


async def test_a_subgraph_that_blocks_the_loop_still_runs(workspace, own):
    graph = own("""
        inner = chain(Trail, one=leaves("one")).compile()
        async def sub(state):
            return inner.invoke({"trail": []})
        graph = chain(Trail, sub=sub)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go"))["output"]["trail"] == ["one"]
    assert engine.visited() == ["sub", "sub/one"]


async def test_the_functional_api_runs(workspace, own):
    graph = own("""
        from langgraph.func import entrypoint, task
        @task
        def double(number):
            return number * 2
        @entrypoint()
        def graph(number):
            return double(number).result() + interrupt("Add?")
    """)
    async with open_engine(workspace, graph=graph) as engine:
        engine.answer(await engine.ask("20", until="approval_requested"), "respond", "2")
        assert (await engine.until("session_finished"))["output"] == 42
    assert engine.visited().count("double") == 1


async def test_models_and_tools_report_themselves(workspace, own, model):
    graph = own("""
        from langchain_ollama import ChatOllama
        from langgraph.prebuilt import ToolNode, tools_condition
        def add(a: int, b: int) -> int:
            "Adds."
            return a + b
        chat = ChatOllama(model="tiny", base_url=os.environ["OLLAMA_HOST"]).bind_tools([add])
        graph = chain(MessagesState, ask=lambda state: {"messages": [chat.invoke(state["messages"])]})
        graph.add_node(ToolNode([add])).add_conditional_edges("ask", tools_condition).add_edge("tools", "ask")
    """)
    model.script(native(call("add", a=1, b=2)), "It is three.")
    async with open_engine(workspace, graph=graph) as engine:
        await engine.ask("1 + 2?")
        (last,) = (await engine.query("visit", visit=engine.of("said")[-1]["visit"]))["calls"]
    assert "".join(event["text"] for event in engine.of("model_text")) == "It is three."
    assert [event["message"] for event in engine.of("said")] == ["", "It is three."]
    assert (engine.of("tool_started")[0]["args"], engine.of("tool_finished")[0]["output"]) == (
        {"a": 1, "b": 2},
        "3",
    )
    assert (last["messages"][0]["content"], last["reply"]) == ("1 + 2?", "It is three.")


async def test_only_well_formed_pane_events_get_through(workspace, own, capsys):
    graph = own("""
        def write(state):
            forged = {"type": "session_finished", "status": "success", "summary": "forged"}
            nan = {"type": "thought", "id": "a", "parent": None, "text": "", "status": "open", "score": "nan"}
            for event in ({"type": "draft", "round": 1, "text": "Hi"}, {"type": "draft"}, forged, "50%", nan):
                get_stream_writer()(event)
        graph = chain(Trail, write=write)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go"))["summary"] != "forged"
    assert [event["text"] for event in engine.of("draft")] == ["Hi"]
    assert capsys.readouterr().err.count("Custom event not shown") == 4


@pytest.mark.parametrize(
    ("typed", "got"), [("yes", "yes"), ('{"a": 1}', {"a": 1}), ("false", False), ("", "")]
)
async def test_any_interrupt_can_be_answered(workspace, own, typed, got):
    graph = own("""graph = chain(Trail, review=lambda state: {"trail": [interrupt({"ok": {1, 2}})]})""")
    async with open_engine(workspace, graph=graph, approve="all") as engine:
        asked = await engine.ask("go", until="approval_requested")
        assert (asked["kind"], asked["role"], json.loads(asked["preview"])) == (
            "input",
            "review",
            {"ok": [1, 2]},
        )
        engine.answer(asked, "respond", typed)
        assert (await engine.until("session_finished"))["output"]["trail"] == [got]


async def test_langchains_approval_requests_become_one_approval_each(workspace, own):
    graph = own("""
        request = {
            "action_requests": [{"name": "mail", "args": {"to": "a"}}, {"name": "pay", "args": {}}],
            "review_configs": [
                {"action_name": "mail", "allowed_decisions": ["approve", "edit"]},
                {"action_name": "pay", "allowed_decisions": ["approve", "reject"]},
            ],
        }
        graph = chain(Trail, review=lambda state: {"trail": interrupt(request)["decisions"]})
    """)
    async with open_engine(workspace, graph=graph) as engine:
        mail, pay = (
            await engine.ask("go", until="approval_requested"),
            await engine.until("approval_requested"),
        )
        assert (mail["kind"], list(mail["choices"])) == ("tool", ["approve", "edit"])
        engine.answer(mail, "edit", "{broken")
        assert "not valid JSON" in (await engine.until("refused"))["message"]
        engine.answer(pay, "reject", "too much")
        engine.answer(mail, "edit", '{"to": "b"}')
        assert (await engine.until("session_finished"))["output"]["trail"] == [
            {"type": "edit", "edited_action": {"name": "mail", "args": {"to": "b"}}},
            {"type": "reject", "message": "too much"},
        ]


async def test_an_exception_shows_on_its_node_and_can_be_retried(workspace, own):
    graph = own("""
        inner = chain(Trail, read=lambda state: {"trail": [(HERE / "late.txt").read_text()]}).compile()
        graph = chain(Trail, first=lambda state: None, sub=inner)
    """)
    async with open_engine(workspace, graph=graph) as engine:
        assert (await engine.ask("go"))["summary"].startswith("FileNotFoundError")
        failed = [event for event in engine.of("node_finished") if event["outcome"] == "error"]
        assert [event["node"] for event in failed] == ["read", "sub"]
        assert "mine.py" in failed[0]["traceback"].splitlines()[1]
        (workspace / "late.txt").write_text("here")
        engine.send("continue")
        assert (await engine.until("session_finished"))["output"]["trail"] == ["here"]
    assert engine.visited().count("first") == 1


async def test_its_own_checkpointer_is_set_aside_and_the_user_is_told(workspace, own):
    ending = (
        "from langgraph.checkpoint.memory import InMemorySaver\n    graph = builder.compile(InMemorySaver())"
    )
    async with open_engine(workspace, graph=own(f"{ECHO}    {ending}")) as engine:
        await engine.ask("hi")
    assert "InMemorySaver is set aside" in engine.of("notice")[1]["message"]


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("1 / 0", r"failed at import at mine.py:\d+: ZeroDivisionError"),
        ("import not_installed", "--python"),
        ("sys.exit(2)", "__main__"),
        ("def broken(:", "SyntaxError"),
        ("other = chain(Trail, a=leaves('a'))", "Its graphs are: other"),
        ("graph = 5", "not a graph"),
        ("graph = StateGraph(Trail)", "entrypoint"),
    ],
)
async def test_a_file_that_does_not_load_says_why(workspace, own, code, said):
    async with open_engine(workspace, graph=own(code)) as engine:
        with pytest.raises(Refusal, match=said):
            await engine.ask("go")


async def test_a_slow_import_is_announced(workspace, own, monkeypatch):
    monkeypatch.setattr("agent_tui_graphs.runtime.engine.command_handler.IMPORT_PATIENCE", 0)
    async with open_engine(workspace, graph=own(f"{ECHO}    graph = builder")) as engine:
        assert "Still importing" in (await engine.until("notice"))["message"]
        assert (await engine.ask("hi"))["summary"] == "1: hi"


async def test_mermaid_keeps_odd_names_as_text(workspace, own):
    graph = own(
        """graph = chain(Trail, **{"end": chain(Trail, a=leaves("a")).compile(), 'x"]': leaves("b")})"""
    )
    async with open_engine(workspace, graph=graph) as engine:
        text = await engine.query("mermaid")
    assert 'subgraph n1 ["end"]' in text and 'n2["x#34;#93;"]' in text and "n1 --> n2" in text


async def test_one_of_our_graphs_inside_the_users_asks_as_it_does_in_the_app(
    workspace, own, ollama, monkeypatch
):
    monkeypatch.setenv("AGENT_TUI_WORKSPACE", str(workspace))
    large(ollama).script(native(call("write_file", path="note.txt", content="draft")), "Written.")
    graph = own("""
        from agent_tui_graphs import build_graph
        graph = chain(MessagesState, ours=build_graph("agent"))
    """)
    async with open_engine(workspace, graph=graph) as engine:
        asked = await engine.ask("Write a note", until="approval_requested")
        assert (asked["tool"], "+draft" in asked["preview"]) == ("write_file", True)
        engine.answer(asked, "edit", "final")
        finished = await engine.until("session_finished")
    assert (workspace / "note.txt").read_text().strip() == "final"
    assert [event["message"] for event in engine.of("said")].count(finished["summary"]) == 1
