"""Tree of thought: grow lines of reasoning, check them with tools, and go back to the best open thought.

    plant → select → propose → act → reflect → prune → select …
            select → conclude

A small model judges a lone step no better than chance. So each proposal is thought through to its end,
and a thought is scored by where it leads: sums that hold, and answers that other lines reach too.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

from langgraph.graph import END, START

from agent_tui_agents.acting.fences import code_in, talks_on
from agent_tui_agents.acting.receipt import phrase
from agent_tui_agents.acting.work import perform
from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.mentions import named_files
from agent_tui_agents.context.prompt import assistant, in_their_language, stack
from agent_tui_agents.context.syntax import numbers
from agent_tui_agents.gate.ask import stable_id
from agent_tui_agents.harness import current, emit
from agent_tui_agents.models.chat import VERBATIM, decide, write
from agent_tui_agents.models.schemas import record
from agent_tui_agents.state import Message, ToolCall, Update
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.patterns.state import Builder, Given, new_graph, say
from agent_tui_graphs.patterns.tree import programs, steps
from agent_tui_graphs.patterns.tree.search import UNRATED, Node, Search
from agent_tui_graphs.protocol.events import BestPath, Thought

ROLE = "thinker"
LONGEST_LINE = 600
FEW_WORDS = {"type": "string", "pattern": '^[^{}"\\\\]{0,160}$'}  # a small model opens braces of its own


class State(Given, total=False):
    thoughts: list[Node]
    material: str
    at: str  # the thought being expanded; empty once the search is over
    line: list[str]  # the thoughts just proposed
    reply: str  # as the model wrote them; empty when the line does not reach an end
    wishes: int  # how many of the user's have been granted


async def plant(state: State) -> Update:
    root = Node(id=stable_id()[:6], parent=None, text=state["task"], status="open", score=UNRATED, tries=0)
    files = named_files(state["task"], await asyncio.to_thread(current().workspace.files))
    material = [await _use(state, {"tool": "read_file", "args": {"path": path}}) for path in files[:2]]
    emit(_event(root))
    return {"thoughts": [root], "material": "\n\n".join(material), "wishes": 0}


async def select(state: State) -> Update:
    search, wished, wishes = _search(state), None, current().session.tree_wishes()
    for wish, key in wishes[state["wishes"] :]:
        if (node := search.nodes.get(key)) and wish == "prune":
            search.prune(node)
        elif node:
            wished = search.nodes[node["parent"]] if node["parent"] and node["status"] == "answer" else node
            for step in search.path(wished):
                step["status"] = "open" if step["status"] == "pruned" else step["status"]
    search.rescore()
    over = search.settled() or search.spent >= search.limits.budget
    chosen = wished or (None if over else search.best_open())
    update = _changed(state, search)
    if chosen:
        emit(_event(chosen) | {"status": "current"})
    return update | {"at": chosen["id"] if chosen else "", "wishes": len(wishes)}


@attentive(ROLE)
async def propose(state: State) -> Update:
    search = _search(state)
    at = search.nodes[state["at"]]
    if at is search.root and (program := await _program(state, at["tries"])):
        line = search.grow(at, program)
        line[-1]["answer"] = program[-1].rpartition(" = ")[2]
        return _changed(state, search) | {"line": [node["id"] for node in line], "reply": "\n".join(program)}
    temperature = 0.7 if at["tries"] > 1 else 0.2 if at["status"] == "open" or at is search.root else 0.9
    reply = await write(
        ROLE,
        await _prompt(state),
        limit=LONGEST_LINE,
        temperature=temperature,
        options=VERBATIM,
        enough=steps.circles,
        think=False,
    )
    known = {node["text"] for node in search.path(at)}
    texts = steps.split(reply.text, max(1, search.limits.depth - len(search.path(at))))
    fresh = [text for text in texts if text not in known]
    line = search.grow(at, fresh[: max(1, search.limits.budget - search.spent)])
    whole = line and not (reply.cut or steps.circles(reply.text)) and len(line) == len(fresh)
    return _changed(state, search) | {
        "line": [node["id"] for node in line],
        "reply": reply.text if whole else "",
    }


async def act(state: State) -> Update:
    """What follows a wrong sum or a tool call was written without its result, so it is pruned."""
    search = _search(state)
    line = [search.nodes[key] for key in state["line"]]
    for index, node in enumerate(line):
        for step in [] if "action" in node else steps.acts(node["text"]):
            result = await _use(state, step.call)
            node["action"] = f"{step.call['tool']}({next(iter(step.call['args'].values()))})"
            node["result"] = result
            if not step.claimed or not steps.agrees(step.claimed, result):
                wrong = f"Correction: {result}, not {step.claimed}."
                node["reflection"] = wrong if step.claimed else f"The result: {result}"
                break
        if "reflection" in node and "rating" not in node:
            for later in line[index + 1 : index + 2]:
                search.prune(later)
            node["status"] = "open" if node["status"] == "expanded" and not node["tries"] else node["status"]
            return _changed(state, search) | {"reply": ""}
    return _changed(state, search)


async def reflect(state: State) -> Update:
    if not state["reply"]:
        return {}
    search = _search(state)
    end = search.nodes[state["line"][-1]]
    if "rating" not in end:
        end["rating"] = UNRATED
        if (answer := end.get("answer") or await _answer(state)) and end["status"] != "pruned":
            end["status"], end["answer"] = "answer", answer
    end["votes"] = end.get("votes", 0) + 1
    return _changed(state, search)


async def prune(state: State) -> Update:
    search = _search(state)
    search.rescore()
    search.prune_weak()
    search.rescore()
    emit(_event(search.nodes[state["at"]]))
    return _changed(state, search)


async def conclude(state: State) -> Update:
    search = _search(state)
    best = search.best()
    text = "\n\n".join(map(_told, search.path(best)))
    if best["status"] == "answer":
        text += f"\n\n**Answer: {best['answer']}**"
        if _is_foreign_sum(state):
            text = await _in_their_words(state, best["answer"])
    if not search.settled():
        limit = f"budget of {search.limits.budget} thoughts" if search.best_open() else "open thoughts"
        text += f"\n\n(The {limit} ran out before the search settled. This is the best path so far.)"
    evidence = "several lines of thought agree" if search.agreed() else ""
    return say(state, state.get("member") or ROLE, text.strip(), best is search.root, evidence)


def build() -> Builder:
    graph = new_graph(State).add_sequence([plant, select]).add_sequence([propose, act, reflect, prune])
    graph.add_node(conclude).add_edge(START, "plant").add_edge("prune", "select").add_edge("conclude", END)
    return graph.add_conditional_edges(
        "select", lambda s: "propose" if s["at"] else "conclude", ["propose", "conclude"]
    )


def _search(state: State) -> Search:
    return Search(state["thoughts"], current().settings.tree)


async def _prompt(state: State, *closing: str | Message) -> list[Message]:
    """Siblings share everything up to their own thought."""
    search = _search(state)
    language = " Write in English." if _is_foreign_sum(state) else in_their_language(state)
    request = f"Work it out in a few short steps.{language}"
    path = search.path(search.nodes[state["at"]])
    so_far: Sequence[str | Message] = ()
    if path:
        so_far = assistant("\n".join(map(_told, path))), "Go on from there to the final answer."
    return stack(state, state["material"], _own_part(state), request, *so_far, *closing)


async def _program(state: State, tries: int) -> list[str]:
    """A sum's first lines are programs, which are quick and never miscount. Words follow if they differ."""
    if tries >= len(programs.REQUESTS) or not any(part["kind"] == "math" for part in state.get("parts", [])):
        return []
    prompt = stack(state, state["material"], _own_part(state), programs.REQUESTS[tries])
    reply = await write(ROLE, prompt, limit=LONGEST_LINE, temperature=0, options=VERBATIM, enough=talks_on)
    return [] if reply.cut else programs.worked(code_in(reply.text).strip("`\n "))


