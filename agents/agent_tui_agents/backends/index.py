"""Ranks the workspace's passages with SQLite's full-text search. Only changed files are read again."""

import os
import re
import sqlite3
import time
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from agent_tui_agents.backends.disk import stamp, transaction
from agent_tui_agents.backends.listing import SETTLE_NS
from agent_tui_agents.backends.text import MAX_CONVERTED_BYTES, file_bytes, is_converted, scanned_text
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.context.wording import closest_lines
from agent_tui_agents.errors import ToolError

MAX_BYTES = 1_000_000
READING = 3  # goes up when the same bytes come to give another text, so that each file is read again
PASSAGE_LINES = 20
SHORTLIST = 10  # passages looked at for each one returned
ROWS_PER_FILE = 2**20  # a passage's row is its file's ID times this, plus its first line
LOCK_FILES = (".lock", "-lock.json", "-lock.yaml", ".min.js", ".min.css", ".map", ".svg")
SCHEMA = """
CREATE TABLE IF NOT EXISTS files (id INTEGER PRIMARY KEY, path TEXT UNIQUE, stamp TEXT);
CREATE VIRTUAL TABLE IF NOT EXISTS passages USING fts5(name, body, tokenize='porter unicode61');
"""
# These scripts join words, or words and particles, so they are indexed as pairs of characters.
UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
CAMEL_CASE = re.compile(r"[A-Z](?<=[a-z\d][A-Z])")
COMMON = re.compile("an?|and|are|do|does|for|how|in|is|it|of|on|or|the|this|to|what|where|which|who|why|with")


class Passage(NamedTuple):
    path: str
    line: int
    text: str


def searchable(text: str) -> str:
    if not text.isascii():
        text = UNSPACED.sub(pairs, unicodedata.normalize("NFKC", text))
    return CAMEL_CASE.sub(r" \g<0>", text)


def pairs(run: re.Match[str]) -> str:
    return f" {' '.join(run[0][n : n + 2] for n in range(len(run[0])))} "


def terms(query: str) -> list[str]:
    words = re.findall(r"[^\W_]+", searchable(query[:1000]).lower())
    # The last character of a run is indexed alone, but says little beside the pair that ends with it.
    words = [
        w
        for n, w in enumerate(words)
        if not (n and len(w) == 1 and UNSPACED.match(w) and words[n - 1][1:] == w)
    ]
    return list(dict.fromkeys([word for word in words if not COMMON.fullmatch(word)] or words))[:32]


def search(
    workspace: Workspace, query: str, count: int, length: int, show: Callable[[str], None]
) -> list[Passage]:
    """The best passages, each cut to about `length` characters around its best line."""
    words, rows = terms(query), ranked_rows(workspace, query, count * SHORTLIST, show)
    files = {path: lines_of(workspace, path) for path in {path for path, _ in rows}}
    best = reranked(query, rows, files)[:count]
    found = [excerpt(path, files[path], start, query, words, length) for path, start in best]
    return [passage for passage in found if passage.text]


def best_files(workspace: Workspace, query: str, count: int) -> list[str]:
    rows = ranked_rows(workspace, query, count * SHORTLIST, lambda progress: None)
    return list(dict.fromkeys(path for path, _ in rows))[:count]


def ranked_rows(
    workspace: Workspace, query: str, count: int, show: Callable[[str], None]
) -> list[tuple[str, int]]:
    """The path and first line of the best passages."""
    if not (words := terms(query)):
        raise ToolError("The query has no words. Give a few keywords, or use grep for symbols.")
    match = " OR ".join(f'"{word}"' + "*" * (len(word) == 1 and not word.isascii()) for word in words)
    with transaction(workspace.cache / "search.db", SCHEMA) as database:
        refresh(database, workspace, show)
        ranked = "SELECT rowid AS row, bm25(passages) AS score FROM passages(?) ORDER BY score LIMIT ?"
        return database.execute(
            f"SELECT path, row % {ROWS_PER_FILE} FROM ({ranked}) JOIN files ON id = row / {ROWS_PER_FILE} "
            "ORDER BY score",
            (match, count),
        ).fetchall()


