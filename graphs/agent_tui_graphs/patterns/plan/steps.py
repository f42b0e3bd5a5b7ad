"""A plan's steps: checking them, ordering them, and the text in which the user edits them."""

import re
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter

from agent_tui_graphs.protocol.events import PlanStep

MOST_STEPS = 30
_LINE = re.compile(
    r"\s*(\d+)[.)]\s*(.+?)(?:\s*\(after ([\d,\s]*)\))?(?:\s+(?:—|--)\s+why:\s*(.*?))?\s*", re.IGNORECASE
)


def check(steps: Sequence[PlanStep]) -> None:
    """Raises ValueError with what is wrong."""
    needs = {step["id"]: step["needs"] for step in steps}
    if not 0 < len(steps) <= MOST_STEPS or len(needs) < len(steps):
        raise ValueError(f"a plan has 1 to {MOST_STEPS} steps, each with its own number")
    for key, others in needs.items():
        if unknown := set(others) - needs.keys():
            raise ValueError(f"step {key} needs step {min(unknown)}, which does not exist")
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise ValueError(f"steps {' → '.join(map(str, error.args[1]))} wait for each other") from None


def ready(steps: Sequence[PlanStep]) -> list[PlanStep]:
    done = {step["id"] for step in steps if step["status"] == "done"}
    return [step for step in steps if step["status"] == "pending" and done.issuperset(step["needs"])]


def blocked(steps: Sequence[PlanStep]) -> list[PlanStep]:
    """Pending steps that wait, however indirectly, for one that failed."""
    by_id = {step["id"]: step for step in steps}
    stuck = {step["id"] for step in steps if step["status"] in ("failed", "blocked")}
    for key in TopologicalSorter({step["id"]: step["needs"] for step in steps}).static_order():
        if stuck.intersection(by_id[key]["needs"]):
            stuck.add(key)
    return [step for step in steps if step["status"] == "pending" and step["id"] in stuck]


def to_text(steps: Sequence[PlanStep]) -> str:
    return "\n".join(
        f"{step['id']}. {step['action']}"
        + (f" (after {', '.join(map(str, step['needs']))})" if step["needs"] else "")
        + (f" — why: {step['reason']}" if step["reason"] else "")
        for step in steps
    )


def from_text(text: str) -> list[PlanStep]:
    steps = []
    for line in filter(str.strip, text.splitlines()):
        if not (found := _LINE.fullmatch(line)):
            raise ValueError(f"the line {line.strip()[:40]!r} is not like '2. Run the tests (after 1)'")
        needs = [int(number) for number in re.findall(r"\d+", found[3] or "")]
        steps.append(
            PlanStep(id=int(found[1]), action=found[2], reason=found[4] or "", needs=needs, status="pending")
        )
    return steps
