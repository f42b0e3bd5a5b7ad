"""Keeps the engine's own process from importing what it never uses, which is much of its start-up time."""

import importlib.util
import sys
from typing import Any


def skip_unused_imports() -> None:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]  # its optional command line, with Rich
    _defer("langsmith.types")  # hundreds of models for a service that is never called, to get at one enum


def _defer(name: str) -> None:
    """Runs a package's `__init__` only once something in it is asked for. Its modules import as usual."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.loader is None or name in sys.modules:
        return
    package, loader = importlib.util.module_from_spec(spec), spec.loader

    def load(attribute: str) -> Any:
        del package.__getattr__
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    setattr(sys.modules[parent], child, package)
