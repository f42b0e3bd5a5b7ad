"""Graphs as a user would write them, knowing nothing of agent-tui."""

import asyncio
import operator
import os
from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.config import get_stream_writer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import interrupt


def chain(state, **nodes):
    return StateGraph(state).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes))).compile()


async def write(state):
    model = GenericFakeChatModel(messages=iter([f"You said {state['messages'][-1].text}"]))
    return {"messages": [await model.ainvoke(state["messages"])]}


def outline(state):
    get_stream_writer()({"type": "draft", "round": 1, "text": "An outline"})


def confirm(state):
    return {"messages": [AIMessage(f"Sent to {interrupt('Send it to whom?')}")]}


@tool
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def propose(state):
    return {"messages": [AIMessage("", tool_calls=[{"id": "1", "name": "add", "args": {"a": 1, "b": 2}}])]}


def review(state):
    call = state["messages"][-1].tool_calls[0]
    review = {"action_name": "add", "allowed_decisions": ["approve", "reject"]}
    answer = interrupt({"action_requests": [call], "review_configs": [review]})
    assert answer == {"decisions": [{"type": "approve"}]}


class Count(TypedDict):
    number: int
    seen: Annotated[list[str], operator.add]


def double(state):
    return {"number": state["number"] * 2, "seen": ["double"]}


def invert(state):
    return {"number": 100 // state["number"], "seen": ["invert"]}


async def wait_for_file(state):
    """The message is a path, which the test creates to let the run go on."""
    while not await asyncio.to_thread(os.path.exists, state["messages"][-1].text):
        await asyncio.sleep(0.05)
    return {"messages": [AIMessage("It is there.")]}


def ask(question):
    return lambda state: {"seen": [f"{question} {interrupt(question)}"]}


chat = chain(MessagesState, writer=chain(MessagesState, outline=outline, write=write))
letter = chain(MessagesState, write=write, post=chain(MessagesState, confirm=confirm))
tools = chain(MessagesState, propose=propose, review=review, tools=ToolNode([add]))
count = chain(Count, double=double, invert=invert)
slow = chain(MessagesState, outline=outline, wait=wait_for_file)
both = (
    StateGraph(Count)
    .add_node("left", ask("Left?"))
    .add_node("right", ask("Right?"))
    .add_edge(START, "left")
    .add_edge(START, "right")
    .compile()
)
