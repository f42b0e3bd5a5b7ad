"""A question: read, answer, and find each claim in what was read."""

import asyncio

from agent_tui_agents.acting.citations import UNSUPPORTED, cite, cited
from agent_tui_agents.acting.readings import is_prose
from agent_tui_agents.backends.definitions import is_code
from agent_tui_agents.backends.tables import is_table
from agent_tui_agents.backends.text import is_converted
from agent_tui_agents.context import piped, syntax
from agent_tui_agents.context.mentions import likely_files
from agent_tui_agents.context.outline import Place, place_of
from agent_tui_agents.context.pictures import besides_images
from agent_tui_agents.context.prompt import assistant, in_their_language, in_words, stack
from agent_tui_agents.context.wording import closest_lines
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import VERBATIM, weigh, write
from agent_tui_agents.state import Message, Update
from agent_tui_graphs.patterns.agent import computing, looking, running
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

SHORT_FILE = 1500  # characters of code that are read whole
LONGEST_PLACE = 3000  # characters
ENOUGH = 900  # characters, after which no less likely place is added
LIKELY = 0.12
LONGEST_ANSWER = 1024  # tokens
MOST_USERS = 8
FILES_SHOWN = 6  # with a question about a command
QUOTES_OFFERED = 30
QUOTED = "Reply with that alone, in double quotes."  # or the quote that the schema forces surprises it
NO_QUOTE = "none"
KINDS = ("function", "class", "value", "passage", "table")


async def look(job: Job) -> Update:
    files, outline = job.part["files"] or list(piped.tables(job.state)), job.outline
    commands = " ".join(syntax.backticked(job.part["text"]))
    if not any(name in commands for name in job.part["missing"]):
        looking.require_files(job)
    try:
        files = await besides_images(current(), job.role, job.state, files)
    except ToolError as error:
        raise Miss(str(error), final=True) from error
    if not files and (job.part["files"] or piped.given(job.state)):
        return {"places": []}  # the message itself holds what is asked about
    spelled = (*syntax.backticked(job.request), *syntax.quoted(job.request))
    about_command = any(" " in text and running.starts_program(text) for text in spelled)
    if about_command and all(map(is_table, files)):  # a query could not say what it does to a table
        nearby = likely_files(job.request, await asyncio.to_thread(outline.workspace.files), FILES_SHOWN)
        return {"places": [], "listing": f"Some of the project's files: {', '.join(nearby)}"}
    if files and all(map(is_table, files)):
        return {"places": [outline.whole(path) for path in files]}
    room = (await current().models.get(job.role)).window  # as characters, about a third of the window
    size = sum(len(outline.text(path)) for path in files)
    if files and size <= (
        room if all(is_prose(path) or is_converted(path) for path in files) else SHORT_FILE
    ):
        return {"places": [outline.whole(path) for path in files]}
    found = await looking.ranked(job, KINDS, files)
    if not found and job.state["passed"]:
        raise Miss(job.say("not_found"), elsewhere=True)
    if not found:
        return {"places": []}
    found = await asyncio.to_thread(looking.within_class, job, found)
    if job.part["action"] in ("tally_csv", "calculate"):
        weighted = [(place, score * (1.5 if place["kind"] == "table" else 1)) for place, score in found]
        found = sorted(weighted, key=lambda item: -item[1])
    likely, listing = await looking.choose(job, found, "holds the answer?")
    if likely[0][0]["kind"] == "table":
        return {"places": [likely[0][0]]}
    return {"places": await asyncio.to_thread(_to_read, job, likely, found, room), "listing": listing}


def _to_read(job: Job, likely: looking.Ranked, found: looking.Ranked, room: int) -> list[Place]:
    outline, first = job.outline, likely[0][0]
    wanted = [*looking.named_in_request(job, found), *(place for place, odds in likely if odds >= LIKELY)]
    places = [*_of_class(job, first, found), *looking.values_used(outline, first)]
    if is_prose(first["path"]) and len(outline.text(first["path"])) <= SHORT_FILE:
        places = [outline.whole(first["path"])]
    for place in wanted:
        size = sum(len(outline.source(each)) for each in (*places, place))
        apart = not any(_overlap(place, other) for other in places)
        if size <= ENOUGH and apart and place["kind"] != "table":
            places.append(place)
    return [_at_most(job, place, room) for place in places]


def _of_class(job: Job, place: Place, found: looking.Ranked) -> list[Place]:
    """A long class is read by its head and its likeliest members."""
    piece = looking.piece_at(job.outline, place)
    if place["kind"] != "class" or not piece or len(job.outline.source(place)) <= SHORT_FILE:
        return [place]
    members = [other for other, _ in found if other != place and _overlap(other, place)]
    head = place | {
        "end": min(max(piece.definition.body, piece.definition.head + 1), place["start"] + 8),
        "title": "",
    }
    return [head, *members[:1], *(member for member in members[1:3] if member["kind"] == "value")]


