"""The images that a message names go to the model with it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from agent_tui_agents.backends import images
from agent_tui_agents.context.prompt import visible
from agent_tui_agents.errors import ToolError
from agent_tui_agents.harness import Harness

MOST_IMAGES = 4  # of one message, since each takes much of a small window


def attach(paths: Sequence[str], harness: Harness) -> list[str]:
    """The copies. One that cannot be shown is left out: the message may only ask to move it."""
    workspace, copies = harness.workspace, []
    for path in list(filter(images.is_image, paths))[:MOST_IMAGES]:
        with suppress(ToolError, OSError):
            if not workspace.is_secret(path):
                copies.append(images.keep(workspace.resolve(path), path, harness.session.folder))
    return copies


async def require_vision(harness: Harness, role: str, path: str) -> None:
    if not (model := await harness.models.get(role)).sees:
        raise ToolError(
            f"{path} is an image, which {model.name} cannot see. Choose a vision model with --model."
        )


async def besides_images(
    harness: Harness, role: str, state: Mapping[str, Any], paths: Sequence[str]
) -> list[str]:
    """The other paths. Raises ToolError unless the model has each image before it."""
    shown = {
        images.original_name(copy) for item in visible(state["transcript"]) for copy in item.get("images", [])
    }
    for path in filter(images.is_image, paths):
        await require_vision(harness, role, path)
        if images.short_name(path) not in shown:
            raise ToolError(
                f"{path} cannot be shown to the model. A message can name {MOST_IMAGES} images: "
                f"PNG, JPEG or WebP, of up to {images.MAX_BYTES // 10**6} MB, and not among secrets."
            )
    return [path for path in paths if not images.is_image(path)]
