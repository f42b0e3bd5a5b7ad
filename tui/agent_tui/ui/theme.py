"""The palette.

Styles name the 16 ANSI colours and each theme says what those look like, so a line that was
rendered once is right in every theme.
"""

from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.color import Color
from textual.theme import Theme

PLAIN = Style()
BOLD = Style(bold=True)
ITALIC = Style(italic=True)
ERROR = Style(color="red")
SUCCESS = Style(color="green")
WARNING = Style(color="yellow")
ACCENT = Style(color="blue")
VIOLET = Style(color="magenta")
TEAL = Style(color="cyan")
MUTED = Style(color="bright_black")  # secondary text
FAINT = Style(color="bright_yellow")  # rules and idle edges
CHOSEN = Style(color="yellow", reverse=True)
ON_SURFACE = Style(bgcolor="black")
ON_SELECTED = Style(bgcolor="white")  # pair it with a glyph: NO_COLOR drops it
ON_REMOVED = Style(bgcolor="bright_red")
ON_ADDED = Style(bgcolor="bright_green")

# Each colour in the dark and the light theme. The first twelve are in ANSI order.
_COLOURS = {
    "surface": ("#1d212c", "#efeee9"),
    "error": ("#f0808a", "#bb2d3b"),
    "success": ("#8fcf8f", "#26753a"),
    "warning": ("#e8be78", "#94600a"),
    "accent": ("#82aaf7", "#2a5cc4"),
    "violet": ("#bd9df2", "#7a45bd"),
    "teal": ("#72c9cf", "#11717d"),
    "selected": ("#2b3347", "#dce4f5"),
    "muted": ("#858ea6", "#676d7c"),
    "removed": ("#3a222a", "#fbe4e4"),
    "added": ("#1d3329", "#dff2e0"),
    "faint": ("#414962", "#bfc1c8"),
    "foreground": ("#d5d9e5", "#272b36"),
    "background": ("#14171f", "#fbfaf7"),
}
_DARK = {name: pair[0] for name, pair in _COLOURS.items()}
_LIGHT = {name: pair[1] for name, pair in _COLOURS.items()}


def _ansi(colours: dict[str, str]) -> TerminalTheme:
    slots = [ColorTriplet(*Color.parse(colour).rgb) for colour in colours.values()]
    *named, foreground, background = slots
    return TerminalTheme(background, foreground, [*named[:8]], [*named[8:], *named[4:7], foreground])


def _theme(name: str, colours: dict[str, str]) -> Theme:
    return Theme(
        name,
        primary=colours["accent"],
        secondary=colours["violet"],
        accent=colours["accent"],
        warning=colours["warning"],
        error=colours["error"],
        success=colours["success"],
        foreground=colours["foreground"],
        background=colours["background"],
        surface=colours["surface"],
        panel=colours["surface"],
        dark=colours is not _LIGHT,
        variables={
            **{key: colours[key] for key in ("muted", "faint", "selected")},
            "input-cursor-background": colours["foreground"],
            "input-cursor-foreground": colours["background"],
            "input-selection-background": colours["selected"],
            "ansi-background": "ansi_default",
            "ansi-foreground": "ansi_default",
            "scrollbar": colours["faint"],
            "scrollbar-background": colours["background"],
        },
    )


ANSI_DARK, ANSI_LIGHT = _ansi(_DARK), _ansi(_LIGHT)
THEMES = (_theme("dark", _DARK), _theme("light", _LIGHT))


def role_style(role: str) -> Style:
    """Each speaker keeps one colour."""
    return (VIOLET, TEAL, SUCCESS, WARNING)[sum(map(ord, role)) % 4] + BOLD
