"""Something new: a function or method, a whole file, or text at the end of a document."""

import asyncio
import re

from agent_tui_agents.acting.fences import code_in, prose_in
from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.backends import splicing
from agent_tui_agents.backends.definitions import Definition, is_code
from agent_tui_agents.backends.splicing import Piece
from agent_tui_agents.context import syntax
from agent_tui_agents.context.outline import TEST_FILE, Place
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.models.chat import decide, write
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.agent import looking, python_names
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

CONTEXT = 600  # characters of the code beside which the new code will stand
LONGEST = 2048  # tokens
CONSTRUCTORS = ("__init__", "constructor", "new")
FILE_NAME = {"type": "string", "pattern": r"^[a-z][a-z0-9_]{1,30}\.[a-z]{1,4}$"}


async def look(job: Job) -> Update:
    """The first place is the class or file that gets the new code. The others are there to be read."""
    outline, files = job.outline, job.part["files"]
    if path := job.part["missing"][-1:]:
        return {"places": [outline.whole(path[0]), *await _sources(job)]}
    if files and not any(map(is_code, files)):
        return {"places": [outline.whole(files[-1])]}
    found = [
        (place, score)
        for place, score in await looking.ranked(job, ("function", "class", "value"), files)
        if files or not TEST_FILE.search(place["path"])
    ]
    spelled = files or syntax.code_names(job.part["text"]) or looking.named_in_request(job, found)
    if (job.part["action"] == "create_script" and not spelled) or not (found or files):
        name = await decide(job.role, stack(job.state, "Name a file for that, in JSON."), FILE_NAME)
        return {"places": [outline.whole(name), *await _sources(job)]}
    named = looking.named_in_request(job, found)
    home = await _home(job, found, named)
    return {"places": [home, *await asyncio.to_thread(_beside, job, home, found, named)]}


async def _sources(job: Job) -> list[Place]:
    """What a new file draws on."""
    outline = job.outline
    short = [outline.whole(path) for path in job.part["files"] if len(outline.text(path)) < 4 * CONTEXT]
    tables = [
        place | {"end": 4} for place in map(outline.whole, job.part["files"]) if place["kind"] == "table"
    ]
    named = looking.named_in_request(job, await looking.ranked(job, ("function", "class", "value")))
    whole = [place for place in short if place["kind"] != "table"]
    apart = [place for place in named if all(place["path"] != other["path"] for other in whole)]
    return [*tables, *whole, *(place for place in apart if len(outline.source(place)) < 4 * CONTEXT)]


async def _home(job: Job, found: looking.Ranked, named: list[Place]) -> Place:
    classes = [place for place in named if place["kind"] == "class"]
    if len(classes) == 1:
        return classes[0]
    homes: dict[tuple[str, str], tuple[Place, float]] = {}
    by_title = {(place["path"], place["title"]): place for place, _ in found}
    for place, score in found:
        owner = place["title"] if place["kind"] == "class" else place["title"].rpartition(".")[0]
        home = by_title.get((place["path"], owner)) or job.outline.whole(place["path"])
        homes.setdefault((home["path"], home["title"]), (home, score))
    for path in job.part["files"]:
        homes.setdefault((path, ""), (job.outline.whole(path), 0))
    likely, _ = await looking.choose(job, list(homes.values()), "should get the new code?")
    return likely[0][0]


def _beside(job: Job, home: Place, found: looking.Ranked, named: list[Place]) -> list[Place]:
    """The constructor, what the request names, and the neighbours most like what is wanted."""
    outline = job.outline
    if len(outline.source(home)) <= CONTEXT:
        return [
            home,
            *(place for place in named if place["path"] != home["path"] and place["kind"] != "class"),
        ]
    inside = [
        place
        for place, _ in found
        if place["path"] == home["path"]
        and place["title"].rpartition(".")[0] == home["title"]
        and place["kind"] != "class"
    ]
    first = [place for place in inside if place["title"].rpartition(".")[2] in CONSTRUCTORS]
    chosen = [place for place in named if place["kind"] != "class"]
    for place in (*first, *inside):
        size = sum(len("".join(looking.shown_lines(outline, each, True))) for each in (*chosen, place))
        if place not in chosen and size <= CONTEXT:
            chosen.append(place)
    return chosen or (first or inside)[:1]


