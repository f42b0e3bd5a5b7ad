"""Asks for an approval at a plain terminal."""

import asyncio
import os
import shlex
import sys
import termios
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_tui.cli.terminal import BOLD, GREEN, RED, YELLOW, tell
from agent_tui.ui.state.choices import Choice, choices, latin, wants_words
from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_graphs.protocol.commands import AnswerApproval

WORDS = {"yes": "y", "no": "n"}


def show(request: ApprovalRequested) -> None:
    tell(f"\n{request.get('message', 'Approval needed')}", BOLD)
    for line in request["preview"].split("\n"):
        tell(line, {"+": GREEN, "-": RED}.get(line[:1], "") if request["language"] == "diff" else "")
    if warning := request.get("warning"):
        tell(warning, YELLOW)


async def ask(request: ApprovalRequested) -> AnswerApproval:
    """Raises EOFError when the terminal's input ends."""
    show(request)
    menu = {choice.key: choice for choice in choices(request) if choice.key}
    decision, text = await (_words(menu) if wants_words(request) else _choose(menu, request))
    return {"type": "answer", "id": request["id"], "decision": decision, "text": text}


async def _words(menu: dict[str, Choice]) -> tuple[Decision, str]:
    options = {key: choice.text for key, choice in menu.items() if choice.text}
    for key, text in options.items():
        tell(f"[{key}] {text}")
    while not (typed := await _read_line("Your answer: ")):
        pass
    return "respond", options.get(typed, typed)


async def _choose(menu: dict[str, Choice], request: ApprovalRequested) -> tuple[Decision, str]:
    while True:
        tell("   ".join(f"[{key}] {choice.label}" for key, choice in menu.items()))
        typed = latin(await _read_line("> "))
        if not (choice := menu.get(WORDS.get(typed, typed))):
            continue
        if choice.decision != "edit":
            return choice.decision, await _read_line("Your words: ") if choice.writes else choice.text or ""
        if (edited := await _edit(request.get("editable", ""))) is not None:
            return "edit", edited


async def _read_line(prompt: str) -> str:
    keyboard, loop, typed = sys.stdin.fileno(), asyncio.get_running_loop(), asyncio.Event()
    termios.tcflush(keyboard, termios.TCIFLUSH)  # what was typed before the question never answers it
    tell(prompt, BOLD, end="")
    loop.add_reader(keyboard, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(keyboard)
    if not (line := os.read(keyboard, 1 << 16)):
        raise EOFError
    return line.decode(errors="replace").strip()


async def _edit(text: str) -> str | None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        file = Path(folder, "edit.txt")
        file.write_bytes(text.encode())
        process = await asyncio.create_subprocess_shell(
            f"{editor} {shlex.quote(str(file))}", stdout=sys.stderr
        )
        if await process.wait():
            tell(f"{editor} failed, so nothing was changed. Check $EDITOR.", YELLOW)
            return None
        edited = file.read_bytes().decode(errors="replace")
    return edited if text.endswith("\n") else edited.removesuffix("\n")  # editors add a last line end
