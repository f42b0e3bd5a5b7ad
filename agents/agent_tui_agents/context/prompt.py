"""Builds every prompt as a stack: header and practice, transcript, then the acting agent's frame.

Ollama reuses only the common start of its last prompt, so what changes comes last.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any

from agent_tui_agents.backends.images import stored_at
from agent_tui_agents.harness import Harness, current
from agent_tui_agents.order_guide import practice
from agent_tui_agents.state import Entry, Message


def user(text: str) -> Message:
    return {"role": "user", "content": text}


def assistant(text: str) -> Message:
    return {"role": "assistant", "content": text}


def opening(harness: Harness) -> list[Message]:
    """What every prompt starts with."""
    return [{"role": "system", "content": harness.header}, *([] if harness.plain_loop else practice())]


def stack(state: Mapping[str, Any], *frame: str | Message, native: bool = False) -> list[Message]:
    """Pass `{}` as the state to start from the opening alone.

    Native tools go above all else, so nothing cached is left, and the practice is not worth reading again.
    """
    start = opening(current())
    return continued(start[:1] if native else start, *turns(state.get("transcript", [])), *frame)


def continued(prompt: Sequence[Message], *frame: str | Message) -> list[Message]:
    """In `frame`, a string is a user turn."""
    messages = list(prompt)
    for part in frame:
        turn = user(part) if isinstance(part, str) else part
        if turn == user(""):
            continue
        # Many templates need user and assistant to alternate.
        if turn["role"] == messages[-1]["role"] and "tool_calls" not in turn:
            messages[-1] = _merged(messages[-1], turn)
        else:
            messages.append(turn)
    return messages


def _merged(first: Message, second: Message) -> Message:
    both = first | {"content": f"{first['content']}\n\n{second['content']}"}
    return both | {"images": [*first.get("images", []), *second["images"]]} if "images" in second else both


def _with_images(turn: Message, item: Entry) -> Message:
    places = [stored_at(copy, current().session.folder) for copy in item.get("images", [])]
    paths = [str(place) for place in places if place.is_file()]
    return turn | {"images": paths} if paths else turn


def visible(entries: Sequence[Entry]) -> list[Entry]:
    """A summary comes first, in place of what it replaces."""
    replaced = {key for item in entries for key in item.get("replaces", ())}
    return sorted((item for item in entries if item["id"] not in replaced), key=lambda e: "replaces" not in e)


def turns(entries: Sequence[Entry], native: bool = False) -> Iterator[Message]:
    shown = visible(entries)
    for item, following in zip_longest(shown, shown[1:]):
        is_report = item["role"] not in ("user", "note", "assistant", "tool")
        if is_report and following and (following["role"], following["text"]) == ("assistant", item["text"]):
            continue  # it became the answer, and is read once
        if "call" in item:
            yield from _exchange(item, native)
        elif item["role"] == "assistant":
            yield assistant(item["text"])
        elif item["role"] in ("user", "note"):
            yield _with_images(user(item["text"]), item)
        else:
            # As a user turn, so that the next agent does not take a colleague's work for its own.
            yield user(f"The {item['role']} reports:\n{item['text']}")


def _exchange(item: Entry, native: bool) -> Iterable[Message]:
    tool, args = item["call"]["tool"], item["call"]["args"]
    if native:
        return (
            assistant("") | {"tool_calls": [{"name": tool, "args": args, "id": item["id"]}]},
            _with_images(
                {"role": "tool", "content": item["text"], "name": tool, "tool_call_id": item["id"]}, item
            ),
        )
    call = json.dumps({"tool": tool, **args}, ensure_ascii=False)
    return assistant(call), _with_images(user(item["text"]), item)


def in_their_language(state: Mapping[str, Any]) -> str:
    """English frames pull a model towards English, so other languages get a reminder."""
    language = next((part["language"] for part in state.get("parts", [])), "")
    if language:
        return f" Write in {language}."
    return "" if state["task"].isascii() else " Use the language of my request."


def in_words(state: Mapping[str, Any]) -> str:
    """Follows a bare message, which a model would otherwise label."""
    return f"(Reply to me in your own words.{in_their_language(state)})"
