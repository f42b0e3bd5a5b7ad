"""Markdown, rendered so that a growing text costs only its last block."""

from functools import lru_cache
from itertools import zip_longest

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.code import LEXED_AT_MOST, highlight
from agent_tui.ui.render.lines import BLANK, indent, line, shade, wrap
from agent_tui.ui.text import safe
from agent_tui.ui.theme import ACCENT, BOLD, FAINT, ITALIC, MUTED, ON_SURFACE, PLAIN, TEAL

_UNDERLINE = Style(underline=True)
_MARKS = {"strong": BOLD, "em": ITALIC, "s": Style(strike=True), "link": ACCENT + _UNDERLINE}
_INLINE = MarkdownIt("commonmark", {"html": False}).enable("strikethrough")
# Inline text is parsed apart, where it can be cached. A reference would vanish from the page.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])


class Markdown:
    """Keeps the lines of the blocks that more text can no longer change."""

    def __init__(self, width: int) -> None:
        self.width = width
        self._source = ""
        self._settled: list[Strip] = []

    def render(self, text: str, *, growing: bool = False) -> list[Strip]:
        if not text.startswith(self._source):
            self._source, self._settled = "", []
        tail = text[len(self._source) :]
        nodes = Node(_BLOCKS.parse(safe(tail))).children
        rows, lines = list(self._settled), tail.split("\n")
        for node in nodes:
            # Half a line may yet turn out to belong to the block before it.
            if node is nodes[-1] and node.map and 0 < node.map[0] < len(lines) - 1:
                self._source += "\n".join(lines[: node.map[0]]) + "\n"
                self._settled = list(rows)
            rows += [BLANK] * bool(rows) + _block(node, self.width, growing and node is nodes[-1])
        return rows


def _block(node: Node, width: int, growing: bool = False) -> list[Strip]:
    match node.type:
        case "paragraph":
            source = node.children[0].content
            return wrap(_inline(source), width) if growing else _prose(source, width, PLAIN)
        case "heading":
            return _prose(node.children[0].content, width, BOLD + (ACCENT if node.tag < "h3" else PLAIN))
        case "fence" | "code_block":
            return _code(node.content.rstrip("\n"), node.info.strip().partition(" ")[0], width, growing)
        case "blockquote":
            bar = line("▎ ", style=FAINT)
            return indent(_children(node, width - 2, growing), bar, bar)
        case "bullet_list" | "ordered_list":
            return [
                row
                for item in node.children
                for row in _item(item, width, growing and item is node.children[-1])
            ]
        case "table":
            return _table(node, width)
    return [line("─" * width, style=FAINT)]


def _children(node: Node, width: int, growing: bool) -> list[Strip]:
    rows: list[Strip] = []
    for child in node.children:
        spaced = bool(rows) and not child.type.endswith("_list")
        rows += [BLANK] * spaced + _block(child, width, growing and child is node.children[-1])
    return rows or [BLANK]


def _item(item: Node, width: int, growing: bool) -> list[Strip]:
    mark = line(f"{item.info}. " if item.info else "• ", style=MUTED)
    return indent(_children(item, width - mark.cell_length, growing), mark)


def _code(code: str, language: str, width: int, growing: bool) -> list[Strip]:
    if growing or len(code) > LEXED_AT_MOST:
        return [row for source in code.split("\n") for row in _shaded_line(source, language, width)]
    return _shaded(code, language, width)


def _shaded(code: str, language: str, width: int) -> list[Strip]:
    margin = line(" ")
    rows = indent(wrap(highlight(code, language), width - 2), margin, margin)
    return [shade(row, width, ON_SURFACE) for row in rows]


_shaded_line = lru_cache(maxsize=1024)(_shaded)


@lru_cache(maxsize=256)
def _prose(source: str, width: int, style: Style) -> list[Strip]:
    return wrap(_inline(source, style), width)


def _inline(source: str, style: Style = PLAIN) -> Text:
    text, styles, address = Text(), [style], ""
    for token in _INLINE.parseInline(source)[0].children or ():
        mark = token.type.rpartition("_")[0]
        if token.nesting > 0:
            styles.append(styles[-1] + _MARKS[mark])
            address = str(token.attrs.get("href", address))
        elif token.nesting < 0:
            styles.pop()
            if mark == "link" and not text.plain.endswith(address):
                text.append(f" ({safe(address)})", MUTED)
        elif token.type.endswith("break"):
            text.append("\n")
        elif token.type == "image":
            text.append(safe(f"{token.content} ({token.attrs['src']})"), MUTED)
        else:  # made safe again, because `&#x202e;` has only now been decoded
            text.append(safe(token.content), styles[-1] + (TEAL if token.type == "code_inline" else PLAIN))
    return text


def _table(node: Node, width: int) -> list[Strip]:
    table = [
        [_inline(cell.children[0].content, BOLD if cell.type == "th" else PLAIN) for cell in row.children]
        for section in node.children
        for row in section.children
    ]
    widths = [max(2, *(min(cell.cell_len, width) for cell in column)) for column in zip(*table, strict=False)]
    while sum(widths) + 2 * (len(widths) - 1) > width:
        if max(widths) <= 4:  # too many columns to stand side by side
            return [row for cells in table for row in wrap(Text(" │ ").join(cells), width)]
        widths[widths.index(max(widths))] -= 1
    rows = []
    for cells in table:
        for pieces in zip_longest(*map(wrap, cells, widths, strict=False), fillvalue=BLANK):
            padded = (cell.adjust_cell_length(n + 2, PLAIN) for cell, n in zip(pieces, widths, strict=False))
            rows.append(Strip.join(padded).crop(0, width))
        if cells is table[0]:
            rows.append(line("  ".join("─" * n for n in widths), style=FAINT))
    return rows
