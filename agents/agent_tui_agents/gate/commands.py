"""Reads a shell command just far enough to tell which "always" rule can safely cover it."""

import re
import shlex

from agent_tui_agents.backends.secrecy import has_secret_name

# Plain words and quoted text: nothing that the shell would expand, redirect or run.
PLAIN = re.compile(r"""(?:[\w@%+=:,./ \t-]|(?<=\w)[~^]|'[^'\n]*'|"[^"$`\\\n!]*")*+""")
# Commands whose job stays the same whatever follows. Any other is allowed only word for word.
FAMILY = re.compile(
    r"""(?: (?:uv|poetry|pdm)\ run\ )? (?: \.?venv/bin/ )? (?:
        (?: python[\d.]*\ -m\ )? (?: pytest | unittest | mypy | ruff\ (?:check|format) )
      | git\ (?: status | diff | log | show | blame | ls-files )
      | cargo\ (?: test | check | build | clippy | fmt ) | go\ (?: test | vet | build )
      | (?: npm | pnpm | yarn | bun )\ (?: test | run\ \w[\w:-]* )
      | ls | wc | pwd | tsc | eslint | jest | vitest | rspec
    )""",
    re.VERBOSE,
)
# Options that make such a command run another program or write where it is told to.
REDIRECTING = re.compile(
    r"-[opc]|--?(?:out|exec|ext-diff|textconv|toolexec|vettool|ldflags|config|basetemp|junit|log-file|no-index"
    r"|override|script-shell|node-options|python-exec|contents|files0|debug|\w+-report)"
)


def plain_words(command: str) -> list[str] | None:
    """The words of one simple command. None if it chains, expands or redirects anything."""
    command = command.strip()
    return (shlex.split(command) or None) if PLAIN.fullmatch(command) else None


def family(command: str) -> str | None:
    """The prefix that this command shares with others as harmless, such as `git status`."""
    words = plain_words(command) or []
    for length in range(1, min(len(words), 6) + 1):
        if " " not in words[length - 1] and FAMILY.fullmatch(prefix := " ".join(words[:length])):
            return None if any(map(reaches_further, words[length:])) else prefix
    return None


def reaches_further(argument: str) -> bool:
    paths = re.split("[=:]", argument)
    return bool(REDIRECTING.match(argument)) or any(
        path.startswith("/") or ".." in path.split("/") or has_secret_name(path) for path in paths
    )
