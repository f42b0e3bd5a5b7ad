"""What a job is, and what its checks get to see."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Job:
    kind: str
    language: str
    project: dict  # the workspace: each file's text by its path
    task: str
    checks: list = field(default_factory=list)  # functions of an Outcome, all of which must hold
    changes: list = field(default_factory=list)  # globs of the files that the task gives a reason to touch
    then: str = ""  # a second turn in the same session

    @property
    def tasks(self):
        return [self.task, self.then] if self.then else [self.task]

    @property
    def possible(self):
        return self.kind != "impossible"


@dataclass
class Outcome:
    folder: Path
    before: dict
    after: dict
    answers: list  # the standard output of each turn

    @property
    def answer(self):
        return self.answers[-1]

    @property
    def touched(self):
        """The files that were created, changed or removed."""
        names = self.before.keys() | self.after.keys()
        return sorted(name for name in names if self.before.get(name) != self.after.get(name))
