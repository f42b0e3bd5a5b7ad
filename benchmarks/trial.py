"""Runs one task through the real engine, or as plain calls to the same model, and tallies the cost."""

import tempfile
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from statistics import mean

import httpx

from agent_tui_agents.settings.load import load_settings
from agent_tui_graphs.runtime.engine.engine import Engine


@dataclass
class Trial:
    answer: str = ""
    seconds: float = 0
    written: int = 0  # tokens
    reading: float = 0  # seconds
    events: list = field(default_factory=list)
    passed: float = 0

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]


@asynccontextmanager
async def engine_in(workspace, **flags):
    """The model and the server come from OLLAMA_MODEL and OLLAMA_HOST."""
    engine = Engine({"workspace": str(workspace), "flags": flags})
    try:
        yield engine
    finally:
        await engine.close()


async def follow(engine, task, until=("session_finished",)):
    """Approves whatever is asked."""
    trial, started = Trial(), time.monotonic()
    engine.send({"type": "send", "text": task})
    async for batch in engine.messages():
        for event in batch:
            trial.events.append(event)
            if event["type"] == "refused":
                raise SystemExit(event["message"])
            if event["type"] == "approval_requested":
                decision = "approve" if "approve" in event["choices"] else "reject"
                engine.send({"type": "answer", "id": event["id"], "decision": decision})
            if event["type"] == "model_finished":
                trial.written += event["output_tokens"]
                trial.reading += event["read_s"]
            if event["type"] in until:
                trial.answer, trial.seconds = event.get("summary", ""), time.monotonic() - started
                return trial
    raise SystemExit("The engine ended early.")


async def query(engine, name, **args):
    engine.send({"type": "query", "id": 0, "name": name, "args": args})
    async for batch in engine.messages():
        for message in batch:
            if message["type"] == "reply":
                return message["result"]
    raise SystemExit("The engine ended early.")


async def run(task, until=("session_finished",), **flags):
    with tempfile.TemporaryDirectory() as folder:
        async with engine_in(folder, **flags) as engine:
            return await follow(engine, task, until)


async def plain(trial, *turns, system="", temperature=0.0, limit=800, schema=None, **sampling):
    """One call with no graph. Turns alternate, starting with the user's."""
    settings = load_settings({"workspace": ".", "flags": {}}).settings
    messages = [{"role": "system", "content": system}] * bool(system)
    messages += [{"role": ("user", "assistant")[i % 2], "content": text} for i, text in enumerate(turns)]
    options = {
        "num_ctx": settings.num_ctx or 8192,
        "temperature": temperature,
        "num_predict": limit,
        **sampling,
    }
    request = {"model": settings.model, "messages": messages, "options": options, "stream": False}
    started = time.monotonic()
    async with httpx.AsyncClient(trust_env=False, timeout=None) as http:
        response = await http.post(f"{settings.host}/api/chat", json=request | {"format": schema})
    reply = response.raise_for_status().json()
    trial.seconds += time.monotonic() - started
    trial.written += reply.get("eval_count", 0)
    trial.reading += reply.get("prompt_eval_duration", 0) / 1e9
    trial.answer = reply["message"]["content"]
    return trial


def first_text(trial):
    """What the call that wrote a run's first draft or line of thought gave and cost."""
    made = next(e for e in trial.events if e["type"] == "draft" or (e["type"] == "thought" and e["parent"]))
    call = [event for event in trial.of("model_finished") if event["seq"] < made["seq"]][-1]
    text = "".join(event["text"] for event in trial.of("model_text") if event["call"] == call["call"])
    return Trial(text, call["read_s"] + call["write_s"], call["output_tokens"], call["read_s"])


def table(results, measure="Right"):
    print(f"\n| | {measure} | Seconds each | Of which reading | Tokens written |\n|---|---|---|---|---|")
    for name, trials in results.items():
        costs = (mean(getattr(trial, cost) for trial in trials) for cost in ("seconds", "reading", "written"))
        total = sum(trial.passed for trial in trials)
        print(f"| {name} | {total:g} in {len(trials)} |", "{:.1f} | {:.1f} | {:.0f} |".format(*costs))
