"""The command line's grammar, and what it means to an engine."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any
lazy from importlib.metadata import version

lazy from agent_tui_graphs.protocol.commands import Launch, Send

COMMANDS = {
    "run": "run one task without the UI",
    "sessions": "list, show, export or delete stored sessions",
    "graphs": "list the graphs, or draw one",
    "models": "list, pull or import models",
    "setup": "get a server and a model, asking before each download",
    "doctor": "check the server, the model and the settings",
    "serve": "offer the HTTP API",
    "cluster": "serve the graphs from several workers, on PostgreSQL and Redis",
}
SETTINGS = ("graph", "model", "host", "approve", "max_steps", "timeout")
NOT_FOR_A_SERVER = ("model", "host", "approve", "max_steps", "timeout", "trust", "python", "attach")
EXIT_CODES = (
    "exit codes: 0 answered, 1 failed, 2 bad usage or settings, 3 waiting for approval, 130 cancelled"
)

Parser = argparse.ArgumentParser


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Options may stand before or after the subcommand and its words."""
    words = list(argv)
    position = _first_word(words)
    command = words.pop(position) if position is not None and words[position] in COMMANDS else "ui"
    parser = _parser(command)
    args = parser.parse_intermixed_args(words)
    if vars(args).get("server") is not None:
        for name in NOT_FOR_A_SERVER:
            if vars(args).get(name) is not parser.get_default(name):
                parser.error(
                    f"--{name.replace('_', '-')} does not go with --server, whose own settings apply"
                )
    args.command = command
    return args


def launch_of(args: argparse.Namespace) -> Launch:
    given = {name: value for name, value in vars(args).items() if value is not None}
    launch: Launch = {
        "workspace": os.path.abspath(os.path.expanduser(given.get("workspace", "."))),
        "flags": {name: given[name] for name in SETTINGS if name in given},
    }
    if given.get("trust"):
        launch["trust"] = True
    if "python" in given:
        launch["python"] = given["python"]
    if "server" in given:
        launch["server"] = given["server"]
    if "resume" in given:
        launch["resume"] = given["resume"].strip()
    return launch


def first_send(args: argparse.Namespace, task: str) -> Send | None:
    """`--input` or `--test` can stand for a task."""
    send: Send = {"type": "send", "text": task}
    if args.input is not None:
        send["input"] = args.input
    if args.files:
        send["files"] = args.files
    if args.test:
        send["test"] = args.test
    if args.max_attempts:
        send["max_attempts"] = args.max_attempts
    return send if task or "input" in send or "test" in send else None


def _first_word(words: list[str]) -> int | None:
    switches = ("--trust", "--json", "--yes", "-y", "--mermaid")
    is_value = False
    for position, word in enumerate(words):
        if word == "--":
            break
        if not word.startswith("-") and not is_value:
            return position
        is_value = word not in switches and "=" not in word and (word[:2] == "--" or len(word) == 2)
        is_value = is_value and word.startswith("-")
    return None


