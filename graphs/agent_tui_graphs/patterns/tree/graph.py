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

from agent_tui_agents.acting.work import perform
from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.mentions import named_files
from agent_tui_agents.context.prompt import assistant, in_their_language, stack
from agent_tui_agents.gate.ask import stable_id
from agent_tui_agents.harness import current, emit
from agent_tui_agents.models.chat import VERBATIM, decide, write
from agent_tui_agents.models.schemas import BOOLEAN, one_of, record, words
from agent_tui_agents.state import Message, ToolCall, Update
from agent_tui_graphs.patterns.state import Builder, Given, new_graph, say
from agent_tui_graphs.patterns.tree import steps
from agent_tui_graphs.patterns.tree.search import UNRATED, Node, Search
from agent_tui_graphs.protocol.events import BestPath, Thought

ROLE = "thinker"
RATINGS = {"sure": 1.0, "likely": 0.6, "wrong": 0.1}
LONGEST_LINE = 600
FEW_WORDS = {"type": "string", "pattern": '^[^{}"\\\\]{1,160}$'}  # a small model opens braces of its own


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
    temperature = 0.7 if at["tries"] else 0.2 if at["status"] == "open" else 0.9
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
        verdict = await _verdict(state, end)
        end["rating"] = RATINGS[verdict["right"]]
        end["reflection"] = f"{'Finished' if verdict['finished'] else 'Not finished'}; {verdict['right']}."
        if verdict["finished"] and verdict["answer"].strip(" {}") and end["status"] != "pruned":
            end["status"], end["answer"] = "answer", verdict["answer"].strip(" {}")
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
    if not search.settled():
        limit = f"budget of {search.limits.budget} thoughts" if search.best_open() else "open thoughts"
        text += f"\n\n(The {limit} ran out before the search settled. This is the best path so far.)"
    return say(state, state.get("member") or ROLE, text.strip(), failed=best is search.root)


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
    search, small = _search(state), (await current().models.get(ROLE)).small
    # A small model works a sum step by step unasked, and any instruction only makes it ramble.
    request = "" if small and any(map(str.isdigit, state["task"])) else "Think it through step by step."
    request = (request + in_their_language(state["task"])).strip()
    if not small:
        request += " Put each step on one line. To use a tool, end a step with "
        request += 'calculate(…), search("…") or read_file("…").'
    path = search.path(search.nodes[state["at"]])
    so_far: Sequence[str | Message] = ()
    if path:
        so_far = assistant("\n".join(map(_told, path))), "Go on from there to the final answer."
    own_part = "" if state["task"] == state["transcript"][-1]["text"] else state["task"]
    return stack(state, state["material"], own_part, request, *so_far, *closing)


async def _verdict(state: State, end: Node) -> dict[str, Any]:
    if not (await current().models.get(ROLE)).small:
        question = "Check that reasoning. In JSON: is it finished, what is its final answer, and is it right?"
        schema = record(finished=BOOLEAN, answer=words(160), right=one_of(RATINGS))
        return dict(await decide(ROLE, await _prompt(state, assistant(state["reply"]), question), schema))
    # A small model's opinion of its own reasoning is noise, so it is asked for the answer at most.
    if not (answer := steps.stated_answer(state["reply"], state["task"])):
        question = "In JSON: what is the final answer, in few words?"
        prompt = await _prompt(state, assistant(state["reply"]), question)
        answer = (await decide(ROLE, prompt, record(answer=FEW_WORDS)))["answer"]
    return {"finished": True, "answer": answer, "right": "likely"}


def _told(node: Node) -> str:
    return node["text"] if "rating" in node else f"{node['text']} {node.get('reflection', '')}".strip()


async def _use(state: State, call: ToolCall) -> str:
    update = await perform(ROLE, await current().tools(), call, state)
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
