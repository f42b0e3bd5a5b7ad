"""The stored sessions: one private folder each. Imports no LangGraph, so listing is quick."""

import fcntl
import json
import os
import shutil
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.settings.folders import data_dir
from agent_tui_graphs.protocol.events import Event
from agent_tui_graphs.protocol.queries import SessionInfo
from agent_tui_graphs.runtime.storage.log import Log, StorageError
from agent_tui_graphs.runtime.storage.salvage import is_damaged, salvage

TITLE_LENGTH = 80
SUMMARY_LENGTH = 2000  # in the listing; the events hold all of it


def folder(session: str) -> Path:
    return data_dir() / "sessions" / session


def open_log(session: str) -> Log:
    return Log(folder(session) / "session.db")


def title_from(text: str) -> str:
    title = " ".join(text.split())
    return title if len(title) <= TITLE_LENGTH else title[: TITLE_LENGTH - 1] + "…"


def lock(session: str) -> IO[bytes]:
    """Held until the file is closed or its process ends, however that happens."""
    file = open(folder(session) / "lock", "ab", opener=_private)  # noqa: SIM115 - the caller holds it
    for _ in range(5):  # a listing holds the lock for an instant
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return file
        time.sleep(0.005)
    file.close()
    raise UsageError(f"Session {session} is open in another agent-tui. Close it there first.")


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _is_locked(session: str) -> bool:
    try:
        with open(folder(session) / "lock", "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _replace(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    with open(draft, "w", encoding="utf-8", errors="replace", opener=_private) as file:
        file.write(text)
    draft.replace(path)


def write_info(info: SessionInfo) -> None:
    _replace(folder(info["id"]) / "meta.json", json.dumps(info))


def _read_info(session: str) -> SessionInfo | None:
    try:
        stored: Any = json.loads((folder(session) / "meta.json").read_bytes())
    except OSError:
        return None
    except ValueError:
        stored = None
    is_whole = isinstance(stored, dict) and SessionInfo.__required_keys__ <= stored.keys()
    info: SessionInfo = stored if is_whole else _rebuilt_info(session)
    with suppress(FileNotFoundError):  # apart from the rest, so a rename never races with a running engine
        info["title"] = (folder(session) / "title").read_text("utf-8", "replace") or info["title"]
    if info["status"] == "running" and not _is_locked(session):
        info["status"] = "interrupted"
    return info


def _rebuilt_info(session: str) -> SessionInfo:
    """From the log, which knows all but the folder of a session from release 0.1.0."""
    path = folder(session) / "meta.json"
    past: list[Any] = []
    first: dict[str, Any] = {}
    with suppress(Stop, sqlite3.Error, ValueError, TypeError), closing(open_log(session)) as log:
        first = log.last("note", "info", None) or {}
        past = log.values("event", "", log.view)
    runs = [event for event in past if event["type"] in ("session_started", "session_finished")]
    started: dict[str, Any] = next(
        (event for event in reversed(runs) if event["type"] == "session_started"), {}
    )
    ended = runs[-1] if runs else {}
    said = next((event["message"] for event in past if event["type"] == "user_message"), session)
    info: SessionInfo = {
        "id": session,
        "title": title_from(said),
        "workspace": first.get("workspace", ""),
        "graph": started.get("graph", ""),
        "model": started.get("model", ""),
        "status": ended.get("status", "interrupted"),
        "attempt": 0,
        "summary": ended.get("summary", "")[:SUMMARY_LENGTH],
        "created": past[0]["time"] if past else path.stat().st_mtime,
        "updated": past[-1]["time"] if past else path.stat().st_mtime,
        "damage": f"{path} was damaged, and has been rebuilt.",
    }
    if not info["workspace"]:
        info["damage"] += " The session's folder is not known, so it goes on in the one where you open it."
        if info["status"] != "success":
            info["status"] = "damaged"  # its unfinished run must not act on another folder
    return info


def _ids() -> list[str]:
    return os.listdir(folder("")) if folder("").is_dir() else []


def listed(search: str = "", workspace: str | None = None) -> list[SessionInfo]:
    """Newest first. Each word of `search` must be in the ID, title, summary, graph, model or workspace."""
    words = search.casefold().split()
    found = []
    for info in filter(None, map(_read_info, _ids())):
        text = " ".join(value for value in info.values() if isinstance(value, str)).casefold()
        if workspace in (None, info["workspace"]) and all(word in text for word in words):
            found.append(info)
    return sorted(found, key=lambda info: info["updated"], reverse=True)


def find(start: str, workspace: str | None = None) -> SessionInfo:
    """The session whose ID begins with `start` or, when that is empty, the newest of `workspace`."""
    start = start.strip().lower()
    if not start:
        if found := listed(workspace=workspace)[:1] if workspace else []:
            return found[0]
        raise UsageError("There is no earlier session in this folder. `agent-tui sessions list` shows all.")
    found = list(filter(None, (_read_info(session) for session in _ids() if session.startswith(start))))
    if not found:
        raise UsageError(f"No session has the ID {start!r}. `agent-tui sessions list` shows them.")
    if len(found) > 1:
        raise UsageError(f"{len(found)} sessions have an ID that starts with {start!r}. Give more of it.")
    return found[0]


def find_mended(start: str, workspace: str | None = None) -> SessionInfo:
    """As `find`, for a session that is about to be read."""
    session = find(start, workspace)["id"]
    _mend(session)
    return find(session)


def _mend(session: str) -> None:
    """If the database is damaged, keeps what is intact, and notes that in the listing."""
    path = folder(session) / "session.db"
    if _is_locked(session) or not is_damaged(path):
        return
    with lock(session):
        if not is_damaged(path):  # another process got here first
            return
        info = find(session)
        lost = f"{path} was damaged, so the end of the session may be lost."
        try:
            # First, or a crash could leave a shorter session that looks whole.
            write_info(info | {"status": "damaged", "damage": lost})
            lost += f" The file is kept as {salvage(path).name}."
            if not info["workspace"]:  # the listing is damaged too, and only now can the log be read
                info = _rebuilt_info(session)
            write_info(info | {"status": "damaged", "damage": f"{lost} {info.get('damage', '')}".strip()})
        except (OSError, sqlite3.Error) as error:
            raise StorageError(f"{path} is damaged, and could not be mended: {error}.") from error


def events(session: str) -> list[Event]:
    """The past of the current branch. Safe while an engine has the session open."""
    with closing(open_log(find_mended(session)["id"])) as log:
        return log.values("event", "", log.view)


def rename(session: str, title: str) -> None:
    if not title.strip():
        raise UsageError("A session's title cannot be empty.")
    _replace(folder(find(session)["id"]) / "title", title_from(title))


def delete(session: str) -> None:
    from agent_tui_graphs.runtime.storage import leftovers

    info = find(session)
    with lock(session := info["id"]):
        leftovers.delete_caches(folder(session), info["workspace"])
        leftovers.forget_prompts(_user_messages(session))
        (folder(session) / "meta.json").unlink()  # first, so that a half-deleted session is not listed
        shutil.rmtree(folder(session))


def _user_messages(session: str) -> list[str]:
    """Of every branch. A damaged session can still be deleted."""
    with suppress(Exception), closing(open_log(session)) as log:
        return [
            event["message"] for event in log.values("event", "", None) if event["type"] == "user_message"
        ]
    return []
