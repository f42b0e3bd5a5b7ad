"""Imports a model from Hugging Face or from disk, for networks that block Ollama's registry."""

import json
import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.models.setup import gguf, transfer
from agent_tui_agents.models.setup.transfer import Progress
from agent_tui_agents.settings.folders import cache_dir
from agent_tui_agents.settings.schema import Settings

CONFIG = "config.json"
BESIDE_WEIGHTS = (CONFIG, "generation_config.json", "*token*.json", "tokenizer.model", "chat_template.*")
PACKED_WEIGHTS = ("awq", "gptq", "bitsandbytes")  # Ollama converts only floating-point numbers
USE_GGUF = "Import a GGUF build of the model, or pull it from Ollama's registry."


def model_name(source: str) -> str:
    """`HuggingFaceTB/SmolLM2-135M-Instruct` becomes `smollm2-135m-instruct`."""
    name = gguf.PART.sub("", Path(source.strip()).absolute().name.lower())
    name = re.sub(r"[-.]gguf(?=:|$)", "", name)
    return re.sub(r"[^a-z0-9._:-]+", "-", name).strip("-.") or "imported"


def import_model(settings: Settings, source: str, name: str, progress: Progress) -> bool:
    """`source` is `owner/repo[:QUANT]`, its page's address, a folder or a GGUF file. See `create`."""

    def import_from(names: list[str], quant: str, get: Callable[[str], Path]) -> bool:
        files = choose_files(source, names, quant, transfer.joins_parts(settings))
        if CONFIG in files:
            _check_convertible(settings, source, get(CONFIG))
        return transfer.create(settings, name, [get(file) for file in files], progress)

    path = Path(source).expanduser()
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in (*path.iterdir(), *path.glob("*/*.gguf"))]
        return import_from(names, "", path.joinpath)
    if path.exists():
        whole = gguf.PART.sub("", path.name)
        names = [file.name for file in path.parent.iterdir() if gguf.PART.sub("", file.name) == whole]
        return import_from([path.name] if whole == path.name else names, "", path.parent.joinpath)

    page = re.fullmatch(
        r"(?:(?:https?://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)(?::([\w-]+))?/?", source.strip()
    )
    if not page:
        raise UsageError(f"{source!r} is neither a path nor a Hugging Face repository such as owner/name.")
    repo, quant = page[1], page[2] or ""
    folder = cache_dir() / "downloads" / repo  # kept after a failure, so that a retry need not start over
    has_template = import_from(_list_files(repo), quant, lambda file: _download(repo, file, folder, progress))
    shutil.rmtree(folder)
    return has_template


def choose_files(source: str, names: list[str], quant: str = "", joins_parts: bool = True) -> list[str]:
    """One GGUF model if there is any, else the safetensors weights with their tokenizer."""
    names = sorted(name for name in names if ".." not in name.split("/"))
    ggufs = [name for name in names if gguf.is_model(name)]
    if ggufs or quant:
        return gguf.choose(source, ggufs, quant, joins_parts)
    names = [name for name in names if "/" not in name]
    weights = [name for name in names if name.endswith(".safetensors")]
    if not weights:
        raise UsageError(f"{source} holds no GGUF or safetensors weights, so Ollama cannot run it.")
    if CONFIG not in names:
        raise UsageError(f"{source} has no {CONFIG}. Name the folder or repository of a whole model.")
    # Some publishers add the same weights again in their own layout, as consolidated.safetensors.
    weights = [name for name in weights if name.startswith("model")] or weights
    return [name for name in names if name in weights or any(fnmatch(name, kind) for kind in BESIDE_WEIGHTS)]


def _check_convertible(settings: Settings, source: str, config: Path) -> None:
    try:
        described = json.loads(config.read_bytes())
    except ValueError as error:
        raise UsageError(f"The {CONFIG} of {source} is not valid JSON: {error}.") from None
    match described:
        case {"quantization_config": {"quant_method": method}} if method in PACKED_WEIGHTS:
            raise Stop(f"Ollama cannot import {source}, whose weights are packed by {method}. {USE_GGUF}")
        case {"architectures": [architecture, *_]}:
            if not transfer.converts(settings, config):
                raise Stop(f"This Ollama cannot import {architecture} weights, as in {source}. {USE_GGUF}")
        case _:
            raise Stop(f"The {CONFIG} of {source} names no architecture. {USE_GGUF}")


def _list_files(repo: str) -> list[str]:
    import huggingface_hub

    with _explained(repo):
        return [entry.rfilename for entry in huggingface_hub.model_info(repo).siblings or []]


def _download(repo: str, file: str, folder: Path, progress: Progress) -> Path:
    import huggingface_hub
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Passes the library's progress on instead of drawing it."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(f"downloading {file}", int(self.n), int(self.total or 0))

    with _explained(repo):
        huggingface_hub.hf_hub_download(repo, file, local_dir=folder, tqdm_class=Bar)
    return folder / file


@contextmanager
def _explained(repo: str) -> Iterator[None]:
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        yield
    except GatedRepoError:
        raise Stop(f"{repo} is gated. Accept its terms on huggingface.co, then set HF_TOKEN.") from None
    except RepositoryNotFoundError:
        raise Stop(f"Hugging Face has no public repository {repo}. Check the spelling.") from None
    except Exception as error:  # the library raises its own, its HTTP client's and the system's
        raise Stop(f"Could not download {repo} from Hugging Face: {error}") from None
