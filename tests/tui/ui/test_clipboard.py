import shutil
import subprocess
from tempfile import TemporaryDirectory

import pytest

from agent_tui.ui.clipboard import copy


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_tmux_with_default_settings_gets_the_text(monkeypatch):
    with TemporaryDirectory() as folder:  # a socket's path must be short
        tmux = ["tmux", "-S", f"{folder}/socket", "-f", "/dev/null"]
        subprocess.run([*tmux, "new-session", "-d", "cat"], check=True)
        monkeypatch.setenv("TMUX", f"{folder}/socket,0,0")
        try:
            assert copy("안녕 $(x)\n").startswith("Copied to tmux")
            assert subprocess.check_output([*tmux, "show-buffer"]).decode() == "안녕 $(x)\n"
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)
        assert "did not take" in copy("Hello")


def test_only_a_program_that_took_the_text_counts_as_copied(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    assert copy("Hello").startswith("Sent to the terminal")
    (tmp_path / "wl-copy").write_text(f"#!/bin/sh\n/bin/cat > {tmp_path}/copied")
    (tmp_path / "wl-copy").chmod(0o755)
    assert (copy("Hello"), (tmp_path / "copied").read_text()) == ("Copied.", "Hello")
