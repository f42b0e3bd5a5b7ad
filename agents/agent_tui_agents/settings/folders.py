"""Where the user's own files live."""

from contextlib import suppress
from pathlib import Path

import platformdirs

APP = "agent-tui"


def config_dir() -> Path:
    return platformdirs.user_config_path(APP, appauthor=False)


def data_dir() -> Path:
    return platformdirs.user_data_path(APP, appauthor=False)


def cache_dir() -> Path:
    return platformdirs.user_cache_path(APP, appauthor=False)


def private(folder: Path) -> Path:
    """Creates `folder`, if need be, for this user's eyes only."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o077:  # it was made as another folder's parent, which `mode` does not cover
        with suppress(OSError):  # not ours to change
            folder.chmod(0o700)
    return folder
