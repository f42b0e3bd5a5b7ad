import pytest

from agent_tui_agents.backends.workspace import Workspace
from agent_tui_graphs.patterns.repair.locate import Suspect
from agent_tui_graphs.patterns.repair.project import Project
from agent_tui_graphs.patterns.repair.rewrites import readings

SOURCE = '''\
"""A cart."""

import os


class Cart:
    def total(self):
        """In cents."""
        return 1


def helper():
    return 2
'''


@pytest.fixture
def merged(workspace):
    (workspace / "cart.py").write_text(SOURCE)
    project = Project(Workspace(workspace), [], {})
    shown = [Suspect("cart.py", region) for region in project.regions("cart.py") if region.name]
    return lambda reply, missing="": next(readings(reply, project, shown, missing)).get("cart.py", SOURCE)


@pytest.mark.parametrize(
    "reply",
    [
        "def total(self):\n    return 3",
        "Here:\n```python\n    def total(self):\n        return 3\n```\nDone.",
        "```\nclass Cart:\n    def total(self):\n        return 3\n\nprint(Cart().total())\n```",
        "```py\nfrom cart import Cart\ndef total(self):\n    return 3\n```\n"
        "```\ndef test_it():\n    pass\n```",
    ],
)
def test_a_method_takes_its_namesakes_place_and_all_else_stays(merged, reply):
    assert merged(reply) == SOURCE.replace("return 1", "return 3")


def test_new_imports_and_helpers_come_along(merged):
    text = merged("import math\n\ndef helper():\n    return root()\n\ndef root():\n    return math.e")
    assert "import os\nimport math\n" in text
    assert text.endswith("return root()\n\n\ndef root():\n    return math.e\n")


def test_a_missing_method_joins_its_class(merged):
    text = merged("def count(self):\n    return 0", missing="count")
    assert "return 1\n\n    def count(self):\n        return 0\n\n\ndef helper" in text


def test_prose_changes_nothing(merged):
    assert merged("I cannot see what is wrong.") == SOURCE
