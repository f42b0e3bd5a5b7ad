"""The developer's candidates for one attempt, the cheapest and likeliest first."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from agent_tui_agents.context.prompt import assistant, stack
from agent_tui_agents.models import chat
from agent_tui_agents.models.continuation import continuing, render
from agent_tui_agents.models.model import Model
from agent_tui_agents.state import Message
from agent_tui_graphs.patterns.repair import prompts, rewrites
from agent_tui_graphs.patterns.repair.locate import Suspect, code_of, failing_tests, suspects
from agent_tui_graphs.patterns.repair.project import Edits, Project
from agent_tui_graphs.patterns.repair.regions import indent_of, line_span
from agent_tui_graphs.patterns.repair.screening import digest, is_sound
from agent_tui_graphs.patterns.repair.slips import slips
from agent_tui_graphs.patterns.repair.state import Inquiry, Repair
from agent_tui_graphs.patterns.repair.token_scan import (
    Departure,
    Doubt,
    Predictor,
    extend,
    leading,
    scan,
    swap,
)

ROLE = "developer"
STRETCH = 900  # characters that are scanned before their doubts are tried
NEW_CODE_PER_ATTEMPT = 1200
SWAPS, DEPARTURES = 4, 3  # on the first visit to a stretch; each later one doubles the swaps
GLANCE = 2, 1
DEPARTURE_TOKENS = 60
SLIP_SUSPECTS, MOST_SLIPS, SLIP_SECONDS = 3, 30, 15
NEW_CODE_TOKENS = 200  # that a rewrite may add


class Candidate(NamedTuple):
    edits: Edits
    why: str
    blind: bool = False  # no model chose it, so it counts only if the command then passes


@dataclass(frozen=True)
class Stretch:
    """Some lines of a suspect, by their offsets in its file's text."""

    suspect: Suspect
    text: str
    start: int
    end: int

    @property
    def code(self) -> str:
        return self.text[self.start : self.end]

    @property
    def rest(self) -> str:
        """To the end of the definition."""
        return self.text[self.start : self.suspect.region.end]

    def candidate(self, rest: str, why: str) -> Candidate:
        text = self.text[: self.start] + rest + self.text[self.suspect.region.end :]
        return Candidate({self.suspect.path: text}, why)

    def explain(self, doubt: Doubt) -> str:
        at = self.start + doubt["at"] + indent_of(doubt["found"])
        expected, found = doubt["expected"].strip(), doubt["found"].strip()
        wish = f"expected `{expected}` instead of `{found}`" if expected and found else "expected other code"
        if found and self.rest.startswith(doubt["expected"], doubt["at"] + len(doubt["found"])):
            wish = f"did not expect `{found}`"
        line = self.text.count("\n", 0, at) + 1
        return f"The model {wish} at {self.suspect.path}:{line}."


