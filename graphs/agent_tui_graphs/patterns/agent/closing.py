"""What follows a try: the next method, or the receipt that closes the part."""

import asyncio

from agent_tui_agents.acting import receipt as receipts
from agent_tui_agents.acting.receipt import listed, phrase
from agent_tui_agents.events import Said
from agent_tui_agents.harness import current, emit, notify
from agent_tui_agents.state import Update, entry
from agent_tui_graphs.patterns import checklist
from agent_tui_graphs.patterns.agent.job import Attempt, Setback, State
from agent_tui_graphs.patterns.checklist import open_part
from agent_tui_graphs.patterns.state import conclude

FRESH_TRY: Update = {"attempt": {}, "setback": None, "steps": None, "pending": [], "seen": {}, "sources": {}}
NEXT = {
    "guided": "Trying again",
    "tools": "Trying with a free choice of tools",
    "thinking": "Trying with thinking",
    "larger model": "Trying with the fallback model",
}


async def receipt(state: State, name: str) -> Update:
    attempt, setback = state.get("attempt", Attempt()), state.get("setback")
    if not setback:
        ending = {"answer": attempt["text"], "failed": attempt.get("failed", False)}
        return _close(
            state, name, attempt, ending | {"evidence": attempt.get("evidence", ""), "settled": True}
        )
    if "call" in attempt:
        emit(Said(type="said", role=name, call=attempt["call"], message=""))
    ladder = state.get("ladder", [])
    left = ladder if setback["by_user"] else [] if setback["final"] else ladder[1:]
    if left:
        return _again(state, name, setback, left)
    return _close(state, name, Attempt(), await _defeat(state, setback))


def _again(state: State, name: str, setback: Setback, ladder: list[str]) -> Update:
    why = setback["why"].partition("\n")[0].rstrip(".")
    notify("info", f"{NEXT[ladder[0]]}: {why}.", name)
    update = {**FRESH_TRY, "ladder": ladder, "setbacks": [*state["setbacks"], setback]}
    if setback["elsewhere"] and "left" not in setback:
        read = state["places"] if "edits" not in state["attempt"] else state["places"][:1]
        update["passed"] = [*state["passed"], *read]
    if setback["by_user"]:
        update |= {"kept": {}, "passed": []}
    return update


async def _defeat(state: State, setback: Setback) -> Update:
    """The first fault says most about the job, unless the last one ended it."""
    first = next((each for each in state.get("setbacks", []) if not each["by_user"]), setback)
    notes = [phrase(state, "not_done", why=(setback if setback["final"] else first)["why"])]
    if "position" in state and (
        paths := await asyncio.to_thread(current().history.files_changed, state["position"])
    ):
        changed = phrase(state, "changed", files=listed(paths))
        notes += [] if changed in notes[0] else [changed]
    return {"answer": "\n\n".join(notes), "failed": True, "evidence": "", "settled": setback["final"]}


def _close(state: State, name: str, attempt: Attempt, ending: Update) -> Update:
    said = Said(type="said", role=name, message=ending["answer"])
    emit(said | {"call": attempt["call"]} if attempt.get("call") else said)
    update: Update = {"ladder": [], "setback": None}
    places = state.get("places", [])[:1]
    if files := list(attempt.get("edits") or (place["path"] for place in places)):
        update["recent"] = [
            *files,
            *(f"{place['path']}:{place['title']}" for place in places if place["title"]),
        ]
    if part := open_part(state.get("parts", [])):
        update["parts"] = checklist.with_part(
            state, receipts.closed(part, ending), shown=not state.get("member")
        )
        if open_part(update["parts"]):
            return update | {"transcript": [entry(name, ending["answer"])]}
        ending = ending | receipts.summed_up(update["parts"])
    return update | conclude(state, ending["answer"], ending["failed"]) | ending
