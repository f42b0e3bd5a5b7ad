import re

import pytest

from agent_tui.server.token import stored_token, token_file


async def test_every_route_but_health_needs_the_token(api):
    paths = (await api.get("/openapi.json")).json()["paths"] | {"/openapi.json": ["get"]}
    api.headers["Authorization"] = "Bearer wrong"
    assert (await api.get("/api/health")).json() == {"ok": True}
    del paths["/api/health"]
    for path, methods in paths.items():
        for method in methods:
            assert (await api.request(method, re.sub(r"{\w+}", "x", path))).status_code == 401, path


async def test_the_token_may_come_as_a_langgraph_client_sends_it(api):
    token = api.headers.pop("Authorization").removeprefix("Bearer ")
    for key, status in [(token, 200), ("wrong", 401), ("", 401)]:
        assert (await api.get("/openapi.json", headers={"X-Api-Key": key})).status_code == status


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example:3001"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:3001", "Origin": "http://localhost:8080"}, 403),
        ({"Host": "LocalHost:4000", "Origin": "http://localhost:4000"}, 200),
        ({"Host": "[::1]:4000"}, 200),
    ],
)
async def test_foreign_hosts_and_origins_are_refused(api, headers, status):
    assert (await api.get("/api/health", headers=headers)).status_code == status


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("{task}", 400, "not valid JSON"),
        (r'{"task": "\ud800"}', 400, "not valid JSON"),
        ('{"task": NaN}', 400, "not valid JSON"),
        pytest.param("[" * 40 + "]" * 40, 400, "nested", id="deep"),
        pytest.param("[" * 100_000, 400, "nested", id="very deep"),
        pytest.param(" " * (2**20 + 1), 413, "1 MB", id="large"),
        ('{"task": " "}', 422, "task"),
        ('{"task": "x", "approve": "all"}', 422, "approve"),
        ('{"task": "x", "workspace": "/"}', 422, "workspace"),
    ],
)
async def test_a_bad_body_is_refused_with_the_cause(api, body, status, cause):
    response = await api.post("/api/sessions", content=body)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)


def test_the_token_is_made_once_and_kept_private():
    assert stored_token() == stored_token() and len(stored_token()) > 40
    assert token_file().stat().st_mode & 0o077 == 0
