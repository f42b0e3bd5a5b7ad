"""Where a run is in its graph, and where it has been."""

from dataclasses import dataclass, field
from typing import Literal

from agent_tui_graphs.protocol.events import Event, NodeFinished, NodeStarted, Topology

START, END = "__start__", "__end__"

Path = tuple[str, ...]
Outcome = Literal["running", "done", "waiting", "error", "cancelled"]
NodeStatus = Outcome | Literal["idle", "paused"]


@dataclass
class Visit:
    """One run of a node. A resumed or retried run is the same visit."""

    id: str
    step: int
    outcome: Outcome = "running"
    seconds: float = 0
    error: str = ""  # the traceback, or else the reason


@dataclass
class Node:
    visits: list[Visit] = field(default_factory=list)
    unfinished: dict[str, Visit] = field(default_factory=dict)
    seconds: float = 0
    fan: int = 0  # how many visits began together, as after a `Send`
    paused: bool = False
    inner: Level | None = None

    @property
    def status(self) -> NodeStatus:
        if self.paused:
            return "paused"
        outcomes = {visit.outcome for visit in self.unfinished.values()}
        urgent_first: tuple[Outcome, ...] = ("error", "running", "waiting", "cancelled")
        for outcome in urgent_first:
            if outcome in outcomes:
                return outcome
        if self.visits:
            return "done"
        return self.inner.status if self.inner else "idle"


@dataclass
class Level:
    """One graph or subgraph."""

    nodes: dict[str, Node] = field(default_factory=dict)
    edges: dict[tuple[str, str], bool] = field(default_factory=dict)  # true for a conditional edge
    taken: set[tuple[str, str]] = field(default_factory=set)
    lit: set[tuple[str, str]] = field(default_factory=set)
    running: int = 0
    sources: list[str] = field(default_factory=list)  # the nodes of the step before this one
    finished: list[str] = field(default_factory=lambda: [START])  # and those of this step, so far
    copies: int = 1  # more when a fan-out runs this subgraph several times at once

    @classmethod
    def of(cls, topology: Topology) -> Level:
        level = cls({name: Node() for name in topology["nodes"]})
        for edge in topology["edges"]:
            level.join(edge["source"], edge["target"], edge["conditional"])
        for name, inner in topology["subgraphs"].items():
            level.node(name).inner = cls.of(inner)
        return level

    @property
    def status(self) -> NodeStatus:
        statuses = {node.status for node in self.nodes.values()}
        urgent_first: tuple[NodeStatus, ...] = ("error", "running", "waiting", "paused", "cancelled", "done")
        return next((status for status in urgent_first if status in statuses), "idle")

    def node(self, name: str) -> Node:
        if name not in self.nodes:
            self.nodes[name] = Node()
        return self.nodes[name]

    def join(self, source: str, target: str, conditional: bool = True) -> None:
        self.node(source)
        self.node(target)
        self.edges.setdefault((source, target), conditional)

    def arrive(self, name: str) -> None:
        """Lights the edges that led to `name`. Events name no edges, so they follow from the order."""
        if not self.running and self.finished:
            self.sources, self.finished, self.lit = self.finished, [], set()
        edges = [(source, name) for source in self.sources if (source, name) in self.edges]
        if not edges and self.sources and self.copies == 1 and name != END:
            # An undeclared `goto`. With several sources it is a guess, made only if nothing else leads here.
            known = any(target == name for _, target in self.edges)
            if len(self.sources) == 1 or not known:
                edges = [(self.sources[-1], name)]
                self.join(*edges[0])
        self.lit.update(edges)
        self.taken.update(edges)

    def restart(self) -> None:
        self.sources, self.finished, self.lit = [], [START], set()
        self.running = 0
        for node in self.nodes.values():
            node.unfinished.clear()

    def stop(self) -> None:
        """Nodes that a failure or a kill cut short send no event of their own."""
        self.running = 0
        for node in self.nodes.values():
            for visit in node.unfinished.values():
                if visit.outcome == "running":
                    visit.outcome = "cancelled"
            if node.inner:
                node.inner.stop()


