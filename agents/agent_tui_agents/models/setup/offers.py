"""The models that first run suggests."""

from dataclasses import dataclass

GB = 10**9


@dataclass(frozen=True)
class Offer:
    name: str
    size: float  # bytes to download, roughly
    expect: str


# Multilingual, and able to resume their prompt cache at any position, which the prompt stack relies on.
OFFERS = [
    Offer("qwen3:8b", 5.2 * GB, "It is multilingual. Without a GPU, qwen3:4b-instruct is quicker."),
    Offer("qwen3:4b-instruct", 2.5 * GB, "It is multilingual, and usable without a GPU."),
    Offer("qwen3:1.7b", 1.4 * GB, "It is multilingual but small: give it short, concrete tasks."),
    Offer("qwen3:0.6b", 0.5 * GB, "It is multilingual but tiny: expect many mistakes."),
]

FROM_HUB = Offer(
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    3.4 * GB,
    "It is small and mostly knows English. It can manage short, concrete tasks such as one edit, "
    "but it reasons poorly and invents facts, so read what it asks you to approve.",
)


def best_offer(memory: int) -> Offer:
    """Leaves two thirds of the memory for the context window and the user's other programs."""
    return next((offer for offer in OFFERS if offer.size * 3 <= memory), OFFERS[-1])
