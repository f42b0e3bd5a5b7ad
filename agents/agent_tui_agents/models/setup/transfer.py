"""Puts models on a server: pulled from Ollama's registry, or created from files."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server.ollama import DENIED, Server
from agent_tui_agents.settings.hosts import public
from agent_tui_agents.settings.schema import Settings

Progress = Callable[[str, int, int], None]  # a step's name, bytes done, bytes in all (0 when unknown)

JOINS_PARTS_FROM = (0, 30)  # an older server imports a split GGUF, and then cannot run it
NO_TEMPLATE = "{{ .Prompt }}"
CHATML = {
    "template": "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n",
    "parameters": {"stop": ["<|im_end|>", "<|im_start|>"]},
}


def pull(settings: Settings, name: str, progress: Progress) -> None:
    with _connect(settings, f"pull {name}") as http:
        _follow(http, "/api/pull", {"model": name}, progress)


def joins_parts(settings: Settings) -> bool:
    with _connect(settings, "import a model") as http:
        version = str(http.get("/api/version").raise_for_status().json().get("version"))
    return tuple(map(int, re.findall(r"\d+", version))) >= JOINS_PARTS_FROM


def converts(settings: Settings, config: Path) -> bool:
    """Tries an import with no weights. It always fails, and the server looks at the architecture first."""
    with _connect(settings, "import a model") as http, TemporaryDirectory() as folder:
        weights = Path(folder, "model.safetensors")
        weights.write_bytes(b"none")
        files = {file.name: _upload(http, file, _unseen) for file in (config, weights)}
        response = http.post("/api/create", json={"model": "agent-tui-trial", "files": files})
    return not re.search("(unsupported|unknown) architecture", response.text)


def create(settings: Settings, name: str, files: list[Path], progress: Progress) -> bool:
    """Makes a model from GGUF or safetensors files. Returns whether it has a chat template."""
    with _connect(settings, f"import {name}") as http:
        request: dict[str, Any] = {"files": {file.name: _upload(http, file, progress) for file in files}}
        if any(file.suffix == ".safetensors" for file in files):
            request["quantize"] = "q8_0"  # half the memory; small models suffer at fewer bits
        _follow(http, "/api/create", {"model": name, **request}, progress)
        shown = http.post("/api/show", json={"model": name}).raise_for_status().json()
        if shown.get("template", NO_TEMPLATE) != NO_TEMPLATE or "RENDERER " in shown.get("modelfile", ""):
            return True
        # Ollama knows only some spellings of the commonest template.
        if not any(_mentions_chatml(file) for file in files):
            return False
        _follow(http, "/api/create", {"model": name, "from": name, **CHATML}, _unseen)
        return True


def _unseen(step: str, done: int, total: int) -> None:
    """The progress of a step that takes no time."""


@contextmanager
def _connect(settings: Settings, purpose: str) -> Iterator[httpx.Client]:
    server = Server(settings)
    failed = f"Could not {purpose} on the Ollama server at {public(server.url)}"

    def check_access(response: httpx.Response) -> None:
        if response.status_code in DENIED:
            raise server.denied(response.status_code)

    try:
        with httpx.Client(
            base_url=server.url,
            headers=server.headers,
            transport=httpx.HTTPTransport(),  # reads SSL_CERT_FILE, as chats do
            trust_env=False,
            timeout=httpx.Timeout(None, connect=10),
            event_hooks={"response": [check_access]},
        ) as http:
            yield http
    except httpx.HTTPStatusError as error:  # its own message holds the address with any password
        status = f"{error.response.status_code} {error.response.reason_phrase}"
        raise Stop(f"{failed}: it answered {status}.") from None
    except (httpx.HTTPError, json.JSONDecodeError) as error:
        raise Stop(f"{failed}: {error}") from None
    except Stop as error:
        raise Stop(f"Could not {purpose}: {server.without_token(str(error))}") from None


def _follow(http: httpx.Client, path: str, request: dict[str, Any], progress: Progress) -> None:
    with http.stream("POST", path, json=request) as response:
        if "json" not in response.headers.get("content-type", ""):  # a proxy's own page
            response.raise_for_status()
        for line in response.iter_lines():
            step = json.loads(line)
            if "error" in step:
                raise Stop(step["error"])
            if step.get("status") == "success":
                return
            progress(step.get("status", ""), step.get("completed", 0), step.get("total", 0))
    raise Stop("the server stopped before it had finished. Try again.")


def _upload(http: httpx.Client, file: Path, progress: Progress) -> str:
    def blocks() -> Iterator[bytes]:
        content.seek(0)
        while block := content.read(1 << 22):
            yield block
            progress(f"copying {file.name}", content.tell(), file.stat().st_size)

    with file.open("rb") as content:
        digest = "sha256:" + hashlib.file_digest(content, "sha256").hexdigest()
        if not http.head(f"/api/blobs/{digest}").is_success:
            http.post(f"/api/blobs/{digest}", content=blocks()).raise_for_status()
    return digest


def _mentions_chatml(file: Path) -> bool:
    if not file.name.startswith(("tokenizer_config", "chat_template")) and file.suffix != ".gguf":
        return False
    with file.open("rb") as content:
        return b"<|im_start|>assistant" in content.read(1 << 25)  # GGUF keeps its metadata at the start
