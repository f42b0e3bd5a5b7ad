"""Gives the supervisor a task in the current folder, and asks at the terminal before each action.

python approve_in_a_script.py "Set RATE to 2 in cart.py"
"""

import sys

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from agent_tui_graphs import build_graph

graph = build_graph("supervisor", checkpointer=InMemorySaver())
thread = {"configurable": {"thread_id": "example"}}

result = graph.invoke({"messages": [{"role": "user", "content": sys.argv[1]}]}, thread)
while interrupts := result.get("__interrupt__"):
    answers = {}
    for interrupt in interrupts:
        request = interrupt.value
        print(request["message"], request["preview"], request.get("warning", ""), sep="\n")
        decision, _, text = input(f"{' / '.join(request['choices'])}: ").strip().partition(" ")
        answers[interrupt.id] = {"id": request["id"], "decision": decision, "text": text}
    result = graph.invoke(Command(resume=answers), thread)

print(result["messages"][-1].text)
