"""Decides who works next, and how a team's work becomes one answer. Every team shape uses this."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.harness import current, emit, notify
from agent_tui_agents.models.chat import decide, write
from agent_tui_agents.models.schemas import one_of, record, words
from agent_tui_agents.state import Entry
from agent_tui_graphs.patterns.state import Given, Update, conclude, say
from agent_tui_graphs.protocol.events import Routed
from agent_tui_graphs.teams.schema import FINISH, Member, Team

ROUTER = "supervisor"
MOST_TURNS_EACH = 3
CHAT = Member(description="small talk and general knowledge", examples=("Hello there!", "Who wrote Hamlet?"))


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
    small = (await current().models.get(ROUTER)).small
    if done and any((done[-1]["role"], done[-1]["text"]) == (old["role"], old["text"]) for old in done[:-1]):
        notify("warning", f"Stopping: the {done[-1]['role']} gave the same report twice.", role)
        return {"next": FINISH}
    turns = Counter(item["role"] for item in done)
    # A small model would pick its last choice again and again.
    most = 1 if small and team.shape != "workflow" else MOST_TURNS_EACH
    offered = [name for name in candidates if turns[name] < most]
    if not offered:
        return {"next": FINISH}
    choice = await (_what_next if done else _who_first)(state, team, offered)
    if choice["next"] == FINISH:
        return choice
    to, brief, reason = choice["next"], choice["brief"], choice["reason"]
    emit(Routed(type="routed", role=role, to=to, brief=brief, reason=reason, message=f"→ {to}: {brief}"))
    # A small model's brief loses details, so its first member works from the user's own words.
    return {"next": to, "brief": "" if small and not done else brief}


def roster(members: Mapping[str, Member], chats: bool = True) -> str:
    lines = (
        f"- {name}: {member.description or member.instructions}"
        + "".join(f' "{example}"' for example in member.examples)
        for name, member in {**members, **({FINISH: CHAT} if chats else {})}.items()
    )
    return "When asked who should take a request, choose from these:\n" + "\n".join(lines)


def _roster_unless_in_header(state: Given, team: Team) -> str:
    text = roster(team.members, chats=not state.get("member"))
    return "" if text in current().header else text


async def _who_first(state: Given, team: Team, names: list[str]) -> dict[str, str]:
    request = f'Who should take this request: "{_asked(state)}"?'
    return await _choose(state, team, request, names if state.get("member") else [*names, FINISH])


async def _what_next(state: Given, team: Team, names: list[str]) -> dict[str, str]:
    request = (
        f'My request was: "{_asked(state)}" If the reports cover it, choose {FINISH}. If not, who is next?'
    )
    return await _choose(state, team, request, [FINISH, *names])


async def _choose(state: Given, team: Team, request: str, names: list[str]) -> dict[str, str]:
    handing = record(
        next=one_of([name for name in names if name != FINISH]), brief=words(240), reason=words(100)
    )
    schema = {"anyOf": [handing, *[record(next=one_of([FINISH]))] * (FINISH in names)]}
    prompt = stack(state, _roster_unless_in_header(state, team), f"{request} Reply in JSON, in few words.")
    return dict(await decide(ROUTER, prompt, schema))


def _asked(state: Given) -> str:
    return state["task"][:400]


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
