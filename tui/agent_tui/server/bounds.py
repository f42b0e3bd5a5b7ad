"""What a request may do: never more than the server was started with."""

import shlex
from collections.abc import Mapping
from typing import Any, get_args

from fastapi import HTTPException

from agent_tui_agents.settings.schema import Mode, Settings
from agent_tui_graphs.patterns import registry
from agent_tui_graphs.protocol.commands import Command

MODES: tuple[str, ...] = get_args(Mode)  # narrowest first
FLAGS = {
    "graph",
    "model",
    "approve",
    "max_steps",
    "timeout",
    "think",
    "temperature",
    "reflection",
    "tree",
    "plan",
}
QUERIES = {
    *("graphs", "models", "files", "sessions", "rename_session", "delete_session", "visit", "state"),
    *("checkpoints", "rewind_preview", "diff", "undo", "context", "memory", "rules", "revoke_rule"),
    *("redo", "log", "mermaid"),
}


def forbidden(reason: str) -> HTTPException:
    return HTTPException(403, reason)


class Bounds:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def graphs(self) -> list[str]:
        """Ours, the teams and whatever the server was started with: none of them loads new code."""
        names = [graph["name"] for graph in registry.catalogue(self.settings)]
        return names if self.settings.graph.lower() in names else [self.settings.graph, *names]

    def check_graph(self, name: object) -> None:
        if name != self.settings.graph and str(name).strip().lower() not in self.graphs():
            raise HTTPException(
                400, f"This server has no graph {name!r}. It has: {', '.join(self.graphs())}."
            )

    def check_flags(self, flags: Mapping[str, Any]) -> None:
        if fixed := sorted(flags.keys() - FLAGS):
            raise forbidden(f"Only the server's own settings can set {', '.join(fixed)}.")
        if "graph" in flags:
            self.check_graph(flags["graph"])
        allowed = MODES[: MODES.index(self.settings.approve) + 1]
        if flags.get("approve", "none") not in allowed:
            raise forbidden(f"This server allows only these approval modes: {', '.join(allowed)}.")

    def check(self, command: Command) -> None:
        match command["type"]:
            case "configure":
                if command.get("trust"):
                    raise forbidden("A folder is trusted on the server, with `agent-tui serve --trust`.")
                self.check_flags(command["flags"])
            case "open":
                raise HTTPException(400, "The path names the session. Start a new one at /api/sessions.")
            case "reload":
                raise forbidden("A request cannot load code. Restart the server to load the graph again.")
            case "rewind" if command.get("state") and self.settings.approve != "all":
                # The state records what has been approved.
                raise forbidden("State can be edited only on a server started with --approve all.")
            case "query" if command["name"] not in QUERIES:
                raise forbidden(f"The API answers only these queries: {', '.join(sorted(QUERIES))}.")
            case "query" if command["name"] in ("undo", "redo"):
                self.check_writable()

    def check_writable(self) -> None:
        if self.settings.approve == "none":
            raise forbidden("This server is read-only (--approve none).")

    def command_words(self, command: str) -> list[str]:
        """No shell ever sees these words. Its operators are refused so that nobody thinks that one did."""
        self.check_writable()
        lexer = shlex.shlex(command, posix=True, punctuation_chars=";&|<>()`\n")
        lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
        try:
            words = list(lexer)
        except ValueError as error:
            raise HTTPException(400, f"The command cannot be split into words: {error}.") from None
        if any(word and set(word) <= set(lexer.punctuation_chars) for word in words):
            raise HTTPException(400, "Give one command. There is no shell, so no chaining or redirection.")
        allowed = self.settings.serve.allow
        if not any(start and words[: len(start)] == start for start in map(str.split, allowed)):
            raise forbidden(f"A command must begin with one of these (serve.allow): {', '.join(allowed)}.")
        return words
