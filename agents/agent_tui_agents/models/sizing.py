"""Which model and which window suit a machine's memory."""

from dataclasses import dataclass

GB, GIB = 10**9, 2**30
WINDOWS = (32768, 16384, 8192)
USUAL_BYTES_PER_TOKEN = 150_000  # as in Qwen3 8B
GPU_RESERVE = 1 * GB  # for the server's working buffers and the desktop
WORTH_A_GPU = 2 * GB  # a model below this is too weak to prefer for its speed alone


@dataclass(frozen=True)
class Memory:
    system: int
    graphics: int = 0

    def gpu_holds(self, weights: float, window: int = WINDOWS[-1], bytes_per_token: int = 0) -> bool:
        return weights + window * (bytes_per_token or USUAL_BYTES_PER_TOKEN) + GPU_RESERVE <= self.graphics

    def rank(self, weights: float, share: float) -> tuple[int, float]:
        """Best first: the largest that the GPU holds, the largest within `share` of memory, the smallest."""
        if weights >= WORTH_A_GPU and self.gpu_holds(weights):
            return 0, -weights
        if weights <= self.system * share:
            return 1, -weights
        return 2, weights

    def window(self, weights: int, bytes_per_token: int) -> int:
        """A window that pushes part of a model off the GPU slows every token."""
        if weights < self.graphics:
            fitting = (size for size in WINDOWS if self.gpu_holds(weights, size, bytes_per_token))
            return next(fitting, WINDOWS[-1])
        if self.system >= 60 * GIB:
            return 32768
        return 16384 if self.system >= 30 * GIB else 8192
