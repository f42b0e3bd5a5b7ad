"""`agent-tui graphs`: the graphs on offer, or the shape of one."""

import asyncio
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.terminal import Exit, result, result_json, table
from agent_tui_agents.errors import Stop, UsageError
from agent_tui_graphs.protocol.child import ChildLink
from agent_tui_graphs.protocol.commands import Launch
from agent_tui_graphs.protocol.events import Topology
from agent_tui_graphs.protocol.link import Ready
lazy from agent_tui.cli.remote import ask_server


def main(args: Namespace) -> int:
    launch = launch_of(args)
    if args.name:
        launch["flags"]["graph"] = args.name
    if "graph" not in launch["flags"] and not args.mermaid:
        graphs = _listing(launch)
        if args.json:
            result_json(graphs)
        else:
            table([("NAME", "FROM", "DOES"), *((g["name"], g["origin"], g["description"]) for g in graphs)])
        return Exit.OK
    ready, mermaid = asyncio.run(_ask(launch, "mermaid"))
    if args.json:
        result_json(
            {"name": ready["graph"], **ready["topology"]} | ({"mermaid": mermaid} if args.mermaid else {})
        )
    else:
        result(mermaid.rstrip() if args.mermaid else "\n".join(_outline(ready["topology"])))
    return Exit.OK


def _listing(launch: Launch) -> Any:
    if "server" in launch:
        return ask_server(launch, lambda server: server.graphs())
    launch["flags"]["graph"] = "agent"  # a listing loads none of the user's code
    return asyncio.run(_ask(launch, "graphs"))[1]


async def _ask(launch: Launch, query: str) -> tuple[Ready, Any]:
    link = ChildLink(launch)
    link.send({"type": "query", "id": 1, "name": query, "args": {}})
    try:
        async for batch in link.messages():
            for message in batch:
                if message["type"] == "ready":
                    ready = message
                elif message["type"] == "refused":
                    raise (UsageError if message["usage"] else Stop)(message["message"])
                elif message["type"] == "reply":
                    if "error" in message:
                        raise Stop(message["error"])
                    return ready, message["result"]
        raise Stop("The engine ended without an answer.")
    finally:
        await link.close()


def _outline(topology: Topology, indent: str = "") -> Iterator[str]:
    """Each node with where it leads: `a | b` is a choice, and `a, b` is both."""
    for node in topology["nodes"]:
        if edges := [edge for edge in topology["edges"] if edge["source"] == node]:
            between = " | " if any(edge["conditional"] for edge in edges) else ", "
            yield f"{indent}{node} → {between.join(edge['target'] for edge in edges)}"
        if node in topology["subgraphs"]:
            yield from _outline(topology["subgraphs"][node], indent + "    ")
