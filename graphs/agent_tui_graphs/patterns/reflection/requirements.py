"""The requirements in a request that code can check: counts, lengths, and words to use or avoid."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

_NUMBERS = {
    word: value
    for words in (
        "one two three four five six seven eight nine ten eleven twelve",
        "한 두 세 네 다섯 여섯 일곱 여덟 아홉 열",
        "一 两 三 四 五 六 七 八 九 十",
        "single",
    )
    for value, word in enumerate(words.split(), 1)
}
_UNITS = {
    "paragraph": r"paragraphs?|문단|단락|段落?",
    "sentence": r"sentences?|문장|句",
    "bullet": r"bullet(?:ed)?(?:[ -]points?|s)?|항목|要点",
    "line": r"lines?|줄|行",
    "word": r"words?|단어",
    "character": r"characters?|글자|자(?= ?이[내하상])|字",
}
_NUMBER = rf"\d{{1,4}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))}"
_COUNT = re.compile(
    r"(?:(?P<most>at most|no (?:more|longer) than|not exceed|up to|maximum(?: of)?|within|不超过|最多)"
    r"|(?P<under>under|fewer than|less than|below)"
    r"|(?P<least>at least|no (?:fewer|less) than|minimum(?: of)?|至少)"
    r"|(?P<over>more than|over)|(?P<exact>exactly))?\s*"
    rf"(?<![a-z\d第가-힣])(?:(?P<low>{_NUMBER})\s*(?:-|–|~|to|and|or)\s*)?(?P<count>{_NUMBER})"
    r"(?:[ -](?:short|long|brief|full|complete|numbered|rhyming))?[ -]?(?:개의? ?|个)?"
    rf"(?:{'|'.join(f'(?P<{unit}>{pattern})' for unit, pattern in _UNITS.items())})(?![a-z])"
    r"(?: ?(?P<or_less>or (?:fewer|less)|max|이내|이하|以内)| ?(?P<or_more>or more|이상|以上))?"
    r"(?P<each> (?:each|per|apiece)\b)?",
    re.IGNORECASE,
)
_QUOTE = r"""["“'‘]([^"“”'‘’\n]{1,80})["”'’]"""
_WORDING = re.compile(
    r"\b(?:(?P<avoid>(?:do not|don't|never|without|must not)\s+(?:\w+ )?(?:us|mention|includ|say|contain)\w*"
    r"|avoid\w*|without)|(?P<start>(?:start|begin|open)\w*(?: \w+)? with)"
    r"|(?P<end>(?:end|finish|clos)\w*(?: \w+)? with)|includ\w+|mention\w*|contain\w*|us(?:e|es|ing))"
    r"(?: (?:the|both|exact|words?|phrases?|terms?|sentence|line))*:? "
    rf"(?P<quotes>(?:{_QUOTE}[, ]*(?:and |or )?)+)",
    re.IGNORECASE,
)
_SCRIPTS = {"Korean": re.compile("[가-힣]"), "Chinese": re.compile(r"[\u4e00-\u9fff]")}
_OTHER_LANGUAGE = re.compile(r"어로|영문|번역|영작|语|語|[英日韩法德俄]文|翻译|[\u3040-\u30ff]")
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

    def miss(self, text: str) -> str:
        return "" if _SCRIPTS[self.name].search(text) else f"It must be in {self.name}."


Requirement = Count | Wording | Language


def requirements(request: str) -> list[Requirement]:
    request = request if len(request) < 4000 else f"{request[:2000]}\n{request[-2000:]}"
    return list(dict.fromkeys([*_counts(re.sub(r'"[^"\n]*"', "", request)), *_wordings(request)]))


def language_of(request: str) -> list[Language]:
    """Where its script tells, and it names no other. A small model slips into English."""
    latin = len(re.findall("[A-Za-z]", request))
    names = [name for name, script in _SCRIPTS.items() if len(script.findall(request)) > latin]
    return [] if _OTHER_LANGUAGE.search(request) else [Language(name) for name in names[:1]]


def misses(text: str, wanted: Sequence[Requirement]) -> list[str]:
    return [miss for requirement in wanted if (miss := requirement.miss(text))]


def _number(word: str) -> int:
    return int(word) if word.isdigit() else _NUMBERS[word.lower()]


def _counts(request: str) -> Iterator[Count]:
    for found in _COUNT.finditer(request):
        before = request[max(0, found.start() - 30) : found.start()]
        # These speak of a part of the text, or of another text.
        if found["each"] or re.search(
            r"\b((each|every)\b[^.,]*|first|last|these|those|add)\s*$", before, re.I
        ):
            continue
        unit, number = next(unit for unit in _UNITS if found[unit]), _number(found["count"])
        if found["low"]:
            yield Count(unit, _number(found["low"]), number)
        elif found["most"] or found["or_less"] or found["under"]:
            yield Count(unit, 0, number - bool(found["under"]))
        elif found["least"] or found["or_more"] or found["over"]:
            yield Count(unit, number + bool(found["over"]), None)
        elif unit in ("word", "character") and not found["exact"]:
            yield Count(unit, round(number * 0.8), round(number * 1.2))
        else:
            yield Count(unit, number, number)


def _wordings(request: str) -> Iterator[Wording]:
    for found in _WORDING.finditer(request):
        kind = next((kind for kind in ("avoid", "start", "end") if found[kind]), "use")
        yield from (Wording(kind, phrase) for phrase in re.findall(_QUOTE, found["quotes"]))
