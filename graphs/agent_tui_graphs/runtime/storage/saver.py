"""LangGraph's checkpoints, kept in a session's log."""

from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    PendingWrite,
    get_checkpoint_metadata,
)

from agent_tui_graphs.runtime.storage.blobs import Encoded, decode
from agent_tui_graphs.runtime.storage.deserialize import Deserializer
from agent_tui_graphs.runtime.storage.log import Log, Record, View


def address(thread: str, namespace: str = "", checkpoint: str | None = None) -> RunnableConfig:
    where = {"thread_id": thread, "checkpoint_ns": namespace}
    return {"configurable": where | ({"checkpoint_id": checkpoint} if checkpoint else {})}


def _place(config: RunnableConfig) -> tuple[str, str]:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns", "")


class Saver(BaseCheckpointSaver[int]):
    """Sees the current branch or, given a `view`, the session as it was at some earlier moment.

    The async methods do not wait for a thread: a write is quicker than the hand-over would be.
    """

    def __init__(self, log: Log, user_types: bool, view: View | None = None) -> None:
        super().__init__()
        self._log, self._user_types, self._fixed_view = log, user_types, view

    @property
    def _view(self) -> View:
        return self._fixed_view or self._log.view

    def plain(self, value: Any) -> Any:
        """A value in the form that the log stores."""
        return decode(self.serde.dumps_typed([value])[1], Encoded)[0]

    def plain_or_text(self, value: Any) -> Any:
        try:
            return self.plain(value)
        except TypeError:
            return str(value)

    def deserialize(self, record: Record) -> Any:
        deserializer = Deserializer(self._user_types)
        return deserializer.build(self._log.value(record, deserializer.screen))

    def head(self, thread: str, namespace: str = "") -> str | None:
        """The ID of the newest checkpoint."""
        newest: str | None = self._log.last("head", f"{thread} {namespace}", self._view)
        return newest

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread, namespace = _place(config)
        wanted = config["configurable"].get("checkpoint_id") or self.head(thread, namespace)
        record = next(self._log.records("checkpoint", wanted or "", self._view, last=True), None)
        if record is None:
            return None
        checkpoint, metadata, parent = self.deserialize(record)
        parent_config = address(thread, namespace, parent) if parent else None
        here = address(thread, namespace, record.key)
        return CheckpointTuple(here, checkpoint, metadata, parent_config, self.writes(record.key))

    def writes(self, checkpoint: str) -> list[PendingWrite]:
        found: dict[tuple[str, str, int], PendingWrite] = {}
        for record in self._log.records("writes", checkpoint, self._view):
            task, path, writes = self.deserialize(record)
            for index, (channel, value) in enumerate(writes):
                if channel not in WRITES_IDX_MAP:
                    found.setdefault((path, task, index), (task, channel, value))
                elif record.branch == max(self._view):  # an answer given before a rewind is never reused
                    found[path, task, WRITES_IDX_MAP[channel]] = (task, channel, value)
        return [found[key] for key in sorted(found)]

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        if config is None:
            return
        thread, namespace = _place(config)
        ids = sorted(set(self._log.values("head", f"{thread} {namespace}", self._view)), reverse=True)
        only = config["configurable"].get("checkpoint_id")
        for wanted in ids:
            if limit == 0:
                return
            if only not in (None, wanted) or (before and wanted >= before["configurable"]["checkpoint_id"]):
                continue
            saved = self.get_tuple(address(thread, namespace, wanted))
            if saved and all(saved.metadata.get(key) == value for key, value in (filter or {}).items()):
                limit = limit and limit - 1
                yield saved

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread, namespace = _place(config)
        parent = config["configurable"].get("checkpoint_id")
        stored = self.plain([checkpoint, get_checkpoint_metadata(config, metadata), parent])
        self._log.add(
            ("checkpoint", checkpoint["id"], stored), ("head", f"{thread} {namespace}", checkpoint["id"])
        )
        return address(thread, namespace, checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self._log.add(
            ("writes", config["configurable"]["checkpoint_id"], self.plain([task_id, task_path, writes]))
        )

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self.get_tuple(config)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in self.list(config, **options):
            yield saved

    async def aput(self, *args: Any, **options: Any) -> RunnableConfig:
        return self.put(*args, **options)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.put_writes(config, writes, task_id, task_path)
