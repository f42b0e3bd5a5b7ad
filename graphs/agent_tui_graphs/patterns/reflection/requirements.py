"""The requirements that code can check: counts, lengths, and words to use or avoid."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agent_tui_agents.context.syntax import scripts

_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+", re.MULTILINE)


def paragraphs(text: str) -> list[str]:
    """A heading is not a paragraph."""
    blocks = (block.strip() for block in re.split(r"\n\s*\n", text))
    return [block for block in blocks if block and not re.fullmatch(r"#+ .*|\*\*.*\*\*|Title:.*|-+", block)]


def count(text: str, unit: str) -> int:
    match unit:
        case "paragraph":
            return len(paragraphs(text))
        case "sentence":
            prose = re.sub(r"\b(Mr|Mrs|Ms|Dr|St|vs|e\.g|i\.e|a\.m|p\.m)\.", "", _BULLET.sub("", text))
            return max(1, len(re.findall(r"[.!?][\"”’')*]*(?=\s|$)|[。！？]", prose)))
        case "bullet":
            return len(_BULLET.findall(text))
        case "line":
            return sum(bool(line.strip()) for line in text.split("\n"))
        case "word":
            return len(_BULLET.sub("", text).split())
    return len(text.strip())


@dataclass(frozen=True)
class Count:
    unit: str
    least: int
    most: int | None

    def exceeded(self, text: str) -> bool:
        return self.most is not None and count(text, self.unit) > self.most

    def miss(self, text: str) -> str:
        found = count(text, self.unit)
        if self.least <= found <= (found if self.most is None else self.most):
            return ""
        wanted = f"at least {self.least}" if found < self.least else f"at most {self.most}"
        exact = f"exactly {self.least}" if self.least == self.most else wanted
        return f"It must have {exact} {self.unit}s, and it has {found}."


@dataclass(frozen=True)
class Wording:
    kind: str  # use, avoid, start or end
    phrase: str

    @property
    def forms(self) -> re.Pattern[str]:
        """`cat` is in "cats", and not in "catch"."""
        phrase = re.escape(self.phrase.rstrip(".!,"))
        return re.compile(rf"(?<![a-z]){phrase}(?:e?s|e?d|ing)?(?![a-z])", re.IGNORECASE)

    def miss(self, text: str) -> str:
        body, phrase = text.casefold().strip(' \n"“”*#.!'), self.phrase.casefold().rstrip(".!,")
        present = self.forms.search(text) is not None
        met, wanted = {
            "use": (present, "contain"),
            "avoid": (not present, "not contain"),
            "start": (body.startswith(phrase), "start with"),
            "end": (body.endswith(phrase), "end with"),
        }[self.kind]
        return "" if met else f'It must {wanted} "{self.phrase}".'


@dataclass(frozen=True)
class Language:
    name: str
    script: str  # empty for the Latin one, where code cannot tell the languages apart

    def miss(self, text: str) -> str:
        return f"It must be in {self.name}." if self.script and self.script not in scripts(text) else ""


@dataclass(frozen=True)
class Shorter:
    was: int  # characters

    def miss(self, text: str) -> str:
        return "" if len(text.strip()) <= 0.85 * self.was else "It must be clearly shorter."


Requirement = Count | Wording | Language | Shorter


def misses(text: str, wanted: Sequence[Requirement]) -> list[str]:
    return [miss for requirement in wanted if (miss := requirement.miss(text))]
