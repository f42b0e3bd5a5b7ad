import json

import pytest
from langsmith.utils import tracing_is_enabled

from agent_tui.cli.commands.doctor import Doctor
from agent_tui_agents.settings.load import load_settings
from support.ollama import Raw, chunk, done

CHANGE, READ = {"kind": "change"}, {"tool": "read_file", "path": "notes.txt"}
CALLED = Raw([chunk(tool_calls=[{"function": {"name": "read_file", "arguments": READ}}]), done()])
FIXED = "Here:\n```python\ndef total(price, count):\n    cost = price * count\n    return cost\n```"


async def examine(workspace):
    doctor = Doctor(load_settings({"workspace": str(workspace), "flags": {}}), live=False)
    await doctor.examine()
    return {check["name"]: f"{check['status']} {check['detail']}" for check in doctor.checks}


async def test_a_capable_model_passes_every_trial(ollama, workspace):
    ollama.capabilities = ["completion", "tools"]
    ollama.script("ready", CHANGE, CALLED, FIXED)
    checks = await examine(workspace)
    assert [checks[name].split()[0] for name in ("ping", "decision", "tool", "edit")] == ["ok"] * 4
    assert "without thinking" in checks["decision"] and "natively" in checks["tool"]


async def test_a_model_that_must_think_and_has_no_native_calls_is_described(ollama, workspace):
    ollama.capabilities = ["completion", "thinking"]
    thoughtful = Raw([chunk(thinking="Hmm."), chunk(json.dumps(CHANGE)), done()])
    ollama.script("ready", "", thoughtful, READ, "def total(price, count):\n    return count*price")
    checks = await examine(workspace)
    assert "had to think" in checks["decision"]
    assert checks["tool"].endswith("called under a schema") and checks["edit"].startswith("ok")


@pytest.mark.parametrize("native", ["I cannot.", Raw([{"error": "error parsing tool call"}], 500)])
async def test_a_missed_native_call_is_tried_under_a_schema(ollama, workspace, native):
    ollama.capabilities = ["completion", "tools"]
    ollama.script("ready", CHANGE, native, READ, FIXED)
    tool = (await examine(workspace))["tool"]
    assert tool.startswith("warning") and "native_tools = false" in tool


@pytest.mark.parametrize("edit", [FIXED.replace("*", "+"), FIXED.replace("return cost", "return"), "def (:"])
async def test_wrong_answers_are_warnings_with_a_next_step(ollama, workspace, edit):
    ollama.script("ready", {"kind": "question"}, READ | {"tool": "delete_file"}, edit)
    checks = await examine(workspace)
    for name in ("decision", "tool", "edit"):
        assert checks[name].startswith("warning") and "--model" in checks[name]


async def test_the_trials_are_never_traced(ollama, workspace, monkeypatch):
    monkeypatch.setenv("LANGSMITH_ENDPOINT", ollama.url)
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    monkeypatch.setenv("LANGCHAIN_TRACING", "true")
    ollama.script("ready")
    assert (await examine(workspace))["ping"].startswith("ok")
    assert not tracing_is_enabled()


async def test_a_model_that_does_not_answer_fails_and_is_tried_no_further(ollama, workspace):
    checks = await examine(workspace)
    assert checks["ping"].startswith("failed") and "decision" not in checks


@pytest.mark.parametrize(
    ("on_gpu", "report"),
    [(10**9, "ok the whole"), (10**9 // 2, "warning only 50%"), (0, "warning Ollama is not")],
)
async def test_it_says_how_much_of_the_model_is_on_the_gpu(ollama, workspace, graphics_card, on_gpu, report):
    graphics_card["memory.total"] = [8192]
    ollama.models["tiny:latest"]["size_vram"] = on_gpu
    ollama.script("ready")
    assert (await examine(workspace))["gpu"].startswith(report)
