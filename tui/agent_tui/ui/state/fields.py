"""A form's fields, and the values that their texts stand for."""

import json
from typing import Any, NamedTuple

_EXAMPLES = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "yes or no",
    "array": "a, b or a JSON list",
    "object": 'JSON, such as {"key": "value"}',
}
_PYTHON: dict[str, tuple[type, ...]] = {
    "integer": (int,),
    "number": (int, float),
    "array": (list,),
    "object": (dict,),
}
_BOOLEANS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}


class FormField(NamedTuple):
    name: str
    label: str
    type: str = ""  # a JSON Schema type; empty for any
    hint: str = ""
    required: bool = False
    default: str = ""
    options: tuple[Any, ...] = ()
    item_type: str = "string"

    @property
    def expected(self) -> str:
        return (
            "one of " + ", ".join(map(str, self.options))
            if self.options
            else _EXAMPLES.get(self.type, "text or JSON")
        )

    def parse(self, text: str) -> Any:
        """Raises `ValueError`, in words for the user."""
        text = text.strip()
        if self.options:
            value = next((option for option in self.options if str(option).lower() == text.lower()), None)
        elif self.type == "string":
            value = text
        elif self.type in ("integer", "number") and text.isdecimal():
            value = int(text)  # which, unlike JSON, may start with a zero
        elif self.type == "boolean":
            value = _BOOLEANS.get(text.lower())
        elif self.type == "array" and not text.startswith("["):
            item = FormField(self.name, self.label, self.item_type)
            value = [item.parse(part) for part in text.split(",") if part.strip()]
        else:
            value = self._from_json(text)
        if value is None:
            raise ValueError(f"{self.label} needs {self.expected}.")
        return value

    def _from_json(self, text: str) -> Any:
        try:
            value = json.loads(text)
        except ValueError, RecursionError:
            value = text
        return value if type(value) in _PYTHON.get(self.type, (type(value),)) else None


REPAIR = [
    FormField("text", "Task", "string", "Make the tests pass."),
    FormField("test", "Command that must pass", "string", "The project's own test command"),
    FormField("files", "Files that may change", "array", "Found from the failure; or a.py, b.py"),
    FormField("max_attempts", "Attempts", "integer", "Rounds of feedback before it gives up"),
]


def from_schema(schema: dict[str, Any]) -> list[FormField]:
    fields = []
    for name, declared in schema.get("properties", {}).items():
        spec = _resolved(declared, schema)
        default = spec.get("default")
        fields.append(
            FormField(
                name,
                name,
                _type(spec),
                spec.get("description", ""),
                required=name in schema.get("required", ()),
                default=""
                if default is None
                else default
                if isinstance(default, str)
                else json.dumps(default),
                options=tuple(spec.get("enum", ())),
                item_type=_type(_resolved(spec.get("items"), schema)),
            )
        )
    return fields


def _type(spec: dict[str, Any]) -> str:
    kind = spec.get("type")
    return kind if isinstance(kind, str) else ""


def _resolved(spec: Any, root: dict[str, Any]) -> dict[str, Any]:
    """Looks through `X | None` and through a reference."""
    if not isinstance(spec, dict):
        return {}
    kinds = [kind for kind in spec.get("anyOf", ()) if kind != {"type": "null"}]
    spec = kinds[0] | spec if len(kinds) == 1 else spec
    return {**root.get("$defs", {}).get(spec.get("$ref", "").rpartition("/")[2], {}), **spec}
