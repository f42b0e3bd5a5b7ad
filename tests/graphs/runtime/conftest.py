import sys
import textwrap

import pytest

from support.replies import large

PRELUDE = """
import asyncio, operator, os, pathlib, sys
from dataclasses import dataclass
from typing import Annotated, TypedDict
from langchain_core.messages import AIMessage
from langgraph.config import get_stream_writer
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

HERE = pathlib.Path(__file__).parent

class Trail(TypedDict, total=False):
    topic: str
    trail: Annotated[list, operator.add]

def chain(state, **nodes):
    return StateGraph(state).add_sequence(list(nodes.items())).add_edge(START, next(iter(nodes)))

def leaves(word):
    return lambda state: {"trail": [word]}
"""


@pytest.fixture
def model(ollama):
    """A scripted model that calls tools natively."""
    return large(ollama)


@pytest.fixture
def own(workspace, monkeypatch):
    """Writes a user's graph, and returns its name for `-g`. What its import changes is undone afterwards."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "argv", list(sys.argv))

    def write(code, file="mine.py"):
        (workspace / file).parent.mkdir(parents=True, exist_ok=True)
        (workspace / file).write_text(PRELUDE + textwrap.dedent(code))
        return f"{file}:graph"

    yield write
    for name, module in list(sys.modules.items()):
        if str(workspace) in str(vars(module).get("__file__") or vars(module).get("__spec__") or ""):
            del sys.modules[name]


@pytest.fixture
def nested(own):
    return own("""
        inner = chain(Trail, one=leaves("one"), two=leaves("two")).compile()
        def sub(state):
            return {"trail": inner.invoke({"trail": []})["trail"]}
        graph = chain(Trail, first=leaves("first"), sub=sub, last=leaves("last"))
    """)
