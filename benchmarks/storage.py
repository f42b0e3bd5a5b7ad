"""How much room a session takes when a user's graph adds a message of 1 KB at each step.

python benchmarks/storage.py [STEPS ...]
"""

import asyncio
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from agent_tui_graphs.runtime.storage import sessions
from support.engine import open_engine

GRAPH = """
import secrets
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, MessagesState, StateGraph

async def speak(state):
    return {"messages": [AIMessage(secrets.token_hex(512))]}

def again(state):
    return "speak" if len(state["messages"]) <= int(state["messages"][0].text) else END

graph = StateGraph(MessagesState).add_node(speak)
graph.add_edge(START, "speak").add_conditional_edges("speak", again)
"""


async def measure(workspace: Path, steps: int) -> str:
    async with open_engine(workspace, graph="growing.py:graph", max_steps=steps) as engine:
        finished = await engine.ask(str(steps))
        assert finished["status"] == "success", finished["summary"]
    size = sum(path.stat().st_size for path in sessions.folder(engine.session).rglob("*"))
    began = time.perf_counter()
    async with open_engine(workspace, {"resume": engine.session}):
        return f"{steps:6} steps  {size / 1e6:6.2f} MB  reopened in {time.perf_counter() - began:.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_DATA_HOME=f"{folder}/data", XDG_CONFIG_HOME=f"{folder}/config")
        Path(folder, "growing.py").write_text(GRAPH)
        for count in map(int, sys.argv[1:] or ["100", "1000"]):
            print(asyncio.run(measure(Path(folder), count)))
