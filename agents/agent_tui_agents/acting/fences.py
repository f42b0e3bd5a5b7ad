"""Takes a file's text out of a reply."""

import re

_OPENING = re.compile(r"^(`{3,})([\w+#.-]*)[ \t]*\n", re.MULTILINE)
_WRAPS_PROSE = ("", "md", "markdown", "text", "txt", "plaintext", "rst")


def code_in(reply: str) -> str:
    """What the first code block holds. A fence inside a string of several lines does not close it."""
    opening = _OPENING.search(reply)
    if not opening or _in_string(reply[: opening.start()]):
        return _ended(reply)
    body = reply[opening.end() :]
    for closing in re.finditer(rf"^{opening[1]}[ \t]*$", body, re.MULTILINE):
        if not _in_string(body[: closing.start()]):
            return _ended(body[: closing.start()])
    return _ended(body.rstrip("`\n"))


def prose_in(reply: str) -> str:
    """A document may hold code blocks of its own, so only a block around all of it is taken off."""
    text = reply.strip()
    opening = _OPENING.search(text)
    if not opening or opening[2] not in _WRAPS_PROSE:
        return _ended(text)
    lead = text[: opening.start()].strip()
    closings = list(re.finditer(rf"^{opening[1]}[ \t]*$", text[opening.end() :], re.MULTILINE))
    introduced = "\n" not in lead and lead.endswith(":") and (opening[2] != "" or text.endswith("`"))
    if not closings or not (introduced or (not lead and (opening[2] or text.endswith("`")))):
        return _ended(text)
    return _ended(text[opening.end() :][: closings[-1].start()])


def talks_on(reply: str) -> bool:
    """Whether the block is closed and words follow it. The rest would only explain."""
    if reply.count("```") < 2 or not (opening := _OPENING.search(reply)):
        return False
    closed = re.search(rf"^{opening[1]}\s*\n[^`\s]", reply[opening.end() :], re.MULTILINE)
    return closed is not None and not _in_string(reply[opening.end() :][: closed.start()])


def _in_string(code: str) -> bool:
    return code.count('"""') % 2 == 1 or code.count("'''") % 2 == 1


def _ended(text: str) -> str:
    """Empty, or ending in one line break."""
    return text.strip("\n").rstrip() + "\n" if text.strip() else ""
