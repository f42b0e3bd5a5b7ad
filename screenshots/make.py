"""Remakes the pictures in this folder from real runs.

    python screenshots/make.py MODEL [SCENE ...]

Needs an Ollama server (OLLAMA_HOST) that has MODEL, and the fonts DejaVu Sans Mono and Noto Sans CJK.
"""

import argparse
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from camera import save_film, save_still
from terminal import Spoilt, Terminal

USUAL, WIDE = (120, 35), (168, 44)
FRAME_MILLISECONDS = 300
SHOP = {
    "cart.py": '''TAX_RATE = 0.1


def subtotal(items):
    """The sum of price times quantity."""
    return sum(price + quantity for price, quantity in items)


def total(items):
    """The subtotal with tax, rounded to cents."""
    return round(subtotal(items) * (1 + TAX_RATE), 2)
''',
    "test_cart.py": """from cart import subtotal


def test_subtotal():
    assert subtotal([(5, 2), (3, 4)]) == 22
""",
}
PUZZLE = "We sell 12 mugs at $4 each and 5 plates at $6 each, then refund $9. What is left?"
WRITING = "Write two short paragraphs, under 60 words in all, announcing that our shop now opens on Sundays."
CHORES = (
    "In cart.py, change TAX_RATE to 0.2 and change price + quantity to price * quantity. Run `pytest -q`."
)
EDIT = "In cart.py, change TAX_RATE from 0.1 to 0.2."


@dataclass
class Studio:
    model: str
    folder: Path

    @contextmanager
    def app(self, *arguments: str, size: tuple[int, int] = USUAL) -> Iterator[Terminal]:
        with tempfile.TemporaryDirectory() as name:
            home = Path(name).resolve()
            (home / "shop").mkdir()
            for file, text in SHOP.items():
                (home / "shop" / file).write_text(text)
            with closing(Terminal(home, ["-m", self.model, *arguments], size)) as terminal:
                yield terminal

    def keep(self, terminal: Terminal, name: str) -> None:
        save_still(terminal.picture(), self.folder / f"{name}.png")
        print(f"{name}.png", flush=True)

    def keep_pane(self, terminal: Terminal, name: str, *keys: str) -> None:
        terminal.enter(f"/pane {name}")
        terminal.press(*keys)
        self.keep(terminal, name)


def overview(studio: Studio) -> None:
    """One supervisor session that fills the graph, reflection and tree panes."""
    with studio.app(size=WIDE) as terminal:
        for task, empty in ((PUZZLE, "Thoughts branch out"), (WRITING, "Drafts and critiques")):
            terminal.enter(task)
            terminal.finish()
            if empty in terminal.text:
                raise Spoilt(f"The supervisor gave this to another member: {task}")
        terminal.enter(EDIT)
        terminal.settle()
        terminal.press("\t", "\t", "backspace")
        studio.keep(terminal, "overview")


def approval(studio: Studio) -> None:
    """A film of one edit, with stills of its approval, the state, the graph and a model call."""
    with studio.app() as terminal:
        film = terminal.film = []
        terminal.enter(EDIT)
        terminal.settle()
        if not terminal.waiting:
            raise Spoilt(f"The model proposed no edit:\n{terminal.text}")
        studio.keep(terminal, "approval")
        terminal.finish()
        terminal.film = None
        save_film([*film, terminal.picture()], studio.folder / "run.gif", FRAME_MILLISECONDS)
        studio.keep_pane(terminal, "state")
        terminal.press("esc")
        studio.keep_pane(terminal, "graph", "left")
        terminal.press("enter")
        studio.keep(terminal, "inspector")


def pattern(graph: str, pane: str, task: str, *options: str) -> Callable[[Studio], None]:
    def scene(studio: Studio) -> None:
        with studio.app("-g", graph, *options, task) as terminal:
            terminal.finish()
            if "appear here" in terminal.text or "branch out here" in terminal.text:
                raise Spoilt(f"The pane stayed empty:\n{terminal.text}")
            studio.keep_pane(terminal, pane)

    return scene


SCENES = {
    "overview": overview,
    "approval": approval,
    "reflection": pattern("reflection", "reflection", WRITING),
    "tree": pattern("tree", "tree", PUZZLE),
    "plan": pattern("plan", "plan", CHORES),
    "tests": pattern("repair", "tests", "Make the test pass.", "--test", "pytest -q --tb=short"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("scenes", nargs="*", help=f"any of {', '.join(SCENES)}; by default, all")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent, help="the folder to write to")
    options = parser.parse_args()
    if unknown := set(options.scenes) - set(SCENES):
        parser.error(f"no scene {', '.join(unknown)}; choose from {', '.join(SCENES)}")
    options.out.mkdir(parents=True, exist_ok=True)
    spoilt = []
    for name in options.scenes or SCENES:
        try:
            SCENES[name](Studio(options.model, options.out))
        except Spoilt as reason:
            print(f"{name}: {reason}", flush=True)
            spoilt.append(name)
    if spoilt:
        raise SystemExit(f"Run these scenes again: {' '.join(spoilt)}")


if __name__ == "__main__":
    main()
