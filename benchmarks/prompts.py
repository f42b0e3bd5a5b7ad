"""What one shared prompt saves. Runs a graph on a long task and its follow-ups, then makes the same calls,
with the same output lengths, in the textbook form: a system prompt for each role.

python benchmarks/prompts.py
"""

import asyncio
import os
import tempfile

from trial import Trial, engine_in, follow, plain, query

DAYS = "\n".join(
    f"Day {day}: the shop sold {20 + day * 7 % 13} loaves and {5 + day * 3 % 8} cakes, and it "
    f"{('rained', 'was sunny', 'was windy')[day % 3]}."
    for day in range(1, 41)
)
TASKS = {
    "reflection": f"Write a note to the staff about this month's trade, in two sentences.\n\n{DAYS}",
    "supervisor": f"Write a note to the owner about this month's trade, in two sentences.\n\n{DAYS}",
}
FOLLOW_UPS = {
    "reflection": ("Make it friendlier.", "Shorten it."),
    "supervisor": ("Make it friendlier.", "Thanks, that helps.", "Shorten it."),
}


async def conversation(engine, tasks):
    trials = [await follow(engine, task) for task in tasks]
    totals = (sum(getattr(trial, cost) for trial in trials) for cost in ("seconds", "written", "reading"))
    return Trial("", *totals, [event for trial in trials for event in trial.events])


async def textbook(engine, ours):
    trial, started = Trial(), ours.of("model_started")
    visits = dict.fromkeys(event["visit"] for event in started)
    calls = [call for visit in visits for call in (await query(engine, "visit", visit=visit))["calls"]]
    for call, finished in zip(calls, ours.of("model_finished"), strict=True):
        turns = [message["content"] for message in call["messages"][1:]]
        system = f"{finished['role'].title()}: that is your role. {call['messages'][0]['content']}"
        await plain(trial, *turns, system=system, limit=finished["output_tokens"], schema=call.get("schema"))
    return trial


async def main():
    await plain(Trial(), "Load the model.", limit=1)
    print(
        "| Graph | Calls | Ours, s (reading) | A system prompt each, s (reading) | Tokens written | Ratio |"
    )
    print("|---|---|---|---|---|---|")
    for graph, task in TASKS.items():
        with tempfile.TemporaryDirectory() as folder:
            async with engine_in(folder, graph=graph) as engine:
                ours = await conversation(engine, [task, *FOLLOW_UPS[graph]])
                theirs = await textbook(engine, ours)
        times = " | ".join(f"{trial.seconds:.1f} ({trial.reading:.1f})" for trial in (ours, theirs))
        calls, ratio = len(ours.of("model_finished")), theirs.seconds / ours.seconds
        print(
            f"| `{graph}` | {calls} | {times} | {ours.written}, {theirs.written} | {ratio:.1f} |", flush=True
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as sessions:
        os.environ["XDG_DATA_HOME"] = sessions
        asyncio.run(main())
