"""One LangGraph server: its client, its graphs and threads, and its errors in plain words."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

import httpx
from langgraph_sdk.client import LangGraphClient

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.settings.hosts import canonical, full_url
from agent_tui_agents.settings.layers import user_file
from agent_tui_agents.settings.load import load_settings
from agent_tui_graphs.protocol.commands import Launch
from agent_tui_graphs.protocol.queries import GraphInfo, SessionInfo

DEFAULT_PORT = 2024
LISTED = 100  # graphs, or the newest threads: the most that Aegra gives at once
SILENCE_SECONDS = 60  # a quiet stream still sends heartbeats
UUID_LENGTH = 36
STATUSES = {"idle": "success", "busy": "running", "interrupted": "waiting", "error": "failed"}


class Connection:
    def __init__(self, launch: Launch) -> None:
        try:
            self.url = full_url(launch["server"], DEFAULT_PORT)
        except ValueError as error:
            raise UsageError(f"--server: {error}.") from None
        self._key_advice = f'Give its key under [tokens] in {user_file()}: "{canonical(self.url)}" = "KEY"'
        if "@" in urlsplit(self.url).netloc:
            raise UsageError(f"--server takes no user name or password. {self._key_advice}")
        # Not `get_client`, which would send a LangSmith key from the environment to any server.
        # Redirects are not followed, so the key goes nowhere else.
        self.client: Any = LangGraphClient(
            httpx.AsyncClient(
                base_url=self.url,
                headers=_key_header(launch, self.url),
                timeout=httpx.Timeout(SILENCE_SECONDS, connect=5),
                transport=httpx.AsyncHTTPTransport(),  # and so no proxy from the environment
                event_hooks={"response": [_refuse_redirect]},
            )
        )

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Goes around any use of `client`."""
        try:
            yield
        except httpx.HTTPStatusError as error:
            status, said = error.response.status_code, str(getattr(error, "body", None) or error)[:500]
            if status in (401, 403):
                raise UsageError(f"{self.url} refused access ({said}). {self._key_advice}") from error
            raise Stop(f"{self.url} answered {status} to {error.request.url.path}: {said}") from error
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
            raise Stop(f"No answer from {self.url} ({cause}). Is the server running?") from error
        except json.JSONDecodeError as error:
            raise self._not_langgraph() from error

    def _not_langgraph(self) -> UsageError:
        return UsageError(f"{self.url} does not answer as a LangGraph server. Check --server.")

    def _records(self, found: Any, key: str) -> list[Any]:
        if not isinstance(found, list) or not all(isinstance(each, dict) and key in each for each in found):
            raise self._not_langgraph()
        return found

    async def assistants(self) -> list[Any]:
        return sorted(
            self._records(await self.client.assistants.search(limit=LISTED), "graph_id"), key=name_of
        )

    async def graphs(self) -> list[GraphInfo]:
        return [
            {"name": name_of(each), "description": each.get("description") or "", "origin": self.url}
            for each in await self.assistants()
        ]

    async def assistant(self, wanted: str) -> Any:
        """By its name or ID. A server with one graph, or with our supervisor, needs none named."""
        assistants, wanted = await self.assistants(), wanted.strip()
        if not wanted and len(assistants) == 1:
            return assistants[0]
        name = (wanted or "supervisor").casefold()
        found = [each for each in assistants if name in (name_of(each).casefold(), each["assistant_id"])]
        if len(found) == 1:
            return found[0]
        if found:
            ids = ", ".join(each["assistant_id"] for each in found)
            raise UsageError(f"Several graphs on {self.url} are called {name!r}. Give -g one of: {ids}.")
        problem = f"No graph is called {wanted!r}" if wanted else "Name a graph with -g"
        raise UsageError(f"{problem}. {self.url} has: {', '.join(map(name_of, assistants)) or 'none'}.")

    async def _newest_threads(self) -> list[Any]:
        found = await self.client.threads.search(limit=LISTED, sort_by="updated_at", sort_order="desc")
        return self._records(found, "thread_id")

    async def sessions(self, search: str = "") -> list[SessionInfo]:
        """Newest first. Each word of `search` must be in a thread's ID, title or graph."""
        words, found = search.casefold().split(), []
        for info in map(self.session_info, await self._newest_threads()):
            text = f"{info['id']} {info['title']} {info['graph']}".casefold()
            if all(word in text for word in words):
                found.append(info)
        return found

    async def thread(self, start: str, assistant: str = "") -> Any:
        """The thread whose ID begins with `start` or, when that is empty, the newest of `assistant`."""
        start, listing = start.strip().lower(), f"`agent-tui sessions --server {self.url}` lists the threads."
        if len(start) == UUID_LENGTH:
            return await self.client.threads.get(start)  # however old it is
        found = [each for each in await self._newest_threads() if each["thread_id"].startswith(start)]
        if not start:
            found = [each for each in found if assistant in ("", assistant_of(each))][:1]
        if not found:
            missing = f"No thread has the ID {start!r}" if start else "There is no earlier thread"
            raise UsageError(f"{missing}. {listing}")
        if len(found) > 1:
            raise UsageError(f"{len(found)} threads have an ID that starts with {start!r}. Give more of it.")
        return found[0]

    def session_info(self, thread: Any) -> SessionInfo:
        about = thread.get("metadata") or {}
        return {
            "id": thread["thread_id"],
            "title": str(about.get("thread_name") or ""),
            "workspace": self.url,
            "graph": str(about.get("graph_id") or ""),
            "model": "",
            "status": STATUSES.get(thread["status"], thread["status"]),
            "attempt": 0,
            "summary": "",
            "created": datetime.fromisoformat(thread["created_at"]).timestamp(),
            "updated": datetime.fromisoformat(thread["updated_at"]).timestamp(),
        }

    async def close(self) -> None:
        await self.client.aclose()


def name_of(assistant: Any) -> str:
    return str(assistant.get("name") or assistant["graph_id"])


def assistant_of(thread: Any) -> str:
    """Empty for a thread that has had no run."""
    about = thread.get("metadata") or {}
    return str(about.get("assistant_id") or about.get("graph_id") or "")


def _key_header(launch: Launch, url: str) -> dict[str, str]:
    token = load_settings({"workspace": launch["workspace"], "flags": {}}).settings.tokens.get(canonical(url))
    if token is None:
        return {}
    key = token.get_secret_value()
    return {"Authorization" if key.startswith("Bearer ") else "x-api-key": key}


async def _refuse_redirect(response: httpx.Response) -> None:
    if response.is_redirect:
        target = response.headers.get("location", "")
        raise UsageError(
            f"The server redirects to {target!r}. If you trust that address, give it to --server."
        )
