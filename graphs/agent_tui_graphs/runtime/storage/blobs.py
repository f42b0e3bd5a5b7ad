"""Stores each large value once, so that a state which grows by a little takes only a little more room.

A value is MessagePack in which large parts are replaced by references. Long lists, dicts and strings become
trees of fixed fan-out, so appending rewrites one path of the tree. Nothing here builds an object.
"""

import sqlite3
from collections.abc import Callable
from hashlib import blake2b
from itertools import chain
from typing import Any

import ormsgpack
from ormsgpack import Ext

REFERENCE, LIST_PARTS, DICT_PARTS, TEXT_PARTS = 100, 101, 102, 103  # clear of LangGraph's extension types
INLINE_BYTES = 128
FAN_OUT = 16
TEXT_PART = 2048
KNOWN_LIMIT = 50_000

# Older releases, which a user's project may have, lack the second option.
PACKING = ormsgpack.OPT_NON_STR_KEYS | getattr(ormsgpack, "OPT_REPLACE_SURROGATES", 0)

OnObject = Callable[[int, Any], Any]


def fields_only(code: int, fields: Any) -> Any:
    return fields


def encode(value: Any) -> bytes:
    return ormsgpack.packb(value, option=PACKING)


def decode(data: bytes, hook: Callable[[int, bytes], Any]) -> Any:
    return ormsgpack.unpackb(data, ext_hook=hook, option=ormsgpack.OPT_NON_STR_KEYS)


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=16).digest()


def newest_reference(data: bytes) -> int:
    """The highest ID that packed `data` refers to itself, or 0. Raises ValueError if it cannot be read."""
    found = [0]

    def note(code: int, payload: bytes) -> None:
        if code == REFERENCE:
            found.append(int.from_bytes(payload))
        else:
            decode(payload, note)

    decode(data, note)
    return max(found)


class Blobs:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._known: dict[bytes, Any] = {}

    def forget(self) -> None:
        """After a rollback, what was remembered may not be in the database."""
        self._known.clear()

    def pack(self, value: Any) -> bytes:
        if len(self._known) > KNOWN_LIMIT:
            self.forget()
        return encode(self._shrink(value))

    def unpack(self, data: bytes, on_object: OnObject = fields_only) -> Any:
        """`on_object` says what stands in place of each of LangGraph's objects."""

        def expand(code: int, payload: bytes) -> Any:
            if code == REFERENCE:
                query = "SELECT data FROM blobs WHERE id = ?"
                return decode(self._database.execute(query, (int.from_bytes(payload),)).fetchone()[0], expand)
            parts = decode(payload, expand)
            if code == LIST_PARTS:
                return list(chain.from_iterable(parts))
            if code == DICT_PARTS:
                return dict(zip(*parts, strict=True))
            if code == TEXT_PARTS:
                return "".join(parts)
            return on_object(code, parts)

        return decode(data, expand)

    def _shrink(self, value: Any) -> Any:
        if isinstance(value, str):
            if len(value) > TEXT_PART:
                parts = [value[start : start + TEXT_PART] for start in range(0, len(value), TEXT_PART)]
                return Ext(TEXT_PARTS, encode(self._shrink(parts)))
            return value if len(value) < INLINE_BYTES else self._refer(value)
        if isinstance(value, dict):
            if len(value) > FAN_OUT:
                return Ext(DICT_PARTS, encode([self._shrink(list(value)), self._shrink([*value.values()])]))
            return self._refer({key: self._shrink(item) for key, item in value.items()})
        if isinstance(value, list | tuple):
            return self._shrink_list([self._shrink(item) for item in value])
        if isinstance(value, Encoded):
            return self._shrink_object(value)
        return self._refer(value) if isinstance(value, bytes) else value

    def _shrink_list(self, items: list[Any]) -> Any:
        if len(items) <= FAN_OUT:
            return self._refer(items)
        parts = [self._refer(items[start : start + FAN_OUT]) for start in range(0, len(items), FAN_OUT)]
        return Ext(LIST_PARTS, encode(self._shrink_list(parts)))

    def _shrink_object(self, value: "Encoded") -> Any:
        """Most objects in a state are unchanged since the last step, so they are not taken apart again."""
        key = bytes([value.code]) + digest(value.data)
        if key not in self._known:
            self._known[key] = Ext(value.code, encode(self._shrink(decode(value.data, Encoded))))
        return self._known[key]

    def _refer(self, value: Any) -> Any:
        data = encode(value)
        if len(data) < (INLINE_BYTES // 2 if isinstance(value, list | dict) else INLINE_BYTES):
            return value
        key = digest(data)
        if key not in self._known:
            row = self._database.execute("SELECT id FROM blobs WHERE hash = ?", (key,)).fetchone()
            insert = "INSERT INTO blobs (hash, data) VALUES (?, ?)"
            number = row[0] if row else self._database.execute(insert, (key, data)).lastrowid
            self._known[key] = Ext(REFERENCE, int(number or 0).to_bytes(4))
        return self._known[key]


class Encoded:
    """An object as LangGraph's serializer wrote it."""

    __slots__ = ("code", "data")

    def __init__(self, code: int, data: bytes) -> None:
        self.code, self.data = code, data
