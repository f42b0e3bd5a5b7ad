"""Holds the model's reading of a job to the facts: which files and names exist, and what they are."""

from agent_tui_agents.backends.definitions import is_code
from agent_tui_agents.backends.documents import is_document
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import FILE_NAMED, TEST_FILE, Outline
from agent_tui_agents.state import Part

PROSE = (".md", ".markdown", ".txt", ".rst", ".adoc")
TEXT_KINDS = ("write", "append", "revise", "save")
CODE_KINDS = ("edit", "add", "remove", "rename", "add_test")
CHANGING_KINDS = (*CODE_KINDS, "append", "fix_tests", "command")


def is_prose(path: str) -> bool:
    return path.lower().endswith(PROSE)


def possible_kind(part: Part, outline: Outline) -> str:
    """The kind that the model read or, where the facts rule that out, the nearest that they allow."""
    kind, files, creates = part["kind"], part["files"], part.get("creates", "")
    if part["action"] == "search_web":
        return "question"
    if (
        kind == "chat"
        and (held := [outline.holds(text) for text in syntax.quoted(part["text"])])
        and any(held)
    ):
        return "question" if all(held) else "edit"
    if kind == "chat" and _names_definition(part, outline):
        return "question"
    if (
        kind == "run_tests"
        and any(map(TEST_FILE.search, part["missing"]))
        and _names_definition(part, outline)
    ):
        return "add_test"
    if kind == "other" and files and syntax.asks(part["english"]):
        return "question"
    if kind in ("command", "other", "save"):
        return kind
    if new_file := next(
        (name for name in part["missing"] if name == creates or kind in ("add", "write")), ""
    ):
        if TEST_FILE.search(new_file):
            return "add_test"
        return "write" if is_prose(new_file) else "add"
    if kind in ("add", "write") and any(TEST_FILE.search(path) for path in files):
        return "add_test"
    if kind in ("add", "edit") and files and all(map(is_prose, files)):
        if part["action"].startswith("add_"):
            return "append"
        return "write" if kind == "add" else kind
    if kind in ("append", "revise") and not all(map(_is_material, files)):
        return "edit"
    if kind == "edit" and part["action"].startswith("add_") and not files and _points_at_prose(part, outline):
        return "append"
    if kind == "edit" and part["action"].startswith("add_") and files and _names_only_new_code(part, outline):
        return "add"
    if kind == "edit" and creates and not creates.isupper() and not any(map(is_prose, files)):
        return "add"
    if kind == "rename" and not _names_code(part, outline):
        return "command" if part["missing"] and files else "edit"
    if kind in ("chat", "math") and files:
        return "question"
    if kind == "math" and _asks_the_project(part, outline):
        return "question"
    return kind


def _is_material(path: str) -> bool:
    """Whether a writer could draw on it."""
    return is_prose(path) or is_table(path) or is_document(path)


def _names_only_new_code(part: Part, outline: Outline) -> bool:
    text = part["text"]
    for path in syntax.paths(text):
        text = text.replace(path, " ")
    names = syntax.code_names(text)
    return bool(names) and all(map(is_code, part["files"])) and not any(map(outline.holds, names))


def _names_definition(part: Part, outline: Outline) -> bool:
    return any(map(outline.defining, syntax.code_names(part["text"])))


def _asks_the_project(part: Part, outline: Outline) -> bool:
    """A sum brings its own figures. Without them, or beside a name or a table, they are to be looked up."""
    request = f"{part['text']}\n{part['english']}"
    if not syntax.numbers(request) or _names_definition(part, outline):
        return True
    files = outline.files_about(request)
    if len(syntax.numbers(request)) > 1:
        files = list(filter(is_table, files))
    return any(score >= FILE_NAMED for _, score in outline.ranked(request, files, [])[:1])


def _points_at_prose(part: Part, outline: Outline) -> bool:
    request = f"{part['text']}\n{part['english']}"
    best = outline.ranked(request, outline.files_about(request), [])[:1]
    return any(is_prose(place["path"]) and score >= FILE_NAMED for place, score in best)


def _names_code(part: Part, outline: Outline) -> bool:
    """Quoted text or a file is not a name in the code."""
    text = part["text"]
    for other in (*syntax.paths(text), *(each for each in syntax.quoted(text) if not each.isidentifier())):
        text = text.replace(other, " ")
    return bool(syntax.code_names(text)) or any(outline.defining(word) for word in syntax.words(text)[:40])
