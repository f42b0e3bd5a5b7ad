import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends.renaming import renamed
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.errors import ToolError
from support.files import write_files

# In each project, § marks where the name must change. Every other spelling of it must stay.
PLAIN_FUNCTION = {
    "shop/cart.py": '''\
__all__ = ["§"]

def §(items):
    """The total. Call §(items), or see `§`."""
    total = sum(items)  # the total
    return total

def report(order, total=§):
    return {"total": total, "sum": order.total, "subtotal": dict(total=1)}

def line(items):
    print("total", [total for total in items])
    return f"é total: {§(items)}"
''',
    "test_cart.py": """\
import shop.cart as basket
from shop import cart
from shop.cart import §

patch("shop.cart.§")
getattr(cart, "§")(cart.§, basket.§, §)
""",
    "other.py": "from library import total\nimport tools\ntotal(tools.total)\n",
    "README.md": "The total is from `cart.§`. `§`은 §()을 부른다. See total.py.\n",
    "sales.csv": "name,total\n",
    ".env": "total()\n",
}
DISTINCT_FIELD = {
    "item.py": """\
class Item:
    def __init__(self, §):
        self.§ = §  # §를 저장

ORDER_BY = "§"
Item(§=1).§ + old_unit_price + unit_prices
print("Bad unit_price given")
""",
    "form.py": "from library import Field\nField(unit_price=1)\n",
    "notes.md": "§는 단가다.\n",
}
NAME_THAT_IS_ALSO_DATA = {
    "a.py": '§ = row["unit_price"]\nCOLUMNS = ["unit_price"]\n',
    "a.csv": "unit_price\n",
    "a.yaml": "unit_price: 1\n",
}
PLAIN_FIELD = {
    "a.py": """\
import library

@dataclass
class Item:
    §: int

    def doubled(self, price):
        return Item(§=self.§ + price), show(price=library.price)
"""
}
PROJECTS = [
    ("total", PLAIN_FUNCTION),
    ("unit_price", DISTINCT_FIELD),
    ("unit_price", NAME_THAT_IS_ALSO_DATA),
    ("price", PLAIN_FIELD),
    ("Shelf", {"a.py": 'class §:\n    def copy(self) -> "§":\n        return §("Shelf")\n'}),
    ("total", {"a.py": "def f(§):\n    return §, x.total, g(total=1)\nf(§=1)\n"}),
    ("count", {"a.py": "§ = 0\ndef f():\n    global §\n    § = 'a'.count('a')\n"}),
    ("get", {"a.py": "def §(d):\n    return d.get(1)\n§({})\n"}),
    ("add_up", {"add_up.py": "def §(): pass\n", "b.py": "from add_up import §\n"}),
    ("합계", {"a.py": "§ = 1  # 합계를 구한다\n합계표 = §\n"}),
    (
        "total",
        {
            "cart.js": "function §(a) {\n  const total = a.total;\n  return { total };\n}\n"
            "module.exports = { § };\n",
            "a.js": "const { § } = require('./cart');\nconst c = require('./cart');\nc.§(`total ${§()}`);\n",
            "b.ts": "import { § } from './cart';\nconst row = { total: §() };\n",
        },
    ),
    (
        "price",
        {"a.ts": "interface I { §: number }\nconst f = (price: number, i: I) => ({ §: i.§ + price });\n"},
    ),
    (
        "total",
        {"a.go": "package a\nfunc §() int { return 1 }\nfunc f() int {\n\ttotal := §()\n\treturn total\n}\n"},
    ),
    ("Size", {"a.go": "package a\ntype S struct{ § int }\nvar n = S{§: 1}.§\n"}),
    ("total", {"a.rs": 'fn §() {}\nfn f() {\n    let total = crate::§();\n    println!("{total}");\n}\n'}),
    ("put", {"a.rs": "struct S;\nimpl S {\n    fn §(&self) { S::§(self); self.§() }\n}\n"}),
    (
        "total",
        {"A.java": "class A {\n  int §;\n  A(int total) { this.§ = total; }\n  int f() { return §; }\n}\n"},
    ),
    ("total", {"a.h": "int §(void);\n#define SUM §()\n", "a.c": "int §(void) { return s->total; }\n"}),
]


