"""Finds facts in a text, and tells its language."""

import re

CODE = re.compile(r"```.*?```|`[^`\n]*`|\[[^\]\n]*\]|\"[^\"\n]*\"", re.S)
LINE_NUMBER = re.compile(r"\.[a-z]+:\d+(?:[-–]\d+)?|\blines? \d+(?:[-–]\d+)?|\d+\s*(?:번째 줄|行目)", re.I)


def grouped(whole):
    return f"{whole:,}".replace(",", r"[,.' \u00a0\u202f]?")


def number(value):
    """A pattern for a number in its usual spellings: 12500, 12,500, 12.500, 12500.0 or 1만 2500."""
    whole, _, fraction = str(value).partition(".")
    fraction = fraction.rstrip("0")
    spellings = [grouped(int(whole)) + (f"[.,]{fraction}0*" if fraction else "(?:[.,]0{1,2})?")]
    myriads, rest = divmod(int(whole), 10_000)
    if not fraction and int(whole) >= 1000:
        start = rf"{grouped(myriads)}\s?[만万]\s?" if myriads else ""
        spellings.append(start + (grouped(rest) if rest else r"(?!\s?\d)"))
        if rest and rest % 1000 == 0:
            spellings.append(rf"{start}{rest // 1000}\s?[천千]")
    return rf"(?<!\d)(?<!\d[.,])(?:{'|'.join(spellings)})(?![.,]?\d)"


def mentions(text, facts):
    """A fact is a number or a regular expression. The line number of a citation is not a fact."""
    text = LINE_NUMBER.sub(" ", text)
    return all(re.search(fact if isinstance(fact, str) else number(fact), text, re.I) for fact in facts)


def is_korean(text):
    """Code, quotations and names may be in English. A bare figure passes."""
    words = CODE.sub(" ", text).split()
    korean = sum(bool(re.search("[가-힣]", word)) for word in words)
    english = sum(bool(re.fullmatch(r"[A-Za-z][a-z']+[.,:!?]?", word)) for word in words)
    return bool(text.strip()) and 2 * korean >= english