def _is_foreign_sum(state: State) -> bool:
    """Models compute better and sooner in English, so only the result is put into the user's language."""
    return any(part["kind"] == "math" and part["language"] != "English" for part in state.get("parts", []))


async def _in_their_words(state: State, answer: str) -> str:
    request = f"The answer is: {answer}\nTell me that in one short sentence.{in_their_language(state)}"
    said = (await write(ROLE, stack(state, request), limit=100, temperature=0, options=VERBATIM)).text.strip()
    faithful = numbers(answer) <= numbers(said) <= numbers(f"{answer} {state['task']}")
    return said if said and faithful else phrase(state, "answer", answer=answer)


def _own_part(state: State) -> str:
    return "" if state["task"] == state["transcript"][-1]["text"] else state["task"]


async def _answer(state: State) -> str:
    """A model's opinion of its own reasoning is noise, so it is asked only where the reasoning ended."""
    question = "In JSON: what is the final answer, in few words? Leave it empty if you only ruled one out."
    prompt = await _prompt(state, assistant(state["reply"]), question)
    answer = str((await decide(ROLE, prompt, record(answer=FEW_WORDS)))["answer"]).strip(" {}")
    invented = numbers(answer) and numbers(state["reply"]) and not numbers(answer) & numbers(state["reply"])
    return "" if invented else answer


def _told(node: Node) -> str:
    return node["text"] if "rating" in node else f"{node['text']} {node.get('reflection', '')}".strip()


async def _use(state: State, call: ToolCall) -> str:
    update = await perform(ROLE, await tools_of(current()), call, state)
    return str(update["steps"][-1]["text"])


def _event(node: Node) -> Any:
    shown = {key: value for key, value in node.items() if key in Thought.__annotations__}
    return {"type": "thought", "role": ROLE, **shown}


def _changed(state: State, search: Search) -> Update:
    """Reports what differs from the state, and returns the update."""
    before = {node["id"]: node for node in state["thoughts"]}
    changed = [node for key, node in search.nodes.items() if node != before.get(key)]
    for node in changed:
        emit(_event(node))
    if changed:
        emit(
            BestPath(
                type="best_path", ids=[node["id"] for node in (search.root, *search.path(search.best()))]
            )
        )
    return {"thoughts": list(search.nodes.values())} if changed else {}
