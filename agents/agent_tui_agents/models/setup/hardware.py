"""The memory that a model server can use."""

import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from agent_tui_agents.models.setup.local import runs_cpu_build
from agent_tui_agents.models.sizing import GIB, Memory
from agent_tui_agents.settings.hosts import is_local

GRAPHICS_CARDS = Path("/sys/class/drm")
UNSEEN_MACHINE = Memory(16 * GIB)  # Ollama does not say how much memory its machine has


def memory_of(host: str) -> Memory:
    """Apple's GPUs share the system's memory, so they add none."""
    if not is_local(host):
        return UNSEEN_MACHINE
    graphics = 0 if runs_cpu_build() else int(sum(ask_nvidia("memory.total")) * 2**20) or _amd_memory()
    return Memory(psutil.virtual_memory().total, graphics)


@cache
def ask_nvidia(field: str) -> list[float]:
    """One figure for each card. Empty without a working driver."""
    command = ["nvidia-smi", f"--query-gpu={field}", "--format=csv,noheader,nounits"]
    with suppress(OSError, subprocess.SubprocessError, ValueError):
        answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=5)
        return [float(figure) for figure in answer.stdout.split()]
    return []


def _amd_memory() -> int:
    with suppress(OSError, ValueError):
        return sum(int(file.read_text()) for file in GRAPHICS_CARDS.glob("card?/device/mem_info_vram_total"))
    return 0
