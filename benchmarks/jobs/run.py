"""Gives a set of everyday jobs to the command line, and judges each by its files and its answer.

python benchmarks/jobs/run.py SET [--only KIND|LANGUAGE|NUMBER ...] [--seconds 120] [--log DIR]

OLLAMA_MODEL and OLLAMA_HOST name the model and the server. The jobs are model-written.
README.md in this folder explains the sets and the verdicts.
"""

import argparse
import importlib
import signal
import sys
from pathlib import Path

import report
from attempt import attempt

SETS = sorted(path.stem for path in (Path(__file__).parent / "sets").glob("*.py"))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", choices=SETS)
    parser.add_argument(
        "--only", nargs="+", default=[], help="run the jobs with any such kind, language or number"
    )
    parser.add_argument("--seconds", type=float, default=120, help="the time limit of each turn")
    parser.add_argument("--log", type=Path, metavar="DIR", help="write a log of each job here")
    parser.add_argument(
        "--command",
        default="agent-tui run --approve all {task}",
        metavar="TEMPLATE",
        help="the command of a turn; a later turn gets --resume ID in front of {task}",
    )
    options = parser.parse_args()
    if "{task}" not in options.command:
        parser.error("--command needs {task}")
    return options


def select(jobs, wanted):
    labels = {number: {str(number), job.kind, job.language} for number, job in enumerate(jobs, 1)}
    if unknown := set(wanted).difference(*labels.values()):
        sys.exit(f"No job has the kind, language or number {', '.join(sorted(unknown))}.")
    return [(number, jobs[number - 1]) for number in labels if not wanted or labels[number] & set(wanted)]


def main():
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a stopped run cleans up too
    jobs = select(importlib.import_module(f"sets.{options.set}").JOBS, options.only)
    if options.log:
        options.log.mkdir(parents=True, exist_ok=True)
    results = []
    try:
        for number, job in jobs:
            result = attempt(job, options.command, options.seconds)
            results.append(result)
            print(report.line(number, result), flush=True)
            if options.log:
                path = options.log / f"{options.set}-{number:02}.txt"
                path.write_text(report.log(result), encoding="utf-8")
    except KeyboardInterrupt:
        print(f"\nStopped after {len(results)} of {len(jobs)} jobs.")
    print(f"\n{report.summary(results)}")
    return 0 if len(results) == len(jobs) else 130


if __name__ == "__main__":
    sys.exit(main())
