"""Server addresses, as people write them."""

import re
from ipaddress import ip_address
from urllib.parse import urlsplit

OLLAMA_PORT = 11434
DEFAULT_HOST = f"http://127.0.0.1:{OLLAMA_PORT}"

# OLLAMA_HOST also tells a server where to listen, so it often holds a wildcard.
WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def full_url(host: str, default_port: int = OLLAMA_PORT) -> str:
    """Reads `host` as Ollama does: `box` has the default port, and `http://box` has port 80."""
    scheme, explicit, rest = host.strip().strip("\"'").rpartition("://")
    scheme = scheme.lower() if explicit else "http"
    if rest.count(":") > 1 and re.fullmatch(r"[0-9a-fA-F:]+", rest):
        rest = f"[{rest}]"
    try:
        parts = urlsplit(f"//{rest}")
        port = parts.port if explicit or parts.port is not None else default_port
    except ValueError as error:
        raise ValueError(f"{public(host)!r} is not a server address ({error})") from None
    name = WILDCARDS.get(parts.hostname or "", parts.hostname or "")
    well_formed = re.fullmatch(r"[\w.:-]+", name) and re.fullmatch(r"[!-~]*", parts.path)
    if scheme not in ("http", "https") or not well_formed or port == 0 or parts.query or parts.fragment:
        raise ValueError(f"{public(host)!r} is not a server address; write it like localhost:{default_port}")
    login, at, _ = parts.netloc.rpartition("@")
    address = (f"[{name}]" if ":" in name else name) + (f":{port}" if port else "")
    return f"{scheme}://{login}{at}{address}{parts.path.rstrip('/')}"


def is_local(url: str) -> bool:
    """Whether `url` is this machine. No name is looked up."""
    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def public(url: str) -> str:
    """`url` without its user name and password, for showing."""
    return re.sub(r"[^/]*@", "", url, count=1)


def canonical(url: str) -> str:
    """One spelling for each server: no login, and no port that the scheme implies."""
    parts = urlsplit(public(url))
    implied = ":443" if parts.scheme == "https" else ":80"
    return f"{parts.scheme}://{parts.netloc.removesuffix(implied)}{parts.path}"
