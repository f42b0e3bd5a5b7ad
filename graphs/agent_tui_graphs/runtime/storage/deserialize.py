"""Which stored objects are rebuilt. LangGraph's serializer would import and call whatever the data names."""

import dataclasses
import inspect
import sys
from collections import deque
from enum import Enum
from typing import Any

from langgraph.checkpoint.serde.jsonplus import EXT_METHOD_SINGLE_ARG, EXT_PYDANTIC_V2, JsonPlusSerializer
from langgraph.types import Send
from ormsgpack import Ext
from pydantic import BaseModel

from agent_tui_graphs.runtime.storage.blobs import encode

VALUE_MODULES = ("datetime", "decimal", "ipaddress", "pathlib", "uuid", "zoneinfo")
LIBRARIES = ("langchain_core", "langgraph")
# A user's project may have a LangGraph from before it had a list of its own.
HAS_ALLOW_LIST = "allowed_msgpack_modules" in inspect.signature(JsonPlusSerializer).parameters


def _holds_data(kind: type) -> bool:
    return (
        issubclass(kind, BaseModel | Enum | Send)
        or dataclasses.is_dataclass(kind)
        or (issubclass(kind, tuple) and hasattr(kind, "_fields"))
    )


class Deserializer:
    """One stored value on its way back. An object that is not allowed comes back as its fields."""

    def __init__(self, user_types: bool) -> None:
        self._user_types = user_types
        self._allowed: set[tuple[str, ...]] = set()

    def _allows(self, module: str, name: str) -> bool:
        """Only classes that are imported already, and only those that hold data."""
        kind = vars(sys.modules[module]).get(name) if module in sys.modules else None
        if not isinstance(kind, type):
            return (module, name) == ("re", "compile")
        package = kind.__module__.partition(".")[0]
        if package in VALUE_MODULES or kind in (set, frozenset, deque):
            return True
        return _holds_data(kind) and (self._user_types or package in LIBRARIES)

    def screen(self, code: int, fields: Any) -> Any:
        if code <= EXT_PYDANTIC_V2:  # the kinds that name a class
            module, name, data, *method = fields
            if not self._allows(module, name) or (
                code == EXT_METHOD_SINGLE_ARG and method != ["fromisoformat"]
            ):
                return data
            self._allowed.add((module, name))
        return Ext(code, encode(fields))

    def build(self, screened: Any) -> Any:
        options: dict[str, Any] = {"allowed_msgpack_modules": self._allowed or None} if HAS_ALLOW_LIST else {}
        return JsonPlusSerializer(**options).loads_typed(("msgpack", encode(screened)))