async def act(job: Job) -> Attempt:
    home, *beside = job.state["places"]
    path, text = home["path"], job.outline.text(home["path"])
    shown = looking.material(job.outline, beside, brief=True)
    if is_prose(path):
        return await _text(job, path, shown)
    if not text.strip():
        instruction = f"Write the whole of {path}, in one code block and with nothing else."
        code = code_in(await job.write_block(shown, instruction, LONGEST))
        return job.attempt({path: python_names.completed(job, path, code, code)})
    if not is_code(path):
        instruction = f"Write only the lines to add to the end of {path}, in one code block."
        shown = looking.material(job.outline, [home | {"start": max(home["end"] - 30, 0)}], brief=True)
        return job.attempt(
            {path: f"{text.rstrip()}\n{code_in(await job.write_block(shown, instruction, LONGEST))}"}
        )
    what = f"new method of {home['title']}" if home["title"] else "new code"
    instruction = f"Reply with only the {what}, in one code block, with no docstring and no example."
    code = code_in(await job.write_block(shown, instruction, LONGEST))
    return job.attempt({path: python_names.completed(job, path, _with_new(job, home, code), code)})


def _with_new(job: Job, home: Place, code: str) -> str:
    path, text = home["path"], job.outline.text(home["path"])
    piece = looking.piece_at(job.outline, home)
    written = splicing.written(path, code, piece.lines[0] if piece else "")
    asked, added = syntax.words(job.request), 0
    for new in written:
        known = splicing.pieces(path, text)
        owner = _owner(home, new, known)
        title = f"{owner.name}.{new.definition.name}" if owner else new.definition.title
        if new.definition.owner and not owner and not path.endswith(".go"):
            continue  # it came in with its class, which is new
        if any(old.definition.title == title for old in known):
            continue
        if new.definition.kind != "value" or new.definition.name in asked or _is_used(new, written):
            text, added = splicing.inserted(path, text, new, owner), added + 1
    for new in written:  # a constructor may have gained a field for it
        for old in splicing.pieces(path, text):
            same = (old.definition.title, old.definition.kind) == (new.definition.title, "function")
            gained = same and set(map(str.strip, old.bare)) < set(map(str.strip, new.bare))
            if gained and (new.definition.name in CONSTRUCTORS or not added):
                text = splicing.replaced(text, old, new, keep_docstring=True)
                break
    if text == job.outline.text(path):
        raise Miss("the reply defined nothing new")
    return text


def _owner(home: Place, new: Piece, known: list[Piece]) -> Definition | None:
    """The class that a new definition goes into."""
    name = new.definition.owner
    if not name and home["path"].endswith(".py") and new.definition.kind == "function":
        takes_self = re.search(r"\(\s*(self|cls)\b", "".join(new.lines[:2]))
        decorated = any("method" in line or "property" in line for line in new.lead)
        name = home["title"] or "*" if takes_self or decorated else ""
    classes = [old.definition for old in known if old.definition.kind == "class"]
    matching = [each for each in classes if name in (each.name, "*")]
    return matching[-1] if matching and not home["path"].endswith(".go") else None


def _is_used(value: Piece, written: list[Piece]) -> bool:
    functions = (piece for piece in written if piece.definition.kind == "function")
    return any(value.definition.name in syntax.words("\n".join(piece.lines[1:])) for piece in functions)


async def _text(job: Job, path: str, shown: str) -> Attempt:
    old = job.outline.text(path)
    what = f"the text to add to the end of {path}" if old.strip() else f"the text of {path}"
    shown = "\n".join(filter(None, [shown, old[-4 * CONTEXT :]]))
    prompt = job.prompt(shown, f"Reply with only {what}.{in_their_language(job.state)}")
    reply = await write(job.role, prompt, limit=LONGEST, think=job.think)
    new = prose_in(reply.text).removeprefix(old.strip()).strip()
    if reply.cut or not new:
        raise Miss("the reply was cut off" if reply.cut else "the reply was empty")
    return job.attempt({path: f"{old.rstrip()}\n\n{new}\n".lstrip("\n")})
