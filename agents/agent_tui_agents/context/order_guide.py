"""The kinds of job, and the part of the header that teaches a model to write a work order.

It stands in the header because the server then reads it once, and not for every message.
"""

import json
from typing import Any

# Each kind, with the actions that a model may name for it. A model picks the action that echoes its own
# sentence, so every common way to put a job has one, and those that share a verb differ in the noun.
KINDS = {
    "chat": ("chat",),
    "question": ("answer_question", "explain", "summarize", "review", "query_data"),
    "math": ("calculate",),
    "puzzle": ("solve_puzzle",),
    "edit": ("change_value", "change_behavior", "add_to_existing_code", "fix_bug"),
    "add": ("add_function", "create_script"),
    "remove": ("remove_code",),
    "rename": ("rename_identifier",),
    "add_test": ("write_test",),
    "fix_tests": ("fix_failing_tests",),
    "run_tests": ("run_tests", "check_tests"),
    "command": ("run_command", "move_or_delete_files"),
    "write": ("write_text",),
    "append": ("add_text",),
    "revise": ("rewrite_text",),
    "save": ("save_last_reply",),
    "other": ("search_web", "remember", "use_plugin", "refactor_project"),
}
KIND_OF = {action: kind for kind, actions in KINDS.items() for action in actions}


def _job(english: str, action: str, **more: Any) -> dict[str, Any]:
    return {"in_english": english, "action": action, **more}


_EXAMPLES = {
    "api 타임아웃은 몇 초야?": [_job("How long is the API timeout?", "answer_question")],
    "sessions should expire after 30 min": [_job("Make sessions expire after 30 minutes", "change_value")],
    "포트 바꾸려면 뭘 수정해야 해?": [_job("What would I edit to change the port?", "explain")],
    "Queue에 peek 메서드 만들고 재시도는 5번으로 바꿔줘": [
        _job("Add a peek method to Queue", "add_function", creates="peek"),
        _job("Set retries to 5", "change_value"),
    ],
    "what if I ran `git clean`": [_job("What would `git clean` do?", "explain")],
    "renombra load a read_rows y ejecuta las pruebas": [
        _job("Rename load to read_rows", "rename_identifier"),
        _job("Run the tests", "run_tests"),
    ],
    "계획.md 짧게 줄여서 말해줘": [_job("Tell me 계획.md in brief", "summarize")],
    "look up the price and put a note on it in sale.txt, 80 words max": [
        _job("What is the price?", "answer_question"),
        _job(
            "Write a note on the price in sale.txt",
            "write_text",
            creates="sale.txt",
            length="at most 80 words",
        ),
    ],
    "票が3枚で900円なら、7枚でいくら？": [_job("What do 7 tickets cost?", "calculate")],
    "parse('') must give None, and mention that in NEWS.md": [
        _job("Make parse('') return None", "change_behavior"),
        _job("Add to NEWS.md that parse('') returns None", "add_text"),
    ],
    "메모 보고 조리법 써서 요리.md로 저장": [
        _job("Write a recipe from the memo in 요리.md", "write_text", creates="요리.md")
    ],
    "CI is failing again, sort it out": [_job("Fix the failing tests", "fix_failing_tests")],
    "고마워!": [_job("Thanks!", "chat")],
    "좀 더 짧게": [_job("Shorten the last draft", "rewrite_text", length="shorter")],
}

# The examples' jobs that name a subject of their own, which no follow-up could mean by chance.
COPYABLE = {
    job["in_english"]
    for jobs in _EXAMPLES.values()
    for job in jobs
    if KIND_OF[job["action"]] not in ("chat", "revise", "run_tests", "fix_tests")
}


def guide() -> str:
    actions = ", ".join(action for actions in KINDS.values() for action in actions)
    examples = "\n".join(
        f"{message}\nLabelled: {json.dumps(jobs, ensure_ascii=False, separators=(',', ':'))}"
        for message, jobs in _EXAMPLES.items()
    )
    return (
        "To label a message, put all of it into English and name its action. A question stays a question. "
        f"Most messages have one action.\nActions: {actions}.\n\nOther messages, labelled:\n{examples}\n\n"
        "Label a message only when you are asked to. Otherwise never reply in that form."
    )


def is_order(reply: str) -> bool:
    """Whether a reply that should be in words imitates the examples."""
    return '[{"in_english"' in reply[:60]
