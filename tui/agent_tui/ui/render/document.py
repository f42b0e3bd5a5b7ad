"""Any outside text as parts that are laid out one at a time."""

from functools import partial

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.lines import Part, wrap
from agent_tui.ui.text import safe
lazy from agent_tui.ui.render import code, diff
lazy from agent_tui.ui.render.markdown import Markdown


def document(text: str, language: str = "text") -> list[Part]:
    """`language` is `text`, `diff`, `markdown` or any that Pygments knows."""
    if language == "markdown":
        return [lambda width: Markdown(width).render(text)]
    text = safe(text).removesuffix("\n")
    if language == "text":
        return [partial(_plain, row) for row in text.split("\n")]
    if language == "diff":
        return diff.parts(text)
    if len(text) > code.LEXED_AT_MOST:
        return [partial(_highlighted, row, language) for row in text.split("\n")]
    return [partial(wrap, row) for row in code.highlight(text, language).split(allow_blank=True)]


def _plain(row: str, width: int) -> list[Strip]:
    return wrap(Text(row), width)


def _highlighted(row: str, language: str, width: int) -> list[Strip]:
    return wrap(code.highlight(row, language), width)
