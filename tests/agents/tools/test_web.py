import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from agent_tui_agents.backends import web
from agent_tui_agents.errors import ToolError
from agent_tui_agents.tools.registry import tools_of

HITS = {"results": [{"url": "https://docs.example/a", "title": "A", "content": "about a"}]}
OUTAGE = {"results": [], "unresponsive_engines": [["brave", "timeout"]]}
KOREAN = "세금은 합계를 낸 뒤에 한 번만 반올림합니다. 줄마다 반올림하면 금액이 달라집니다."
PAGES = {
    "/": ("text/html", "<script>x()</script><h1>Tax</h1><p>Round\n <b>once</b> &amp; é</p><pre>a\n  b</pre>"),
    "/big": ("text/plain", "x" * 5000),
    "/old": ("text/html", f"<meta charset=euc-kr><p>{KOREAN}</p>"),
    "/twice": ("text/plain", "x"),
    "/image": ("image/png", "x"),
    "/search?q=a%26b&format=json": ("application/json", json.dumps(HITS)),
    "/search?q=down&format=json": ("application/json", json.dumps(OUTAGE)),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        kind, body = PAGES.get(self.path, ("text/plain", ""))
        redirect = {"/moved": "/", "/loop": "/loop"}.get(self.path)
        self.send_response(self.refusal() or (302 if redirect else 200 if body else 404))
        self.send_header("Content-Encoding", "gzip, gzip" if self.path == "/twice" else "gzip")
        self.send_header(*(("Location", redirect) if redirect else ("Content-Type", kind)))
        self.end_headers()
        self.wfile.write(gzip.compress(body.encode("euc-kr" if self.path == "/old" else "utf-8")))

    def refusal(self):
        """As SearXNG's limiter has it."""
        usual = self.headers["Accept"] and self.headers["Accept-Language"]
        return self.server.refusal if usual and "gzip" in self.headers["Accept-Encoding"] else 429

    def log_message(self, *args):
        pass


@pytest.fixture
def site(agent):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.refusal = None
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        agent.settings.web.fetch = agent.settings.web.allow_private = True
        yield server
        server.shutdown()


async def test_the_web_is_off_until_configured(agent):
    assert not {"fetch_url", "web_search", "change_files"} & (await tools_of(agent.harness)).keys()


def test_only_public_addresses_count_as_public():
    private = "127.0.0.1 10.0.0.1 192.168.1.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1"
    disguised = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    public = ["8.8.8.8", "2606:4700::1", "64:ff9b::808:808"]
    assert [*filter(web.is_public, private.split() + disguised.split() + public)] == public


@pytest.mark.parametrize("url", ["file:///a", "http://", "http://me:pw@a.example", "http://a.example:99999"])
def test_other_addresses_are_refused(url):
    with pytest.raises(ToolError):
        web.parse_url(url)


async def test_a_page_comes_back_as_text_under_its_final_address(agent, site):
    result = await agent.use("fetch_url", url=f"{site.url}/moved")
    assert result["sources"] == {f"{site.url}/": "Tax\nRound once & é\na\n  b"}


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
async def test_a_private_address_is_never_contacted(agent, site, host):
    agent.settings.web.allow_private = False
    with pytest.raises(ToolError, match="private address"):
        await agent.use("fetch_url", url=f"http://{host}:{site.server_port}/")
    assert site.asked == []


async def test_a_redirect_is_checked_too(agent, site, monkeypatch):
    agent.settings.web.allow_private = False
    monkeypatch.setattr(web, "is_public", lambda address: not site.asked)
    with pytest.raises(ToolError, match="private address"):
        await agent.use("fetch_url", url=f"{site.url}/moved")
    assert site.asked == ["/moved"]


async def test_a_page_is_read_in_its_own_encoding_when_the_server_names_none(agent, site):
    assert KOREAN in await agent.text("fetch_url", url=f"{site.url}/old")


async def test_a_large_page_is_cut(agent, site, monkeypatch):
    monkeypatch.setattr(web, "MAX_BYTES", 100)
    text = await agent.text("fetch_url", url=f"{site.url}/big")
    assert text.count("x") == 100 and "Cut after" in text


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/image", "not text"), ("/twice", "compressed"), ("/none", "404"), ("/loop", "redirects")],
)
async def test_a_failed_fetch_names_its_cause(agent, site, path, cause):
    with pytest.raises(ToolError, match=cause):
        await agent.use("fetch_url", url=site.url + path)


async def test_web_search_asks_the_users_searxng(agent, site):
    agent.settings.web.searxng = f"{site.url}/"
    assert (await agent.use("web_search", query="a&b"))["sources"] == {"https://docs.example/a": "A\nabout a"}
    with pytest.raises(ToolError, match="SearXNG must be running"):
        await agent.use("web_search", query="other")


@pytest.mark.parametrize(
    ("refusal", "cause"), [(429, "limiter.*pass_ip"), (403, "Add json"), (None, "failed .brave: timeout")]
)
async def test_a_failed_search_names_what_searxng_needs(agent, site, refusal, cause):
    agent.settings.web.searxng, site.refusal = site.url, refusal
    with pytest.raises(ToolError, match=cause):
        await agent.use("web_search", query="down")
