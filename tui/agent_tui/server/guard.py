"""What every request must pass before a route sees it."""

import json
import re
import secrets
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEALTH = "/api/health"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
MAX_BODY = 1024 * 1024
MAX_DEPTH = 32


class Guard:
    def __init__(self, app: ASGIApp, token: str, hosts: Iterable[str]) -> None:
        self._app, self._token = app, token.encode()
        self._hosts = {*LOOPBACK, *(host.strip().lower() for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        try:
            self._check_place(request.headers, (scope.get("server") or LOOPBACK)[0])
            if scope["path"] != HEALTH:
                self._check_token(request.headers)
            unread: list[Message] = [{"type": "http.request", "body": await _json_body(request)}]
        except HTTPException as error:
            return await JSONResponse({"detail": error.detail}, error.status_code, error.headers)(
                scope, receive, send
            )
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        MutableHeaders(scope=scope)["content-type"] = "application/json"  # `curl -d` calls it a form
        return await self._app(scope, replay, send)

    def _check_place(self, headers: Headers, own_address: str) -> None:
        """Stops web pages: one on another site sends its Origin, and a rebound name shows in Host."""
        host = headers.get("host", "").lower()
        name = re.sub(r":\d+$", "", host).strip("[]")
        if name not in self._hosts and name != own_address:
            raise HTTPException(
                403, f"The Host {name!r} is not this server. To allow it, add it to serve.hosts."
            )
        if "origin" in headers and headers["origin"].lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from another Origin are refused.")

    def _check_token(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            token = headers.get("x-api-key", "")  # where LangGraph's clients put it
        if not secrets.compare_digest(token.strip().encode(), self._token):
            advice = "The token is missing or wrong. Send the server's as `Authorization: Bearer TOKEN`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})


async def _json_body(request: Request) -> bytes:
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > MAX_BODY:
            raise HTTPException(413, "The body is larger than 1 MB. Put long text in a workspace file.")
    if not body:
        return b""
    too_deep = HTTPException(400, f"The body is nested more than {MAX_DEPTH} levels deep.")
    try:
        value = json.loads(body)
        # Python's parser lets through NaN and half characters, which could not be stored or sent back.
        clean = json.dumps(value, ensure_ascii=False, allow_nan=False).encode()
    except ValueError as error:
        raise HTTPException(400, f"The body is not valid JSON: {error}.") from None
    except RecursionError:
        raise too_deep from None
    if _deeper_than(MAX_DEPTH, value):
        raise too_deep
    return clean


def _deeper_than(levels: int, value: object) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_deeper_than(levels - 1, item) for item in inside)
