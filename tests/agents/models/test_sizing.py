from types import SimpleNamespace

import psutil
import pytest

from agent_tui_agents.models import pool
from agent_tui_agents.models.setup import hardware
from agent_tui_agents.models.setup.hardware import ask_nvidia
from agent_tui_agents.models.setup.local import private_program
from agent_tui_agents.models.sizing import GB, GIB

SHAPE = {"block_count": 32, "embedding_length": 4096, "attention.head_count": 32, "context_length": 131072}


def installed(gigabytes, cached_heads=8, **more):
    info = {
        f"llama.{key}": value for key, value in (SHAPE | {"attention.head_count_kv": cached_heads}).items()
    }
    return {"size": int(gigabytes * GB), "model_info": info | {"general.architecture": "llama"}, **more}


@pytest.fixture(autouse=True)
def machine(monkeypatch, node, ollama):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GIB))
    node.settings.model, ollama.loaded = "", False


@pytest.mark.parametrize(("vram", "name"), [(0, "l:1"), (4, "l:1"), (8, "m:1"), (24, "l:1")])
async def test_a_model_that_the_card_holds_comes_first(node, ollama, graphics_card, vram, name):
    graphics_card["memory.total"] = [vram * 1024]
    ollama.models = {"s:1": installed(0.5), "m:1": installed(5), "l:1": installed(20), "xl:1": installed(65)}
    assert (await node.harness.models.get()).name == name


@pytest.mark.parametrize(
    ("vram", "heads", "window"), [(0, 8, 32768), (6, 8, 8192), (8, 8, 16384), (12, 8, 32768), (12, 32, 8192)]
)
async def test_the_window_keeps_the_model_on_the_card(node, ollama, graphics_card, vram, heads, window):
    graphics_card["memory.total"] = [vram * 1024]
    ollama.models = {"m:1": installed(5, heads)}
    assert (await node.harness.models.get()).window == window


async def test_a_card_that_the_server_does_not_use_is_not_counted(node, ollama, graphics_card):
    graphics_card["memory.total"] = [8 * 1024]
    ollama.models, ollama.loaded = {"m:1": installed(5, size_vram=0), "l:1": installed(20, size_vram=0)}, True
    assert (await node.harness.models.get()).name == "l:1"


async def test_another_machine_is_judged_by_what_it_has_loaded(node, ollama, monkeypatch):
    for module in (pool, hardware):
        monkeypatch.setattr(module, "is_local", lambda url: False)
    large = installed(20, size_vram=20 * GB, context_length=32768)
    ollama.models = {"m:1": installed(5), "l:1": large}
    model = await node.harness.models.get()
    assert (model.name, model.window) == ("m:1", 8192)
    ollama.loaded = True
    node.settings.model = "l:1"
    assert (await node.harness.models.get()).window == 32768


def test_each_nvidia_card_is_read(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 8192; echo 24564")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert ask_nvidia.__wrapped__("memory.total") == [8192, 24564]
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '[N/A]'")
    assert ask_nvidia.__wrapped__("memory.total") == []


def test_an_amd_card_counts_unless_the_private_cpu_build_runs(tmp_path, monkeypatch, ollama):
    (tmp_path / "card0" / "device").mkdir(parents=True)
    (tmp_path / "card0" / "device" / "mem_info_vram_total").write_text(f"{16 * GIB}\n")
    monkeypatch.setattr(hardware, "GRAPHICS_CARDS", tmp_path)
    monkeypatch.setenv("PATH", "")
    assert hardware.memory_of(ollama.url).graphics == 16 * GIB
    for file in (private_program(), private_program().parents[1] / "conda-meta" / "ollama-0.24.0-cpu_0.json"):
        file.parent.mkdir(parents=True)
        file.touch(0o755)
    assert hardware.memory_of(ollama.url).graphics == 0
