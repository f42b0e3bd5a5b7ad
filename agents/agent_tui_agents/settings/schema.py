"""Every setting, with its default and bounds."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from agent_tui_agents.settings.hosts import DEFAULT_HOST, canonical, full_url

Mode = Literal["none", "ask", "edits", "all"]
Think = bool | Literal["low", "medium", "high"]
Name = Annotated[str, AfterValidator(str.strip)]
Host = Annotated[str, AfterValidator(lambda host: host.strip() and full_url(host))]
AnyCase = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)


def _explain_think(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    """A union would report one error for each of its sides."""
    try:
        return validate(value)
    except ValidationError:
        raise ValueError('must be true, false, "low", "medium" or "high"') from None


def _fit_for_a_header(secret: SecretStr) -> SecretStr:
    """An HTTP library would refuse it later, and quote it in the error."""
    text = secret.get_secret_value().strip()
    if not re.fullmatch(r"[ -~]+", text):
        raise ValueError("must be one line of ASCII text")
    return SecretStr(text)


def _explain_dots(token: object) -> object:
    if isinstance(token, dict):
        raise ValueError('put the address in quotes, as in "https://gpu.example.com" = "TOKEN"')
    return token


HeaderValue = Annotated[SecretStr, AfterValidator(_fit_for_a_header)]
TokenHost = Annotated[str, AfterValidator(lambda host: canonical(full_url(host)))]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)


class RoleModel(Section):
    model: Name = ""
    host: Host = ""


class Reflection(Section):
    rounds: int = Field(default=3, ge=1, le=20)
    pause: bool = False


class Tree(Section):
    width: int = Field(default=4, ge=1, le=10)
    depth: int = Field(default=8, ge=1, le=50)
    budget: int = Field(default=48, ge=1, le=5000)


class Planning(Section):
    replans: int = Field(default=1, ge=0, le=10)
    cache_hours: float = Field(default=24, ge=0)


class Commands(Section):
    sandbox: bool = True
    timeout: float = Field(default=120, gt=0)


class Web(Section):
    fetch: bool = False
    allow_private: bool = False
    searxng: str = ""


class McpServer(Section):
    command: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, HeaderValue] = {}

    @model_validator(mode="after")
    def _headers_name_their_server(self) -> Self:
        if self.headers and not self.url:
            raise ValueError("headers need the url that they are for, in the same file")
        return self


class Serve(Section):
    # How a command sent to the HTTP API may begin.
    allow: list[str] = [
        "pytest",
        "python -m pytest",
        "python3 -m pytest",
        "python -m unittest",
        "python3 -m unittest",
        "npm test",
        "npm run",
        "npm --version",
        "yarn test",
        "pnpm test",
        "cargo test",
        "go test",
        "make test",
    ]
    hosts: list[str] = []  # names besides loopback that a request's Host header may hold


class Settings(Section):
    # The frozen fields are facts about the launch, which no file or flag can set.
    workspace: Path = Field(default=Path(), frozen=True)
    trusted: bool = Field(
        default=False, frozen=True
    )  # the user accepted the project's own files as they are now
    graph: Name = "supervisor"
    model: Name = ""
    host: Annotated[str, AfterValidator(full_url)] = DEFAULT_HOST
    roles: dict[Annotated[str, AnyCase], RoleModel] = {}
    tokens: dict[TokenHost, Annotated[HeaderValue, BeforeValidator(_explain_dots)]] = {}
    allow_cloud: bool = False
    num_ctx: int = Field(default=0, ge=0)  # 0 chooses from the model and the memory
    native_tools: bool | None = None
    think: Annotated[Think, AnyCase, WrapValidator(_explain_think)] = True
    temperature: float | None = Field(default=None, ge=0, le=2)  # unset leaves the model's own
    parallel: int = Field(default=1, ge=1, le=32)
    approve: Annotated[Mode, AnyCase] = "ask"
    max_steps: int = Field(default=300, ge=1)
    timeout: float = Field(default=0, ge=0)
    reflection: Reflection = Field(default_factory=Reflection)
    tree: Tree = Field(default_factory=Tree)
    plan: Planning = Field(default_factory=Planning)
    commands: Commands = Field(default_factory=Commands)
    web: Web = Field(default_factory=Web)
    mcp: dict[str, McpServer] = {}
    serve: Serve = Field(default_factory=Serve)

    def token_for(self, host: str) -> str:
        token = self.tokens.get(canonical(host))
        return token.get_secret_value().removeprefix("Bearer ") if token else ""
