"""What a request's wording says that it wants: an answer, a change, a new file or a command."""

import re
from collections.abc import Sequence

from agent_tui_agents.context.mentions import FILE_NAME
from agent_tui_agents.context.wording import stems

_ASKED = r"(?:^|[,.:;] |\b(?:please|you|and|then) )(?:{})\b"
_CREATES = re.compile(_ASKED.format("create|write|make|add|put|save") + "|만들|创建", re.I)
_CHANGES = re.compile(
    _ASKED.format(
        "add|change|set|edit|update|fix|make|rename|replace|raise|lower|increase|reduce|bump|remove"
    )
    + "|바꿔|변경|수정|추가|修改|改成",
    re.I,
)
_RUNS = re.compile(_ASKED.format("run|execute") + "|실행|运行", re.I)
_COMMAND = re.compile(_ASKED.format("run|execute") + r":? `([^`\n]+)`", re.I)
_ASKING = "what|which|where|how|why|explain|describe|say|tell me|show me|summari[sz]e|find out|look up"
_QUESTION = re.compile(r"[?？]\s*$|" + _ASKED.format(_ASKING), re.I)


def asks(task: str) -> bool:
    return _QUESTION.search(task) is not None


def wants_change(task: str) -> bool:
    return _CHANGES.search(task) is not None


def wants_run(task: str) -> bool:
    return _RUNS.search(task) is not None


def command(task: str) -> str:
    """One that is given word for word, as in: run `make lint`."""
    return found[1] if (found := _COMMAND.search(task)) else ""


def new_files(task: str, existing: Sequence[str]) -> list[str]:
    """Beside a file that exists, a dotted name is as likely code, so it must follow "create" or the like."""
    known = {name for path in existing for name in (path, path.rpartition("/")[2])}
    named = list(dict.fromkeys(FILE_NAME.findall(task))) if _CREATES.search(task) else []

    def is_made(name: str) -> bool:
        made = rf"\b(create|write|save)( \w+){{0,4}} `?{re.escape(name)}"
        return len(named) == 1 or re.search(made, task, re.I) is not None

    return [name for name in named if name not in known and is_made(name)]


def subject(task: str) -> str:
    """The words that say where to look. In "set X to 5" and "add 5 to X", the 5 is not there yet."""
    text = FILE_NAME.sub("", task)
    if verbs := list(_CHANGES.finditer(text)):
        verb = verbs[1] if re.match(r"edit\W*: ", text, re.I) and verbs[1:] else verbs[0]
        what, *where = re.split(r"\b(?:to|after|before)\b", text[verb.end() :], maxsplit=1)
        text = text[: verb.start()] + (where[0] if where and verb[0].lower().endswith("add") else what)
    return re.sub(r"\S+ instead of", "", text) if stems(text) else task
