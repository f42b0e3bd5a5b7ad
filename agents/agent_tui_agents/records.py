"""Rows that front ends list. Apart from the code that makes them, so that the screen loads none of it."""

from typing_extensions import TypedDict


class ModelRow(TypedDict):
    name: str
    size: int
    parameters: str
    remote: bool


class MemoryFile(TypedDict):
    scope: str
    path: str
    text: str
