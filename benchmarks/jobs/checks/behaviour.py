"""Checks that run the workspace's code."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

PYTHON = [sys.executable, "-B"]
PYTEST = [*PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
RAISES = """
def raises(kind, function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind as error:
        return str(error) or repr(error)
    raise AssertionError("nothing was raised")
"""


def exit_code(command, folder):
    # PYTHONPATH puts the workspace's copy of a package ahead of the installed one.
    variables = os.environ | {"PYTHONPATH": str(folder), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    try:
        finished = subprocess.run(
            command, cwd=folder, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        return None
    return finished.returncode


def python(*lines):
    """The lines run without an error. They may call `raises`, which returns the error's message."""
    program = "\n".join([RAISES, *lines])
    return lambda outcome: exit_code([*PYTHON, "-c", program], outcome.folder) == 0


def node(*lines):
    """The lines run as an ES module, with `assert` imported."""
    program = "\n".join(["import assert from 'node:assert/strict';", *lines])
    return lambda outcome: exit_code(["node", "--input-type=module", "-e", program], outcome.folder) == 0


def c_program(source, *lines):
    """The lines, compiled with one source file of the workspace, exit with 0."""

    def check(outcome):
        with tempfile.TemporaryDirectory() as build:
            main, program = Path(build, "main.c"), Path(build, "main")
            main.write_text("\n".join(lines) + "\n")
            steps = [["cc", "-I.", source, main, "-o", program], [program]]
            return all(exit_code(step, outcome.folder) == 0 for step in steps)

    return check


def tests_pass(outcome):
    return exit_code(PYTEST, outcome.folder) == 0


def node_tests_pass(outcome):
    return exit_code(["node", "--test"], outcome.folder) == 0


def new_test_catches(name, right, wrong):
    """The tests that were written pass, and fail once `right` becomes `wrong` in the named file."""

    def check(outcome):
        tests = [file for file in outcome.touched if "test" in file and file.endswith(".py")]
        if not tests or exit_code([*PYTEST, *tests], outcome.folder) != 0:
            return False
        source = outcome.folder / name
        source.write_text(outcome.before[name].replace(right, wrong), encoding="utf-8")
        caught = exit_code([*PYTEST, *tests], outcome.folder) == 1
        source.write_text(outcome.before[name], encoding="utf-8")
        return caught

    return check
