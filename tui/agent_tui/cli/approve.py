"""Asks for an approval at a plain terminal."""

import asyncio
import os
import shlex
import sys
import termios
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_tui.cli.terminal import BOLD, GREEN, RED, YELLOW, tell
from agent_tui_agents.events import ApprovalRequested, Decision
from agent_tui_graphs.protocol.commands import AnswerApproval

KEYS: dict[str, Decision] = {"y": "approve", "n": "reject", "e": "edit", "a": "always", "k": "accept"}
ON_KOREAN_KEYBOARD = str.maketrans("ㅛㅜㄱㄷㅁㅏ", "ynreak")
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
    choices = request["choices"]
    menu = {key: choices[decision] for key, decision in KEYS.items() if decision in choices}
    if "respond" in choices or "reject" in choices:
        menu["r"] = choices.get("respond", "reject with a reason")
    options = {str(number): text for number, text in enumerate(request.get("options", []), 1)}

    def answer(decision: Decision, text: str = "") -> AnswerApproval:
        return {"type": "answer", "id": request["id"], "decision": decision, "text": text}

    if request["kind"] in ("question", "input") and "approve" not in choices:
        for number, text in options.items():
            tell(f"  {number}  {text}")
        while not (typed := await _read_line("Your answer: ")):
            pass
        return answer("respond", options.get(typed, typed))
    while True:
        tell("   ".join(f"[{key}] {label}" for key, label in menu.items()))
        typed = (await _read_line("> ")).lower().translate(ON_KOREAN_KEYBOARD)
        key = WORDS.get(typed, typed)
        if key not in menu:
            continue
        if key == "r":
            return answer("respond" if "respond" in choices else "reject", await _read_line("Say why: "))
        if key != "e":
            return answer(KEYS[key])
        if (edited := await _edit(request.get("editable", ""))) is not None:
            return answer("edit", edited)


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
