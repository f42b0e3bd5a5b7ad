"""What an Ollama server says about itself and its models."""

import re
import time
from datetime import datetime
from typing import Any

import httpx

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server.exchange import Description
from agent_tui_agents.records import ModelRow

_BILLIONS = {"K": 1e-6, "M": 1e-3, "B": 1.0, "T": 1e3}


def is_cloud_name(name: str) -> bool:
    """The server forwards these names to Ollama's cloud even when it does not list them."""
    return re.search(r":(.*-)?cloud$", name, re.IGNORECASE) is not None


def make_transport(url: str) -> httpx.AsyncHTTPTransport:
    # Loading the trusted certificates takes tens of milliseconds, and plain HTTP has no use for them.
    return httpx.AsyncHTTPTransport(verify=url.startswith("https"))


class Server:
    """Proxies are ignored and redirects are not followed, so no other host is ever contacted."""

    def __init__(self, url: str) -> None:
        self.url = url
        self.transport = make_transport(url)
        self.http = httpx.AsyncClient(
            base_url=url, transport=self.transport, trust_env=False, timeout=httpx.Timeout(60, connect=5)
        )

    def unreachable(self, error: Exception) -> Stop:
        address = httpx.URL(self.url).copy_with(userinfo=b"")
        return Stop(
            f"Cannot reach Ollama at {address} ({str(error) or type(error).__name__}). "
            "Start it with `ollama serve`, run `agent-tui setup`, or name another server with --host."
        )

    async def version(self) -> str:
        return str((await self._ask("/api/version")).get("version", ""))

    async def models(self) -> list[ModelRow]:
        return [
            {
                "name": model["name"],
                "size": model.get("size", 0),
                "parameters": model.get("details", {}).get("parameter_size", ""),
                "remote": bool(model.get("remote_host")) or is_cloud_name(model["name"]),
            }
            for model in (await self._ask("/api/tags")).get("models") or []
        ]

    async def seconds_until_unload(self, name: str) -> float | None:
        """None if the model is not loaded, and 0 if the server does not say."""
        for model in (await self._ask("/api/ps")).get("models") or []:
            if model["name"].lower() in (name.lower(), f"{name.lower()}:latest"):
                try:
                    return datetime.fromisoformat(model["expires_at"]).timestamp() - time.time()
                except (KeyError, TypeError, ValueError):
                    return 0
        return None

    async def describe(self, name: str) -> Description:
        shown = await self._ask("/api/show", name)
        info = shown.get("model_info") or {}
        size = re.fullmatch(r"([\d.]+)([KMBT])", shown.get("details", {}).get("parameter_size", ""))
        num_ctx = re.search(r"^num_ctx +(\d[\d.]*(?:e\+\d+)?)$", shown.get("parameters") or "", re.MULTILINE)
        return Description(
            capabilities=frozenset(shown.get("capabilities") or ["completion"]),
            trained_window=info.get(f"{info.get('general.architecture')}.context_length", 0),
            configured_window=int(float(num_ctx[1])) if num_ctx else 0,
            billions=float(size[1]) * _BILLIONS[size[2]] if size else 0,
            remote=bool(shown.get("remote_host")),
        )

    async def close(self) -> None:
        await self.http.aclose()

    async def _ask(self, path: str, model: str = "") -> dict[str, Any]:
        try:
            response = await (self.http.post(path, json={"model": model}) if model else self.http.get(path))
            if model and response.status_code in (400, 404):
                names = ", ".join(row["name"] for row in await self.models()) or "none"
                raise Stop(
                    f"The server has no model named {model} (it has: {names}). "
                    f"Choose one with --model, or run `agent-tui models pull {model}`."
                )
            return dict(response.raise_for_status().json())
        except httpx.TransportError as error:
            raise self.unreachable(error) from error
        except (httpx.HTTPStatusError, ValueError, TypeError) as error:
            raise Stop(
                f"The server did not answer {path} as Ollama does (HTTP {response.status_code}). "
                "Check --host or OLLAMA_HOST."
            ) from error
