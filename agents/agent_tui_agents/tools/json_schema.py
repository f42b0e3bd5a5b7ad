"""Reduces any JSON Schema to the part that a model server decodes under and `conform` checks."""

import json
import re
from typing import Any

from agent_tui_agents.models.schemas import Schema

MAX_DEPTH = 8
MAX_PARTS = 200  # of one argument: references can multiply a small schema many times over
CHOICES_SHOWN = 30
TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array", dict: "object"}
NULL: Schema = {"enum": [None]}
ANYTHING: Schema = {"anyOf": [*({"type": name} for name in TYPES.values()), NULL]}

Trail = tuple[object, ...]  # for each enclosing level, the `$ref` that led to it, or None


def first_sentence(description: object) -> str:
    text = description.strip()[:500] if isinstance(description, str) else ""
    return re.split(r"(?<=\.)\s|\n\s*\n", text)[0].replace("\n", " ")[:120]


def arguments(root: Schema) -> dict[str, tuple[Schema, bool]]:
    """Each argument's schema, and whether it is required. The tool's server checks what is left out."""
    top = _Reducer(root).resolve(root)
    found = {}
    for name, field in top.get("properties", {}).items():
        required = name in top.get("required", [])
        found[name] = _Reducer(root).field(field, required, ()), required
    return found


def outline(schema: Schema) -> str:
    """For a prompt, such as `[{name: string, size?: "s"|"m"}]`."""
    if schema.get("anyOf") == ANYTHING["anyOf"]:
        return "any"
    if "anyOf" in schema:
        return "|".join(map(outline, schema["anyOf"]))
    if "enum" in schema:
        choices = [json.dumps(choice, ensure_ascii=False) for choice in schema["enum"]]
        return "|".join(choices[:CHOICES_SHOWN]) + ("|…" if choices[CHOICES_SHOWN:] else "")
    if "items" in schema:
        return f"[{outline(schema['items'])}]"
    if "properties" in schema:
        fields = [
            labelled(name, part, name in schema["required"]) for name, part in schema["properties"].items()
        ]
        return f"{{{', '.join(fields)}}}"
    return str(schema["type"])


def labelled(name: str, schema: Schema, required: bool) -> str:
    return f"{name}{'' if required else '?'}: {outline(schema)}"


class _Reducer:
    def __init__(self, root: Schema) -> None:
        self._root, self._parts_left = root, MAX_PARTS

    def field(self, given: object, required: bool, trail: Trail) -> Schema:
        """One that may be left out has no need of null."""
        schema = self._reduce(given, trail)
        options = schema.get("anyOf", [])
        if not required and NULL in options and options != ANYTHING["anyOf"]:
            schema = _any_of([option for option in options if option != NULL])
        described = first_sentence(self.resolve(given).get("description"))
        return schema | {"description": described} if described else schema

    def resolve(self, given: object, depth: int = 0) -> Schema:
        """Follows `$ref` within the document, and joins the parts of `allOf`."""
        if not isinstance(given, dict) or depth > MAX_DEPTH:
            return {}
        parts = list(given.get("allOf", []))
        if "$ref" in given:
            parts.append(self._look_up(given["$ref"]))
        if parts and self._parts_left <= 0:
            return {}
        self._parts_left -= len(parts)
        joined: Schema = {}
        for part in [*(self.resolve(part, depth + 1) for part in parts), given]:
            properties = joined.get("properties", {}) | part.get("properties", {})
            required = part.get("required") if isinstance(part.get("required"), list) else []
            joined |= part | {"properties": properties, "required": joined.get("required", []) + required}
        return joined

    def _look_up(self, reference: str) -> object:
        if not reference.startswith("#"):
            return None
        target: Any = self._root
        try:
            for step in reference.split("/")[1:]:
                target = target[int(step) if isinstance(target, list) else step.replace("~1", "/")]
        except (LookupError, TypeError, ValueError):
            return None
        return target

    def _reduce(self, given: object, trail: Trail) -> Schema:
        self._parts_left -= 1
        if len(trail) > MAX_DEPTH or self._parts_left < 0:
            return ANYTHING
        schema = self.resolve(given)
        reference = schema.get("$ref")
        if reference and reference in trail:  # it contains itself
            return {"type": "object"} if schema.get("type") == "object" else ANYTHING
        trail = (*trail, reference)
        if choices := [schema["const"]] if "const" in schema else schema.get("enum"):
            types = {TYPES.get(type(choice)) for choice in choices}
            return {"enum": choices} | (
                {"type": types.pop()} if len(types) == 1 and None not in types else {}
            )
        options = schema.get("anyOf") or schema.get("oneOf")
        if options and not schema["properties"]:
            return _any_of([self._reduce(option, trail) for option in options])
        named = schema.get("type") or ("object" if schema.get("properties") else [])
        kinds = named if isinstance(named, list) else [named]
        return _any_of([self._of_type(kind, schema, trail) for kind in kinds])

    def _of_type(self, kind: str, schema: Schema, trail: Trail) -> Schema:
        if kind == "null":
            return NULL
        if kind not in TYPES.values():
            return ANYTHING
        if kind == "array" and "items" in schema and "prefixItems" not in schema:
            return {"type": kind, "items": self._reduce(schema["items"], trail)}
        # Where the choices add fields of their own, listing only the common ones would bar the rest.
        if kind == "object" and schema["properties"] and not {"anyOf", "oneOf"} & schema.keys():
            required = [name for name in schema["properties"] if name in schema["required"]]
            properties = {
                name: self.field(part, name in required, trail) for name, part in schema["properties"].items()
            }
            reduced: Schema = {"type": kind, "properties": properties, "required": required}
            if schema.get("additionalProperties", False) is not False or "patternProperties" in schema:
                reduced["additionalProperties"] = True
            return reduced
        return {"type": kind}


def _any_of(options: list[Schema]) -> Schema:
    if not options or ANYTHING in options:
        return ANYTHING
    flat = [inner for option in options for inner in option.get("anyOf", [option])]
    return flat[0] if len(flat) == 1 else {"anyOf": flat}
