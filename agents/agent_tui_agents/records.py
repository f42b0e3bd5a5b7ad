"""Rows that front ends list. Apart from the code that makes them, so that the screen loads none of it."""

from typing import NotRequired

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


class Changes(TypedDict):
    diff: str
    paths: list[str]  # the files that undoing changes
    kept: list[str]  # the files that it cannot take all the way back
    why_kept: NotRequired[dict[str, str]]
    by_command: NotRequired[list[str]]  # those of `paths` that the user may have saved while a command ran
