"""What an Ollama server says about itself and its models."""

import re
import time
from datetime import datetime
from typing import Any

import httpx

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server.exchange import Description, Loaded
from agent_tui_agents.records import ModelRow
from agent_tui_agents.settings.hosts import canonical, public
from agent_tui_agents.settings.layers import user_file
from agent_tui_agents.settings.schema import Settings

DENIED = (401, 403)
_BILLIONS = {"K": 1e-6, "M": 1e-3, "B": 1.0, "T": 1e3}


def is_cloud_name(name: str) -> bool:
    """The server forwards these names to Ollama's cloud even when it does not list them."""
    return re.search(r":(.*-)?cloud$", name, re.IGNORECASE) is not None


def same_model(listed: str, name: str) -> bool:
    return listed.lower() in (name.lower(), f"{name.lower()}:latest")


def make_transport(url: str) -> httpx.AsyncHTTPTransport:
    # Loading the trusted certificates takes tens of milliseconds, and plain HTTP has no use for them.
    return httpx.AsyncHTTPTransport(verify=url.startswith("https"))


class Server:
    """Proxies are ignored and redirects are not followed, so no other host is ever contacted."""

    def __init__(self, settings: Settings, host: str = "") -> None:
        self.url = host or settings.host
        self._token = settings.token_for(self.url)
        self.headers = {"authorization": f"Bearer {self._token}"} if self._token else {}
        self.transport = make_transport(self.url)
        self.http = httpx.AsyncClient(
            base_url=self.url,
            headers=self.headers,
            transport=self.transport,
            trust_env=False,
            timeout=httpx.Timeout(60, connect=5),
        )

    def without_token(self, message: str) -> str:
        """A proxy's error page may quote the request."""
        return message.replace(self._token, "(token)") if self._token else message

    def denied(self, status: int) -> Stop:
        address = canonical(self.url)
        if self._token:
            advice = "Check its token"
        else:
            advice = f'If it wants a bearer token, write "{address}" = "TOKEN"'
        advice += f" under [tokens] in {user_file()}."
        if status == 403:
            advice += " Ollama itself answers so unless the proxy sends it `Host: localhost`."
        return Stop(f"{address} refused the request (HTTP {status}). {advice}")

    def unreachable(self, error: Exception) -> Stop:
        return Stop(
            f"Cannot reach Ollama at {public(self.url)} ({str(error) or type(error).__name__}). "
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

    async def loaded(self) -> list[Loaded]:
        return [
            Loaded(row["name"], row.get("size", 0), row.get("size_vram"), row.get("context_length", 0))
            for row in (await self._ask("/api/ps")).get("models") or []
        ]

    async def seconds_until_unload(self, name: str) -> float | None:
        """None if the model is not loaded, and 0 if the server does not say."""
        for model in (await self._ask("/api/ps")).get("models") or []:
            if same_model(model["name"], name):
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
            bytes_per_token=_bytes_per_token(info),
        )

    async def close(self) -> None:
        await self.http.aclose()

    async def _ask(self, path: str, model: str = "") -> dict[str, Any]:
        try:
            response = await (self.http.post(path, json={"model": model}) if model else self.http.get(path))
            if response.status_code in DENIED:
                raise self.denied(response.status_code)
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


def _bytes_per_token(info: dict[str, Any]) -> int:
    """Each layer keeps a 16-bit key and value for each of its heads."""
    prefix = f"{info.get('general.architecture')}."
    sizes = {key.removeprefix(prefix): value for key, value in info.items() if isinstance(value, int)}
    try:
        width = (
            sizes.get("attention.key_length") or sizes["embedding_length"] // sizes["attention.head_count"]
        )
        return sizes["block_count"] * sizes["attention.head_count_kv"] * width * 2 * 2
    except (KeyError, ZeroDivisionError):
        return 0
