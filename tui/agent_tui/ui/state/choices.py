"""The answers that an approval offers, and their keys."""

from typing import NamedTuple

from agent_tui_agents.events import ApprovalRequested, Decision

TRUST = "trust"  # the ID of the one approval that the screen itself raises

# What the letter keys send while a Korean input method is on.
_KOREAN = str.maketrans(
    "ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡㄲㄸㅆ", "qwertyuiopasdfghjklzxcvbnmret"
)


class Choice(NamedTuple):
    key: str
    label: str
    decision: Decision
    text: str | None = None  # a ready-made answer
    writes: bool = False  # the user writes the text first


def latin(character: str) -> str:
    return character.translate(_KOREAN).lower()


def choices(request: ApprovalRequested) -> list[Choice]:
    legal = request["choices"]
    offered = [
        Choice(str(number) if number < 10 else "", option, "respond", option)
        for number, option in enumerate(request.get("options", []), 1)
    ]
    keys: dict[Decision, str] = {
        "approve": "y",
        "accept": "a" if "approve" in legal else "y",
        "edit": "e",
        "respond": "t" if "reject" in legal and not wants_words(request) else "r",
        "reject": "n",
        "always": "a",
    }
    for decision, key in keys.items():
        if decision in legal:
            offered.append(Choice(key, legal[decision], decision, writes=decision in ("edit", "respond")))
            if decision == "reject" and request["id"] != TRUST and not wants_words(request):
                offered.append(Choice("r", "reject with a reason", "reject", writes=True))
    return offered


def wants_words(request: ApprovalRequested) -> bool:
    """A question is answered from the prompt; anything else takes a key."""
    return request["kind"] in ("question", "input") and "respond" in request["choices"]


def trust_request(settings: str) -> ApprovalRequested:
    return {
        "type": "approval_requested",
        "id": TRUST,
        "kind": "tool",
        "message": "Trust this folder's settings?",
        "preview": settings,
        "language": "toml",
        "warning": "They can name servers, grant permissions and start programs.",
        "choices": {"approve": "trust them as they are now", "reject": "ignore them"},
    }
