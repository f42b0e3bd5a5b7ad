"""The tree of thoughts: how it grows, how it is scored, and where to go next. No model is called here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

from agent_tui_agents.settings.schema import Tree

Status = Literal["open", "expanded", "pruned", "answer"]
LEAD = 2  # an answer this many votes ahead ends the search
PRUNE_BELOW = 0.15
UNRATED = 0.6


class Node(TypedDict):
    id: str
    parent: str | None
    text: str
    status: Status
    score: float
    tries: int  # proposals made from here
    rating: NotRequired[float]  # the model's own view of the line that ends here
    answer: NotRequired[str]
    votes: NotRequired[int]  # how often this very line was proposed
    action: NotRequired[str]
    result: NotRequired[str]
    reflection: NotRequired[str]


def answer_key(answer: str) -> str:
    """`$1,200.00`, `1200 dollars` and `2 * 600 = 1200` are the same answer."""
    numbers = re.findall(
        r"-?\d[\d,]*(?:\.\d+)?", answer.rpartition("=")[2] if answer.count("=") == 1 else answer
    )
    if len(numbers) == 1:
        return f"{float(numbers[0].replace(',', '')):.10g}"
    return _gist(answer)


def _gist(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+(?:\.\d+)?|[-+*/×÷=<>]", text.casefold()))


class Search:
    def __init__(self, nodes: Sequence[Node], limits: Tree) -> None:
        self.limits = limits
        self.nodes = {node["id"]: node.copy() for node in nodes}
        self.root = self.nodes[nodes[0]["id"]]
        self._children: dict[str | None, list[Node]] = defaultdict(list)
        for node in self.nodes.values():
            self._children[node["parent"]].append(node)

    @property
    def spent(self) -> int:
        """A proposal that only repeats known thoughts still costs one."""
        return max(len(self.nodes) - 1, sum(node["tries"] for node in self.nodes.values()))

    def path(self, node: Node) -> list[Node]:
        """From the first thought down to `node`, without the root."""
        return [*self.path(self.nodes[node["parent"]]), node] if node["parent"] else []

    def below(self, node: Node) -> Iterator[Node]:
        for child in self._children[node["id"]]:
            yield child
            yield from self.below(child)

    def grow(self, parent: Node, texts: Sequence[str]) -> list[Node]:
        """Adds a line of thoughts. One that its parent already has is merged, not added again."""
        parent["tries"] += 1
        line = []
        for text in texts:
            siblings = self._children[parent["id"]]
            node = next((known for known in siblings if _gist(known["text"]) == _gist(text)), None)
            if not node:
                key = f"{self.root['id']}.{len(self.nodes)}"
                status: Status = "pruned" if parent["status"] == "pruned" else "open"
                node = Node(id=key, parent=parent["id"], text=text, status=status, score=UNRATED, tries=0)
                self.nodes[key] = node
                siblings.append(node)
            if parent["status"] == "open":
                parent["status"] = "expanded"
            line.append(parent := node)
        return line

    def prune(self, node: Node) -> None:
        for each in (node, *self.below(node)) if node["parent"] else ():
            each["status"] = "pruned"

    def votes(self) -> Counter[str]:
        tally: Counter[str] = Counter()
        for node in self._answers():
            tally[answer_key(node["answer"])] += node["votes"]
        return tally

    def rescore(self) -> None:
        """An answer scores by agreement, then by rating. A thought is worth the best line through it."""
        votes = self.votes()
        for node in reversed(self.nodes.values()):
            live = [child["score"] for child in self._children[node["id"]] if child["status"] != "pruned"]
            if node["status"] == "answer":
                share = votes[answer_key(node["answer"])] / (votes.total() + 1)
                node["score"] = round(0.3 + 0.6 * share + 0.1 * node["rating"], 2)
            elif live:
                node["score"] = max(live)
            else:
                node["score"] = node.get("rating", UNRATED)

    def prune_weak(self) -> None:
        """A dead end goes, along with the thoughts that lead nowhere else."""
        for node in reversed(self.nodes.values()):
            children = self._children[node["id"]]
            dead_end = not children and node["status"] == "open" and node["score"] < PRUNE_BELOW
            cut_off = children and all(child["status"] == "pruned" for child in children)
            if dead_end or (cut_off and "result" not in node and node["tries"] == 0):
                self.prune(node)

    def agreed(self) -> bool:
        ranked = [count for _, count in self.votes().most_common(2)] + [0, 0]
        return ranked[0] - ranked[1] >= LEAD

    def settled(self) -> bool:
        if self.agreed():
            return True
        # Answers in free words never match, so there the model's own verdict has to do.
        sound = (node for node in self._answers() if node["rating"] >= UNRATED)
        return self.root["tries"] >= self.limits.width and any(
            len(node["answer"].split()) > 4 for node in sound
        )

    def best_open(self) -> Node | None:
        """Loose ends first, then fresh starts, then the best thought anywhere that has room to branch."""

        def promise(node: Node) -> tuple[bool, bool, float, int]:
            loose = node["status"] == "open" and node["score"] >= UNRATED / 2
            return loose, node is self.root, node["score"] / (1 + node["tries"]), -len(self.path(node))

        return max(filter(self.can_grow, self.nodes.values()), key=promise, default=None)

    def can_grow(self, node: Node) -> bool:
        branches = max(node["tries"], len(self._children[node["id"]]))
        live = node["status"] in ("open", "expanded")
        return live and branches < self.limits.width and len(self.path(node)) < self.limits.depth

    def best(self) -> Node:
        """The end of the best line so far: an answer, where there is one."""
        ends = [node for node in self.nodes.values() if node["status"] == "open"]
        answers = self._answers()[::-1]  # of equals the later, since words tell more than a program
        return max(answers or ends, key=lambda node: node["score"], default=self.root)

    def _answers(self) -> list[Node]:
        return [node for node in self.nodes.values() if node["status"] == "answer"]