def _parser(command: str) -> Parser:
    about = COMMANDS.get(command, "watch, steer and approve agents that run on local Ollama models")
    parser = Parser(
        prog=f"agent-tui {command}".removesuffix(" ui"),
        description=f"{about[0].upper()}{about[1:]}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    match command:
        case "ui":
            parser.usage = "agent-tui [TASK] [OPTIONS]\n       agent-tui COMMAND ..."
            parser.epilog = "commands:\n" + "\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items())
            add("task", nargs="*", metavar="TASK", help="sent as the first message")
            add("--attach", metavar="URL", help="use the sessions of an `agent-tui serve`")
            add("--version", action=_Version, nargs=0, help="show the version and exit")
            _task_options(parser)
        case "run":
            parser.usage, parser.epilog = "agent-tui run TASK [OPTIONS]", EXIT_CODES
            add(
                "--interrupted",
                type=_word,
                choices=["skip", "repeat"],
                help="with --resume: what to do about an action that was cut off",
            )
            add(
                "task",
                nargs="*",
                metavar="TASK",
                help="what to do; piped input is attached, and - waits for it",
            )
            add("--json", action="store_true", help="print every event, one JSON object a line")
            _task_options(parser)
        case "sessions":
            add("action", nargs="?", default="list", type=_word, choices=["list", "show", "export", "delete"])
            add("id", nargs="?", default="", metavar="ID", help="a session's ID or its start")
            add("--search", default="", metavar="TEXT", help="list only sessions that mention this")
            add("-o", "--output", metavar="PATH", help="export to this new file")
        case "graphs":
            add("name", nargs="?", metavar="NAME", help="show this graph's nodes and edges")
            add("--mermaid", action="store_true", help="print the graph as Mermaid text")
            add("--python", metavar="PATH", help="the interpreter for your own graph")
        case "models":
            add("action", nargs="?", default="list", type=_word, choices=["list", "pull", "import"])
            add("source", nargs="?", metavar="NAME", help="to import: owner/repo[:QUANT], a folder or a GGUF")
            add("--name", help="what to call the imported model")
        case "serve":
            add("--port", type=_number(int, 0, 65535), default=3001, metavar="N", help="default: 3001")
            add("--bind", default="127.0.0.1", metavar="ADDRESS", help="default: 127.0.0.1")
            add("--python", metavar="PATH", help="the interpreter for your own graph")
        case "cluster":
            add("--port", type=_number(int, 0, 65535), default=2026, metavar="N", help="default: 2026")
            add("--workers", type=_number(int, 1, 16), default=2, metavar="N", help="default: 2")
    if command in ("sessions", "graphs", "models", "doctor"):
        add("--json", action="store_true", help="print JSON")
    if command in ("ui", "run", "sessions", "graphs"):
        add("--server", metavar="URL", help="a LangGraph server; -g then names one of its graphs")
    if command in ("setup", "models"):
        add("-y", "--yes", action="store_true", help="agree to every download")
    _settings(parser)
    return parser


def _settings(parser: Parser) -> None:
    add = parser.add_argument_group("settings").add_argument
    add("-g", "--graph", metavar="NAME", help="see `agent-tui graphs`; also file.py:object")
    add("-m", "--model", metavar="NAME", help="default: OLLAMA_MODEL, else the best one installed")
    add("--host", metavar="URL", help="the Ollama server; default: OLLAMA_HOST, else this machine")
    add("-C", "--workspace", metavar="DIR", help="default: the current folder")
    add("--approve", type=_word, choices=["ask", "edits", "all", "none"], help="what goes ahead unasked")
    add("--max-steps", type=_number(int, 1), metavar="N", help="stop a run after N steps")
    add("--timeout", type=_number(float, 0), metavar="SECONDS", help="stop a run after this long")
    add("--trust", action="store_true", help="accept this folder's .agent-tui.toml as it is now")


def _task_options(parser: Parser) -> None:
    parser.add_argument("--resume", nargs="?", const="", metavar="ID", help="default: this folder's newest")
    add = parser.add_argument_group("for your own graph").add_argument
    add("--input", type=_json_object, metavar="JSON", help="its input")
    add("--answer", type=_json_text, metavar="JSON", help="the answer to its interrupt")
    add("--python", metavar="PATH", help="its interpreter")
    add = parser.add_argument_group("for the repair graph").add_argument
    add("--files", type=_list, action="extend", metavar="A,B", help="the files that it may change")
    add("--test", metavar="CMD", help="the command that must pass")
    add("--max-attempts", type=_number(int, 1), metavar="N", help="rounds of feedback")


class _Version(argparse.Action):
    def __call__(self, *_: Any, **__: Any) -> None:
        print("agent-tui", version("agent-tui"))
        sys.exit(0)


def _word(text: str) -> str:
    return text.strip().lower()


def _list(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _number(kind: Callable[[str], float], least: int, most: int = 10**9) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not between {least} and {most:,}")
        return kind(text)

    return number


def _json_text(text: str) -> str:
    try:
        json.loads(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"""not JSON ({error}); text needs quotes: '"yes"'""") from None
    return text


def _json_object(text: str) -> dict[str, Any]:
    value = json.loads(_json_text(text))
    if not isinstance(value, dict):
        raise argparse.ArgumentTypeError("""expected a JSON object, such as '{"topic": "cats"}'""")
    return value
