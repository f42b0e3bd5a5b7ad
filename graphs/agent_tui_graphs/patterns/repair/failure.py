"""Reads a test command's output: what kind of failure it is, where it lies, and what to tell the model."""

import re
from typing import Literal

from typing_extensions import TypedDict

Kind = Literal["syntax", "import", "assertion", "runtime", "timeout"]

SUMMARY_LINES = 5
LINE_WIDTH = 160
OUTPUT_TAIL = 3000

KINDS: dict[Kind, str] = {
    "syntax": r"\b(Syntax|Indentation|Tab)Error\b|syntax error|error: (expected|unexpected|mismatched clos)"
    r"|unclosed delimiter",
    "import": r"\b(Import|ModuleNotFound|Load)Error\b|Cannot find (module|package)|unresolved import"
    r"|does not provide an export",
    "runtime": r"^\W*(E +|name: ')?(?!Assertion)[\w.]+(Error|Exception)\b|^error\[|^panic:",
    "assertion": r"(?i:assert)|^\W*(?i:expected)|_test\.go:|^E +Failed:",
}
FAILED_TEST = re.compile(
    r"^(?:FAILED|ERROR) ([^\s(].*?)(?: - .*)?$"  # pytest
    r"|^(?:FAIL|ERROR): (\w+ \(.*)$"  # unittest
    r"|^ *not ok \d+ - (.+)$"  # TAP
    r"|^ *[✖●] (?!failing tests:)(.+?)(?: \([\d.]+ ?ms\))?$"  # node, jest
    r"|^test (\S+) \.\.\. FAILED$"  # cargo
    r"|^ *--- FAIL: (\S+)",  # go
    re.MULTILINE,
)
PASSED = re.compile(r"\b(\d+) pass(?:ed|ing)|^[^\w\n]+pass (\d+)$", re.MULTILINE)
PLACE = re.compile(r'File "([^"\n]+)", line (\d+)|(?<![^\s(\'"])(?:file://)?([^\s:()\'"]+\.\w+):(\d+)')
TELLING = re.compile(
    r"Error\b|Exception\b|^(error|panic)|^(assert|self\.assert)|^(expected|actual|received|left|right):"
    r"|_test\.go:\d+:",
    re.IGNORECASE,
)
NOISE = re.compile(r"^(at |File |name:|code:|failureType:|error: \|-|error: test failed|FAILED|ERROR)")
MISSING = re.compile(
    r"cannot import name '(\w+)'|name '(\w+)' is not defined|has no attribute '(\w+)'"
    r"|\b(\w+) is not (?:defined|a function)|export named '(\w+)'|cannot find function `(\w+)`"
    r"|undefined: (\w+)"
)


class Place(TypedDict):
    path: str
    line: int


class Failure(TypedDict):
    kind: Kind
    summary: str  # the few lines that the model is shown
    tests: list[str]  # those that failed, as the runner names them
    passed: int
    places: list[Place]  # in the order of the output
    missing: str  # a name that the code uses and nothing defines
    output: str


def read_failure(output: str, root: str, *, timed_out: bool = False) -> Failure:
    """`root` is the folder in which the command ran; places inside it become relative."""
    output = output.replace("\r\n", "\n").replace(f"file://{root}/", "").replace(f"{root}/", "")
    summary = "It never finished: look for a loop that does not end." if timed_out else condense(output)
    missing = MISSING.search(summary)
    return {
        "kind": "timeout" if timed_out else classify(summary),
        "summary": summary,
        "tests": list(dict.fromkeys("".join(found) for found in FAILED_TEST.findall(output))),
        "passed": sum(int("".join(found)) for found in PASSED.findall(output)),
        "places": [
            {"path": (quoted or bare).removeprefix("./"), "line": int(first or second)}
            for quoted, first, bare, second in PLACE.findall(output)[:200]
        ],
        "missing": "".join(missing.groups("")) if missing else "",
        "output": output[-OUTPUT_TAIL:],
    }


def classify(summary: str) -> Kind:
    if re.search(r"export named|^\W*Cannot find module", summary):  # node calls these syntax errors
        return "import"
    return next((kind for kind, sign in KINDS.items() if re.search(sign, summary, re.MULTILINE)), "runtime")


def condense(output: str) -> str:
    """The first failure in a few lines, since a slow model pays for each token that it reads."""
    first = re.search(r"(?:^>.*\n(?:(?!E |>).*\n){0,6})?(?:^E(?: .*)?(?:\n|$))+", output, re.MULTILINE)
    if first:  # pytest marks the failing statement and the error itself
        lines = [line[1:] for line in first[0].splitlines() if line.startswith((">", "E"))]
        lines = [line for line in lines if not re.match(r"\s*(\+ +(where|and) .*<|Use -v|\^*$)", line)]
    else:
        everything = [line.strip("# \t") for line in output.splitlines() if line.strip()]
        lines = [line for line in everything if TELLING.search(line) and not NOISE.match(line)]
        lines = lines or everything[-SUMMARY_LINES:]
    unique = dict.fromkeys(line.strip()[:LINE_WIDTH] for line in lines)
    return "\n".join(list(unique)[:SUMMARY_LINES]) or "It failed and printed nothing."


def improves(new: Failure, old: Failure) -> bool:
    """Whether a change mended something and broke nothing, so that it is safe to build on."""
    if new["kind"] == "timeout" or new["passed"] < old["passed"]:
        return False
    if old["kind"] == new["kind"] == "syntax" and old["places"] and new["places"]:
        was, now = old["places"][-1], new["places"][-1]
        return was["path"] != now["path"] or now["line"] > was["line"] + 3  # on to the next error
    if not loads(old):
        return loads(new) and not new["missing"]
    if "stopping after" in new["output"]:  # pytest -x names only the first failure
        return new["passed"] > old["passed"]
    return loads(new) and bool(new["tests"]) and set(new["tests"]) < set(old["tests"])


def loads(failure: Failure) -> bool:
    """Whether the code got as far as running its tests."""
    return failure["passed"] > 0 or (
        failure["kind"] not in ("syntax", "import") and "during collection" not in failure["output"]
    )
