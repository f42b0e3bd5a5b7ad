"""Every graph that `-g` can name in a workspace."""

from agent_tui_agents.settings.schema import Settings
from agent_tui_graphs.patterns import registry
from agent_tui_graphs.protocol.queries import GraphInfo
from agent_tui_graphs.runtime.sources.user_graphs import source


def all_graphs(settings: Settings) -> list[GraphInfo]:
    ours = registry.catalogue(settings)
    return ours + source.catalogue(settings.workspace, {info["name"].casefold() for info in ours})
