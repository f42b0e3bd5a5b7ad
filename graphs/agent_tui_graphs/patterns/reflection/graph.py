"""Reflection: write a draft, have it criticised, revise it, and return the best one.

prepare → generate → critique → review ⇄ revise
                                review → deliver
"""

from langgraph.graph import END, START
from typing_extensions import TypedDict

from agent_tui_agents.acting.orders import understand
from agent_tui_agents.acting.receipt import closed, listed, phrase, summed_up
from agent_tui_agents.backends.diffs import dropped_text
from agent_tui_agents.context.attention import attentive, unheard
from agent_tui_agents.errors import ToolError
from agent_tui_agents.events import ApprovalRequested
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.gate.requests import REJECTED
from agent_tui_agents.harness import current, emit
from agent_tui_agents.state import Update, entry
from agent_tui_graphs.patterns import checklist
from agent_tui_graphs.patterns.reflection import drafting
from agent_tui_graphs.patterns.reflection.assignment import Assignment, assignment
from agent_tui_graphs.patterns.reflection.files import save
from agent_tui_graphs.patterns.reflection.reading import revived
from agent_tui_graphs.patterns.reflection.requirements import Count, Shorter, misses
from agent_tui_graphs.patterns.state import CUT, Builder, Given, new_graph, say
from agent_tui_graphs.protocol.events import Critique, Draft, DraftChosen

LOSES_TEXT = "It leaves out much of the text. Give all of it."
MORE = "Another part follows."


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
    parts = state.get("parts") or await understand(_name(state), state, state["task"])
    part = checklist.open_part(parts)
    assert part, "a request has a part that is open"
    try:
        return {
            "job": await assignment(state, part, _name(state)),
            "rounds": [],
            "since": 0,
            "stop": "",
            "parts": parts,
        }
    except ToolError as error:
        ending = say(state, _name(state), phrase(state, "not_done", why=error), failed=True)
        return ending | {"stop": "It cannot be done.", "settled": True}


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
    has_source = job["material"] or job.get("adds")
    source = job["original"] if has_source else before
    if source or has_source:
        faults += drafting.invented(state, job, text, source)
    found = {
        "It never ends. Keep it shorter.": last["cut"],
        "It is empty.": not text,
        "It repeats the request.": len(job["request"]) > 15 and job["request"] in text,
        "Nothing was changed.": bool(text) and text == job["original"],
        "It only copies the source. Write a text of your own.": bool(text) and text in job["material"],
        drafting.OFF_SUBJECT: drafting.is_off_subject(job, text),
        LOSES_TEXT: _loses_text(job, text),
    }
    faults += [fault for fault, is_so in found.items() if is_so]
    remarks: list[str]
    if faults:
        remarks = []
    elif earlier and text == earlier[-1]["text"]:
        remarks = earlier[-1]["remarks"]
    else:
        remarks = await drafting.criticism(state, job, text)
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
    job = state["job"]
    text, cut = await drafting.revision(state, job, last["text"], problems)
    if any(text.strip("- ") == problem for problem in problems):  # it answered the critic, and wrote nothing
        text = last["text"]
    return _drafted(state, drafting.without_repeats(text, job["before"]) if job.get("adds") else text, cut)


