"""Chooses among the GGUF files of a repository or a folder, by their names."""

import re
from pathlib import PurePath

from agent_tui_agents.errors import UsageError

PART = re.compile(r"-\d{5}-of-(\d{5})(?=\.gguf$)")
QUANT = re.compile(r"(?<![a-z0-9])(?:[it]?q|b?f|(?:mx)?fp)(\d+)(?:_[a-z0-9]{1,3}(?![a-z0-9]))*(?![a-z0-9])")
NOT_A_MODEL = re.compile(r"mmproj|imatrix\.gguf$|^ggml-vocab", re.IGNORECASE)
GOOD_BITS = (4, 5, 6, 8)  # best first: more bits cost memory and speed, and gain little
BITS = (*GOOD_BITS, 3, 16, 32, 2, 1)


def is_model(name: str) -> bool:
    return name.endswith(".gguf") and not NOT_A_MODEL.search(PurePath(name).name)


def choose(source: str, names: list[str], wanted: str, joins_parts: bool) -> list[str]:
    """One file, or every part of a split one. `wanted` names a quantisation, or is empty."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        models.setdefault(PART.sub("", name), []).append(name)
    ranked = sorted(models, key=_rank)
    if wanted:
        exact = [model for model in ranked if _quant(model)[0] == wanted.lower()]
        ranked = exact or [model for model in ranked if wanted.lower() in model.lower()]
    if not ranked:
        raise UsageError(f"{source} has no {wanted} GGUF file. It has: {', '.join(models) or 'none'}.")

    best = models[ranked[0]]
    if not (part := PART.search(best[0])):
        return best
    best = [name for name in best if PART.search(name)]
    if not joins_parts:
        whole = [model for model in ranked if model in names]
        if whole and _quant(whole[0])[1] in GOOD_BITS:
            return whole[:1]
        raise UsageError(
            f"{ranked[0]} is split into parts, which Ollama reads only from version 0.30. Upgrade Ollama"
            + (f", or name one of these with :QUANT: {', '.join(whole)}." if whole else ".")
        )
    if len(best) != int(part[1]):
        raise UsageError(
            f"{source} has {len(best)} of the {int(part[1])} parts of {ranked[0]}. Get the rest."
        )
    return best


def _quant(name: str) -> tuple[str, int]:
    """Such as `("q4_k_m", 4)`."""
    found = list(QUANT.finditer(name.lower()))
    return (found[-1][0], int(found[-1][1])) if found else ("", 0)


def _rank(name: str) -> tuple[int, int]:
    quant, bits = _quant(name)
    if bits not in BITS:
        return len(GOOD_BITS), 0
    if quant.endswith("_k_m"):
        return BITS.index(bits), 0
    return BITS.index(bits), 1 if "_k" in quant else 2
