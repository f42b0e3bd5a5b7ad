"""The side panes, in the order of their tabs. A new pane is one module and one line here."""

from agent_tui.ui.pane import Pane
from agent_tui.ui.panes.graph.pane import GraphPane
from agent_tui.ui.panes.plan import PlanPane
from agent_tui.ui.panes.reflection import ReflectionPane
from agent_tui.ui.panes.state import StatePane
from agent_tui.ui.panes.tests import TestsPane
from agent_tui.ui.panes.tree import TreePane

PANES: tuple[type[Pane], ...] = (GraphPane, ReflectionPane, TreePane, PlanPane, TestsPane, StatePane)
