"""Failures that are explained in a sentence and never shown as a traceback."""


class Stop(Exception):
    """The run cannot go on. The message names the cause and the next step."""


class UsageError(Stop):
    """Bad usage or settings."""


class ToolError(Exception):
    """A tool call failed in a way that the model can act on."""


class Overflow(Stop):
    """The server refused a prompt that is longer than the window."""

    def __init__(self, model: str, window: int) -> None:
        super().__init__(
            f"The prompt does not fit {model}'s window of {window:,} tokens, and nothing was dropped. "
            "Shorten the message, put long text in a file, or raise num_ctx in config.toml."
        )