async def deliver(state: State) -> Update:
    job, best, name = state["job"], state["rounds"][state["chosen"]], _name(state)
    text = job["before"] + best["text"] + job["after"]
    faults = [] if state["stop"].startswith("You") else best["faults"]
    ruined = _is_ruined(best | {"faults": faults})
    notes = [f"Still not met: {' '.join(faults)}"] if faults else []
    evidence = "it meets each requirement" if job.get("needs") and not faults else ""
    if job["save_to"] and not ruined:
        outcome = await save(name, job["save_to"], text, job["seen"])
        if outcome["text"].startswith(f"{REJECTED}: "):
            return _sent_back(state, outcome["text"].removeprefix(f"{REJECTED}: "))
        ruined = not outcome["ok"]
        saved = phrase(state, "saved", files=listed([job["save_to"]]))
        notes.append(phrase(state, "not_done", why=outcome["text"]) if ruined else saved)
        evidence = "" if faults else ", ".join(filter(None, [evidence, f"{job['save_to']} is saved"]))
    elif job["save_to"]:
        notes.append(phrase(state, "not_changed", files=listed([job["save_to"]])))
    emit(DraftChosen(type="draft_chosen", role="critic", round=state["chosen"] + 1, message=state["stop"]))
    shown = best["text"] if job.get("adds") else text.strip()
    ending = say(
        state,
        name,
        "\n\n".join([shown + CUT * best["cut"], *(f"({note})" for note in notes)]),
        ruined or bool(faults),
        evidence,
    )
    update = ending | {"draft": text, "draft_path": job["save_to"], "settled": True}
    return update | _next_part(state, ending) | ({"recent": [job["save_to"]]} if job["save_to"] else {})


def _sent_back(state: State, reason: str) -> Update:
    """The reason for rejecting a save is a critique like any other."""
    chosen = state["rounds"][state["chosen"]]
    rounds = [*state["rounds"][:-1], chosen | {"faults": [], "remarks": [reason]}]
    return _criticised(rounds) | {"since": len(rounds), "stop": "", "transcript": [entry("note", reason)]}


def _next_part(state: State, ending: Update) -> Update:
    """Alone, this graph has every part of the request, and ends once the last is closed."""
    if len(state.get("parts", [])) < 2 or not (part := checklist.open_part(state.get("parts", []))):
        return {}
    parts = checklist.with_part(state, closed(part, ending), shown=False)
    if checklist.open_part(parts):
        return {"parts": parts, "stop": MORE}
    return {"parts": parts, **summed_up(parts)}


def build() -> Builder:
    graph = new_graph(State).add_sequence([critique, review])
    graph.add_node(prepare).add_node(generate).add_node(revise).add_node(deliver)
    graph.add_edge(START, "prepare").add_edge("revise", "critique")
    graph.add_conditional_edges("prepare", lambda s: END if s["stop"] else "generate", ["generate", END])
    graph.add_conditional_edges(
        "generate", lambda s: "deliver" if s["stop"] else "critique", ["critique", "deliver"]
    )
    graph.add_conditional_edges(
        "review", lambda s: "deliver" if s["stop"] else "revise", ["revise", "deliver"]
    )
    return graph.add_conditional_edges("deliver", _after_delivery, ["revise", "prepare", END])


def _after_delivery(state: State) -> str:
    return "prepare" if state["stop"] == MORE else END if state["stop"] else "revise"


def _reason_to_stop(rounds: list[Round]) -> str:
    *earlier, last = rounds
    if not last["faults"] and not last["remarks"]:
        return "The critic accepted it."
    if earlier and last["text"].split() == earlier[-1]["text"].split():
        return "The draft stopped changing."
    if last["remarks"] and any(past["remarks"] == last["remarks"] for past in earlier):
        return "The critic repeated itself."
    return "The round limit was reached." if len(rounds) >= current().settings.reflection.rounds else ""


def _loses_text(job: Assignment, text: str) -> bool:
    """Only a request for another length may take most of a text away."""
    if not job["original"] or any(
        isinstance(need, Count | Shorter) for need in revived(job.get("needs", []))
    ):
        return False
    return bool(dropped_text(job["original"], text)) or len(text) < 0.4 * len(job["original"]) - 100


def _flaws(draft: Round) -> tuple[bool, int, int]:
    return _is_ruined(draft), len(draft["faults"]), len(draft["remarks"])


def _is_ruined(draft: Round) -> bool:
    """Such a draft is never saved."""
    grave = (LOSES_TEXT, drafting.OFF_SUBJECT, drafting.INVENTS)
    return draft["cut"] or not draft["text"] or any(fault.startswith(grave) for fault in draft["faults"])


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