def spelled(files, name):
    return {path: text.replace("§", name) for path, text in files.items()}


def rename(root, files, old, new, within=()):
    write_files(root, files)
    return renamed(Workspace(root), old, new, within)


@pytest.mark.parametrize(("old", "files"), PROJECTS)
def test_the_name_changes_and_what_only_shares_its_spelling_stays(workspace, old, files):
    marked = {path: text for path, text in files.items() if "§" in text}
    assert rename(workspace, spelled(files, old), old, "fresh") == spelled(marked, "fresh")


def test_a_shorthand_property_keeps_its_key(workspace):
    files = {"a.js": "function f(total) { return { total }; }\n"}
    assert rename(workspace, files, "total", "sum") == {
        "a.js": "function f(sum) { return { total: sum }; }\n"
    }


def test_within_limits_it_and_links_binaries_and_settings_are_skipped(workspace):
    files = dict.fromkeys(["a.py", "src/b.py", "src/c.py", ".agent-tui.toml"], "a_b = 1\n") | {
        "bin": b"a_b\0"
    }
    (workspace / "link.py").symlink_to("a.py")
    assert [*rename(workspace, files, "a_b", "c")] == ["a.py", "src/b.py", "src/c.py"]
    assert [*rename(workspace, files, "a_b", "c", ["./src"])] == ["src/b.py", "src/c.py"]


def test_a_name_that_is_also_imported_as_a_module_is_refused(workspace):
    files = {"shop/total.py": "def total(): pass\n", "a.py": "from shop import total\ntotal.total()\n"}
    with pytest.raises(ToolError, match="total is a module"):
        rename(workspace, files, "total", "fresh")


def test_a_rename_that_was_begun_can_be_finished(workspace):
    files = {"a.py": "def add_all(): pass\nadd_up()\n"}
    assert rename(workspace, files, "add_up", "add_all") == {"a.py": "def add_all(): pass\nadd_all()\n"}


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        ("a = 1", "a", "b c", "not an identifier"),
        ("a = 1", "a", "class", "keyword"),
        ("a = 1", "a", "a", "the same"),
        ("subtotal = 'total'", "total", "b", "Nothing in the project is named total"),
        ("a = 1\ndef b(): pass", "a", "b", "b is already in use at a.py:2"),
        ("def total(x):\n    return sum(x)", "total", "sum", "already in use"),
        ("a = 1\ndef f(b):\n    return a + b", "a", "b", "already in use"),
        ("def f(a, b): pass", "a", "b", "already in use"),
        ("class K:\n    def a(self): pass\n    def b(self): pass", "a", "b", "already in use at a.py:3"),
        ("class K:\n    def get(self):\n        return self.rows.get(1)", "get", "b", "a.py:3 may be theirs"),
        (
            "import httpx\nclass K:\n    body = 1\nr = httpx.get(1)\nr.body",
            "body",
            "b",
            "r at a.py:5 comes from",
        ),
        ("import json\njson.loads('1')", "json", "b", "is a module"),
        ("def total(:\n    pass", "total", "b", "syntax error"),
    ],
)
def test_what_cannot_be_done_safely_is_refused_with_the_cause(workspace, text, old, new, cause):
    with pytest.raises(ToolError, match=cause):
        rename(workspace, {"a.py": text}, old, new)


@given(st.sampled_from([PLAIN_FUNCTION, PLAIN_FIELD]), st.data())
def test_renaming_there_and_back_restores_every_file(project, data):
    names = st.from_regex(r"zq[a-z]{0,4}", fullmatch=True)
    old, new = data.draw(st.lists(names, min_size=2, max_size=2, unique=True))
    new += data.draw(st.sampled_from(["", "_x", "Y", "2"]))
    before = spelled(project, old)
    with tempfile.TemporaryDirectory() as folder:
        there = before | rename(Path(folder), before, old, new)
        assert there == spelled(project, new)
        assert there | rename(Path(folder), there, new, old) == before
