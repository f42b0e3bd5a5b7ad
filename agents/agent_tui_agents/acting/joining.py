"""Joins what a model listed as several jobs, where it is really one."""

from typing import Any

from agent_tui_agents.acting.readings import TEXT_KINDS
from agent_tui_agents.context import syntax
from agent_tui_agents.context.mentions import Mentions
from agent_tui_agents.order_guide import KINDS

Listed = dict[str, Any]  # one job as the model wrote it, with its kind

# Each kind, with those that take it in when it follows them: a new test is run anyway, and a text is saved.
TAKEN_IN_BY = {"run_tests": ("add_test", "fix_tests"), "save": TEXT_KINDS, "math": ("math",), "chat": KINDS}


def joined(jobs: list[Listed], message: str, named: Mentions) -> list[Listed]:
    kept: list[Listed] = []
    for job in jobs:
        if job in kept:
            continue
        if kept and _takes_in(kept[-1], job, named):
            kept[-1] = _as_one(kept[-1], job)
        else:
            kept.append(job)
    if len(kept) == 1 or len({job["kind"] for job in kept}) > 1:
        return kept
    senses = ". ".join(job["in_english"] for job in kept)
    if syntax.backticked(message) or not syntax.numbers(message) <= syntax.numbers(senses):
        return [kept[0] | {"in_english": senses}]  # the split lost something, so the message stays whole
    with_figures = [job for job in kept if syntax.numbers(job["in_english"])]
    first_sums_up = len(with_figures) > 1 and with_figures == kept[1:]
    return with_figures if first_sums_up else kept


def _takes_in(job: Listed, following: Listed, named: Mentions) -> bool:
    first, second = job["kind"], following["kind"]
    if first == "write" and second in TEXT_KINDS:
        return second == "save" or (len(named.missing) == 1 and (second == "write" or not named.existing))
    if second == "write":
        return bool(job["action"] == "summarize")
    if first == "add" and second in ("add", "edit"):
        # With no subject of its own it describes the new code. Alone, it would change something else.
        return _spelled_out(following["in_english"]) <= _spelled_out(job["in_english"])
    return first in TAKEN_IN_BY.get(second, ())


def _spelled_out(sense: str) -> set[str]:
    capitalised = [word for word in syntax.words(sense)[1:] if not word.islower() and word != "I"]
    spelled = (*syntax.code_names(sense), *syntax.quoted(sense), *syntax.paths(sense))
    return {*capitalised, *spelled, *syntax.numbers(sense)}


def _as_one(job: Listed, following: Listed) -> Listed:
    """A summary that is to be written somewhere is a text. Otherwise the first job leads."""
    becomes_text = job["kind"] == "question" and following["kind"] == "write"
    main = job | following if becomes_text else following | job
    return main | {"in_english": f"{job['in_english']}. {following['in_english']}"}
