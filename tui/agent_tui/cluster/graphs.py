"""The file in which Aegra looks for each graph, with the settings that the cluster was started with."""

from typing import Any

from agent_tui.cluster import config
from agent_tui_graphs import build_graph


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    given = config.read()
    return build_graph(name, workspace=given["workspace"], **given["flags"])
