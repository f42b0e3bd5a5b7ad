import pytest

from agent_tui.ui.state.fields import from_schema

SCHEMA = {
    "properties": {
        "steps": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 3},
        "tone": {"$ref": "#/$defs/Tone"},
        "sizes": {"type": "array", "items": {"type": "number"}},
        "loud": {"type": "boolean"},
        "name": {"type": "string"},
        "extra": True,
    },
    "required": ["tone"],
    "$defs": {"Tone": {"enum": ["warm", "dry"]}},
}
FIELDS = {field.name: field for field in from_schema(SCHEMA)}


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("steps", " 04 ", 4),
        ("tone", "Dry", "dry"),
        ("sizes", "1, 2.5,", [1, 2.5]),
        ("sizes", "[1]", [1]),
        ("loud", "No", False),
        ("name", "12", "12"),
        ("extra", '{"a": 1}', {"a": 1}),
        ("extra", "plain words", "plain words"),
    ],
)
def test_text_becomes_the_declared_type(name, text, value):
    assert FIELDS[name].parse(text) == value


@pytest.mark.parametrize(
    ("name", "text"), [("steps", "1.5"), ("steps", "true"), ("tone", "x"), ("sizes", "a")]
)
def test_a_wrong_value_says_what_is_needed(name, text):
    with pytest.raises(ValueError, match=f"{name} needs"):
        FIELDS[name].parse(text)


def test_defaults_and_required_fields_are_read():
    assert (FIELDS["steps"].default, FIELDS["steps"].required, FIELDS["tone"].required) == ("3", False, True)
