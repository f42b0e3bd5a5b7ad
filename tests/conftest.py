import os

import pytest
from hypothesis import settings

from agent_tui_agents.models.setup import hardware
from support.ollama import ScriptedOllama

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's files or clipboard, or reaches their server."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(("XDG_", "OLLAMA_", "AGENT_TUI_")) and not name.startswith("AGENT_TUI_TEST"):
            monkeypatch.delenv(name)
    for name in ("TMUX", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SSH_CONNECTION", "")  # or a Mac's own clipboard would be used
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture(autouse=True)
def graphics_card(tmp_path_factory, monkeypatch):
    """What `nvidia-smi` would say, by field. The real machine's cards change no result."""
    card = {}
    monkeypatch.setattr(hardware, "ask_nvidia", lambda field: card.get(field, []))
    monkeypatch.setattr(hardware, "GRAPHICS_CARDS", tmp_path_factory.getbasetemp() / "no-cards")
    return card


@pytest.fixture
def ollama(monkeypatch):
    server = ScriptedOllama()
    monkeypatch.setenv("OLLAMA_HOST", server.url)
    monkeypatch.setenv("OLLAMA_MODEL", "tiny")
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "project"
    folder.mkdir()
    return folder
