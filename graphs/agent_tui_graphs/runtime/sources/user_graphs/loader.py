"""Imports a user's graph as their own project would, and compiles it."""

import asyncio
import importlib
import importlib.util
import inspect
import os
import sys
import threading
import traceback
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack
from pathlib import Path
from types import ModuleType
from typing import Any

from dotenv import dotenv_values
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel

from agent_tui_agents.errors import UsageError
from agent_tui_graphs.runtime.events.translator import explain
from agent_tui_graphs.runtime.sources.user_graphs.program import UserProgram
from agent_tui_graphs.runtime.sources.user_graphs.source import CONFIG, Source

IMPORT_SECONDS = 120
# Left over from LangChain's first tracer, these make it raise once tracing is off.
OLD_TRACING = ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER")


async def load(source: Source, cleanup: AsyncExitStack) -> UserProgram:
    try:
        async with asyncio.timeout(IMPORT_SECONDS) as limit:
            found = await asyncio.wrap_future(_in_thread(source))
            if inspect.isawaitable(found):
                found = await found
            if isinstance(found, AbstractAsyncContextManager):
                found = await cleanup.enter_async_context(found)
            elif isinstance(found, AbstractContextManager):
                found = cleanup.enter_context(found)
        graph = found.compile() if isinstance(found, StateGraph) else found
        if not isinstance(graph, Pregel):
            wanted = "Name a compiled graph, a StateGraph, or a function that returns one."
            raise UsageError(f"{source.name} gives a {type(found).__name__}, which is not a graph. {wanted}")
        return await asyncio.to_thread(UserProgram, source.name, graph)
    except UsageError:
        raise
    except Exception as error:
        if limit.expired():
            advice = 'Move what it runs under `if __name__ == "__main__":`, then reload.'
            raise UsageError(
                f"{source.name} was still importing after {IMPORT_SECONDS} s. {advice}"
            ) from error
        raise _failure(source, error) from error


def _in_thread(source: Source) -> Future[Any]:
    """A daemon, which a script that never returns cannot keep alive."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(_find(source))
        except Exception as error:
            future.set_exception(error)
        except SystemExit as error:
            future.set_exception(_failure(source, error))

    threading.Thread(target=run, daemon=True).start()
    return future


def _failure(source: Source, error: BaseException) -> UsageError:
    traceback.print_exception(error)
    theirs = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(source.root) and "-packages" not in frame.filename
    ]
    where = f" at {os.path.relpath(theirs[-1].filename, source.root)}:{theirs[-1].lineno}" if theirs else ""
    advice = "Fix it, then reload."
    if isinstance(error, ModuleNotFoundError):
        advice = f"It ran under {sys.executable}: install the module there, or name another with --python."
    elif isinstance(error, EOFError | SystemExit):
        advice = 'It runs as a script when imported: move that part under `if __name__ == "__main__":`.'
    return UsageError(f"{source.name} failed at import{where}: {explain(error)}\n{advice}")


def _find(source: Source) -> Any:
    _set_environment(source)
    local = [source.root / name for name in source.config.get("dependencies", []) if name.startswith(".")]
    for folder in (source.root, *local):
        _search_first(folder)
        _search_first(folder / "src")
    sys.argv = [str(source.module)]
    module = _import(source)
    if not hasattr(module, source.attribute):
        graphs = [name for name, value in vars(module).items() if isinstance(value, Pregel | StateGraph)]
        others = f" Its graphs are: {', '.join(graphs)}." if graphs else ""
        raise UsageError(f"{source.module} has nothing called {source.attribute!r}.{others}")
    found = getattr(module, source.attribute)
    return _call_factory(source, found) if callable(found) and not isinstance(found, Pregel) else found


def _call_factory(source: Source, factory: Any) -> Any:
    needed = [
        name
        for name, parameter in inspect.signature(factory).parameters.items()
        if parameter.default is parameter.empty
        and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]
    if len(needed) > 1:
        raise UsageError(f"{source.name} needs {', '.join(needed)}. A factory may take a config, or nothing.")
    return factory({"configurable": {}}) if needed else factory()


def _set_environment(source: Source) -> None:
    given = source.config.get("env") or {}
    values = dotenv_values(source.root / given, encoding="utf-8-sig") if isinstance(given, str) else given
    if not isinstance(values, dict):
        raise UsageError(f'In {source.root / CONFIG}, "env" must be a file\'s name or a table.')
    os.environ.update({name: str(value) for name, value in values.items() if value is not None})
    for name in OLD_TRACING:
        os.environ.pop(name, None)


def _search_first(folder: Path) -> None:
    if folder.is_dir() and str(folder) not in sys.path:
        sys.path.insert(0, str(folder))


def _import(source: Source) -> ModuleType:
    """A module keeps one name from run to run, because stored state refers to its classes by it."""
    if isinstance(source.module, str):
        return importlib.import_module(source.module)
    path = source.module
    top, names = path.parent, [] if path.stem == "__init__" else [path.stem]
    while (top / "__init__.py").exists():
        top, names = top.parent, [top.name, *names]
    _search_first(top)
    if len(names) == 1 and top != source.root and top.is_relative_to(source.root):
        names = [
            part for part in top.relative_to(source.root).parts if part != "src"
        ] + names  # no __init__.py
    name = ".".join(names)
    importlib.invalidate_caches()
    if _resolves_to(name, path):
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"own_graph_{path.stem}", path)  # its name is taken
    assert spec and spec.loader
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _resolves_to(name: str, path: Path) -> bool:
    try:
        spec = importlib.util.find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise  # the graph's own package needs something that is missing
        return False
    return spec is not None and spec.origin is not None and Path(spec.origin).resolve() == path
