"""Copies text through a program that can say whether it worked, which a terminal's escape code cannot."""

import os
import subprocess
import sys
from contextlib import suppress

DESKTOP_PROGRAMS = (
    ("WAYLAND_DISPLAY", ["wl-copy"]),
    ("DISPLAY", ["xclip", "-selection", "clipboard"]),
    ("DISPLAY", ["xsel", "--clipboard", "--input"]),
)


def copy(text: str) -> str:
    """Returns what to tell the user. The caller has already sent the text to the terminal."""
    programs = [command for variable, command in DESKTOP_PROGRAMS if os.environ.get(variable)]
    if sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ:
        programs = [["pbcopy"]]
    # By default tmux drops a program's escape code. With -w it sends the terminal one of its own.
    in_tmux = "TMUX" in os.environ
    in_buffer = in_tmux and _pipe(text, ["tmux", "load-buffer", "-w", "-"])
    if any(_pipe(text, command) for command in programs):
        return "Copied."
    if in_buffer:
        return "Copied to tmux's buffer, and to the clipboard if your terminal allows that."
    if in_tmux:
        return "tmux did not take the text. Add `set -g set-clipboard on` to its settings, or use /save."
    return "Sent to the terminal's clipboard. If nothing pastes, allow OSC 52 there, or use /save."


def _pipe(text: str, command: list[str]) -> bool:
    with suppress(OSError, subprocess.SubprocessError):
        quiet = subprocess.DEVNULL  # some of these stay in the background, and would keep a pipe open
        subprocess.run(command, input=text.encode(), stdout=quiet, stderr=quiet, check=True, timeout=5)
        return True
    return False
