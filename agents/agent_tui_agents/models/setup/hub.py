"""Imports a model from Hugging Face or from disk, for networks that block Ollama's registry."""

import logging
import re
import shutil
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from agent_tui_agents.errors import Stop, UsageError
from agent_tui_agents.models.setup.transfer import Progress, create
from agent_tui_agents.settings.folders import cache_dir

SAFETENSORS = ("*.safetensors", "config.json", "generation_config.json", "*token*.json", "tokenizer.model")
PREFERRED_QUANTS = ("q4_k_m", "q8_0")


def model_name(source: str) -> str:
    """`HuggingFaceTB/SmolLM2-135M-Instruct` becomes `smollm2-135m-instruct`."""
    name = re.sub(r"[-.]gguf(?=:|$)", "", Path(source.strip()).absolute().name.lower())
    return re.sub(r"[^a-z0-9._:-]+", "-", name).strip("-.") or "imported"


def import_model(url: str, source: str, name: str, progress: Progress) -> bool:
    """`source` is `owner/repo[:QUANT]`, its page's address, a folder or a GGUF file. See `create`."""
    path = Path(source).expanduser()
    if path.exists():
        folder, names = (
            (path, [f.name for f in path.iterdir()]) if path.is_dir() else (path.parent, [path.name])
        )
        return create(url, name, [folder / file for file in choose_files(source, names)], progress)

    page = re.fullmatch(
        r"(?:(?:https?://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)(?::(\w+))?/?", source.strip()
    )
    if not page:
        raise UsageError(f"{source!r} is neither a path nor a Hugging Face repository such as owner/name.")
    folder = cache_dir() / "downloads" / page[1]  # kept after a failure, so that a retry need not start over
    has_template = create(url, name, _download(page[1], page[2] or "", folder, progress), progress)
    shutil.rmtree(folder)
    return has_template


def choose_files(source: str, names: list[str], quant: str = "") -> list[str]:
    """One GGUF file if there is any, else the safetensors weights with their tokenizer."""
    names = sorted(name for name in names if "/" not in name)
    ggufs = [name for name in names if name.endswith(".gguf") and not re.search(r"mmproj|-of-\d+", name)]
    for wanted in [quant.lower()] if quant else [*PREFERRED_QUANTS, ""]:
        if matching := [name for name in ggufs if wanted in name.lower()]:
            return matching[:1]
    if quant:
        raise UsageError(f"{source} has no {quant} GGUF file. It has: {', '.join(ggufs) or 'none'}.")
    if not any(name.endswith(".safetensors") for name in names):
        raise UsageError(f"{source} holds no GGUF or safetensors weights, so Ollama cannot run it.")
    return [name for name in names if any(fnmatch(name, kind) for kind in (*SAFETENSORS, "chat_template.*"))]


def _download(repo: str, quant: str, folder: Path, progress: Progress) -> list[Path]:
    import huggingface_hub
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        """Passes the library's progress on instead of drawing it."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress(f"downloading {file}", int(self.n), int(self.total or 0))

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    try:
        listed = huggingface_hub.model_info(repo).siblings or []
        files = choose_files(repo, [entry.rfilename for entry in listed], quant)
        for file in files:
            huggingface_hub.hf_hub_download(repo, file, local_dir=folder, tqdm_class=Bar)
    except GatedRepoError:
        raise Stop(f"{repo} is gated. Accept its terms on huggingface.co, then set HF_TOKEN.") from None
    except RepositoryNotFoundError:
        raise Stop(f"Hugging Face has no public repository {repo}. Check the spelling.") from None
    except UsageError:
        raise
    except Exception as error:  # the library raises its own, its HTTP client's and the system's
        raise Stop(f"Could not download {repo} from Hugging Face: {error}") from None
    return [folder / file for file in files]
