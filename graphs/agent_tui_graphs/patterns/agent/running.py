"""A command, or the project's tests: run it, and report what it printed as it is."""

import asyncio
import shutil

from agent_tui_agents.acting.receipt import listed
from agent_tui_agents.acting.work import perform
from agent_tui_agents.context import syntax
from agent_tui_agents.context.mentions import likely_files
from agent_tui_agents.context.outline import TEST_FILE
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import record, words
from agent_tui_agents.tools.registry import tools_of
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent.delivery import refusal
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss
from agent_tui_graphs.patterns.agent.trying import test_command
from agent_tui_graphs.patterns.repair.failure import read_failure

SHELL_WORDS = ("cd", "export", "source", "for", "if", "while", "exit")
FILES_OFFERED = 8
SHOWN_LINES = 40


def starts_program(text: str) -> bool:
    first = "".join(text.split()[:1])
    local = current().workspace.root / first
    return first in SHELL_WORDS or "=" in first or bool(shutil.which(local if "/" in first else first))


def given_commands(job: Job) -> list[str]:
    """What stands in backticks, if it starts with a program. A file's name may stand there too."""
    return [] if job.corrections else list(filter(starts_program, syntax.backticked(job.part["text"])))


async def command(job: Job) -> Attempt:
    if given := given_commands(job):
        return Attempt(commands=given)
    files = await asyncio.to_thread(current().workspace.files)
    nearby = job.part["files"] or likely_files(job.request, files, FILES_OFFERED)
    where = f"You are in a folder that holds {', '.join(nearby) or 'nothing'}."
    prompt = job.prompt(where, "Give the shell command that does it, in JSON.")
    chosen = await decide(job.role, prompt, record(command=words(1000, 1)), temperature=job.temperature)
    return Attempt(commands=[chosen["command"].strip()])


async def tests(job: Job) -> Attempt:
    named = [path for path in job.part["files"] if TEST_FILE.search(path)]
    usual = await asyncio.to_thread(test_command, job, named, named)
    if not (commands := given_commands(job) or [*filter(None, [usual])]):
        raise Miss("I found no tests to run. Name the command, in backticks.", final=True)
    return Attempt(commands=commands)


async def run(job: Job, attempt: Attempt) -> Attempt:
    """Stops at the first command that fails. For a report on the tests, failing tests are the answer."""
    reports, touched = [], []
    for number, line in enumerate(attempt["commands"]):
        args = {
            "command": line + " " * attempt["commands"][:number].count(line)
        }  # each run has its own ticket
        update = await perform(
            job.role, await tools_of(current()), {"tool": "execute", "args": args}, job.state
        )
        step = update["steps"][-1]
        line = step["call"]["args"]["command"].strip()
        output, _, ending = step["text"].rpartition("\n[")
        touched += step.get("touched", [])
        if step.get("refused") or not ending:
            raise refusal(step["text"])
        if job.part["kind"] == "run_tests" and (report := _test_report(job, line, output, step["ok"])):
            reports.append(report)
        elif step["ok"]:
            reports.append(f"{job.say('exit_code', command=listed([line]), code=0)}\n\n{_shown(output)}")
        else:
            notes = [*reports, *_changed(job, touched)]
            why = "\n\n".join([f"{listed([line])}. {ending.rstrip(']')}", _shown(output), *notes])
            raise Miss(why, final=bool(touched) or line in job.part["text"] or job.part["kind"] != "command")
    evidence = "the tests were run" if job.part["kind"] == "run_tests" else "exit code 0"
    return attempt | {"text": "\n\n".join([*reports, *_changed(job, touched)]), "evidence": evidence}


def _test_report(job: Job, line: str, output: str, passed: bool) -> str:
    if passed:
        return f"{job.say('passes', command=listed([line]))}\n\n{_shown(output, 12)}"
    failure = read_failure(output, str(current().workspace.root))
    if not failure["tests"]:
        return ""
    failed = "\n".join(f"- `{name}`" for name in failure["tests"][:SHOWN_LINES])
    last = output.strip().rpartition("\n")[2]
    return "\n\n".join(
        [job.say("fails", command=listed([line])), failed, _shown(f"{failure['summary']}\n{last}")]
    )


def _changed(job: Job, touched: list[str]) -> list[str]:
    return [job.say("changed", files=listed(touched))] if touched else []


def _shown(output: str, most: int = SHOWN_LINES) -> str:
    lines = output.strip("\n").split("\n")
    left_out = [f"[… {len(lines) - most:,} earlier lines]"] if len(lines) > most else []
    return fenced("\n".join([*left_out, *lines[-most:]]), "text")
