"""Everything that the user can do. One entry gives a key, a palette entry, a slash command and help."""

from agent_tui.ui.actions import changes, run, sessions, setup, show, view
from agent_tui.ui.actions.registry import ACTIONS

__all__ = ["ACTIONS", "changes", "run", "sessions", "setup", "show", "view"]
