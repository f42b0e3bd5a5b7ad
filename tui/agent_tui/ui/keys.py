"""How keys are written on screen."""

_SHORT_NAMES = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
}


def key_name(keys: str) -> str:
    """How the first of a binding's keys is written on screen."""
    key = keys.split(",")[0] or keys
    return _SHORT_NAMES.get(key, key).replace("ctrl+", "^")
