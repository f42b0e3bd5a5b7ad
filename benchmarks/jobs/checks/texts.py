"""Checks of the text in files."""

import re

from checks.prose import is_korean, mentions


def holds(name, *facts):
    return lambda outcome: name in outcome.after and mentions(outcome.after[name], facts)


def lacks(name, *facts):
    return lambda outcome: not any(mentions(outcome.after.get(name, ""), [fact]) for fact in facts)


def korean_file(name):
    return lambda outcome: is_korean(outcome.after.get(name, ""))


def composed(name, *facts):
    """The file is a text with these facts, and no mere copy of another file."""

    def check(outcome):
        text = outcome.after.get(name, "").strip()
        copied = any(text == other.strip() for other in outcome.before.values())
        return len(text) >= 30 and not copied and mentions(text, facts)

    return check


def appended(name, *facts):
    """The old text comes first, once, and what follows it has these facts."""

    def check(outcome):
        old, new = (" ".join(files.get(name, "").split()) for files in (outcome.before, outcome.after))
        added = new.removeprefix(old)
        return new.startswith(old) and old not in added and bool(added) and mentions(added, facts)

    return check


def lines_kept(name, *but):
    """Every old line is still there and in order, but for those that hold one of the given strings."""

    def check(outcome):
        old = [line for line in outcome.before[name].splitlines() if not any(part in line for part in but)]
        new = (line.strip() for line in outcome.after.get(name, "").splitlines())
        return all(line.strip() in new for line in old if line.strip())

    return check


def draft_saved(name):
    """The file holds what the first turn answered, give or take a title or a remark around it."""

    def check(outcome):
        draft = set(re.findall(r"\w+", outcome.answers[0]))
        saved = set(re.findall(r"\w+", outcome.after.get(name, "")))
        return bool(saved) and len(saved & draft) >= max(0.7 * len(saved), 0.4 * len(draft))

    return check
