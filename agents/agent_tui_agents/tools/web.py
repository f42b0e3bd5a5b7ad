"""fetch_url and web_search. Both are off until configured."""

import json

from agent_tui_agents.backends.web import Refused, fetch, parse_url
from agent_tui_agents.english import plural
from agent_tui_agents.errors import ToolError
from agent_tui_agents.settings.schema import Web
from agent_tui_agents.tools.base import Action, Args, Caller, Param, Result, Tool
from agent_tui_agents.tools.common import quoted

RESULTS = 5
ADVICE = {
    403: "Add json to search.formats in SearXNG's settings.yml.",
    429: "SearXNG's limiter allows programs four searches an hour. "
    "Add this machine to pass_ip in its limiter.toml, or set server.limiter to false.",
}
CHECK_ADDRESS = "SearXNG must be running at web.searxng."


def prepare_fetch(args: Args, caller: Caller) -> Action:
    url = parse_url(args["url"])
    host = url.netloc.decode()
    return {
        "effect": "outside",
        "title": f"fetch a page from {host}",
        "preview": str(url),
        "subjects": [host],
        "editable": "url",
        "writes": [],
    }


async def fetch_url(args: Args, caller: Caller) -> Result:
    url, text = await fetch(parse_url(args["url"]), caller.harness.settings.web.allow_private)
    return {"text": f"[{url}]\n{text}", "summary": plural(len(text), "character"), "sources": {url: text}}


def prepare_search(args: Args, caller: Caller) -> Action:
    return {
        "effect": "outside",
        "title": "search the web",
        "preview": args["query"],
        "editable": "query",
        "writes": [],
    }


async def web_search(args: Args, caller: Caller) -> Result:
    server = caller.harness.settings.web.searxng.strip().rstrip("/").removesuffix("/search")
    url = parse_url(f"{server}/search" if "://" in server else f"http://{server}/search")
    try:
        # The user chose this server, and it usually runs on their own network.
        _, body = await fetch(url.copy_with(params={"q": args["query"][:1000], "format": "json"}), True)
        reply = json.loads(body)
        hits = reply["results"][:RESULTS]
        sources = {str(hit["url"]): f"{hit.get('title')}\n{hit.get('content') or ''}"[:400] for hit in hits}
        failures = [": ".join(failure) for failure in reply.get("unresponsive_engines", [])]
    except Refused as error:
        raise ToolError(f"{error} {ADVICE.get(error.status, CHECK_ADDRESS)}") from error
    except ToolError as error:
        raise ToolError(f"{error} {CHECK_ADDRESS}") from error
    except (ValueError, LookupError, TypeError) as error:
        raise ToolError(f"The reply was not a list of results. {CHECK_ADDRESS}") from error
    if failures and not sources:
        raise ToolError(f"Nothing was found, but SearXNG's engines failed ({'; '.join(failures)[:300]}).")
    return quoted(sources, caller.room, "result")


def tools(settings: Web) -> list[Tool]:
    fetching = Tool("fetch_url", "Read a web page.", {"url": Param()}, prepare_fetch, fetch_url)
    searching = Tool("web_search", "Search the web.", {"query": Param()}, prepare_search, web_search)
    return [fetching] * settings.fetch + [searching] * bool(settings.searxng)
