from hypothesis import given
from hypothesis import strategies as st

from agent_tui_graphs.patterns.repair.regions import split

PYTHON = '''\
import os

LIMIT = 3


class Cart:
    @property
    def total(
        self,
    ) -> int:
        """Sums:
everything.
"""
        return 1

    def clear(self)
        pass
'''
JAVASCRIPT = """\
// Adds.
export const add = (a, b) => {
  return a + b;
};
class Box {
  open(lid) {
    lid.up();
  }
}
"""


def bodies(text):
    return {region.name: text[region.body : region.end].strip() for region in split(text) if region.name}


def test_python_splits_into_bodies_even_with_a_syntax_error():
    assert bodies(PYTHON) == {"LIMIT": "3", "total": "return 1", "clear": "pass"}


def test_braces_stay_with_their_definition():
    assert bodies(JAVASCRIPT) == {"add": "return a + b;\n};", "open": "lid.up();\n  }"}


@given(st.lists(st.sampled_from((PYTHON + JAVASCRIPT).splitlines(True)) | st.text()).map("".join))
def test_regions_are_in_order_and_never_overlap(text):
    offsets = [at for region in split(text) for at in (region.start, region.head, region.body, region.end)]
    assert [*offsets, len(text)] == sorted([*offsets, len(text)])
