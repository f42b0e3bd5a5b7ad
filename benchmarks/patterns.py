"""Does each pattern pay? Runs it beside one plain call, on the model named by OLLAMA_MODEL.

python benchmarks/patterns.py writing [--tune]
python benchmarks/patterns.py maths FILE.jsonl | game24 FILE.csv [--skip N] [--count N]
"""

import argparse
import asyncio
import csv
import json
import os
import random
import re
import sys
import tempfile
import tomllib
from collections import defaultdict
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from simpleeval import simple_eval
from trial import Trial, first_text, plain, run, table

from agent_tui_agents.models.chat import VERBATIM
from agent_tui_graphs.patterns.tree import graph as tree
from agent_tui_graphs.patterns.tree.search import Search

STEPWISE = "\n\nThink it through step by step."


def own_data(name, args):
    return tomllib.loads((Path(__file__).parent / "data" / f"{name}.toml").read_text())[args.split]


def log(*parts):
    print(*parts, file=sys.stderr, flush=True)


def misses(text, case):
    blocks = [block for block in re.split(r"\n\s*\n", text.strip()) if not block.startswith("#")]
    counts = {
        "paragraphs": len(blocks),
        "sentences": len(re.findall(r"(?<!^\d)[.!?]+[\"”]?(?:\s|$)", text.strip(), re.MULTILINE)),
        "bullets": len(re.findall(r"^\s*([-*•]|\d+\.) ", text, re.MULTILINE)),
        "lines": len([line for line in text.splitlines() if line.strip()]),
        "words": len(re.findall(r"\S*[^\W\d]\S*", text)),
    }
    bare = text.lower().strip(' \n".!')
    failed = [name for name, n in counts.items() if name in case and not case[name][0] <= n <= case[name][1]]
    failed += [word for word in case.get("has", []) if word.lower() not in bare]
    failed += [word for word in case.get("lacks", []) if re.search(rf"\b{word}\b", bare)]
    failed += ["start"] * (not bare.startswith(case.get("starts", "").lower()))
    return failed + ["end"] * (not bare.endswith(case.get("ends", "").lower().rstrip(".")))


async def textbook(task, rounds=3, limit=800):
    """A system prompt for each role, with the turns swapped for the critic."""
    writer = "You are a writer. Write what is asked. Given a critique, reply with the revised text alone."
    critic = "You are a critic. Check the text against the request and say briefly what to improve."
    trial, turns = Trial(), [task]
    for round_ in range(rounds):
        turns.append((await plain(trial, *turns, system=writer, temperature=0.5, limit=limit)).answer)
        if round_ < rounds - 1:
            swapped = [f"{task}\n\n{turns[1]}", *turns[2:]]
            turns.append((await plain(trial, *swapped, system=critic, limit=min(limit, 100))).answer)
    return trial


async def writing(args):
    results = defaultdict(list)
    for case in own_data("writing", args)[args.window]:
        trial = await run(case["task"], graph="reflection")
        drafts = [event["text"] for event in trial.of("draft")]
        trial.answer = drafts[trial.of("draft_chosen")[0]["round"] - 1] if trial.of("draft_chosen") else ""
        row = {
            "One call (the first draft)": replace(first_text(trial), answer=drafts[0]),
            "`reflection`": trial,
        }
        if not args.alone:
            row["Textbook reflection"] = await textbook(case["task"])
        for name, each in row.items():
            each.passed = len(misses(each.answer, case))
            results[name].append(each)
        log(case["task"], *(misses(each.answer, case) for each in row.values()), f"{len(drafts)} drafts")
    table(results, "Misses")


def last_number(text):
    stated = re.search(r"\*\*Answer: (.*)\*\*", text)
    numbers = re.findall(r"-?\d[\d,]*(?:\.\d+)?", stated[1] if stated else text.split("\n\n(The ")[0])
    return float(numbers[-1].replace(",", "")) if numbers else None


async def maths(args):
    results = defaultdict(list)
    for line in args.file.read_text().splitlines()[args.window]:
        problem = json.loads(line)
        row = (
            {}
            if args.alone
            else {"One call": await plain(Trial(), problem["question"] + STEPWISE, **VERBATIM)}
        )
        row["`tree`"] = await run(problem["question"], graph="tree")
        row["Its first line of thought"] = first_text(row["`tree`"])
        for name, trial in row.items():
            trial.passed = last_number(trial.answer) == last_number(str(problem["answer"]))
            results[name].append(trial)
        log(
            last_number(str(problem["answer"])),
            *(f"{last_number(t.answer)} ({t.seconds:.0f} s)" for t in row.values()),
        )
    table(results)


def makes_24(text, numbers):
    """Whether the last expression that uses all four numbers is worth 24."""
    text = text.replace("×", "*").replace("÷", "/")
    found = [part.strip(" *") for part in re.findall(r"[\d(][\d()+\-*/ ]+", text)]
    whole = [part for part in found if sorted(re.findall(r"\d+", part)) == sorted(numbers)]
    try:
        return abs(simple_eval(whole[-1]) - 24) < 1e-6
    except Exception:  # whatever is not arithmetic is a wrong answer
        return False


def random_scores(search):
    for node in search.nodes.values():
        node["score"] = random.Random(node["id"]).random()


async def game24(args):
    results = defaultdict(list)
    for row in list(csv.DictReader(args.file.read_text().splitlines()))[args.window]:
        numbers = row["puzzle"].split()
        task = f"Use {', '.join(numbers)}, each exactly once, with + - * / to make 24. Give the expression."
        trials = {"One call": await plain(Trial(), task + STEPWISE, limit=args.tokens, **VERBATIM)}
        for name, scoring in (
            ("`tree`", nullcontext()),
            ("`tree` with random scores", patch.object(Search, "rescore", random_scores)),
        ):
            with scoring, patch.object(tree, "LONGEST_LINE", args.tokens):
                trials[name] = await run(task, graph="tree", tree={"budget": args.budget})
        for name, trial in trials.items():
            trial.passed = makes_24(trial.answer, numbers)
            results[name].append(trial)
        log(numbers, *(trial.passed for trial in trials.values()))
    table(results)


if __name__ == "__main__":
    suites = {suite.__name__: suite for suite in (writing, maths, game24)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--tune", dest="split", action="store_const", const="tune", default="report")
    parser.add_argument("--alone", action="store_true", help="leave out the comparison")
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--budget", type=int, default=48, help="thoughts for each puzzle of game24")
    parser.add_argument("--tokens", type=int, default=tree.LONGEST_LINE, help="for each reply of game24")
    options = parser.parse_args()
    options.window = slice(options.skip, options.skip + options.count)
    with tempfile.TemporaryDirectory() as sessions:
        os.environ["XDG_DATA_HOME"] = sessions
        asyncio.run(suites[options.suite](options))
