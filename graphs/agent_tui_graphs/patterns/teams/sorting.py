"""Routing for a small model, which can sort a request by kind but cannot plan who does what.

The members' cues draw up a short list, and the model picks from it by the members' examples.
"""

import json
import re
from collections.abc import Mapping
from itertools import zip_longest

from agent_tui_agents.context.prompt import stack
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record
from agent_tui_graphs.patterns.state import Given
from agent_tui_graphs.patterns.teams.schema import FINISH, ROUTER, Member

CHAT = Member(
    description="small talk or trivia", examples=("Hello there!", "Who wrote Hamlet?", "Great, thank you")
)
_THEN = re.compile(
    r"(?:[,.;] (?:and )?|\band )(?:then|after that|afterwards),? |그 ?다음에?|然后", re.IGNORECASE
)


def kind(name: str, member: Member) -> str:
    return member.description or name


def examples(members: Mapping[str, Member]) -> str:
    """Mixed, because a small model favours whichever kind it saw last."""
    shown = [
        [
            f"Request: {text}\n{json.dumps({'kind': kind(name, member)}, ensure_ascii=False)}"
            for text in member.examples
        ]
        for name, member in {**members, FINISH: CHAT}.items()
    ]
    return "\n".join(["Kinds of request:", *(line for row in zip_longest(*shown) for line in row if line)])


def parts(request: str, members: Mapping[str, Member]) -> list[str]:
    """Splits at "then" where a job for another member follows. In a word problem, none does."""
    found, start = [], 0
    for then in _THEN.finditer(request[:2000]):
        so_far, rest = request[start : then.start()], _THEN.split(request[then.end() :], maxsplit=1)[0]
        before, after = shortlist(so_far, members), shortlist(rest, members)
        if after and set(before).isdisjoint(after):
            found.append(so_far)
            start = then.end()
    return [*found, request[start:]]


def shortlist(request: str, members: Mapping[str, Member]) -> list[str]:
    """Those with the most cues in the request; empty when it holds none."""
    text = " ".join(request[:400].split())
    found = {name: member.cues_in(text) for name, member in members.items()}
    most = max(found.values(), default=0)
    return [name for name, count in found.items() if count == most > 0]


async def sort(state: Given, request: str, team: Mapping[str, Member], offered: list[str]) -> tuple[str, str]:
    """The member, or FINISH, and the reason."""
    members = {name: team.get(name, CHAT) for name in offered}
    fixers = [name for name, member in members.items() if member.graph == "repair" and state.get("test")]
    names = fixers or shortlist(request, members) or offered
    kinds = {kind(name, members[name]): name for name in names}
    if len(kinds) == 1:
        return names[0], next(iter(kinds))
    # Not in the header, though it would be read only once there: other roles would imitate the examples.
    prompt = stack(state, examples(team), f"Classify this request.\nRequest: {request[:400]}")
    chosen = (await decide(ROUTER, prompt, record(kind=one_of(kinds))))["kind"]
    return kinds[chosen], chosen
