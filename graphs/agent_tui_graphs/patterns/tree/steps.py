"""Reads a model's reasoning: where each thought ends, and which tool call a thought amounts to."""

import re
from dataclasses import dataclass

from agent_tui_agents.state import ToolCall

_LEAD_IN = re.compile(r"^\s*(?:#+|[-*•]|\**(?:step )?\d+[.):]\**)\s+", re.IGNORECASE)
_NUMBER = r"\d+(?:\.\d+)?"
_SUM = re.compile(
    rf"(?P<left>[(\s]*{_NUMBER}(?:[)\s]*[-+*/][(\s]*{_NUMBER})+[)\s]*)=\s*(?P<right>-?{_NUMBER})"
    r"(?![\d%]|\.\d|\s*[-+*/^]|[a-z]\b| \d| r\b|,? (?:with |and )?(?:a )?remainder)"
)
_CALL = re.compile(r"\b(calculate|search|read_file)\(\s*[\"']?(.+?)[\"']?\s*\)\W*$")
_MARKUP = re.compile(r"<<[^<>\n]*>>|^#### [-\d.,]+$", re.MULTILINE)  # left over from training on sums
_ARGUMENT = {"calculate": "expression", "search": "query", "read_file": "path"}


@dataclass(frozen=True)
class Act:
    call: ToolCall
    claimed: str = ""  # what the thought says the result is


def split(reasoning: str, most: int) -> list[str]:
    """One thought a line. A heading joins what follows it, and the shortest neighbours join to fit `most`."""
    thoughts: list[str] = []
    joining = fenced = False
    for row in filter(str.strip, _MARKUP.sub("", reasoning).split("\n")):
        if joining or fenced:
            thoughts[-1] += f"\n{row}" if fenced or "```" in row else f" {_LEAD_IN.sub('', row).strip()}"
        else:
            thoughts.append(_LEAD_IN.sub("", row).strip())
        fenced ^= row.lstrip().startswith("```")
        joining = row.rstrip("* ").endswith(":") or row.startswith("#")
    if len(thoughts) == 1 and "```" not in reasoning:
        thoughts = re.split(r"(?<=[.!?。])\s+", thoughts[0])
    while len(thoughts) > most:
        at = min(range(len(thoughts) - 1), key=lambda i: len(thoughts[i]) + len(thoughts[i + 1]))
        thoughts[at : at + 2] = [f"{thoughts[at]} {thoughts[at + 1]}"]
    return thoughts


def circles(reasoning: str) -> bool:
    """Whether the line that was just finished has come twice before. A model seldom leaves such a loop."""
    *lines, _ = (_LEAD_IN.sub("", row).strip() for row in reasoning.split("\n"))
    return "```" not in reasoning and bool(lines) and len(lines[-1]) > 8 and lines.count(lines[-1]) > 2


def acts(thought: str) -> list[Act]:
    """A call that the thought makes, or else the sums that it states, to be checked."""
    if call := _CALL.search(thought):
        return [Act({"tool": call[1], "args": {_ARGUMENT[call[1]]: call[2]}})]
    plain = re.sub(r"\\?[$€£₩]|(?<=\d),(?=\d{3})", "", thought[:2000])
    plain = re.sub(r"×|\\times|\\cdot|(?<=[\d)]) x (?=[\d(])", "*", plain).replace("÷", "/")
    found = []
    for match in _SUM.finditer(plain):
        left, before = match["left"].strip(), plain[: match.start()].rstrip()
        whole = not re.search(r"[-+*/^\d%]$|\b[a-z]$|\d ?[a-z]+ (?:plus|minus|times)$|\bof$", before)
        if whole and left.count("(") == left.count(")"):
            found.append(Act({"tool": "calculate", "args": {"expression": left}}, match["right"]))
    return found


def agrees(claimed: str, result: str) -> bool:
    """To as many decimals as were claimed, rounded either way."""
    value = re.search(rf"-?{_NUMBER}(?:e[-+]?\d+)?$", result.strip())
    return not value or abs(float(value[0]) - float(claimed)) < 0.999 * 10 ** -len(claimed.partition(".")[2])
