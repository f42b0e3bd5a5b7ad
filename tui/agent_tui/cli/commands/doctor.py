"""`agent-tui doctor`: the server, the model, timed trials of it, and the settings in force."""

import asyncio
import json
import time
from argparse import Namespace
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from agent_tui.cli.arguments import launch_of
from agent_tui.cli.commands import model_trials
from agent_tui.cli.local_server import prepare
from agent_tui.cli.terminal import UNTRUSTED, Exit, result, result_json, table
from agent_tui_agents.backends.sandbox import bubblewrap, why_no_sandbox
from agent_tui_agents.errors import Stop
from agent_tui_agents.models.server.ollama import same_model
from agent_tui_agents.models.setup import hardware
from agent_tui_agents.settings.folders import data_dir
from agent_tui_agents.settings.hosts import is_local, public
from agent_tui_agents.settings.layers import user_file
from agent_tui_agents.settings.load import Loaded, flatten, load_settings

GLYPHS = {"ok": "✓", "warning": "!", "failed": "✗"}
TRIALS = {"decision": model_trials.decision, "tool": model_trials.tool_call, "edit": model_trials.edit}


def main(args: Namespace) -> int:
    launch = launch_of(args)
    loaded = load_settings(launch)
    prepare(launch, offer=False)
    doctor = Doctor(loaded, live=not args.json)
    asyncio.run(doctor.examine())
    ok = all(check["status"] != "failed" for check in doctor.checks)
    settings, files = _settings(loaded), {"config": str(user_file()), "data": str(data_dir())}
    if args.json:
        result_json({"ok": ok, "checks": doctor.checks, "settings": settings, "files": files})
    else:
        result(f"\nSettings file: {files['config']}\nSessions: {files['data']}\n")
        rows = [
            (key, row["origin"], json.dumps(row["value"], ensure_ascii=False))
            for key, row in settings.items()
        ]
        table([("SETTING", "FROM", "VALUE"), *rows])
    return Exit.OK if ok else Exit.FAILED


class Doctor:
    def __init__(self, loaded: Loaded, live: bool) -> None:
        self.loaded, self.live = loaded, live
        self.harness = model_trials.trial_harness(loaded.settings)
        self.models = self.harness.models
        self.checks: list[dict[str, str]] = []

    async def examine(self) -> None:
        async with self.harness.cleanup:
            if await self._check("server", self._server()) and await self._check("model", self._model()):
                await self._try_model()
            for role in self.loaded.settings.roles:
                await self._check(f"role {role}", self._model(role))
        if not self.loaded.settings.commands.sandbox:
            self._record("sandbox", "warning", "switched off in the settings")
        elif bubblewrap():
            self._record("sandbox", "ok", "commands run inside bubblewrap")
        else:
            self._record("sandbox", "warning", f"Commands run unconfined. {why_no_sandbox()}")
        if self.loaded.untrusted:
            self._record("project", "warning", UNTRUSTED)

    async def _try_model(self) -> None:
        """A model that answers at all can be used, so a miss after the ping is only a warning."""
        if await self._trial("ping", model_trials.ping, on_miss="failed"):
            with suppress(Stop):  # the next trial reports a server that has gone
                await self._report_gpu()
            for name, trial in TRIALS.items():
                await self._trial(name, trial, on_miss="warning")

    async def _trial(self, name: str, trial: model_trials.Trial, on_miss: str) -> bool:
        start = time.monotonic()
        try:
            status, detail = "ok", await model_trials.run_trial(self.harness, trial)
        except (model_trials.Miss, Stop) as error:
            status, detail = on_miss, str(error)
        self._record(name, status, f"{time.monotonic() - start:.1f} s: {detail}")
        return status == "ok"

    async def _check(self, name: str, check: Awaitable[str]) -> bool:
        try:
            self._record(name, "ok", await check)
        except Stop as error:
            self._record(name, "failed", str(error))
            return False
        return True

    def _record(self, name: str, status: str, detail: str) -> None:
        self.checks.append({"name": name, "status": status, "detail": detail})
        if self.live:
            result(f"{GLYPHS[status]} {name:8} {detail}")

    async def _server(self) -> str:
        server = self.models.server()
        where = "" if is_local(server.url) else ", not on this machine"
        return f"Ollama {await server.version()} at {public(server.url)}{where}"

    async def _model(self, role: str = "") -> str:
        model = await self.models.get(role)
        abilities = ", ".join(sorted(model.about.capabilities))
        return f"{model.name}, with a window of {model.window:,} tokens ({abilities})"

    async def _report_gpu(self) -> None:
        """Only a loaded model shows where it runs."""
        server, model = self.models.server(), await self.models.get()
        card = hardware.memory_of(server.url).graphics or (
            is_local(server.url) and hardware.ask_nvidia("memory.total")
        )
        for loaded in await server.loaded():
            if not same_model(loaded.name, model.name) or loaded.size_on_gpu is None:
                continue
            if loaded.size_on_gpu >= loaded.size:
                self._record("gpu", "ok", "the whole model is on the GPU")
            elif loaded.size_on_gpu:
                share = f"only {loaded.size_on_gpu / loaded.size:.0%} of the model is on the GPU"
                self._record("gpu", "warning", f"{share}. A smaller model or num_ctx would be quicker")
            elif card:
                advice = "Install a build for it from https://ollama.com/download"
                self._record("gpu", "warning", f"Ollama is not using the graphics card. {advice}")


def _settings(loaded: Loaded) -> dict[str, dict[str, Any]]:
    """People paste this into bug reports, so it holds no secret."""
    values = flatten(loaded.settings.model_dump(mode="json", exclude={"trusted"}))
    shown = {}
    for key, value in values.items():
        if key.startswith(("mcp.", "tokens.")):
            value = value and "(hidden)"
        elif key.endswith(("host", "searxng")):
            value = public(value)
        shown[key] = {"value": value, "origin": loaded.origins.get(key, "default")}
    return shown
