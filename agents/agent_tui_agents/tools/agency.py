"""Tools with which an agent manages its own work and memory."""

import re
from pathlib import Path

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.text import Document, bytes_for
from agent_tui_agents.context.compaction import compact
from agent_tui_agents.context.memory import LONGEST_MEMORY, holds_credential, memory_files
from agent_tui_agents.context.prompt import stack, turns
from agent_tui_agents.context.skills import find_skills
from agent_tui_agents.errors import ToolError
from agent_tui_agents.events import ApprovalRequested, Todo, Todos
from agent_tui_agents.gate.ask import ask, stable_id
from agent_tui_agents.harness import Harness, emit
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool

_TODO = re.compile(r"\s*(?:[-*]|\d+[.)])?\s*(?:\[(.?)\])?\s*(.*)")
_TEXT_KEYS = ("text", "content", "task", "title", "todo", "description")
_DONE = ("x", "[x]", "done", "complete", "completed", "finished")
_DOING = (">", "[>]", "doing", "inprogress", "current", "active")


def _harmless(args: Args, caller: Caller) -> Action:
    return Action(effect="read", title="organise its work")


def _todo(given: object) -> Todo:
    """From a line such as "[x] Read it", or from the object that some models send instead."""
    fields = given if isinstance(given, dict) else {"text": "" if given is None else str(given)}
    texts = [fields.get(key) for key in _TEXT_KEYS]
    texts += [value for key, value in fields.items() if key not in ("id", "status", "state")]
    line = next((text for text in texts if isinstance(text, str) and text.strip()), "")
    mark, text = _TODO.findall(line)[0]
    status = re.sub(r"[ _-]", "", str(fields.get("status") or fields.get("state") or mark).lower())
    if status in _DONE or fields.get("done") is True or fields.get("completed") is True:
        return Todo(text=text, status="done")
    return Todo(text=text, status="doing" if status in _DOING or mark.strip() else "pending")


async def _write_todos(args: Args, caller: Caller) -> Result:
    items = [todo for todo in map(_todo, args["todos"]) if todo["text"]]
    emit(Todos(type="todos", role=caller.role, items=items))
    tally = f"{sum(item['status'] == 'done' for item in items)} of {len(items)} done"
    return Result(text=f"Saved: {tally}.", summary=tally, update={"todos": items})


async def _ask_user(args: Args, caller: Caller) -> Result:
    answer = ask(
        ApprovalRequested(
            type="approval_requested",
            id=stable_id("question", args),
            kind="question",
            role=caller.role,
            message=f"{caller.role} has a question",
            preview=args["question"],
            language="markdown",
            options=[str(option) for option in args.get("options", [])],
            choices={"respond": "answer", "reject": "skip"},
        )
    )
    if answer["decision"] != "respond":
        return Result(text="The user did not answer. Use your own judgement.", summary="skipped")
    return Result(text=f"The user answers: {answer.get('text', '')}", summary="answered")


async def _compact(args: Args, caller: Caller) -> Result:
    prompt = stack(caller.state, *turns(caller.state.get("steps", [])))
    update = await compact(caller.role, caller.state, prompt)
    summary = "compacted" if update else "nothing to compact"
    return Result(text=f"{summary.capitalize()}.", summary=summary, update=update)


def _memory_path(args: Args, caller: Caller) -> Path:
    mine, projects = memory_files(caller.harness.workspace.root)
    if args.get("everywhere"):
        return Path(mine["path"]).resolve()
    return caller.harness.workspace.resolve(Path(projects["path"]).name, write=True)


def _with_fact(path: Path, fact: str) -> bytes:
    text, line = Document.read(path).text if path.exists() else "", f"- {' '.join(fact.split())}"
    if line not in text.split("\n"):
        text += f"\n{line}\n" if text and not text.endswith("\n") else f"{line}\n"
        if len(text.strip()) > LONGEST_MEMORY:
            raise ToolError(
                f"Not remembered: only the first {LONGEST_MEMORY:,} characters of {path.name} are ever read. "
                "Tell the user to shorten it."
            )
    return bytes_for(path, text)


def _prepare_remember(args: Args, caller: Caller) -> Action:
    if holds_credential(args["fact"]):
        raise ToolError("That looks like a credential, and credentials are never remembered.")
    if not 0 < len(args["fact"].strip()) <= 300:
        raise ToolError("Give the preference as one short sentence.")
    if caller.harness.workspace.is_secret(path := _memory_path(args, caller)):
        raise ToolError("AGENTS.md links to a file that may hold secrets, so nothing is added to it.")
    _with_fact(path, args["fact"])
    scope = "every project" if args.get("everywhere") else "this project"
    return Action(effect="outside", title=f"remember, for {scope}", preview=args["fact"], editable="fact")


async def _remember(args: Args, caller: Caller) -> Result:
    path = _memory_path(args, caller)
    write_atomically(path, _with_fact(path, args["fact"]))
    return Result(text="Remembered.", summary="added to AGENTS.md")


async def _skill(args: Args, caller: Caller) -> Result:
    skills = {name.casefold(): skill for name, skill in find_skills(caller.harness.workspace.root).items()}
    if not (skill := skills.get(args["name"].strip().casefold())):
        raise ToolError(f"There is no such skill. Choose from: {', '.join(skills)}.")
    return Result(text=skill.text, summary="loaded")


def tools(harness: Harness) -> list[Tool]:
    found = [
        Tool(
            "write_todos",
            "Keep a checklist for long work.",
            {"todos": Param("array", "Strings; start with [x] if done, [>] if current")},
            _harmless,
            _write_todos,
        ),
        Tool(
            "ask_user",
            "Ask what only the user knows.",
            {"question": Param(), "options": Param("array", required=False)},
            _harmless,
            _ask_user,
        ),
        Tool(
            "remember",
            "Save a lasting preference or correction, never a passing detail.",
            {"fact": Param(), "everywhere": Param("boolean", required=False)},
            _prepare_remember,
            _remember,
        ),
        Tool("compact", "Summarise earlier turns.", {}, _harmless, _compact),
    ]
    if find_skills(harness.workspace.root):
        found.append(Tool("skill", "Load a skill's instructions.", {"name": Param()}, _harmless, _skill))
    return found
