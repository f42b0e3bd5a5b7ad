"""`agent-tui [TASK]`: the terminal UI."""

import gc
import signal
import sys
from argparse import Namespace
lazy import asyncio

from agent_tui.cli.arguments import first_send, launch_of
from agent_tui_agents.errors import UsageError
lazy from agent_tui.cli.local_server import prepare
lazy from agent_tui.server.client import attach
lazy from agent_tui.ui.app import run
lazy from agent_tui_graphs.protocol.child import ChildLink
lazy from agent_tui_graphs.protocol.link import Link


def main(args: Namespace) -> int:
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UsageError("The UI needs a terminal. In a script or a pipe, use `agent-tui run TASK`.")
    if args.answer is not None:
        raise UsageError("--answer belongs to `agent-tui run`. The UI asks you instead.")
    # Where this signal was inherited as ignored, Textual would spin for ever on a closed terminal.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    link = _connect(args)
    gc.disable()  # until the first frame: starting up makes no garbage
    # The screen's code is imported only now, while the engine is loading its own.
    return run(link, first_send(args, " ".join(args.task).strip()))


def _connect(args: Namespace) -> Link:
    launch = launch_of(args)
    if args.attach is not None:
        if args.workspace or args.python or args.trust or args.host:
            raise UsageError("-C, --host, --python and --trust belong to `agent-tui serve`, not to --attach.")
        if not first_send(args, " ".join(args.task)):
            launch.setdefault("resume", "")  # back to where the user left
        return attach(args.attach, launch)
    link = ChildLink(launch)  # first of all, as its imports take longest
    if not prepare(launch):
        return link
    asyncio.run(link.close())  # it looked for a model before there was one
    return ChildLink(launch)