class GraphState:
    def __init__(self) -> None:
        self.topology: Topology | None = None
        self.root = Level()
        self.active: Path = ()  # ends in the node that the run is at; empty once it has succeeded
        self.step = 0
        self._paused: list[Node] = []

    def load(self, topology: Topology) -> None:
        if topology != self.topology:
            self.topology, self.root, self.active = topology, Level.of(topology), ()

    def level(self, path: Path) -> Level:
        """Adds whatever part of `path` the topology did not declare."""
        level = self.root
        for name in path:
            if name not in level.nodes:
                callers = [caller for caller, node in level.nodes.items() if node.unfinished]
                level.join(callers[0] if callers else START, name)
            node = level.nodes[name]
            level = node.inner = node.inner or Level()
            level.copies = max(node.fan, 1)
        return level

    def known(self, path: Path) -> Path:
        """As much of `path` as leads through subgraphs that exist."""
        level = self.root
        for depth, name in enumerate(path):
            inner = level.nodes[name].inner if name in level.nodes else None
            if inner is None:
                return path[:depth]
            level = inner
        return path

    def apply(self, event: Event) -> bool:
        if event["type"] == "node_started":
            self._start(event)
        elif event["type"] == "node_finished":
            self._finish(event)
        elif event["type"] == "paused":
            self.active = (*event["path"], event["node"])
            node = self.level(self.active[:-1]).node(event["node"])
            node.paused = True
            self._paused.append(node)
        elif event["type"] == "graph_loaded":
            self._add(tuple(event["path"]), event["topology"])
        elif event["type"] == "user_message" and not event["steering"]:
            self._unpause()
            self.root.restart()
        elif event["type"] == "session_started":
            self.root.stop()
        elif event["type"] == "session_finished":
            self._unpause()
            self.root.stop()
            if event["status"] == "success":
                self.root.arrive(END)
                self.root.finished, self.active = [START], ()
        else:
            return False
        return True

    def _add(self, path: Path, topology: Topology) -> None:
        if not path:
            self.load(topology)
        elif not self.level(path).nodes:
            self.level(path[:-1]).nodes[path[-1]].inner = Level.of(topology)

    def _unpause(self) -> None:
        while self._paused:
            self._paused.pop().paused = False

    def _start(self, event: NodeStarted) -> None:
        self._unpause()
        path, name = tuple(event["path"]), event["node"]
        level = self.level(path)
        node = level.node(name)
        id = event.get("visit", "")
        visit = node.unfinished.get(id)
        if visit is None:
            level.arrive(name)
            if not any(other.outcome == "running" for other in node.unfinished.values()):
                node.unfinished.clear()
            visit = node.unfinished[id] = Visit(id, event["step"])
            node.visits.append(visit)
            node.fan = len(node.unfinished)
            if node.inner and node.fan == 1:
                node.inner.restart()
        elif visit.outcome == "running":
            level.running -= 1
        visit.outcome, visit.error = "running", ""
        level.running += 1
        self.step = event["step"]
        if not path or self.root.nodes[path[0]].visits:  # a background subagent does not draw the view
            self.active = (*path, name)

    def _finish(self, event: NodeFinished) -> None:
        path, name = tuple(event["path"]), event["node"]
        level = self.level(path)
        node = level.node(name)
        visit = node.unfinished.get(event.get("visit", ""))
        if visit is None:
            return
        level.running -= visit.outcome == "running"
        visit.outcome = event["outcome"]
        if visit.outcome == "error":
            visit.error = event.get("traceback") or event.get("message", "")
        visit.seconds += event["seconds"]
        node.seconds += event["seconds"]
        if visit.outcome == "done":
            del node.unfinished[visit.id]
            level.finished.append(name)
            if node.inner and not node.unfinished:
                node.inner.arrive(END)
        elif self.active[: len(path) + 1] != (*path, name):
            # The enclosing nodes report the same outcome afterwards, and must not draw the view outwards.
            self.active = (*path, name)
