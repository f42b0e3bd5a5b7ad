"""A supervisor routes work among members until it is done. A member may be any graph, or another team.

supervisor ⇄ each member
supervisor → answer
"""

from collections.abc import Mapping

from langgraph.graph import END, START

from agent_tui_agents.context.attention import attentive
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.state import Builder, new_graph
from agent_tui_graphs.patterns.teams import routing
from agent_tui_graphs.patterns.teams.members import member_node
from agent_tui_graphs.patterns.teams.routing import TeamState
from agent_tui_graphs.patterns.teams.schema import ROUTER, Team


def build(team: Team, graphs: Mapping[str, Builder]) -> Builder:
    @attentive(ROUTER)
    async def supervisor(state: TeamState) -> Update:
        return await routing.route(state, team, state.get("member") or ROUTER, list(team.members))

    async def answer(state: TeamState) -> Update:
        return await routing.answer(state, team)

    graph = new_graph(TeamState)
    graph.add_node(supervisor).add_edge(START, "supervisor")
    for name, member in team.members.items():
        graph.add_node(name, member_node(name, member, graphs[name])).add_edge(name, "supervisor")
    graph.add_node(answer).add_edge("answer", END)
    return graph.add_conditional_edges("supervisor", routing.chosen, [*team.members, "answer"])
