"""A rename: the model only tells the old name from the new one, and code changes every use."""

import asyncio

from agent_tui_agents.backends.renaming import renamed
from agent_tui_agents.context import syntax
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import decide
from agent_tui_agents.models.schemas import one_of, record
from agent_tui_agents.state import Update
from agent_tui_graphs.patterns.agent import looking
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss


async def look(job: Job) -> Update:
    looking.require_files(job)
    return {"places": []}


async def act(job: Job) -> Attempt:
    text = " ".join([job.part["text"], *job.corrections])
    for path in job.part["files"]:
        text = text.replace(path, " ").replace(path.rpartition("/")[2], " ")
    words, coded = syntax.words(text)[:40], syntax.code_names(text)
    known = [name for name in coded if await asyncio.to_thread(job.outline.holds, name)]
    fresh = [name for name in coded if name not in known]
    if len(known) == len(fresh) == 1:
        return await everywhere(job, known[0], fresh[0])
    if len(fresh) > 1 and not known:
        raise looking.no_such_name(job, fresh[0])
    defined = [word for word in syntax.words(job.request)[:60] if job.outline.defining(word)]
    if not (old := [*dict.fromkeys([*known, *defined])]):
        found = await looking.ranked(job, ("function", "class", "value"), job.part["files"])
        if not found or not words:
            raise Miss("I found no name to change", final=True)
        likely, _ = await looking.choose(job, found, "is to be renamed?")
        old = [likely[0][0]["title"].rpartition(".")[2]]
    schema = record(old_name=one_of(old), new_name=one_of(words or old))
    names = await decide(job.role, job.prompt("", "Give the old name and the new name, in JSON."), schema)
    return await everywhere(job, names["old_name"], names["new_name"])


async def everywhere(job: Job, old: str, new: str) -> Attempt:
    """A named file only says where the definition is: its users elsewhere would break if they were left."""
    try:
        edits = await asyncio.to_thread(renamed, current().workspace, old, new)
    except ToolError as error:
        raise Miss(str(error), final=True) from error
    return job.attempt(edits) | {"evidence": f"no use of {old} is left"}
