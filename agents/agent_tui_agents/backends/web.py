"""Fetches public web pages as text."""

import asyncio
import re
import socket
from html.parser import HTMLParser
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from agent_tui_agents.backends.encoding import encoding_of
from agent_tui_agents.errors import ToolError

MAX_BYTES = 2_000_000
MAX_REDIRECTS = 5
SECONDS = 30
NAT64 = ip_network("64:ff9b::/96")
UNSEEN = {"script", "style", "noscript", "template", "svg", "nav", "footer"}
BLOCKS = re.compile("p|div|br|li|tr|h[1-6]|pre|title|section|article|blockquote|dt|dd")
# Some servers, SearXNG among them, refuse a request that lacks any of these.
HEADERS = {"User-Agent": "agent-tui", "Accept": "*/*", "Accept-Encoding": "gzip", "Accept-Language": "*"}


class Refused(ToolError):
    def __init__(self, response: httpx.Response) -> None:
        super().__init__(f"The server answered {response.status_code} {response.reason_phrase}.")
        self.status = response.status_code


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner:
            return is_public(str(inner))
        if ip.is_site_local or ip.is_reserved:
            return False
    return ip.is_global and not ip.is_multicast


def parse_url(text: str) -> httpx.URL:
    text = text.strip()
    try:
        url = httpx.URL(text if "://" in text else f"https://{text}")
        if url.scheme in ("http", "https") and url.host and not url.userinfo and (url.port or 0) < 2**16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise ToolError("Give an http:// or https:// address, with no user name in it.")


async def addresses(url: httpx.URL, allow_private: bool) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
    resolved = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if not allow_private and not all(map(is_public, resolved)):
        raise ToolError(f"{url.host} is a private address, which is refused unless web.allow_private is set.")
    return resolved


async def connect(client: httpx.AsyncClient, url: httpx.URL, allow_private: bool) -> httpx.Response:
    """Goes to the very address that was checked, since a second look-up could answer differently."""
    *others, last = await addresses(url, allow_private)

    async def send(address: str) -> httpx.Response:
        headers = {"Host": url.netloc.decode(), **HEADERS}
        extensions = {"sni_hostname": url.raw_host.decode()}
        request = httpx.Request("GET", url.copy_with(host=address), headers=headers, extensions=extensions)
        return await client.send(request, stream=True)

    for address in others:
        try:
            return await send(address)
        except httpx.ConnectError:
            continue
    return await send(last)


async def fetch(url: httpx.URL, allow_private: bool) -> tuple[str, str]:
    """The final address and the page's text. Each redirect is checked like the first address."""
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(MAX_REDIRECTS + 1):
                transport = httpx.AsyncHTTPTransport()  # reads SSL_CERT_FILE, but no proxy variable
                async with httpx.AsyncClient(transport=transport, trust_env=False, timeout=None) as client:
                    response = await connect(client, url, allow_private)
                    if not response.has_redirect_location:
                        return str(url), await read(response)
                    url = parse_url(str(url.join(response.headers["location"])))
    except TimeoutError:
        raise ToolError(f"{url.host} did not answer within {SECONDS} s.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        raise ToolError(f"Could not reach {url.host}: {error}") from error
    raise ToolError(f"The address redirects more than {MAX_REDIRECTS} times.")


async def read(response: httpx.Response) -> str:
    if not response.is_success:
        raise Refused(response)
    packing = response.headers.get("content-encoding", "").lower()
    if packing not in ("", "identity", "gzip"):  # anything stronger could unpack to gigabytes at once
        raise ToolError(f"The page is compressed as {packing}, which was not asked for.")
    kind = response.headers.get("content-type", "text/plain").partition(";")[0].lower()
    if not re.search("^text/|json|xml|javascript|yaml|toml", kind):
        raise ToolError(f"The page is {kind}, not text.")
    data = bytearray()
    async for chunk in response.aiter_bytes():
        data += chunk
        if len(data) > MAX_BYTES:
            break
    encoding = response.encoding if response.charset_encoding else encoding_of(bytes(data))
    text = data[:MAX_BYTES].decode(encoding or "utf-8", "replace")
    if "html" in kind:
        text = await asyncio.to_thread(Readable().of, text)
    return text + (f"\n[Cut after {MAX_BYTES // 10**6} MB.]" if len(data) > MAX_BYTES else "")


class Readable(HTMLParser):
    """The words of a page, without its scripts and menus."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self.hidden = self.verbatim = 0

    def of(self, html: str) -> str:
        self.feed(html)
        self.close()
        return "\n".join(line.rstrip() for line in "".join(self.parts).split("\n") if line.strip())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._cross(tag, 1)

    def handle_endtag(self, tag: str) -> None:
        self._cross(tag, -1)

    def _cross(self, tag: str, step: int) -> None:
        self.hidden = max(self.hidden + step * (tag in UNSEEN), 0)
        self.verbatim = max(self.verbatim + step * (tag == "pre"), 0)
        if BLOCKS.fullmatch(tag):
            self.parts.append("\n")
        elif tag in ("td", "th") and step < 0:
            self.parts.append(" | ")

    def handle_data(self, data: str) -> None:
        if not self.verbatim:
            data = re.sub(r"\s+", " ", data)
            data = data.lstrip() if not self.parts or self.parts[-1].endswith(("\n", " ")) else data
        if data and not self.hidden:
            self.parts.append(data)
