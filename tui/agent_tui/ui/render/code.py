"""Syntax highlighting."""

from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.token import Token
from pygments.util import ClassNotFound
from rich.style import Style
from rich.syntax import ANSISyntaxTheme
from rich.text import Text

from agent_tui.ui.theme import ACCENT, ERROR, ITALIC, MUTED, SUCCESS, TEAL, VIOLET, WARNING

LEXED_AT_MOST = 20_000  # characters at once; more would hold up the keyboard

_STYLES: dict[tuple[str, ...], Style] = {
    Token.Comment: MUTED + ITALIC,
    Token.Keyword: VIOLET,
    Token.Operator.Word: VIOLET,
    Token.Name.Builtin: TEAL,
    Token.Name.Class: ACCENT,
    Token.Name.Decorator: TEAL,
    Token.Name.Function: ACCENT,
    Token.Name.Tag: ACCENT,
    Token.Number: WARNING,
    Token.String: SUCCESS,
    Token.Generic.Deleted: ERROR,
    Token.Generic.Error: ERROR,
    Token.Generic.Inserted: SUCCESS,
}
_THEME = ANSISyntaxTheme(_STYLES)


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language or "text", stripnl=False, ensurenl=False)
    except ClassNotFound:
        return None


def highlight(code: str, language: str) -> Text:
    lexer = _lexer(language)
    if lexer is None or len(code) > LEXED_AT_MOST:
        return Text(code)
    text = Text()
    text.append_tokens((piece, _THEME.get_style_for_token(kind)) for kind, piece in lexer.get_tokens(code))
    # An approval covers exactly what is shown, so a lexer that changed the text is not used.
    return text if text.plain == code else Text(code)
