"""`agent-tui setup`: first run, without the UI."""

from argparse import Namespace

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.first_run import FirstRun
from agent_tui.cli.terminal import GREEN, Exit, tell


def main(args: Namespace) -> int:
    FirstRun(launch_of(args), args.yes).complete()
    tell("A server and a model are ready. Start with `agent-tui`.", GREEN)
    return Exit.OK
