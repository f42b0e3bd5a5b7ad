"""Small jobs that show what a model can do, asked for just as the agents ask."""

import ast
import os
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, cast

import langsmith
from langgraph.graph import START, StateGraph

from agent_tui_agents.harness import Harness, current
from agent_tui_agents.models.chat import VERBATIM, BrokenToolCall, decide, write
from agent_tui_agents.models.reply import Reply
from agent_tui_agents.models.schemas import one_of, record, words
from agent_tui_agents.settings.schema import Settings
from agent_tui_agents.state import Message, Shared

ROLE = "doctor"
LARGER = "Choose a larger model with --model."
WANTED_FILE = "notes.txt"
READ_FILE = {
    "type": "function",
    "function": {
        "name": "read_file",
        "description": "Reads a file.",
        "parameters": {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
    },
}
FUNCTION = "def total(price, count):\n    cost = price + count\n    return cost\n"

Trial = Callable[[], Awaitable[str]]


class Miss(Exception):
    """The model answered, but wrongly. The message ends with the next step."""


class _NoSession:
    def record_call(self, visit: str, call: Mapping[str, Any]) -> None:
        """Nothing is kept of a trial."""


def trial_harness(settings: Settings) -> Harness:
    langsmith.configure(enabled=False)  # whatever the environment says, nothing is uploaded
    for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):  # these make LangChain raise once tracing is off
        os.environ.pop(name, None)
    return Harness(settings, cast(Any, _NoSession()))


async def run_trial(harness: Harness, trial: Trial) -> str:
    """A model can be called only from a graph's node, so the trial becomes one."""

    async def node(state: Shared) -> Shared:
        return {"answer": await trial()}

    graph = StateGraph(Shared, context_schema=Harness).add_node(node).add_edge(START, "node")
    return str((await graph.compile().ainvoke({}, context=harness))["answer"])


async def ping() -> str:
    reply = await write(ROLE, _asked("Reply with one word: ready"), limit=32)
    return f"answered {reply.text.strip()[:60]!r}{_thinking_note(reply)}"


async def decision() -> str:
    question = (
        'A user wrote: "Rename the function load to read in store.py."\n'
        'Is that a question, or a request for a change? Reply in JSON, with "kind": "question" or "change".'
    )
    kind = (await decide(ROLE, _asked(question), record(kind=one_of(["question", "change"]))))["kind"]
    if kind != "change":
        raise Miss(f"took a request for a change to be a question. {LARGER}")
    if (await current().models.get(ROLE)).habits.must_think_to_decide:
        return "right under a schema, but it had to think, which slows every decision"
    return "right under a schema, without thinking"


async def tool_call() -> str:
    native = (await current().models.get(ROLE)).calls_tools
    task = f"Read the file {WANTED_FILE}."
    if native and (reply := await _native_call(task)):
        return f"called natively{_thinking_note(reply)}"
    tools = 'The tools are read_file and delete_file. Call one in JSON, with "tool" and "path".'
    schema = record(tool=one_of(["delete_file", "read_file"]), path=words(80))
    call = await decide(ROLE, _asked(f"{task}\n{tools}"), schema)
    if not _reads_the_file(call["tool"], call):
        raise Miss(f"asked to read {WANTED_FILE}, it called {call['tool']} on {call['path']!r}. {LARGER}")
    if native:
        raise Miss("called under a schema, but not natively. Set native_tools = false in config.toml.")
    return "called under a schema"


async def edit() -> str:
    request = (
        f"```python\n{FUNCTION}```\n"
        "This function should multiply price by count. Reply with the corrected function in a code block."
    )
    reply = await write(ROLE, _asked(request), limit=200, temperature=0, options=VERBATIM)
    if not _multiplies(reply.text):
        raise Miss(f"did not correct a three-line function. {LARGER}")
    return f"corrected a function{_thinking_note(reply)}"


def _asked(text: str) -> list[Message]:
    return [{"role": "user", "content": text}]


def _thinking_note(reply: Reply) -> str:
    return ", thinking although told not to" if reply.thought else ""


async def _native_call(task: str) -> Reply | None:
    """The reply, if it made the right call."""
    try:
        reply = await write(ROLE, _asked(task), limit=128, temperature=0, tools=[READ_FILE])
    except BrokenToolCall:
        return None
    return reply if any(_reads_the_file(*call) for call in reply.tool_calls) else None


def _reads_the_file(tool: str, args: Mapping[str, Any]) -> bool:
    return tool == "read_file" and str(args.get("path")).rpartition("/")[2] == WANTED_FILE


def _multiplies(text: str) -> bool:
    """Whether `total` now returns the product. The code is only parsed, never run."""
    blocks = re.findall(r"```[^\n]*\n(.*?)```", text, re.DOTALL) or [text]
    products = ("price * count", "count * price")
    return any(_returned(code) in products for code in blocks)


def _returned(code: str) -> str:
    """The expression that `total` returns, looked up if it is a variable."""
    try:
        module = ast.parse(code.strip())
    except SyntaxError, ValueError:
        return ""
    assigned: dict[str, str] = {}
    for function in module.body:
        if isinstance(function, ast.FunctionDef) and function.name == "total":
            for statement in function.body:
                match statement:
                    case ast.Assign(targets=[ast.Name(id=name)], value=value):
                        assigned[name] = ast.unparse(value)
                    case ast.Return(value=ast.expr() as value):
                        return assigned.get(ast.unparse(value), ast.unparse(value))
    return ""