def reranked(query: str, rows: list[tuple[str, int]], files: dict[str, list[str]]) -> list[tuple[str, int]]:
    """Full-text rank favours prose that repeats the words, so it is fused with each passage's best line."""
    lines = [
        (row, f"{line[:400]}  {row[0]}")
        for row in rows
        for line in files[row[0]][row[1] : row[1] + PASSAGE_LINES]
    ]
    closest = dict.fromkeys(lines[index][0] for index in closest_lines(query, [line for _, line in lines]))
    by_line = {row: rank for rank, row in enumerate(closest)}
    fused = {row: 1 / (2 + rank) + 1.5 / (2 + by_line.get(row, len(rows))) for rank, row in enumerate(rows)}
    return sorted(rows, key=lambda row: -fused[row])


def largest(path: str) -> int:
    """The size up to which a file is read without being named."""
    return MAX_CONVERTED_BYTES if is_converted(path) else MAX_BYTES


def lines_of(workspace: Workspace, path: str) -> list[str]:
    place = workspace.root / path
    with suppress(OSError, ToolError):
        if not place.is_symlink():
            return scanned_text(path, file_bytes(place, path, largest(path))).split("\n")[:ROWS_PER_FILE]
    return []


def refresh(database: sqlite3.Connection, workspace: Workspace, show: Callable[[str], None]) -> None:
    known = dict(database.execute("SELECT path, stamp FROM files"))
    top, settled, fresh = os.path.join(workspace.root, ""), time.time_ns() - SETTLE_NS, []
    for path in workspace.readable_files():
        try:
            status = os.lstat(top + path)
        except OSError:
            continue
        if known.get(path) == (mark := f"{READING} {stamp(status)}"):
            del known[path]
        elif status.st_size <= largest(path) and not path.endswith(LOCK_FILES):
            fresh.append((path, mark if status.st_ctime_ns < settled else ""))
    if len(fresh) > 2000:
        show(f"Indexing {len(fresh):,} files. Later searches will be quick.\n")
    for path in known:
        first = database.execute("SELECT id FROM files WHERE path = ?", [path]).fetchone()[0] * ROWS_PER_FILE
        database.execute(
            "DELETE FROM passages WHERE rowid >= ? AND rowid < ?", (first, first + ROWS_PER_FILE)
        )
        database.execute("DELETE FROM files WHERE path = ?", [path])
    for path, mark in fresh:
        file = database.execute("INSERT INTO files VALUES (NULL, ?, ?)", (path, mark)).lastrowid or 0
        lines, name = lines_of(workspace, path), searchable(path)
        rows = (
            (file * ROWS_PER_FILE + start, name, searchable("\n".join(lines[start : start + PASSAGE_LINES])))
            for start in range(0, len(lines), PASSAGE_LINES)
        )
        database.executemany("INSERT INTO passages (rowid, name, body) VALUES (?, ?, ?)", rows)


def excerpt(path: str, lines: list[str], start: int, query: str, words: list[str], length: int) -> Passage:
    stems = [word[: max(4, len(word) - 3)] for word in words]

    def hits(text: str) -> int:
        text = searchable(text).lower()
        return sum(stem in text for stem in stems)

    numbers = [n for n in range(start, min(start + PASSAGE_LINES, len(lines))) if lines[n].strip()]
    if not numbers:
        return Passage(path, start + 1, "")
    closest = closest_lines(query, [lines[n][:400] for n in numbers])
    first = numbers[closest[0]] if closest else max(numbers, key=lambda n: hits(lines[n]))
    if len(line := lines[first]) > length:
        pieces = (line[at : at + length] for at in range(0, len(line), length // 2))
        return Passage(path, first + 1, max(pieces, key=hits))
    for _ in range(3):
        if first and lines[first - 1].strip() and len(line) + len(lines[first - 1]) < length // 2:
            first -= 1
            line += lines[first]
    text = "\n".join(lines[first : first + PASSAGE_LINES])
    return Passage(
        path, first + 1, (text if len(text) <= length else text[: length + 1].rpartition("\n")[0]).rstrip()
    )
