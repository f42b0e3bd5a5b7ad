"""Finds the workspace's files that a message is about."""

import re
from collections.abc import Sequence

FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]*[^\W\d]\w+\.[A-Za-z]{1,5}(?![A-Za-z0-9_(])")
# ASCII only, because Korean and Chinese attach their next word to a file's name.
_ASCII_PATH = re.compile(r"[\w./-]*\w\.\w+|[\w./-]+", re.ASCII)
_ANY_PATH = re.compile(r'"([^"\n]+)"|`([^`\n]+)`|([\w./-]+\.[A-Za-z0-9]+)')


def named_files(text: str, files: Sequence[str]) -> list[str]:
    """Files named by their path, or by a name that only one file has, in the order named."""
    names = ["".join(groups) for groups in _ANY_PATH.findall(text)] + _ASCII_PATH.findall(text)
    wanted: dict[str, list[str]] = {name.removeprefix("./").casefold(): [] for name in names}
    for path in files:
        key = path.casefold()
        for name in {key, key.rpartition("/")[2]}:
            if name in wanted and ("." in name or "/" in name or path.rpartition("/")[2] in names):
                wanted[name].append(path)
    found = ([path for path in paths if path.casefold() == name] or paths for name, paths in wanted.items())
    return list(dict.fromkeys(paths[0] for paths in found if len(paths) == 1))


def likely_files(text: str, files: Sequence[str], most: int) -> list[str]:
    """A short list for a model to choose from: paths that share words with `text`, then shallow ones."""
    terms = list({word.casefold() for word in re.findall(r"[^\W_]{3,}", text[:2000])})[:60]
    shared = re.compile("|".join(terms) or "$^")
    ranked = sorted(
        files, key=lambda path: (-len(set(shared.findall(path.casefold()))), path[0] == ".", path.count("/"))
    )
    return ranked[:most]
