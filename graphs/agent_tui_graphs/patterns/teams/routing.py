"""Decides who works next, and how a team's work becomes one answer. Every team shape uses this."""

from collections import Counter
from typing import Any

from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.harness import current, emit, notify
from agent_tui_agents.models.chat import decide, write
from agent_tui_agents.models.schemas import one_of, record, words
from agent_tui_agents.state import Entry, Update
from agent_tui_graphs.patterns.state import Given, conclude, say
from agent_tui_graphs.patterns.teams import sorting
from agent_tui_graphs.patterns.teams.schema import FINISH, ROUTER, Team
from agent_tui_graphs.protocol.events import Routed

MOST_TURNS_EACH = 3


class TeamState(Given, total=False):
    next: str
    brief: str


def reports(state: Given, team: Team) -> list[Entry]:
    """What the members have reported since the user last spoke."""
    transcript = state["transcript"]
    asked = max(index for index, item in enumerate(transcript) if item["role"] == "user")
    return [item for item in transcript[asked:] if item["role"] in team.members]


async def route(state: Given, team: Team, role: str, candidates: list[str]) -> Update:
    done = reports(state, team)
    if done and any((done[-1]["role"], done[-1]["text"]) == (old["role"], old["text"]) for old in done[:-1]):
        notify("warning", f"Stopping: the {done[-1]['role']} gave the same report twice.", role)
        return {"next": FINISH}
    turns = Counter(item["role"] for item in done)
    offered = [name for name in candidates if turns[name] < MOST_TURNS_EACH]
    if not offered:
        return {"next": FINISH}
    if done or not state.get("member"):  # a team that was given the job cannot hand it back untouched
        offered.append(FINISH)
    sorts = (await current().models.get(ROUTER)).small and team.shape != "workflow"
    to, brief, reason = await (_by_kind if sorts else _by_judgement)(state, team, offered, done)
    if to != FINISH:
        shown = brief or state["task"][:200]
        emit(Routed(type="routed", role=role, to=to, brief=shown, reason=reason, message=f"→ {to}: {shown}"))
    return {"next": to, "brief": brief}


async def _by_kind(state: Given, team: Team, offered: list[str], done: list[Entry]) -> tuple[str, str, str]:
    """Each part of the request gets one member, and a part that failed gets one more whose cues fit."""
    parts = sorting.parts(state["task"], team.members)
    if done and state.get("failed"):
        untried = {name: team.members[name] for name in offered[:-1] if all(r["role"] != name for r in done)}
        stand_ins = sorting.shortlist(state["task"], untried) if len(parts) == len(done) == 1 else []
        return next(iter(stand_ins), FINISH), "", f"the {done[-1]['role']} could not do it"
    if len(done) >= len(parts):
        return FINISH, "", ""
    part = parts[len(done)]
    to, reason = await sorting.sort(state, part, team.members, offered)
    return to, part if len(parts) > 1 else "", reason


async def _by_judgement(
    state: Given, team: Team, offered: list[str], done: list[Entry]
) -> tuple[str, str, str]:
    names = [name for name in offered if name != FINISH]
    roster = "".join(
        f"\n- {name}: {team.members[name].description or team.members[name].instructions}" for name in names
    )
    options = [record(next=one_of(names), brief=words(400), reason=words(120))]
    if FINISH in offered:
        roster += f"\n- {FINISH}: {'the reports cover my request' if done else sorting.CHAT.description}"
        options.append(record(next=one_of([FINISH])))
    request = f'Who should work next?{roster}\nReply in JSON: "next", their "brief" and a short "reason".'
    choice = await decide(ROUTER, stack(state, request), {"anyOf": options})
    return choice["next"], choice.get("brief", ""), choice.get("reason", "")


async def answer(state: Given, team: Team) -> Update:
    done = reports(state, team)
    # One report, a workflow's last one, or a finished draft is the answer: retyping could only harm it.
    if done and (len(done) == 1 or team.shape == "workflow" or done[-1]["text"] == state.get("draft")):
        return conclude(state, done[-1]["text"], state.get("failed", False))
    return await _write_answer({**state, "summing_up": bool(done)})


@attentive(ROUTER)
async def _write_answer(state: Any) -> Update:
    request = f"From the reports, give me the final answer.{in_their_language(state['task'])}"
    reply = await write(ROUTER, stack(state, request if state["summing_up"] else ""), shown=True)
    return say(
        state, state.get("member") or ROUTER, reply, state["summing_up"] and state.get("failed", False)
    )


def chosen(state: TeamState) -> str:
    return "answer" if state["next"] == FINISH else state["next"]
