"""A new test: written with its subject in view, and run before it is offered."""

import asyncio
import os
import re
from pathlib import PurePath

from agent_tui_agents.acting.fences import code_in
from agent_tui_agents.backends import imports, splicing
from agent_tui_agents.backends.definitions import is_code
from agent_tui_agents.context.outline import TEST_FILE, Place
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.agent import looking, python_names
from agent_tui_graphs.patterns.agent.adding import CONSTRUCTORS
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

LONGEST = 700  # tokens
_ASSERTS = re.compile(
    r"\bassert|\bwith .*raises\(|raises\([\w.]+, *(?!match=)\w"
)  # not `raises(Error)` alone
SAMPLE = 8  # lines of a test file that show how tests are written here


async def look(job: Job) -> Update:
    """The first place is the test file, and the second is what is to be tested."""
    sources = [path for path in job.part["files"] if not TEST_FILE.search(path)]
    if any(not TEST_FILE.search(path) and is_code(path) for path in job.part["missing"][:-1]):
        looking.require_files(job)
    found = await looking.ranked(job, ("function",), sources)
    if not (found := [(place, score) for place, score in found if not TEST_FILE.search(place["path"])]):
        raise Miss("I found no code to test", elsewhere=True)
    subject = (await looking.choose(job, found, "is to be tested?"))[0][0][0]
    owner = subject["title"].rpartition(".")[0]
    makers = [
        place
        for place, _ in found
        if place["path"] == subject["path"] and place["title"] in (f"{owner}.{name}" for name in CONSTRUCTORS)
    ]
    values = await asyncio.to_thread(looking.values_used, job.outline, subject)
    home = job.outline.whole(await asyncio.to_thread(_test_file, job, subject))
    return {"places": [home, subject, *(place for place in makers if place != subject), *values]}


def _test_file(job: Job, subject: Place) -> str:
    named = [path for path in (*job.part["missing"], *job.part["files"]) if TEST_FILE.search(path)]
    if named or job.part["missing"]:
        return (named or job.part["missing"])[-1]
    source = PurePath(subject["path"])
    stem = source.stem.strip("_")
    tests = [
        PurePath(p)
        for p in job.outline.workspace.readable_files()
        if TEST_FILE.search(p) and p.endswith(source.suffix)
    ]
    name = {".py": f"test_{stem}.py", ".go": f"{stem}_test.go"}.get(
        source.suffix, f"{stem}.test{source.suffix}"
    )
    if source.suffix == ".go":
        return str(source.with_name(name))
    return str(
        next((test for test in tests if test.name == name), tests[0].with_name(name) if tests else name)
    )


async def act(job: Job) -> Attempt:
    home, subject, *_ = job.state["places"]
    path, old = home["path"], job.outline.text(home["path"])
    shown = looking.material(job.outline, job.state["places"][1:], brief=True)
    if path.endswith(".py"):
        instruction = "Reply with one short pytest function, in one code block, with no imports or comments."
        instruction += " Where the code raises an error, use pytest.raises around only that call."
        code = code_in(await job.write_block(shown, instruction, LONGEST))
        return job.attempt({path: python_names.completed(job, path, _with_tests(job, path, old, code), code)})
    source = os.path.relpath(subject["path"], os.path.dirname(path) or ".")
    instruction = f"Reply with one short test for {path}, in one code block. The code is in ./{source}."
    code = code_in(await job.write_block(f"{shown}\n{_sample(job, path)}", instruction, LONGEST))
    repeated = {line for line in old.split("\n") if line[:1].isalpha() and not line.endswith(("{", "("))}
    new = "\n".join(line for line in code.split("\n") if line not in repeated)
    return job.attempt({path: f"{old.rstrip()}\n\n{new.strip()}\n".lstrip("\n")})


def _sample(job: Job, path: str) -> str:
    ending = PurePath(path).suffix
    others = (other for other in job.outline.workspace.readable_files() if TEST_FILE.search(other))
    sample = path if job.outline.text(path) else next((p for p in others if p.endswith(ending)), "")
    return (
        looking.material(job.outline, [job.outline.whole(sample) | {"end": SAMPLE}], False) if sample else ""
    )


def _with_tests(job: Job, path: str, text: str, code: str) -> str:
    """Only tests and their helpers are taken: a copy of the subject would be tested in its place."""
    known = {piece.definition.name for piece in splicing.pieces(path, text)} | imports.offered(text).keys()
    code = re.sub(r"(?m)^(def test\w*)\(self\)", r"\1()", code)  # pytest would look for a fixture called self
    written = [piece for piece in splicing.written(path, code) if not piece.definition.owner]
    new = [piece for piece in written if piece.definition.name not in known]
    new = [piece for piece in new if not _in_project(job, piece.definition.name)]
    tests = [piece for piece in new if piece.definition.name.lower().startswith("test")]
    body = "\n".join(line for piece in tests for line in piece.lines)
    if not _ASSERTS.search(body):
        raise Miss("the reply had no new test function that asserts something")
    for piece in new:
        text = splicing.inserted(path, text, piece, None)
    return text


def _in_project(job: Job, name: str) -> bool:
    return any(p["title"] == name and not TEST_FILE.search(p["path"]) for p in job.outline.defining(name))
