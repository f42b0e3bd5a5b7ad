"""The `agent-tui` command. Each subcommand's module is imported only when it runs."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from agent_tui.cli.arguments import parse
from agent_tui.cli.terminal import Exit, tell
from agent_tui_agents.errors import Stop, UsageError


def main(argv: Sequence[str] | None = None) -> int:
    for stream in ("stdin", "stdout", "stderr"):
        if getattr(sys, stream) is None:  # closed, so the next pipe would take its number
            setattr(sys, stream, open(os.devnull, "r+"))  # noqa: SIM115 - lives as long as the process
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # whatever the locale
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        return int(import_module(f"agent_tui.cli.commands.{args.command}").main(args))
    except BrokenPipeError:  # the reader left, as `head` does
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.FAILED
    except (Stop, OSError) as error:
        tell(f"agent-tui: {error}")
        return Exit.USAGE if isinstance(error, UsageError) else Exit.FAILED
    except KeyboardInterrupt:
        tell("\nCancelled.")
        return Exit.CANCELLED
