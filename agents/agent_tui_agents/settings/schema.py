"""Every setting, with its default and bounds."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Mode = Literal["none", "ask", "edits", "all"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class RoleModel(Section):
    model: str = ""
    host: str = ""


class Reflection(Section):
    rounds: int = Field(3, ge=1, le=20)
    pause: bool = False


class Tree(Section):
    width: int = Field(3, ge=1, le=10)
    depth: int = Field(6, ge=1, le=50)
    budget: int = Field(18, ge=1, le=5000)


class Planning(Section):
    replans: int = Field(1, ge=0, le=10)
    cache_hours: float = Field(24, ge=0)


class Commands(Section):
    sandbox: bool = True
    timeout: float = Field(120, gt=0)


class Web(Section):
    fetch: bool = False
    allow_private: bool = False
    searxng: str = ""


class McpServer(Section):
    command: list[str] = []
    env: dict[str, str] = {}
    url: str = ""


class Settings(Section):
    workspace: Path = Path()
    graph: str = "supervisor"
    model: str = ""
    host: str = "http://127.0.0.1:11434"
    roles: dict[str, RoleModel] = {}
    allow_cloud: bool = False
    num_ctx: int = Field(0, ge=0)  # 0 chooses from the model and the memory
    native_tools: bool | None = None
    think: bool = True
    parallel: int = Field(1, ge=1, le=32)
    approve: Mode = "ask"
    max_steps: int = Field(300, ge=1)
    timeout: float = Field(0, ge=0)
    reflection: Reflection = Field(default_factory=Reflection)
    tree: Tree = Field(default_factory=Tree)
    plan: Planning = Field(default_factory=Planning)
    commands: Commands = Field(default_factory=Commands)
    web: Web = Field(default_factory=Web)
    mcp: dict[str, McpServer] = {}
