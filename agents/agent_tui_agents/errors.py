"""Failures that are explained in a sentence and never shown as a traceback."""


class Stop(Exception):
    """The run cannot go on. The message names the cause and the next step."""


class UsageError(Stop):
    """Bad usage or settings."""


class ToolError(Exception):
    """A tool call failed in a way that the model can act on."""
