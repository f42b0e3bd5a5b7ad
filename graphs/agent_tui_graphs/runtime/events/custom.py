"""Which of a graph's custom events are ours, and so reach the panes."""

import json
import sys
from functools import cache
from typing import Annotated, Any

from pydantic import Discriminator, TypeAdapter, ValidationError

from agent_tui_agents.events import (
    ModelFinished,
    ModelStarted,
    ModelText,
    Notice,
    Said,
    Todos,
    ToolFinished,
    ToolOutput,
    ToolStarted,
)
from agent_tui_graphs.protocol import events

PANE_EVENTS = (
    events.Draft
    | events.Critique
    | events.DraftChosen
    | events.Thought
    | events.BestPath
    | events.Plan
    | events.PlanStepChanged
    | events.AttemptStarted
    | events.ChangesApplied
    | events.TestsRan
    | events.Routed
    | Said
    | Notice
    | Todos
)
AGENT_EVENTS = ModelStarted | ModelText | ModelFinished | ToolStarted | ToolOutput | ToolFinished


@cache
def _adapter(kinds: Any) -> TypeAdapter[Any]:
    return TypeAdapter(Annotated[kinds, Discriminator("type")], config={"allow_inf_nan": False})


def custom_event(data: Any, kinds: Any) -> Any:
    """`data` as one of `kinds`. Anything else goes to the log, and gives None."""
    try:
        return _adapter(kinds).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        why = f" ({'.'.join(map(str, first['loc']))}: {first['msg']})" if first["loc"] else ""
        print(f"Custom event not shown{why}: {json.dumps(data, ensure_ascii=False)}", file=sys.stderr)
        return None
