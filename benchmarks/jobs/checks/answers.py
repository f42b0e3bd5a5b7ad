"""Checks of what the agent said."""

from checks.prose import is_korean, mentions


def says(*facts, turn=-1):
    return lambda outcome: mentions("".join(outcome.answers[turn:][:1]), facts)


def length(least, most=100_000):
    return lambda outcome: least <= len(outcome.answer.strip()) <= most


def in_korean(outcome):
    return is_korean(outcome.answer)


def shorter_than_before(outcome):
    return 0 < len(outcome.answer.strip()) < 0.9 * len(outcome.answers[0].strip())
