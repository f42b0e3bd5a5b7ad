"""Decides who works next, and how a team's work becomes one answer. Every team shape uses this."""

import textwrap
from collections import Counter
from itertools import takewhile
from typing import Any

from agent_tui_agents.acting.orders import understand
from agent_tui_agents.acting.receipt import closed, summed_up
from agent_tui_agents.context.attention import attentive
from agent_tui_agents.context.prompt import in_words, stack
from agent_tui_agents.harness import emit, notify
from agent_tui_agents.models.chat import decide, weigh, write
from agent_tui_agents.models.schemas import one_of, record, words
from agent_tui_agents.state import Entry, Part, Update
from agent_tui_graphs.patterns import checklist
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
    """By a checklist where every member declares its kinds of job, or else by the model's judgement."""
    if team.has_checklist and (state.get("parts") or not reports(state, team)):
        return await _by_checklist(state, team, role)
    return await _by_judgement(state, team, role, candidates)


async def _by_checklist(state: Given, team: Team, role: str) -> Update:
    """Closes the part that a member has just reported on, and hands out the next."""
    shown = not state.get("member")
    parts = state.get("parts") or await checklist.drawn_up(state, ROUTER)
    if (part := checklist.open_part(parts)) and part.get("member") in team.members:
        parts = checklist.with_part({"parts": parts}, _reported(part, state, team), shown)
    if shown and (said := _steering(state)):
        more = await understand(ROUTER, state, said)
        parts = [*parts, *(new | {"id": len(parts) + new["id"]} for new in more)]
        checklist.show(role, parts)
    while (part := checklist.open_part(parts)) and not (chosen := await _taker(state, team, part)):
        if len(parts) == 1:
            return {"next": FINISH, "parts": parts}  # small talk, which the supervisor answers itself
        parts = checklist.with_part({"parts": parts}, closed(part, {"answer": ""}), shown)
    if not part or not chosen:
        return {"next": FINISH, "parts": parts}
    parts = checklist.with_part({"parts": parts}, chosen, shown)
    _announce(role, chosen["member"], chosen["english"], chosen["reason"])
    return {"next": chosen["member"], "brief": "", "parts": parts}


def _steering(state: Given) -> str:
    """What the user has typed since the last report, which no member has heard."""
    transcript = state["transcript"]
    after = list(takewhile(lambda item: item["role"] == "user", reversed(transcript)))
    return "\n".join(item["text"] for item in reversed(after)) if state.get("parts") else ""


def _reported(part: Part, state: Given, team: Team) -> Part:
    """A part that failed stays open if another member could still try it."""
    if state.get("failed") and not state.get("settled"):
        tried = [*part.get("tried", []), part["member"]]
        again = part | {"tried": tried, "kind": sorting.SECOND_KIND.get(part["kind"], part["kind"])}
        if sorting.takers(again, team.members)[0]:
            del again["member"]
            return again
    return closed(part, state)


async def _taker(state: Given, team: Team, part: Part) -> Part | None:
    """The part, with the member who takes it and the reason."""
    if state.get("test") and part["kind"] in ("edit", "add", "other") and not part.get("tried"):
        part = part | {"kind": "fix_tests"}  # the user has named the command that must pass
    names, reason = sorting.takers(part, team.members)
    if not names and part["kind"] in sorting.SECOND_KIND:
        part = part | {"kind": sorting.SECOND_KIND[part["kind"]]}
        names, reason = sorting.takers(part, team.members)
    if not names and part["kind"] != "chat" and not part.get("tried"):
        names, reason = list(team.members), "it comes closest"
    if not names:
        return None
    if tried := part.get("tried"):
        reason = f"the {tried[-1]} could not do it"
    request = f"{_roster(team, names)}\nTask: {part['english']}\nWho should do it? Reply in quotes."
    return part | {"member": next(iter(await weigh(ROUTER, stack(state, request), names))), "reason": reason}


async def _by_judgement(state: Given, team: Team, role: str, candidates: list[str]) -> Update:
    done = reports(state, team)
    if done and any((done[-1]["role"], done[-1]["text"]) == (old["role"], old["text"]) for old in done[:-1]):
        notify("warning", f"Stopping: the {done[-1]['role']} gave the same report twice.", role)
        return {"next": FINISH}
    turns = Counter(item["role"] for item in done)
    if not (names := [name for name in candidates if turns[name] < MOST_TURNS_EACH]):
        return {"next": FINISH}
    cued = [] if done else sorting.by_cues(state["task"], {name: team.members[name] for name in names})
    if len(cued) == 1:
        _announce(role, cued[0], state["task"], "its cues are in the request")
        return {"next": cued[0], "brief": ""}
    roster = _roster(team, cued or names)
    options = [record(next=one_of(cued or names), brief=words(400), reason=words(120))]
    if done or not (
        cued or state.get("member")
    ):  # a team that was given the job cannot hand it back untouched
        roster += f"\n- {FINISH}: {'the reports cover my request' if done else 'small talk or trivia'}"
        options.append(record(next=one_of([FINISH])))
    request = f'Who should work next?\n{roster}\nReply in JSON: "next", their "brief" and a short "reason".'
    choice = await decide(ROUTER, stack(state, request), {"anyOf": options})
    if choice["next"] != FINISH:
        _announce(role, choice["next"], choice["brief"] or state["task"], choice["reason"])
    return {"next": choice["next"], "brief": choice.get("brief", "")}


def _roster(team: Team, names: list[str]) -> str:
    rows = []
    for name in names:
        member = team.members[name]
        examples = "".join(f' Such as: "{example}"' for example in member.examples)
        rows.append(f"- {name}: {member.description or member.instructions}{examples}")
    return "\n".join(rows)


def _announce(role: str, to: str, brief: str, reason: str) -> None:
    brief = textwrap.shorten(brief, 200, placeholder="…")
    emit(Routed(type="routed", role=role, to=to, brief=brief, reason=reason, message=f"→ {to}: {brief}"))


async def answer(state: Given, team: Team) -> Update:
    """Reports reach the user as they are. The supervisor itself answers only what no member took."""
    done, parts = reports(state, team), state.get("parts", [])
    if parts and not checklist.open_part(parts):
        ending = summed_up(parts)
        return conclude(state, ending["answer"], ending["failed"]) | ending
    if not done:
        return await _reply(state)
    last = {item["role"]: item["text"] for item in done}
    final = team.shape == "workflow" or done[-1]["text"] == state.get("draft")
    return conclude(
        state, done[-1]["text"] if final else "\n\n".join(last.values()), state.get("failed", False)
    )


@attentive(ROUTER)
async def _reply(state: Any) -> Update:
    reply = await write(ROUTER, stack(state, in_words(state)), shown=True)
    return say(state, state.get("member") or ROUTER, reply)


def chosen(state: TeamState) -> str:
    return "answer" if state["next"] == FINISH else state["next"]
