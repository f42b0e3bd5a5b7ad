"""Times the app from outside, in a 140x40 pseudo-terminal against a scripted server. Needs no model.

python benchmarks/terminal.py
"""

import asyncio
import os
import statistics
import time
from contextlib import closing, suppress

import pexpect
import psutil
from bench import COMMAND, Paced, bench, long_session, markdown
from workspace import generate

RUNS = 3
LETTERS = "αβγδεζηθικλμνξπρστυφ"  # the screen never draws these by itself


class App:
    def __init__(self, *arguments):
        self.launched, self.shown = time.monotonic(), ""
        environment = os.environ | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.child = pexpect.spawn(
            COMMAND, list(arguments), env=environment, dimensions=(40, 140), encoding="utf-8", echo=False
        )
        self.child.delaybeforesend = None

    def until(self, condition, limit=30):
        """When it first held, or None."""
        deadline = time.monotonic() + limit
        while not condition():
            if time.monotonic() > deadline:
                return None
            with suppress(pexpect.TIMEOUT):
                self.shown += self.child.read_nonblocking(1 << 16, timeout=0.003)
        return time.monotonic()

    def echo(self, letter, limit=5):
        self.shown, pressed = "", time.monotonic()
        self.child.send(letter)
        drawn = self.until(lambda: letter in self.shown, limit)
        return drawn and drawn - pressed

    def family(self):
        process = psutil.Process(self.child.pid)
        return [process, *process.children(recursive=True)]

    def cores(self, seconds):
        before = sum(sum(process.cpu_times()[:2]) for process in self.family())
        self.until(lambda: False, seconds)
        return (sum(sum(process.cpu_times()[:2]) for process in self.family()) - before) / seconds

    def close(self):
        self.child.sendcontrol("q")
        self.child.expect(pexpect.EOF)


def measure(server, arguments):
    server.requests.clear()
    server.pace = Paced(markdown(400), per_second=50)
    with closing(App(*arguments)) as app:
        while not app.echo("ω", 0.02):
            pass
        typing = time.monotonic() - app.launched
        app.child.send(" say more\r")
        sent = app.until(lambda: server.requests) - app.launched
        app.until(lambda: "writing" in app.shown)
        app.until(lambda: False, 1)
        cores = app.cores(4)
        echoes = [app.until(lambda: False, 0.1) or app.echo(letter) for letter in LETTERS]
        memory = sum(process.memory_info().rss for process in app.family())
    return typing, sent, cores, 1000 * sorted(echoes)[-2], memory / 1e6


def main():
    with bench() as (server, workspace):
        here, big = ["-C", str(workspace)], workspace.with_name("big")
        session = asyncio.run(long_session(workspace, 10_000))
        generate(big, 50_000)
        cases = {f"`{graph}`": ["-g", graph, *here] for graph in ("agent", "reflection", "tree")}
        cases["`agent`, reopening 10,000 events"] = ["--resume", session, *here]
        cases["`agent`, among 50,000 files"] = ["-g", "agent", "-C", str(big)]
        print("| | Typing works, s | Task sent, s | Streaming, cores | Key echo, ms | Memory, MB |")
        print("|---|---|---|---|---|---|")
        for name, arguments in cases.items():
            runs = [measure(server, arguments) for _ in range(RUNS)]
            medians = map(statistics.median, zip(*runs, strict=True))
            print(f"| {name} |", "{:.2f} | {:.2f} | {:.3f} | {:.0f} | {:.0f} |".format(*medians), flush=True)


if __name__ == "__main__":
    main()
