import ast
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends.definitions import Definition, definitions, is_code, syntax_problem

PYTHON = '''\
LIMIT = 3  # not about Shelf
# Holds things.
@final
class Shelf:
    # In cm.
    width: int = 1

    @cached
    async def put(
        self,
    ):  # type: ignore
        """Stores it.
        Gently."""
        def local(): pass
        count = 1

try:
    def fast(): pass
except ImportError:
    LOW, HIGH = 1, 2
'''
SOURCES = {
    "a.py": (PYTHON, "LIMIT Shelf Shelf.width Shelf.put fast LOW HIGH"),
    "a.js": (
        "export const add = (a) => {\n  const local = 1;\n};\nlet n = 0;\n"
        "class Box {\n  size = 1;\n  open() {}\n}\nexports.shut = function () {};\n",
        "add n Box Box.size Box.open shut",
    ),
    "a.ts": (
        "interface Item {\n  price: number;\n}\ntype Id = string;\nenum Size { Big = 1 }\n"
        "export function cast(x: unknown) {\n  return <Id>x;\n}\n",
        "Item Item.price Id Size Size.Big cast",
    ),
    "a.tsx": ("export const Page = () => <p>Hi</p>;\n", "Page"),
    "a.go": (
        "package a\n\nconst (\n\tLow = 1\n\tHigh = 2\n)\n\ntype Shelf[T any] struct {\n\tsize int\n}\n\n"
        "func (s *Shelf[T]) Put() {\n\tvar local = 1\n}\n",
        "Low High Shelf Shelf.size Shelf.Put",
    ),
    "a.rs": (
        "const MAX: u8 = 1;\nstruct Shelf;\nimpl<T> Store for Shelf<T> {\n    fn put(&self) {}\n}\n"
        "mod tests {\n    fn works() {}\n}\n",
        "MAX Shelf Shelf Shelf.put works",
    ),
    "A.java": (
        "class Shelf {\n  int size;\n  Shelf() {}\n  void put() {\n    int local;\n  }\n}\n",
        "Shelf Shelf.size Shelf.Shelf Shelf.put",
    ),
    "a.c": (
        "#define MAX 3\nint declared(void);\ntypedef struct {\n  int size;\n} Shelf;\n"
        "static char *names[MAX];\nstatic int *\nput(void)\n{\n  int local;\n}\n",
        "MAX Shelf Shelf.size names put",
    ),
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_language_gives_its_definitions_and_no_locals(path):
    text, titles = SOURCES[path]
    assert [found.title for found in definitions(path, text)] == titles.split()
    assert is_code(path) and not syntax_problem(path, text)
    assert "line" in syntax_problem(path, text + ") ( {\n")


def test_a_range_takes_in_what_stands_above_and_the_body_follows_the_docstring():
    assert definitions("a.py", PYTHON)[:5] == [
        Definition("LIMIT", "value", "", start=0, end=1, head=0, body=0),
        Definition("Shelf", "class", "", start=1, end=15, head=3, body=4),
        Definition("width", "value", "Shelf", start=4, end=6, head=5, body=5),
        Definition("put", "function", "Shelf", start=7, end=15, head=8, body=13),
        Definition("fast", "function", "", start=17, end=18, head=17, body=17),
    ]
    rust = "// Apart.\n\n/// Docs.\n#[inline]\npub fn put()\n{\n    go();\n}\n"
    assert definitions("a.rs", rust) == [Definition("put", "function", "", start=2, end=8, head=4, body=6)]


@pytest.mark.parametrize(
    "broken",
    ["def b(x)\n    y = 1", "def b(x:\n    y = 1", "def b(x):\n    y = f(1,", "def b(x):\n    y = 'a"],
)
def test_a_syntax_error_hides_no_python_definition(broken):
    before = 'def a():\n    return """\ndef no(): pass"""'
    text = f"{before}\n{broken}\n\nclass C:\n    def d(self):\n        z = 1\n"
    found = [(one.title, one.start, one.end) for one in definitions("a.py", text)]
    assert found == [("a", 0, 3), ("b", 3, 5), ("C", 6, 9), ("C.d", 7, 9)]


def test_other_files_define_nothing_but_json_and_toml_are_checked():
    assert (definitions("a.md", PYTHON), is_code("a.json"), syntax_problem("a.md", "(")) == ([], False, "")
    assert "line 2" in syntax_problem("a.json", "{\n,}") and "line 1" in syntax_problem("a.toml", "a = =\n")


def test_a_grammar_is_loaded_only_for_a_file_in_its_language():
    code = (
        "import sys; from agent_tui_agents.backends.definitions import definitions; definitions('a.go', '');"
        "print(*(name for name in sys.modules if name.startswith('tree_sitter_') and '.' not in name))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "tree_sitter_go\n"


@pytest.mark.parametrize("path", SOURCES)
@given(st.data())
def test_ranges_stay_in_order_and_inside_any_text(path, data):
    pieces = st.sampled_from(SOURCES[path][0].splitlines(keepends=True)) | st.text(max_size=5)
    text = "".join(data.draw(st.lists(pieces, max_size=30)))
    lines = text.removesuffix("\n").split("\n")
    for found in definitions(path, text):
        assert 0 <= found.start <= found.head <= found.body <= found.end <= len(lines)
        assert found.head < found.end and found.name in lines[found.head]


def nested(inner):
    openings = ["def f(a):", "@wrap\nasync def 함수(\n    a,\n):", "class K:", "if a:"]
    blocks = st.tuples(st.sampled_from(openings), st.lists(inner, min_size=1, max_size=3).map("\n\n".join))
    return blocks.map(lambda block: f"{block[0]}\n{indented(block[1])}")


def indented(text):
    return "\n".join(f"    {line}" for line in text.split("\n"))


def ranges_by_ast(parent):
    for node in parent.body:
        if isinstance(node, ast.If):
            yield from ranges_by_ast(node)
        elif not isinstance(node, ast.Pass):
            yield (
                min(part.lineno for part in [node, *getattr(node, "decorator_list", [])]) - 1,
                node.end_lineno,
            )
            if isinstance(node, ast.ClassDef):
                yield from ranges_by_ast(node)


@given(st.recursive(st.sampled_from(["pass", "x = 'é'", "y = [\n    1,\n]"]), nested, max_leaves=12))
def test_python_ranges_agree_with_pythons_own_parser(text):
    assert [(one.start, one.end) for one in definitions("a.py", text)] == [*ranges_by_ast(ast.parse(text))]
