"""Reads TOML into pydantic models, with errors that name the file, the key and the cause."""

import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from agent_tui_agents.errors import UsageError

if TYPE_CHECKING:
    from pydantic import BaseModel

MAX_BYTES = 1024 * 1024

Model = TypeVar("Model", bound="BaseModel")


def read_toml(path: Path, model: type[Model]) -> Model:
    return validate(parse(read_bytes(path), path), model, str(path))


def read_bytes(path: Path) -> bytes:
    """Reads one byte past the limit, which `parse` then refuses."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def parse(content: bytes, path: Path) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise UsageError(f"{path} is larger than 1 MB, the limit for a TOML file.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply.") from None


def validate(values: Mapping[str, Any], model: type[Model], source: str) -> Model:
    from pydantic import ValidationError  # here, because the screen's process parses but never validates

    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "; ".join(_explain(problem, model) for problem in error.errors()[:5])
        raise UsageError(f"{source}: {problems}.") from None


def _explain(problem: Mapping[str, Any], model: type["BaseModel"]) -> str:
    key = ".".join(map(str, problem["loc"]))
    match problem["type"]:
        case "extra_forbidden":
            known = _keys_at(model, problem["loc"][:-1])
            close = get_close_matches(str(problem["loc"][-1]).lower(), known, n=1)
            advice = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
            return f"unknown key {key} ({advice})"
        case "missing":
            return f"{key} is missing"
        case "value_error":
            return f"{key}: {problem['ctx']['error']}".removeprefix(": ")
        case "model_type" | "dict_type":
            return f"{key} should be a table, written [{key}]"
    return f"{key}: {problem['msg']}".replace(": Input should", " should")


def _keys_at(kind: Any, location: tuple[int | str, ...]) -> list[str]:
    for step in location:
        fields = getattr(kind, "model_fields", {})
        kind = fields[step].annotation if step in fields else (get_args(kind) or [None])[-1]
    return [name for name, field in getattr(kind, "model_fields", {}).items() if not field.frozen]
