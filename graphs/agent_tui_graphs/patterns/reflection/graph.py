"""Reflection: write a draft, have it criticised, revise it, and return the best one.

prepare → generate → critique → review ⇄ revise
                                review → deliver
"""

from langgraph.graph import END, START
from typing_extensions import TypedDict

from agent_tui_agents.context.attention import attentive, unheard
from agent_tui_agents.events import ApprovalRequested
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.harness import current, emit
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.reflection import drafting
from agent_tui_graphs.patterns.reflection.assignment import Assignment, understand
from agent_tui_graphs.patterns.reflection.files import save
from agent_tui_graphs.patterns.reflection.requirements import misses
from agent_tui_graphs.patterns.state import CUT, Builder, Given, new_graph, say
from agent_tui_graphs.protocol.events import Critique, Draft, DraftChosen


class Round(TypedDict):
    text: str
    cut: bool
    faults: list[str]  # found by code
    remarks: list[str]  # made by the critic or the user


class State(Given, total=False):
    job: Assignment
    rounds: list[Round]
    since: int  # the user's wishes rule out the drafts before this index
    stop: str  # why the loop ended
    chosen: int


async def prepare(state: State) -> Update:
    return {"job": await understand(state, _name(state)), "rounds": [], "since": 0, "stop": ""}


@attentive("writer")
async def generate(state: State) -> Update:
    job = state["job"]
    if not job["request"] and job["original"]:
        return _drafted(state, job["original"], False) | {"stop": "Only saving was asked for.", "chosen": 0}
    return _drafted(state, *await drafting.first_draft(state, job))


@attentive("critic")
async def critique(state: State) -> Update:
    job, (*earlier, last) = state["job"], state["rounds"]
    text, before = last["text"], job["original"] + "".join(past["text"] for past in earlier[:1])
    faults = misses(text, drafting.wanted(job))
    faults += drafting.invented(state, job, text, before) if before else []
    faults += ["It never ends. Keep it shorter."] * last["cut"] + ["It is empty."] * (not text)
    faults += ["It repeats the request."] * (len(job["request"]) > 15 and job["request"] in text)
    faults += ["Nothing was changed."] * (bool(text) and text == job["original"])
    remarks: list[str]
    if faults:
        remarks = []
    elif earlier and text == earlier[-1]["text"]:
        remarks = earlier[-1]["remarks"]
    else:
        remarks = await drafting.criticism(state, job, text, revised=bool(before))
    return _criticised([*earlier, last | {"faults": faults, "remarks": remarks}])


async def review(state: State) -> Update:
    """Decides whether to go on. When the user wants a pause, they decide."""
    rounds, heard = state["rounds"], unheard(state)
    wishes = [item["text"] for item in heard]
    if current().settings.reflection.pause and not wishes:
        answer = ask(_pause(state))
        text = answer.get("text", "").strip()
        if answer["decision"] == "accept":
            picked = int(text) if text.isdigit() and 0 < int(text) <= len(rounds) else len(rounds)
            return {"stop": "You accepted it.", "chosen": picked - 1}
        if answer["decision"] == "edit":
            return _drafted(state, text, False) | {"stop": "You edited it.", "chosen": len(rounds)}
        wishes = [text] if answer["decision"] == "respond" and text else []
    if wishes:
        last = rounds[-1] | {"remarks": [*rounds[-1]["remarks"], *wishes]}
        return _criticised([*rounds[:-1], last]) | {"since": len(rounds), "transcript": heard}
    best = min(range(state["since"], len(rounds)), key=lambda index: _flaws(rounds[index]))
    return {"stop": _reason_to_stop(rounds[state["since"] :]), "chosen": best}


@attentive("writer")
async def revise(state: State) -> Update:
    last = state["rounds"][-1]
    problems = last["faults"] + last["remarks"]
    return _drafted(state, *await drafting.revision(state, state["job"], last["text"], problems))


async def deliver(state: State) -> Update:
    job, best = state["job"], state["rounds"][state["chosen"]]
    text = job["before"] + best["text"] + job["after"]
    notes, failed = [], best["cut"] or not best["text"]
    if job["save_to"] and not failed:
        notes.append((await save(_name(state), job["save_to"], text, job["seen"]))[1])
    if best["faults"] and not state["stop"].startswith("You"):
        notes.append(f"Still not met: {' '.join(best['faults'])}")
    emit(DraftChosen(type="draft_chosen", role="critic", round=state["chosen"] + 1, message=state["stop"]))
    answer = "\n\n".join([text.strip() + CUT * best["cut"], *(f"({note})" for note in notes)])
    return say(state, _name(state), answer, failed) | {"draft": text}


def build() -> Builder:
    graph = new_graph(State).add_sequence([prepare, generate]).add_sequence([critique, review])
    graph.add_node(revise).add_node(deliver)
    graph.add_edge(START, "prepare").add_edge("revise", "critique").add_edge("deliver", END)
    graph.add_conditional_edges(
        "generate", lambda s: "deliver" if s["stop"] else "critique", ["critique", "deliver"]
    )
    return graph.add_conditional_edges(
        "review", lambda s: "deliver" if s["stop"] else "revise", ["revise", "deliver"]
    )


def _reason_to_stop(rounds: list[Round]) -> str:
    *earlier, last = rounds
    if not last["faults"] and not last["remarks"]:
        return "The critic accepted it."
    if earlier and last["text"].split() == earlier[-1]["text"].split():
        return "The draft stopped changing."
    if last["remarks"] and any(past["remarks"] == last["remarks"] for past in earlier):
        return "The critic repeated itself."
    return "The round limit was reached." if len(rounds) >= current().settings.reflection.rounds else ""


def _flaws(draft: Round) -> tuple[bool, int, int]:
    return draft["cut"] or not draft["text"], len(draft["faults"]), len(draft["remarks"])


def _name(state: State) -> str:
    return state.get("member") or "writer"


def _drafted(state: State, text: str, cut: bool) -> Update:
    rounds, job = [*state["rounds"], Round(text=text, cut=cut, faults=[], remarks=[])], state["job"]
    emit(Draft(type="draft", role="writer", round=len(rounds), text=job["before"] + text + job["after"]))
    return {"rounds": rounds}


def _criticised(rounds: list[Round]) -> Update:
    problems = rounds[-1]["faults"] + rounds[-1]["remarks"]
    emit(
        Critique(type="critique", role="critic", round=len(rounds), accepted=not problems, problems=problems)
    )
    return {"rounds": rounds}


def _pause(state: State) -> ApprovalRequested:
    text = state["rounds"][-1]["text"]
    return ApprovalRequested(
        type="approval_requested",
        id=stable_id("draft"),
        kind="draft",
        role=_name(state),
        message=f"{_name(state)} paused after round {len(state['rounds'])}",
        preview=text,
        language="markdown",
        editable=text,
        choices={
            "approve": "go on",
            "accept": "take this draft",
            "respond": "add a critique",
            "edit": "edit",
        },
    )
