"""One part of a request, as the guided steps see it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from typing_extensions import TypedDict

from agent_tui_agents.acting.fences import talks_on
from agent_tui_agents.acting.orders import search_words
from agent_tui_agents.acting.receipt import phrase
from agent_tui_agents.acting.turn import Working
from agent_tui_agents.context import piped
from agent_tui_agents.context.outline import Outline, Place
from agent_tui_agents.context.prompt import stack
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import VERBATIM, write
from agent_tui_agents.state import Message, Part
from agent_tui_graphs.patterns.checklist import open_part
from agent_tui_graphs.patterns.state import Given

REPEATED = 300  # characters of a request that are worth repeating below the material


class Attempt(TypedDict, total=False):
    text: str  # for the user
    call: str  # the model call that streamed it
    edits: dict[str, str]  # each file's whole new text
    base: dict[str, str]  # the hashes of those files on the disk
    before: str  # the first file as it was read
    commands: list[str]
    evidence: str
    warning: str
    failed: bool  # the text says why


class Setback(TypedDict, total=False):
    why: str
    final: bool  # no other method would help
    elsewhere: bool  # the fault lies in the place, not in the writing
    by_user: bool
    left: str  # the words of the request that `kept` has yet to meet


class State(Given, Working, total=False):
    ladder: list[str]  # the ways to try the job that are left, starting with this try's
    places: list[Place]
    listing: str  # of the places that the model chose among
    passed: list[Place]  # where it was tried in vain
    kept: dict[str, str]  # edits that did some of the job, for the next try to build on
    attempt: Attempt
    setback: Setback | None  # of this try
    setbacks: list[Setback]  # of the earlier ones
    position: int  # in the workspace's history, when the part began


class Miss(Exception):
    """This try did not do the job. The message is for the model's next try, and in the end for the user."""

    def __init__(self, why: str, *, final: bool = False, elsewhere: bool = False, by_user: bool = False):
        super().__init__(why)
        self.setback = Setback(why=why, final=final, elsewhere=elsewhere, by_user=by_user)
        self.update: dict[str, Any] = {}


@dataclass
class Job:
    state: State
    role: str
    think: bool

    @property
    def part(self) -> Part:
        part = open_part(self.state["parts"])
        assert part, "guided steps run only while a part is open"
        return part

    @cached_property
    def outline(self) -> Outline:
        return Outline(current().workspace, piped.tables(self.state) | self.state["kept"])

    @property
    def corrections(self) -> list[str]:
        return [setback["why"] for setback in self.state["setbacks"] if setback["by_user"]]

    @cached_property
    def request(self) -> str:
        return self.left or "\n".join([search_words(self.part), *self.corrections])

    @property
    def left(self) -> str:
        """Once some of the job is done, the model hears only of the rest, or it would do that part again."""
        notes = [setback["left"] for setback in self.state["setbacks"] if "left" in setback]
        return notes[-1] if notes and self.state["kept"] else ""

    @property
    def task(self) -> str:
        """For the model, below the material. The message itself is above, in the transcript."""
        text, english = self.part["text"], self.part["english"]
        if self.left:
            return self.left
        follows_up = sum(item["role"] == "user" for item in self.state["transcript"]) > 1
        if len(text) > REPEATED:
            return english
        if self.part["language"] != "English":  # a translation loses details, so the user's words come too
            own = self.part.get("foreign", text)
            return english if own == english or len(own) > REPEATED / 3 else f"{english} (I wrote: {own})"
        return f"{text} ({english})" if follows_up and text != english else text

    @property
    def temperature(self) -> float:
        misses = sum(
            not setback["by_user"] and not setback["elsewhere"] for setback in self.state["setbacks"]
        )
        return min(0.3 * misses, 0.7)

    def say(self, key: str, **values: object) -> str:
        return phrase(self.state, key, **values)

    def prompt(self, material: str, instruction: str) -> list[Message]:
        """What changes from one try to the next comes last, so that the material is read once."""
        notes = [f"I rejected a first try. {why}" for why in self.corrections]
        last = self.state["setbacks"][-1:]
        notes += [f"Avoid this fault: {s['why']}" for s in last if not s["by_user"] and not s["elsewhere"]]
        return stack(self.state, material, "\n".join([f"Task: {self.task}", *notes, instruction]))

    async def write_block(self, material: str, instruction: str, limit: int) -> str:
        """A reply that ends with its first code block."""
        reply = await write(
            self.role,
            self.prompt(material, instruction),
            limit=limit,
            temperature=self.temperature,
            options=VERBATIM,
            enough=talks_on,
            think=self.think,
        )
        if reply.cut:
            raise Miss("the reply was too long, and was cut off")
        if not reply.text.strip():
            raise Miss("the reply was empty")
        return reply.text

    def attempt(self, edits: dict[str, str]) -> Attempt:
        edits = self.state["kept"] | edits
        documents = {path: self.outline.document(path) for path in edits}
        base = {path: document.hash if document else "" for path, document in documents.items()}
        return Attempt(edits=edits, base=base)
