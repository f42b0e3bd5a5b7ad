"""The models that first run suggests."""

from dataclasses import dataclass

from agent_tui_agents.models.sizing import GB, Memory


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

ON_A_GPU_ONLY = Offer("qwen3:14b", 9.3 * GB, "It is multilingual. qwen3:8b is quicker.")

FROM_HUB = Offer(
    "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    3.4 * GB,
    "It is small and mostly knows English. It can manage short, concrete tasks such as one edit, "
    "but it reasons poorly and invents facts, so read what it asks you to approve.",
)


def best_offer(memory: Memory) -> Offer:
    """Leaves two thirds of the memory for the context window and the user's other programs."""
    if memory.gpu_holds(ON_A_GPU_ONLY.size):
        return ON_A_GPU_ONLY
    return min(OFFERS, key=lambda offer: memory.rank(offer.size, 1 / 3))
