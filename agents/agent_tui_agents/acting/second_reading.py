"""Reads a job again where its label and its form disagree.

People often ask for a change by saying how things ought to be, and a small model takes that for a remark.
It may also take a question about an action for the order to carry it out.
"""

from typing import Any

from agent_tui_agents.acting.readings import CHANGING_KINDS
from agent_tui_agents.context import syntax
from agent_tui_agents.context.prompt import assistant, stack
from agent_tui_agents.models.chat import decide_with_tokens, weigh
from agent_tui_agents.models.odds import certainty
from agent_tui_agents.models.schemas import one_of
from agent_tui_agents.order_guide import KIND_OF
from agent_tui_agents.state import Message

LIKELY, UNSURE, SURE = 0.5, 0.6, 0.85
LONGEST_ANSWER = 40  # tokens
SHORTEST = 5  # words; less is a greeting, or too little to act on
LONGEST = 300  # characters

Practice = tuple[str, dict[str, str]]  # a question, and examples with their answers
STATEMENTS: Practice = (
    "What does each writer want from you: change, information, run or chat?",
    {
        "I'd like to know who wrote the parser.": "information",
        "I want 3 retries.": "change",
        "Nice work, bye.": "chat",
        "Suggest ways to improve essay.md.": "information",
        "The list is sorted the wrong way.": "change",
        "Start backup.sh.": "run",
        "Tell me what I would edit to get 5 columns.": "information",
        "Cart needs an empty() method.": "change",
    },
)
QUESTIONS: Practice = (
    "Is each of these a polite order, or a real question?",
    {
        "How do I change the port?": "question",
        "Could you start backup.sh?": "order",
        "What if I wipe the cache?": "question",
        "Can we have 3 retries?": "order",
        "Should I delete old.py?": "question",
        "Switch the log to UTC, which line is that? Just tell me.": "question",
        "Can you make it bold?": "order",
        "How can I set the width to 80?": "question",
    },
)


async def reconsidered(role: str, message: str, job: dict[str, Any]) -> dict[str, Any]:
    sense, kind = job["in_english"], KIND_OF[job["action"]]
    if len(message) > LONGEST:
        return job
    if kind in CHANGING_KINDS and sense.rstrip().endswith("?"):
        return await unless_only_asked(role, sense, job)
    doubtful = job["certainty"] < UNSURE or bool(syntax.quoted(message))  # it may be a text to put in
    passive = kind in ("question", "chat", "math") and doubtful
    if not passive or syntax.asks(f"{message}{sense}") or len(sense.split()) < SHORTEST:
        return job
    odds = await weigh(role, _prompt(STATEMENTS, sense), list(STATEMENTS[1].values()))
    if odds["change"] >= SURE:
        return job | {"action": "change_value" if syntax.numbers(sense) else "change_behavior"}
    return job | {"action": "run_command"} if odds["run"] >= SURE else job


async def unless_only_asked(role: str, words: str, job: dict[str, Any]) -> dict[str, Any]:
    """The job stays if `words` are likely enough to be an order. Otherwise it is only explained."""
    schema = one_of(dict.fromkeys(QUESTIONS[1].values()))
    answer, tokens = await decide_with_tokens(role, _prompt(QUESTIONS, words), schema, LONGEST_ANSWER)
    is_order = answer == "order" and certainty(answer, tokens) >= LIKELY  # and not just forced by the schema
    return job if is_order else job | {"action": "explain", "in_english": words}


def _prompt(practice: Practice, sense: str) -> list[Message]:
    question, examples = practice
    turns: list[str | Message] = [question]
    for example, answer in examples.items():
        turns += [example, assistant(f'"{answer}"')]
    return stack({}, *turns, sense)
