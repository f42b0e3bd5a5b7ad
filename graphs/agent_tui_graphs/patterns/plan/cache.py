"""Plans that worked, kept for a while. Only steps are kept: never a result or an answer."""

import json
import re
import time
from contextlib import suppress
from hashlib import sha256

from agent_tui_agents.backends.disk import write_atomically
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.settings.folders import private
from agent_tui_agents.settings.schema import Settings

SIMILAR = 0.6
MOST_KEPT = 200


class PlanCache:
    def __init__(self, settings: Settings, model: str) -> None:
        self._seconds = settings.plan.cache_hours * 3600
        scope = settings.model_dump_json(include={"workspace", "approve", "roles", "web", "mcp", "plan"})
        key = sha256((model + scope).encode()).hexdigest()[:32]
        self._path = Workspace(settings.workspace).cache / f"plans-{key}.json"

    def exact(self, task: str) -> str:
        return self._plans().get(task, (0, ""))[1]

    def similar(self, task: str) -> str:
        def likeness(other: str) -> float:
            mine, theirs = (set(re.findall(r"\w+", text.casefold())) for text in (task, other))
            return len(mine & theirs) / (len(mine | theirs) or 1)

        nearest = max(self._plans(), key=likeness, default="")
        return self.exact(nearest) if likeness(nearest) >= SIMILAR else ""

    def keep(self, task: str, plan: str) -> None:
        if self._seconds:
            plans = [*self._plans().items(), (task, (time.time(), plan))][-MOST_KEPT:]
            with suppress(OSError):  # a cache that cannot be written must not fail finished work
                private(self._path.parent)
                write_atomically(self._path, json.dumps(dict(plans)).encode())

    def _plans(self) -> dict[str, tuple[float, str]]:
        try:
            stored = json.loads(self._path.read_bytes())
        except (OSError, ValueError):
            return {}
        return {task: (at, plan) for task, (at, plan) in stored.items() if time.time() - at < self._seconds}
