"""Builds the JSON schemas that decisions are decoded under, and holds replies to them."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

Schema = dict[str, Any]

BOOLEAN: Schema = {"type": "boolean"}
LONGEST_STRING = 1500  # the server cannot compile a grammar for much more
_JSON_START = re.compile(r'[{\["]')
_DECODER = json.JSONDecoder(strict=False)
_TYPES: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}


def record(**properties: Schema) -> Schema:
    """The model writes the properties in this order."""
    return {"type": "object", "properties": properties, "required": list(properties)}


def one_of(choices: Iterable[Any]) -> Schema:
    return {"enum": list(choices)}


def words(longest: int, shortest: int = 0) -> Schema:
    longest = min(longest, LONGEST_STRING)
    return {"type": "string", "minLength": min(shortest, longest), "maxLength": longest}


def several(item: Schema, least: int, most: int) -> Schema:
    return {"type": "array", "items": item, "minItems": least, "maxItems": most}


def starts_as_json(text: str) -> bool:
    return _JSON_START.match(text.lstrip()) is not None


def read_value(text: str, schema: Schema) -> Any:
    """The one value in a reply that fits, even in a code fence or among words. Raises ValueError."""
    if "enum" in schema:
        for bare in (text.strip(), text.strip().strip("`*'.")):
            with suppress(ValueError):
                return conform(bare, schema)
    fitting, faults = [], []
    for value in _json_values(text):
        try:
            fitting.append(conform(value, schema))
        except ValueError as fault:
            faults.append(str(fault))
    if not fitting:
        raise ValueError(faults[0] if faults else "it was not JSON")
    if any(value != fitting[0] for value in fitting):
        raise ValueError("it held more than one answer")
    return fitting[0]


def _json_values(text: str) -> Iterator[Any]:
    with suppress(ValueError, RecursionError):
        yield _DECODER.decode(text)
        return
    position = 0
    while start := _JSON_START.search(text, position):
        try:
            value, position = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            position = start.end()
        else:
            yield value


def conform(value: Any, schema: Schema, name: str = "the reply") -> Any:
    """Not every server enforces the schema. Forgives a choice's letter case; raises ValueError."""
    if "anyOf" in schema:
        fitting, faults = [], []
        for option in schema["anyOf"]:
            try:
                fitting.append(conform(value, option, name))
            except ValueError as fault:
                faults.append(str(fault))
        if fitting:
            return value if value in fitting else fitting[0]  # another option may have dropped a field
        raise ValueError(min(faults, key=lambda fault: fault.startswith("tool ")))
    if "enum" in schema:
        if value in schema["enum"]:
            return value
        for choice in schema["enum"]:
            if str(choice).casefold() == str(value).strip().casefold():
                return choice
        raise ValueError(f"{name} cannot be {str(value)[:40]!r}")
    if not isinstance(value, _TYPES[schema["type"]]):
        raise ValueError(f"{name} must be of type {schema['type']}")
    if "items" in schema:
        if len(value) < schema.get("minItems", 0):
            raise ValueError(f"{name} needs {schema['minItems']} or more items")
        return [conform(item, schema["items"], name) for item in value[: schema.get("maxItems")]]
    if "properties" in schema:
        fitted = dict(value) if schema.get("additionalProperties") else {}
        for key, part in schema["properties"].items():
            if is_given(value, key, part):
                fitted[key] = conform(value[key], part, key)
            elif key in schema["required"]:
                raise ValueError(f"{key} is missing")
        return fitted
    return value


def is_given(values: dict[str, Any], key: str, schema: Schema) -> bool:
    """Models write null for what they mean to leave out, so it counts only where the schema allows it."""
    if values.get(key) is not None:
        return True
    return key in values and any(None in option.get("enum", []) for option in schema.get("anyOf", [schema]))