class Developer:
    def __init__(self, state: Repair, project: Project, model: Model) -> None:
        self.state, self.project, self.model = state, project, model
        self.failure = state["failure"]
        self.inquiries = dict(state["inquiries"])
        self.satisfied = False  # set from outside, once a candidate has made progress
        editable = project.editable(state["command"])
        self.suspects = suspects(project, editable, state["task"], self.failure)
        self.tests = failing_tests(project, self.failure, editable) if self.failure else []
        self._opening = ""
        self._allowance = NEW_CODE_PER_ATTEMPT

    async def candidates(self) -> AsyncGenerator[Candidate]:
        """After the slips, the likeliest code is scanned and then rewritten, unless code is missing."""
        self._opening = await render(self.model, stack(self.state, prompts.situation(self.state)))
        failure, attempt = self.failure, self.state["attempt"]
        if not failure or not self._opening or (failure["missing"] and not self.suspects[0].line):
            ways = [self._rewrites(3), self._doubts()]
        elif failure["missing"] or failure["kind"] == "import":
            ways = [self._imports(), self._rewrites(1), self._doubts()]
        else:
            ways = [self._doubts(0, 1), self._rewrites(min(attempt, 2)), self._doubts(1)]
        for way in (self._slips(), *ways):
            async for candidate in way:
                yield candidate

    async def _slips(self) -> AsyncIterator[Candidate]:
        """As many as can be tested in the time that a model takes over its first candidate."""
        if self.state["attempt"] > 1 or not self.failure or self.failure["kind"] != "assertion":
            return
        found = (each for suspect in self.suspects[:SLIP_SUSPECTS] for each in self._slips_in(suspect))
        for candidate in islice(found, min(int(SLIP_SECONDS / self.state["seconds"]), MOST_SLIPS)):
            yield candidate

    def _slips_in(self, suspect: Suspect) -> Iterator[Candidate]:
        text, region = self.project.text(suspect.path), suspect.region
        stretch = Stretch(suspect, text, region.body, region.end)
        for slip in slips(stretch.code):
            line = text.count("\n", 0, region.body + slip.at) + 1
            why = f"`{slip.meant}` replaces `{slip.found}` at {suspect.path}:{line}."
            candidate = stretch.candidate(slip.undone(stretch.code), why)
            if is_sound(candidate.edits, self.project, self.failure):
                yield candidate._replace(blind=True)

    async def _doubts(self, first: int = 0, last: int | None = None) -> AsyncIterator[Candidate]:
        """Each attempt goes deeper into the stretches that it knows, and takes in some new ones."""
        stretches = enumerate(self._stretches() if self._opening and self.failure else ())
        for rank, stretch in islice(stretches, first, last):
            key = digest(stretch.suspect.path + stretch.code)
            known = self.inquiries.get(key)
            if self.satisfied or (not known and self._allowance <= 0):
                return
            if not known:
                self._allowance -= len(stretch.code) + 100
                async with self._predictor(stretch) as predict:
                    known = Inquiry(
                        doubts=await scan(predict, stretch.rest, len(stretch.code)), visits=0, followed=0
                    )
            elif rank > 2 * self.state["attempt"]:
                continue
            # Most of the lesser suspects are innocent, so at first each gets only a glance.
            visits = known["visits"]
            swaps, departures = GLANCE if rank and not visits else (SWAPS * 2**visits, DEPARTURES)
            if not visits:  # where the model agrees with the code, it would only rephrase it
                departures = min(departures, sum(doubt["strength"] > 0 for doubt in known["doubts"]))
            self.inquiries[key] = known | {"visits": visits + 1, "followed": known["followed"] + departures}
            async for candidate in self._visit(stretch, known, swaps, departures):
                yield candidate

    async def _visit(
        self, stretch: Stretch, inquiry: Inquiry, most_swaps: int, departures: int
    ) -> AsyncIterator[Candidate]:
        doubts, visits = inquiry["doubts"], inquiry["visits"]
        swaps = (stretch.candidate(swap(stretch.rest, doubt), stretch.explain(doubt)) for doubt in doubts)
        sound = [candidate for candidate in swaps if is_sound(candidate.edits, self.project, self.failure)]
        for candidate in sound[:most_swaps]:
            yield candidate
        places = leading(doubts)
        for doubt in places[inquiry["followed"] :][:departures]:
            if self.satisfied:
                return
            start = stretch.rest[: doubt["at"]] + doubt["expected"]
            for rest in await self._depart(stretch, start, DEPARTURE_TOKENS, 0):
                yield stretch.candidate(rest, stretch.explain(doubt))
        for doubt in places[: min(visits, 3)]:
            start = stretch.rest[: max(stretch.rest.rfind("\n", 0, doubt["at"] + 1), 0)]
            for rest in await self._depart(stretch, start, 2 * DEPARTURE_TOKENS, 0.7):
                name = stretch.suspect.region.name or stretch.suspect.path
                yield stretch.candidate(rest, f"The model wrote this part of {name} afresh.")

    async def _depart(self, stretch: Stretch, start: str, limit: int, temperature: float) -> Iterable[str]:
        level = indent_of(stretch.text[stretch.suspect.region.head : stretch.end])
        departure = Departure(stretch.rest, start, level)
        async with self._predictor(stretch) as predict:
            await departure.follow(predict, limit, temperature)
        return departure.joinings()

    @asynccontextmanager
    async def _predictor(self, stretch: Stretch) -> AsyncIterator[Predictor]:
        before = stretch.text[stretch.suspect.region.start : stretch.start]
        opening = self._opening + prompts.leading_to(self.project, stretch.suspect) + before
        async with continuing(self.model, ROLE, opening) as call:
            yield call.tokens

    def _stretches(self) -> Iterator[Stretch]:
        for suspect in self.suspects:
            text, region = self.project.text(suspect.path), suspect.region
            start, end = line_span(text, suspect.line)
            if suspect.line and (start < region.body or region.end - region.body > STRETCH):
                above = text.rfind("\n", region.head, max(start - 1, 0))  # errors often show a line late
                yield Stretch(suspect, text, max(above, region.head), min(end, region.end))
            start = region.body
            while start < region.end:
                end = text.find("\n", start + STRETCH, region.end)
                end = region.end if end < 0 else end
                yield Stretch(suspect, text, start, end)
                start = end

    async def _imports(self) -> AsyncIterator[Candidate]:
        """Asked for a function, a small model forgets the import; so it is asked for that alone."""
        suspect = self.suspects[0]
        if name := self.failure and self.failure["missing"]:
            question = f"Write only the line that imports `{name}`."
            prompt = prompts.situation(self.state) + prompts.listing(self.project, [suspect]) + question
            reply = await chat.write(
                ROLE, stack(self.state, prompt), limit=40, enough=_has_block, think=False
            )
            for line in rewrites.import_lines(reply.text):
                text = rewrites.with_imports(self.project.text(suspect.path), [line])
                yield Candidate({suspect.path: text}, f"`{name}` was used but never imported.")

    async def _rewrites(self, count: int) -> AsyncIterator[Candidate]:
        missing = self.failure["missing"] if self.failure else ""
        for number in range(count):
            if self.satisfied:
                return
            shown = self._fitting()
            tests = self.tests if missing or not self._opening or not number else ()
            prompt = stack(self.state, prompts.request(self.state, self.project, shown, tests))
            temperature = min(0.8, 0.2 + 0.3 * (number + self.state["attempt"] - 1))
            reply = await self._reply(prompt, shown, number, temperature)
            for edits in rewrites.readings(reply, self.project, shown, missing):
                why = rewrites.rationale(reply) or f"The model rewrote part of {', '.join(edits)}."
                yield Candidate(edits, why)

    async def _reply(
        self, prompt: list[Message], shown: list[Suspect], number: int, temperature: float
    ) -> str:
        """Empty if it was cut off. The model is started inside the code block, or it would talk first."""
        if not self._opening:
            reply = await chat.write(ROLE, prompt, temperature=temperature, think=self.state["attempt"] > 1)
            return "" if reply.cut else reply.text
        focus = shown[number % len(shown)]
        text = prompts.fence(focus.path)
        if self.failure and self.failure["kind"] in ("assertion", "timeout"):
            text += self.project.text(focus.path)[focus.region.head : focus.region.body]
        limit = self.model.estimate(code_of(self.project, focus)) + NEW_CODE_TOKENS
        opening = await render(self.model, [*prompt, assistant(text)])
        async with (
            continuing(self.model, ROLE, opening) as call,
            aclosing(call.tokens("", limit, temperature)) as tokens,
        ):
            async for token in tokens:
                if _has_block(text := extend(text, token.text)):
                    return text
        return ""

    def _fitting(self) -> list[Suspect]:
        """As many suspects as the model can read in reasonable time, and always the first."""
        room = min(100 * 2 ** self.state["attempt"], self.model.window // 4)
        shown = self.suspects[:1]
        for suspect in self.suspects[1:]:
            if self.model.estimate(prompts.listing(self.project, [*shown, suspect])) <= room:
                shown.append(suspect)
        return shown


def _has_block(reply: str) -> bool:
    return reply.count("```") >= 2
