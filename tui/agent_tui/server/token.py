"""The API's bearer token."""

import os
import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from agent_tui_agents.errors import UsageError
from agent_tui_agents.settings.folders import data_dir, private

VARIABLE = "AGENT_TUI_TOKEN"


def token_file() -> Path:
    return data_dir() / "token"


def given_token() -> str:
    token = os.environ.get(VARIABLE, "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{VARIABLE} must be printable ASCII with no spaces, as it travels in a header.")
    return token


def stored_token() -> str:
    """Made on first use, readable by this user alone."""
    if not token_file().exists():
        with NamedTemporaryFile("w", dir=private(data_dir())) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(32), file=draft, flush=True)
            os.link(draft.name, token_file())  # whole or not at all, even if two servers start at once
    if not (token := token_file().read_text().strip()):
        raise UsageError(f"{token_file()} is empty. Delete it, and a new token is made.")
    return token
