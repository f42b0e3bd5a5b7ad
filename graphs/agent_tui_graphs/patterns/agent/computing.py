"""A question about a table: the model writes a query, and the query's result is the answer."""

import asyncio
import re
from collections.abc import Sequence
from pathlib import PurePath

from agent_tui_agents.acting.fences import code_in
from agent_tui_agents.acting.receipt import listed
from agent_tui_agents.backends.csv_values import Cell
from agent_tui_agents.backends.tables import MOST_ROWS, Table, query, show, sql_name
from agent_tui_agents.context.prompt import in_their_language, stack
from agent_tui_agents.context.syntax import numbers
from agent_tui_agents.errors import ToolError
from agent_tui_agents.gate.gate import use_tool
from agent_tui_agents.harness import current
from agent_tui_agents.models.chat import VERBATIM, write
from agent_tui_agents.tools.base import Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import reading, threaded
from agent_tui_graphs.markdown import fenced
from agent_tui_graphs.patterns.agent.job import Attempt, Job, Miss

LONGEST_QUERY = 300  # tokens
MOST_TOTALS = 10  # rows that are named


async def act(job: Job) -> Attempt:
    paths = [place["path"] for place in job.state["places"] if place["kind"] == "table"]
    try:
        tables = [await asyncio.to_thread(Table, path, job.outline.text(path)) for path in paths]
    except ToolError as error:
        raise Miss(str(error), final=True) from error
    schema = fenced("\n".join(table.describe() for table in tables), "sql")
    instruction = "Write one SQLite query for that. Reply with the code block alone."
    sql = code_in(await job.write_block(schema, instruction, LONGEST_QUERY)).strip()
    sql = _with_table_names(sql, tables)
    try:
        for table in tables:
            table.check(sql)
    except ToolError as error:
        raise Miss(str(error), final=True) from error
    result = await _run(job, tables, sql)
    text = result if "\n" in result else await _sentence(job, schema, sql, result)
    working = f"{job.say('result', files=listed(paths))}\n\n{fenced(sql, 'sql')}"
    if totals := [f"{table.path}:{line}" for table in tables for line in table.total_lines]:
        working += f"\n\nLeft out as totals of other rows: {listed(totals[:MOST_TOTALS])}."
    size = sum(table.size for table in tables)
    return Attempt(text=f"{text}\n\n{working}", evidence=f"a query over {size:,} rows gave it")


def _with_table_names(sql: str, tables: Sequence[Table]) -> str:
    """A model names a table as the request names its file. A query that reads none has made its result up."""
    for table in tables:
        stem = re.escape(PurePath(table.path).stem)
        file = rf"(?:[\w-]+[./])*(?:{stem}|{table.name})(?:\.[ct]sv)?"
        named = rf"""\b(FROM|JOIN)\s+["'`\[]?{file}["'`\]]?(?![\w.])"""
        sql = re.sub(named, rf"\1 {sql_name(table.name)}", sql, flags=re.IGNORECASE)
    if not any(re.search(rf"\b(FROM|JOIN)\b.*{table.name}", sql, re.I | re.DOTALL) for table in tables):
        raise Miss(f"{sql} does not read the table {tables[0].name}")
    return sql


async def _run(job: Job, tables: Sequence[Table], sql: str) -> str:
    def run(args: Args, caller: Caller) -> Result:
        names, rows = query(tables, args["query"])
        if not any(cell is not None for row in rows for cell in row):
            raise ToolError("The query found nothing. Spell each value as the table does.")
        text = ", ".join(map(show, rows[0])) if len(rows) == 1 and len(names) < 3 else _table(names, rows)
        return Result(text=text, summary=f"{len(rows)} rows" if "\n" in text else text[:40])

    tool = Tool("query", "Queries a table.", {"query": Param()}, reading("query a table"), threaded(run))
    outcome = await use_tool(tool, {"query": sql}, Caller(current(), job.role))
    if not outcome["ok"]:
        raise Miss(f"{sql} {outcome['text']}")
    return outcome["text"]


def _table(names: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    cells = [names, ["---"] * len(names), *(map(show, row) for row in rows[:MOST_ROWS])]
    lines = ["| " + " | ".join(" ".join(c.replace("|", "\\|").split()) for c in row) + " |" for row in cells]
    return "\n".join(lines + ["", f"(The first {MOST_ROWS} rows.)"] * (len(rows) > MOST_ROWS))


async def _sentence(job: Job, schema: str, sql: str, result: str) -> str:
    """Our own sentence, if the model's drops the result or brings in another figure."""
    request = f"The result is: {result}\nTell me that in one short sentence.{in_their_language(job.state)}"
    prompt = stack(job.state, schema, f"Task: {job.task}\n{request}")
    reply = await write(job.role, prompt, limit=100, temperature=0, options=VERBATIM)
    said = reply.text.strip()
    allowed = numbers(f"{result} {job.request} {sql}")
    has_result = numbers(result) <= numbers(said) if numbers(result) else result.casefold() in said.casefold()
    is_sentence = not reply.cut and "\n" not in said
    return (
        said
        if has_result and numbers(said) <= allowed and is_sentence
        else job.say("answer", answer=f"**{result}**")
    )
