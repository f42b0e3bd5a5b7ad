"""Questions and edits on a real repository: a copy of the installed `httpx` package.

python benchmarks/work.py questions | edits [--graph NAME] [--tune]

A question passes when the answer holds the fact and cites a line that holds it too. An edit passes when it
was approved, is right, leaves the rest of the file working, and `undo` then restores every byte.
"""

import argparse
import ast
import asyncio
import os
import re
import shutil
import sys
import tempfile
import tomllib
from pathlib import Path

import httpx
from trial import engine_in, follow, query, table


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def cites_the_fact(answer, case, root):
    cited = [(root / path, int(line)) for path, line in re.findall(r"\[([\w/.]+):(\d+)\]", answer)]
    passages = ["\n".join(path.read_text().split("\n")[max(0, n - 4) : n + 3]) for path, n in cited]
    claim = re.sub(r"\[[\w/.]+:\d+\]", "", answer)
    return bool(re.search(case["fact"], claim)) and any(re.search(case["fact"], text) for text in passages)


def is_right(case, root, before):
    path, after = root / case["file"], contents(root)
    if [name for name in after if after[name] != before.get(name)] != [path]:
        return False
    try:
        ast.parse(after[path])
    except SyntaxError:
        return False
    lost = set(before.get(path, b"").splitlines()) - set(after[path].splitlines())
    return bool(re.search(case["result"], path.read_text())) and len(lost) <= case.get("lines", 1)


async def attempt(case, graph):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        shutil.copytree(Path(httpx.__file__).parent, root / "httpx", ignore=shutil.ignore_patterns("*.pyc"))
        before = contents(root)
        async with engine_in(root, graph=graph, timeout=150) as engine:
            trial = await follow(engine, case["task"])
            if "fact" in case:
                trial.passed = cites_the_fact(trial.answer, case, root)
            elif is_right(case, root, before) and trial.of("approval_requested"):
                await query(engine, "undo")
                trial.passed = contents(root) == before
    calls = [(event["tool"], *event["args"].values()) for event in trial.of("tool_started")]
    print(trial.passed, f"{trial.seconds:.0f} s", case["task"], calls, repr(trial.answer), file=sys.stderr)
    return trial


async def main(args):
    cases = tomllib.loads((Path(__file__).parent / "data/work.toml").read_text())[args.split][args.suite]
    table({f"`{args.graph}`": [await attempt(case, args.graph) for case in cases]})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suite", choices=["questions", "edits"])
    parser.add_argument("--graph", default="supervisor")
    parser.add_argument("--tune", dest="split", action="store_const", const="tune", default="report")
    with tempfile.TemporaryDirectory() as sessions:
        os.environ["XDG_DATA_HOME"] = sessions
        asyncio.run(main(parser.parse_args()))
