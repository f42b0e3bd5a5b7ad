"""An error, as the message that tells a front end of it."""

import logging

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_graphs.protocol.link import Refused


def refusal(error: BaseException, fatal: bool = False) -> Refused:
    if not isinstance(error, Stop):
        logging.error("A command failed", exc_info=error)
    message = str(error) if isinstance(error, Stop) else f"{type(error).__name__}: {error}"
    return {"type": "refused", "message": message, "usage": isinstance(error, UsageError), "fatal": fatal}
