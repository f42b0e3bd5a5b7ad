"""Puts models on a server: pulled from Ollama's registry, or created from files."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from agent_tui_agents.errors import Stop
from agent_tui_agents.settings.hosts import public

Progress = Callable[[str, int, int], None]  # a step's name, bytes done, bytes in all (0 when unknown)

NO_TEMPLATE = "{{ .Prompt }}"
CHATML = {
    "template": "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}"
    "<|im_start|>assistant\n",
    "parameters": {"stop": ["<|im_end|>", "<|im_start|>"]},
}


def pull(url: str, name: str, progress: Progress) -> None:
    with _connect(url, f"pull {name}") as http:
        _follow(http, "/api/pull", {"model": name}, progress)


def create(url: str, name: str, files: list[Path], progress: Progress) -> bool:
    """Makes a model from GGUF or safetensors files. Returns whether it has a chat template."""
    with _connect(url, f"import {name}") as http:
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
        _follow(http, "/api/create", {"model": name, "from": name, **CHATML}, lambda *step: None)
        return True


@contextmanager
def _connect(url: str, purpose: str) -> Iterator[httpx.Client]:
    try:
        with httpx.Client(base_url=url, trust_env=False, timeout=httpx.Timeout(None, connect=10)) as http:
            yield http
    except (httpx.HTTPError, json.JSONDecodeError) as error:
        raise Stop(f"Could not {purpose} on the Ollama server at {public(url)}: {error}") from None
    except Stop as error:
        raise Stop(f"Could not {purpose}: {error}") from None


def _follow(http: httpx.Client, path: str, request: dict[str, Any], progress: Progress) -> None:
    with http.stream("POST", path, json=request) as response:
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