def _at_most(job: Job, place: Place, room: int) -> Place:
    """What would take minutes to read is cut, around its most telling line."""
    lines, room = job.outline.lines(place), min(room, LONGEST_PLACE)
    if sum(map(len, looking.shown_lines(job.outline, place, brief=True))) <= room:
        return place
    size = sum(map(len, lines))
    reach = max(len(lines) * room // size // 2, 1)
    middle = place["start"] + next(iter(closest_lines(job.request, lines)), 0)
    start = max(middle - reach, place["start"])
    return place | {"start": start, "end": min(start + 2 * reach, place["end"]), "title": ""}


def _overlap(one: Place, other: Place) -> bool:
    return one["path"] == other["path"] and one["start"] < other["end"] and other["start"] < one["end"]


async def act(job: Job) -> Attempt:
    places = job.state["places"]
    if places and places[0]["kind"] == "table":
        return await computing.act(job)
    reply = await write(
        job.role,
        await asyncio.to_thread(_prompt, job),
        shown=True,
        limit=LONGEST_ANSWER,
        temperature=job.temperature,
        options=VERBATIM,
        think=job.think,
    )
    if reply.cut or not reply.text.strip():
        miss = Miss("the answer was cut off" if reply.cut else "the reply was empty")
        miss.update = {"attempt": Attempt(call=reply.call)}
        raise miss
    return Attempt(text=reply.text.strip(), call=reply.call)


def _prompt(job: Job) -> list[Message]:
    size = sum(len(job.outline.source(place)) for place in job.state["places"])
    text = looking.material(job.outline, job.state["places"], brief=size > SHORT_FILE)
    instruction = f"Answer in a sentence or a few, with no JSON.{in_their_language(job.state)}"
    return stack(job.state, job.state["listing"], text, _users(job), f"{job.task}\n{instruction}")


def _users(job: Job) -> str:
    """Where the files and definitions that the request names are used."""
    rows = []
    for path in filter(is_code, job.part["files"]):
        if importers := job.outline.importers(path)[:MOST_USERS]:
            rows.append(f"{path} is imported by: {', '.join(importers)}")
    for place in job.state["places"]:
        name = place["title"].rpartition(".")[2]
        if name in syntax.code_names(job.request):
            users = [
                f"{path} ({user['title']})"
                for path in job.outline.files_about(name)
                if name in job.outline.text(path)
                for user in (place_of(path, each) for each in job.outline.definitions(path))
                if user != place
                and user["kind"] != "class"
                and name in syntax.words(job.outline.source(user))
            ]
            more = ", and others" if len(users) > MOST_USERS else ""
            rows += [f"{name} is used in: {', '.join(users[:MOST_USERS])}{more}"] if users else []
    return "\n".join(rows)


async def prove(job: Job, attempt: Attempt) -> Attempt:
    places = job.state["places"]
    if "evidence" in attempt or not places:
        return attempt
    sources = {f"{place['path']}:{place['start'] + 1}": job.outline.source(place) for place in places}
    for place in places:  # a claim about a member often names its class
        if owner := looking.owner_line(job.outline, place):
            number = job.outline.text(place["path"]).split("\n").index(owner) + 1
            sources.setdefault(f"{place['path']}:{number}", owner)
    text = cite(attempt["text"], sources, " ".join([job.request, *(place["path"] for place in places)]))
    whole = bool(job.part["files"]) and all(place["kind"] == "file" for place in places)
    has_figure = syntax.numbers(attempt["text"]) & syntax.numbers("\n".join(sources.values()))
    if not whole and not (has_figure and cited(text)):
        if not await _answers(job, attempt["text"]):
            raise Miss(job.say("not_found"), elsewhere=True)
        if UNSUPPORTED in text and not cited(text):
            raise Miss(job.say("not_found"), elsewhere=True)
        if not cited(text) and (source := await _quote(job, attempt["text"], sources)):
            text = f"{text} [{source}]"
    evidence = f"found at {', '.join(cited(text))}" if cited(text) and UNSUPPORTED not in text else ""
    return attempt | {"text": text, "evidence": evidence}


async def _answers(job: Job, answer: str) -> bool:
    """Not whether it is right, which a model cannot tell, but whether it is an answer at all."""
    question = (
        'Did you answer, or did you say that the information is missing? Reply "answered" or "missing".'
    )
    prompt = [*_prompt(job), assistant(answer), {"role": "user", "content": question}]
    odds = await weigh(job.role, prompt, ["answered", "missing"])
    return odds["missing"] < 0.8


async def _quote(job: Job, answer: str, sources: dict[str, str]) -> str:
    """An answer in another language shares no word with its source, so the model points at the line."""
    lines = {
        line.strip()[
            : looking.LABEL
        ]: f"{source.rpartition(':')[0]}:{int(source.rpartition(':')[2]) + number}"
        for source, text in sources.items()
        for number, line in enumerate(text.split("\n"))
        if len(line.strip()) > 3
    }
    offered = [list(lines)[number] for number in closest_lines(job.request, list(lines))][:QUOTES_OFFERED]
    if not offered:  # given any line at all, a model points at one
        return ""
    prompt = [
        *_prompt(job),
        assistant(answer),
        {"role": "user", "content": f"Which line shows that? {QUOTED}"},
    ]
    return lines.get(next(iter(await weigh(job.role, prompt, [*offered, NO_QUOTE]))), "")


async def chat(job: Job) -> Attempt:
    prompt = stack(job.state, in_words(job.state))
    reply = await write(job.role, prompt, shown=True)
    if not reply.text.strip():
        raise Miss("the reply was empty")
    return Attempt(text=reply.text.strip(), call=reply.call)
