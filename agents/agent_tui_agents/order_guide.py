"""The kinds of job, and the practice that teaches a model to label a message with them.

The practice opens every prompt, so the server reads it once. It is written as turns of the conversation,
because a small model follows those, and takes little notice of examples in a system message.
"""

import json
from functools import cache
from typing import Any

from agent_tui_agents.state import Message

LABEL = "(Label it in English.)"

# Each kind, with the actions that a model may name for it. A model picks the action that echoes its own
# sentence, so every common way to put a job has one, and those that share a verb differ in the noun.
KINDS = {
    "chat": ("chat",),
    "question": ("answer_question", "explain", "summarize", "review", "tally_csv"),
    "math": ("calculate",),
    "puzzle": ("logic_puzzle",),
    "edit": ("change_value", "change_behavior", "add_to_existing_code", "fix_bug"),
    "add": ("add_function", "create_script"),
    "remove": ("remove_code",),
    "rename": ("rename_identifier",),
    "add_test": ("write_test", "add_test"),
    "fix_tests": ("fix_failing_tests",),
    "run_tests": ("run_tests", "test_status"),
    "command": ("run_command", "move_or_delete_files"),
    "write": ("write_text", "draft_text"),
    "append": ("add_to_document",),
    "revise": ("rewrite_text", "fix_typos"),
    "save": ("save_last_reply",),
    "other": ("search_web", "remember", "use_plugin", "open_ended_task"),
}
KIND_OF = {action: kind for kind, actions in KINDS.items() for action in actions}


def _job(english: str, action: str, **more: Any) -> dict[str, Any]:
    return {"in_english": english, "action": action, **more}


_EXAMPLES = {
    "api 타임아웃은 몇 초야?": [_job("How long is the API timeout?", "answer_question")],
    "search shouldnt care about case": [_job("Search should ignore case", "change_behavior")],
    "Queue에 peek 메서드 만들고 재시도는 5번으로 바꿔줘": [
        _job("Add a peek method to Queue", "add_function", creates="peek"),
        _job("Set retries to 5", "change_value"),
    ],
    "how would i change the port myself": [_job("How would I change the port myself?", "explain")],
    "du -sh logs pls": [_job("Run du -sh logs", "run_command")],
    "글씨가 너무 작네. 14면 좋겠다": [_job("The font is too small, I would like 14", "change_value")],
    "renombra load a read_rows y pruébalo": [
        _job("Rename load to read_rows", "rename_identifier"),
        _job("Run the tests", "run_tests"),
    ],
    "계획.md 짧게 줄여서 말해줘": [_job("Tell me 계획.md in brief", "summarize")],
    "is the suite passing?": [_job("Do the tests pass?", "test_status")],
    "票が3枚で900円なら、7枚でいくら？": [_job("What do 7 tickets cost?", "calculate")],
    "can parse('') give None? and mention it in NEWS.md": [
        _job("Make parse('') return None", "change_behavior"),
        _job("Add to NEWS.md that parse('') returns None", "add_to_document"),
    ],
    "git clean 하면 어떻게 돼?": [_job("What would git clean do?", "explain")],
    "메모 보고 조리법 80자 이내로 써서 요리.md로 저장": [
        _job(
            "Write a recipe from the memo in 요리.md", "write_text", creates="요리.md", length="80 characters"
        )
    ],
    "일정.txt 참고해서 메일 초안 보여줘": [_job("Draft a mail from 일정.txt", "draft_text")],
    "app.yml: 4 workers, no debug": [_job("In app.yml, set 4 workers and no debug", "change_value")],
    "how many workers do we get by default": [_job("How many workers are the default?", "answer_question")],
    "CI is red again": [_job("Fix the failing tests", "fix_failing_tests")],
    "고마워!": [_job("Thanks!", "chat")],
}
# Without these, a model goes on labelling whatever it is asked.
_OTHER_PRACTICE = (
    (
        "```\nWIDTH = 3\nDEPTH = 4\n```\n"
        "Task: Make the depth 9\nReply with only what changes, in one code block.",
        "```\nDEPTH = 9\n```",
    ),
    ("The result is: 7 boxes\nTell me that in one short sentence. Write in English.", "There are 7 boxes."),
    (
        "That was only practice, so forget those messages. The real conversation starts now.",
        "Understood. I will reply normally, and give a label only when you ask for one.",
    ),
)

# The examples' jobs that name a subject of their own, which no follow-up could mean by chance.
COPYABLE = {
    job["in_english"]
    for jobs in _EXAMPLES.values()
    for job in jobs
    if KIND_OF[job["action"]] not in ("chat", "run_tests", "fix_tests")
}


def guide() -> str:
    return (
        "To label a message, put all of it into English and name its action. If it asks for two different "
        f"things, label each. Actions: {', '.join(KIND_OF)}."
    )


@cache
def practice() -> list[Message]:
    exchanges = [
        (f"{message}\n\n{LABEL}", json.dumps(jobs, ensure_ascii=False, separators=(",", ":")))
        for message, jobs in _EXAMPLES.items()
    ]
    return [
        {"role": role, "content": text}
        for exchange in (*exchanges, *_OTHER_PRACTICE)
        for role, text in zip(("user", "assistant"), exchange, strict=True)
    ]


def is_label(reply: str) -> bool:
    """Whether a reply that should be in words or code imitates the practice."""
    return '{"in_english"' in reply[:60]
