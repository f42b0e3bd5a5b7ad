"""Members pass work to each other directly, with no supervisor.

In a network each may hand off to any peer. A workflow has only the edges that its file names.
"""

from collections.abc import Awaitable, Callable, Mapping

from langgraph.graph import END, START

from agent_tui_agents.context.attention import attentive, combine
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.state import Builder, new_graph
from agent_tui_graphs.patterns.teams import routing
from agent_tui_graphs.patterns.teams.members import member_node
from agent_tui_graphs.patterns.teams.routing import TeamState
from agent_tui_graphs.patterns.teams.schema import ROUTER, Team


def build(team: Team, graphs: Mapping[str, Builder]) -> Builder:
    def hand_off(role: str, peers: list[str]) -> Callable[..., Awaitable[Update]]:
        @attentive(ROUTER)
        async def choose(state: TeamState) -> Update:
            return await routing.route(state, team, role, peers)

        return choose

    def peer(name: str, peers: list[str]) -> Callable[..., Awaitable[Update]]:
        work, choose = member_node(name, team.members[name], graphs[name]), hand_off(name, peers)

        async def work_then_hand_off(state: TeamState) -> Update:
            done = await work(state) | {"brief": ""}
            return combine(done, await choose(combine(state, done))) if peers else done

        return work_then_hand_off

    async def answer(state: TeamState) -> Update:
        return await routing.answer(state, team) | {"brief": ""}

    graph = new_graph(TeamState)
    start = team.start or (next(iter(team.members)) if team.shape == "workflow" else "intake")
    graph.add_edge(START, start)
    if start == "intake":
        graph.add_node("intake", hand_off("intake", list(team.members)))
        graph.add_conditional_edges("intake", routing.chosen, [*team.members, "answer"])
    for name, member in team.members.items():
        everyone = [other for other in team.members if other != name and team.shape == "network"]
        peers = [] if member.then else everyone if member.handoffs is None else member.handoffs
        if team.has_checklist:  # the next part may be its own too
            peers = list(team.members)
        graph.add_node(name, peer(name, peers))
        if peers:
            graph.add_conditional_edges(name, routing.chosen, [*peers, "answer"])
        else:
            graph.add_edge(name, member.then or "answer")
    return graph.add_node(answer).add_edge("answer", END)
