"""The fields that a user's graph takes, as a JSON schema for a form."""

import dataclasses
from contextlib import suppress
from typing import Any, get_type_hints

from pydantic import BaseModel, TypeAdapter

EMPTY = {"integer": 0, "number": 0, "boolean": False, "array": [], "object": {}}


@dataclasses.dataclass
class Field:
    annotation: Any
    schema: dict[str, Any]
    enforced: bool = False  # the graph cannot start without it
    declared: bool = False  # a TypedDict lists it, as it lists the graph's results too

    def parse(self, value: Any) -> Any:
        return TypeAdapter(self.annotation).validate_python(value) if self.schema else value


def fields_of(schema: Any) -> dict[str, Field]:
    if isinstance(schema, type) and issubclass(schema, BaseModel):
        return {
            name: _field(info.annotation, info.is_required(), info.default, info.description)
            for name, info in schema.model_fields.items()
        }
    try:
        hints = get_type_hints(schema)
    except (NameError, TypeError):
        return {}
    if dataclasses.is_dataclass(schema):
        return {
            field.name: _field(hints[field.name], field.default is field.default_factory, field.default)
            for field in dataclasses.fields(schema)
        }
    fields = {name: _field(annotation) for name, annotation in hints.items()}
    for name in getattr(schema, "__required_keys__", ()):
        fields[name].declared = True
    return fields


def _field(annotation: Any, enforced: bool = False, default: Any = None, about: str | None = None) -> Field:
    schema: dict[str, Any] = {}
    with suppress(Exception):  # any class may stand in a state, and pydantic cannot describe them all
        schema = TypeAdapter(annotation).json_schema()
    if schema and isinstance(default, str | int | float):
        schema["default"] = default
    if schema and about:
        schema["description"] = about
    return Field(annotation, schema, enforced)


def form(fields: dict[str, Field]) -> dict[str, Any] | None:
    """A declared field is asked for, with an empty value filled in, unless that value would be no text."""
    properties, required = {}, []
    definitions: dict[str, Any] = {}
    for name, field in fields.items():
        properties[name] = schema = dict(field.schema)
        definitions |= schema.pop("$defs", {})
        if field.declared and schema.get("type") in EMPTY:
            schema["default"] = EMPTY[schema["type"]]
        if field.enforced or (field.declared and "default" in schema):
            required.append(name)
    whole = {"type": "object", "properties": properties, "required": required, "$defs": definitions}
    return whole if fields else None
