"""A graph of your own that has `reflection` write a release note, and prints each draft on the way.

python reflection_as_a_subgraph.py "Faster search" "Dark mode"
"""

import asyncio
import sys

from langgraph.graph import START, MessagesState, StateGraph

from agent_tui_graphs import reflection


class Release(MessagesState):
    changes: list[str]
    note: str


def brief(state: Release):
    changes = "; ".join(state["changes"])
    return {"messages": [{"role": "user", "content": f"Write a short release note about: {changes}"}]}


def publish(state: Release):
    return {"note": f"# What is new\n\n{state['messages'][-1].text}"}


builder = StateGraph(Release).add_sequence([brief, ("write", reflection), publish])
graph = builder.add_edge(START, "brief").compile()


async def main():
    stream = graph.astream({"changes": sys.argv[1:]}, stream_mode=["custom", "updates"], subgraphs=True)
    async for _, mode, data in stream:
        if mode == "custom" and data["type"] == "draft":
            print(f"Draft {data['round']}: {data['text']}", file=sys.stderr)
        elif mode == "updates" and "publish" in data:
            print(data["publish"]["note"])


if __name__ == "__main__":
    asyncio.run(main())
