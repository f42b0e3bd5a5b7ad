import json
from typing import Any, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import types
from pydantic import BaseModel, Field

from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.arguments import fit, signature
from agent_tui_agents.tools.mcp_servers import wrap


class Line(BaseModel):
    sku: str = Field(description="The code on the label. It has six letters.")
    size: Literal["s", "m"] | None = None


class Order(BaseModel):
    lines: list[Line]
    speed: Literal[1, 2]
    note: str | None
    extra: dict[str, int] = {}
    anything: Any = None


class Folder(BaseModel):
    name: str
    left: Folder | None = None
    inside: list[Folder] = []


def tool_for(schema):
    return wrap("shop", None, types.Tool(name="order", input_schema=schema))


def one_argument(schema, **root):
    return tool_for({"type": "object", "properties": {"x": schema}, "required": ["x"], **root})


ORDER = tool_for(Order.model_json_schema())


def test_items_nested_fields_and_choices_are_shown():
    assert signature(ORDER) == (
        'shop_order(lines: [{sku: string, size?: "s"|"m"}], speed: 1|2, note: string|null, '
        "extra?: object, anything?: any)"
    )
    assert (
        ORDER.params["lines"].schema["items"]["properties"]["sku"]["description"] == "The code on the label."
    )


def test_loose_arguments_are_fitted_and_wrong_ones_named():
    loose = {"lines": '[{"sku": "a", "size": "M"}]', "speed": "2", "note": None, "extra": None}
    assert fit(ORDER, loose) == {"lines": [{"sku": "a", "size": "m"}], "speed": 2, "note": None}
    with pytest.raises(ToolError, match="size cannot be 'xl'"):
        fit(ORDER, loose | {"lines": [{"sku": "a", "size": "xl"}]})


def test_null_may_stand_for_a_nested_field_that_is_left_out():
    args = {"lines": [{"sku": "a", "size": None}], "speed": 1, "note": ""}
    assert fit(ORDER, args)["lines"] == [{"sku": "a"}]


TEXT = {"type": "string"}


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"oneOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, {"b": "1"}),
        ({"allOf": [{"properties": {"a": TEXT}}, {"properties": {"b": TEXT}}]}, {"a": "1", "b": "2"}),
        ({"properties": {"a": TEXT}, "oneOf": [{"properties": {"b": TEXT}}]}, {"a": "1", "b": "2"}),
        ({"properties": {"a": TEXT}, "additionalProperties": {}}, {"a": "1", "more": 2}),
        ({"type": "array", "prefixItems": [{"type": "integer"}], "items": TEXT}, [1, "a"]),
        ({"type": ["string", "integer"]}, "007"),
        ({"$ref": "#/nowhere"}, {"a": [1]}),
        ({"$ref": "#/properties/x"}, 1),
        (True, None),
    ],
)
def test_a_valid_value_reaches_the_server_whole(schema, value):
    assert fit(one_argument(schema), {"x": value}) == {"x": value}


folders = st.recursive(
    st.just({"name": "leaf"}),
    lambda inner: st.fixed_dictionaries(
        {"name": st.text()}, optional={"left": inner, "inside": st.lists(inner)}
    ),
)


@given(folders)
def test_a_schema_that_refers_to_itself_stays_small_and_takes_any_depth(folder):
    tool = tool_for(Folder.model_json_schema())
    assert len(json.dumps([param.schema for param in tool.params.values()])) < 1500
    assert fit(tool, folder) == folder
