"""How each kind of conversation block looks."""

from functools import lru_cache

from rich.text import Text
from textual.strip import Strip

from agent_tui.ui.render.document import document
from agent_tui.ui.render.lines import BLANK, fit, hang, indent, line, shade, wrap
from agent_tui.ui.state.transcript import Block
from agent_tui.ui.text import one_line, safe
from agent_tui.ui.theme import (
    ACCENT,
    BOLD,
    ERROR,
    FAINT,
    ITALIC,
    MUTED,
    ON_SURFACE,
    PLAIN,
    SUCCESS,
    WARNING,
    role_style,
)
from agent_tui_agents.english import plural
lazy from agent_tui.ui.render.markdown import Markdown

FOLDED_LINES = 8  # of a long message or a small diff
LIVE_LINES = 5
UNFOLDED_LINES = 200  # the rest is read in a dialog

_MOODS = {
    "plain": ("·", MUTED),
    "busy": ("●", ACCENT),
    "good": ("✓", SUCCESS),
    "bad": ("✗", ERROR),
    "warning": ("!", WARNING),
}
_RULE = line("  │ ", style=FAINT)


@lru_cache(maxsize=4 * LIVE_LINES)
def _muted(source: str, width: int) -> list[Strip]:
    return wrap(Text(safe(source), MUTED), width)


class BlockPainter:
    """Draws one block, again only when it has changed."""

    def __init__(self, block: Block, width: int) -> None:
        self.block, self.width = block, width
        self._markdown: Markdown | None = None
        self._drawn: object = None
        self._rows: list[Strip] = []

    def rows(self, before: Block | None) -> list[Strip]:
        block = self.block
        looks = (block.kind, block.text, block.role, block.result, block.mood, block.unfolded, before)
        if looks != self._drawn:
            self._drawn = looks
            self._rows = [] if block.kind == "void" else self._opening(before) + self._body()
        return self._rows

    def _opening(self, before: Block | None) -> list[Strip]:
        """A gap, and the speaker's name when it changes."""
        block = self.block
        small = ("step", "thinking", "working")
        if before and before.kind in small and block.kind in small and block.role in (before.role, ""):
            return []
        gap = [BLANK] if before else []
        if block.kind not in ("speech", *small) or not block.role:
            return gap
        if before and before.role == block.role and before.kind in ("speech", *small):
            return gap
        return [*gap, fit(line(one_line(block.role), style=role_style(block.role)), self.width)]

    def _body(self) -> list[Strip]:
        block, width = self.block, self.width
        glyph, colour = _MOODS[block.mood]
        match block.kind:
            case "user":
                return self._user()
            case "speech":
                return self._speech()
            case "working":
                return self._working()
            case "route":
                return self._route()
            case "note":
                style = colour if block.mood != "plain" else MUTED
                return hang(line(f"{glyph} ", style=colour), Text(safe(block.text), style), width)
            case "end":
                whole = " · ".join(filter(None, [block.title, safe(block.text)]))
                text = Text(whole if len(whole) + 2 <= width else whole.replace(" · ", "\n", 1), MUTED)
                return hang(line(f"{glyph} ", style=colour), text, width)
        return self._step()

    def _user(self) -> list[Strip]:
        lines = self.block.text.split("\n")
        limit = UNFOLDED_LINES if self.block.unfolded else FOLDED_LINES
        start = "\n".join(lines[:limit])[: limit * 400]
        text = Text(safe(start), BOLD)
        if len(start) < len(self.block.text):
            text.append(f"\n… {plural(len(lines), 'line')} in all", MUTED)
        if self.block.result:
            text.append(f"  {self.block.result}", MUTED + ITALIC)
        rows = hang(line("❯ ", style=ACCENT + BOLD), text, self.width)
        return [shade(row, self.width, ON_SURFACE) for row in rows]

    def _speech(self) -> list[Strip]:
        self._markdown = self._markdown or Markdown(self.width)
        rows = self._markdown.render(self.block.text, growing=self.block.mood == "busy")
        return [*rows, line(f"! {self.block.result}", style=WARNING)] if self.block.result else rows

    def _working(self) -> list[Strip]:
        """The end of a text as it is written. Whole lines go, so that the rest does not wrap anew."""
        latest = list(filter(str.strip, self.block.text.split("\n")))[-LIVE_LINES:]
        rows = [row for source in latest for row in _muted(source, self.width - 4)]
        return indent(rows[-LIVE_LINES:], _RULE, _RULE)

    def _route(self) -> list[Strip]:
        block = self.block
        text = Text.assemble(
            (one_line(block.role), role_style(block.role)),
            (" → ", MUTED),
            (one_line(block.title), role_style(block.title)),
            (f"  {one_line(block.subject, 4000 if block.unfolded else 200)}", MUTED),
        )
        return wrap(text, self.width) + (self._detail(UNFOLDED_LINES) if block.unfolded else [])

    def _step(self) -> list[Strip]:
        block = self.block
        glyph, colour = _MOODS[block.mood]
        fold = ("▾ " if block.unfolded else "▸ ") if block.text else "  "
        if block.kind == "thinking":
            word = "thinking" if block.mood == "busy" else "thought"
            head = line(
                (fold, MUTED), (f"{word} · {plural(len(block.text.split()), 'word')}", MUTED + ITALIC)
            )
            return [fit(head, self.width), *(self._detail(UNFOLDED_LINES) if block.unfolded else [])]
        mark = line((fold, MUTED), (f"{glyph} ", colour))
        title = Text.assemble((one_line(block.title), PLAIN if block.role else MUTED))
        result = one_line(block.result)
        if block.unfolded:
            title.append(f" {safe(block.subject)}  {result}".rstrip(), MUTED)
            return hang(mark, title, self.width) + self._detail(UNFOLDED_LINES)
        title.append(f" {one_line(block.subject)}".rstrip(), MUTED)
        room = max(self.width // 2, self.width - mark.cell_length - title.cell_len)
        right = fit(line(f"  {result}" if result else "", style=colour), room)
        rows = [Strip.join([fit(Strip.join([mark, line(title)]), self.width - right.cell_length), right])]
        if block.mood == "busy" and block.text:
            live = block.text[-2000:].rstrip().split("\n")[-LIVE_LINES:]
            # A progress bar redraws its line after a carriage return.
            latest = (line(safe(row.rstrip("\r").rpartition("\r")[2]), style=MUTED) for row in live)
            rows += indent((fit(row, self.width - 4) for row in latest), _RULE, _RULE)
        elif block.language == "diff" and block.mood == "good":
            rows += self._detail(FOLDED_LINES)
        return rows

    def _detail(self, limit: int) -> list[Strip]:
        if not self.block.text:
            return []
        parts = document(self.block.text, self.block.language)
        rows = [row for part in parts[:limit] for row in part(self.width - 4)]
        if len(parts) > limit:
            rows.append(line(f"… {plural(len(parts) - limit, 'more line')}", style=MUTED))
        return indent(rows, _RULE, _RULE)
