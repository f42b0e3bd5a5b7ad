import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends import splicing

FORMS = {
    "a.py": ("def {}():\n    return {}\n", "\n\n"),
    "a.js": ("function {}() {{\n  return {};\n}}\n", "\n"),
    "a.rs": ("fn {}() -> i32 {{\n    {}\n}}\n", "\n"),
}
PATHS = st.sampled_from(list(FORMS))
NAMES = st.lists(st.sampled_from(["one", "two", "three", "four"]), min_size=2, unique=True)


def module(path, names, **results):
    form, gap = FORMS[path]
    return gap.join(form.format(name, results.get(name, 0)) for name in names)


@given(PATHS, NAMES, st.integers(0))
def test_replacing_or_removing_a_function_leaves_the_others(path, names, index):
    text, name = module(path, names), names[index % len(names)]
    old = splicing.pieces(path, text)[names.index(name)]
    (new,) = splicing.written(path, module(path, [name], **{name: 7}))
    assert splicing.replaced(text, old, new, keep_docstring=False) == module(path, names, **{name: 7})
    assert splicing.removed(text, old.definition) == module(path, [each for each in names if each != name])


@given(PATHS, NAMES)
def test_a_new_function_follows_the_others(path, names):
    (new,) = splicing.written(path, module(path, ["fresh"]))
    assert splicing.inserted(path, module(path, names), new, None) == module(path, [*names, "fresh"])


def test_a_method_keeps_its_indent_comment_decorator_and_docstring():
    text = 'class A:\n    # Why.\n    @cache\n    def f(self):\n        """What."""\n        return 1\n'
    (new,) = splicing.written("a.py", "def f(self):\n    return 2\n")
    old = splicing.pieces("a.py", text)[-1]
    assert splicing.replaced(text, old, new, keep_docstring=False) == text.replace("1", "2")


@pytest.mark.parametrize(
    "rewrite", ["port = 80\ntimeout = 60\ndebug = no", "timeout = 60", "timeout = 60\ndebug  = no"]
)
def test_a_rewrite_keeps_the_indent_and_the_lines_that_it_left_out(rewrite):
    old = ["  port = 80", "  timeout = 30", "  debug = no"]
    assert splicing.fitted(old, rewrite, may_drop=False) == ["  port = 80", "  timeout = 60", "  debug = no"]


def test_blank_lines_stay_when_no_line_came_or_went():
    assert splicing.with_old_spacing(["a = 1", "", "", "run()"], ["a = 2", "run()"]) == [
        "a = 2",
        "",
        "",
        "run()",
    ]
