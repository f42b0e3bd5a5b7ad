import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.settings.hosts import full_url, is_local, public


@pytest.mark.parametrize(
    ("spelling", "url"),
    [
        ("localhost:11434/", "http://localhost:11434"),
        (" HTTP://LocalHost:11434 ", "http://localhost:11434"),
        ('"box"', "http://box:11434"),
        ("http://box", "http://box"),
        ("https://box/ollama/", "https://box/ollama"),
        (":9", "http://127.0.0.1:9"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("", "http://127.0.0.1:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8", "http://[::1]:8"),
        ("me:Secret@box:1", "http://me:Secret@box:1"),
    ],
)
def test_every_spelling_becomes_a_full_url(spelling, url):
    assert full_url(spelling) == url


@pytest.mark.parametrize(
    "spelling", ["ftp://box", "box:port", "box:99999", "a b", "[::1", "box?x=1", "box:0"]
)
def test_what_is_no_address_is_refused(spelling):
    with pytest.raises(ValueError, match="not a server address"):
        full_url(spelling)


@given(st.text("abc019:/.[]@ -") | st.text())
def test_a_full_url_stays_as_it_is(text):
    try:
        url = full_url(text)
    except ValueError:
        return
    assert full_url(url) == url


@pytest.mark.parametrize(
    ("host", "local"),
    [("localhost", True), ("127.0.0.2", True), ("::1", True), ("localhost.example", False), ("box", False)],
)
def test_only_loopback_is_local(host, local):
    assert is_local(full_url(host)) is local


def test_a_password_is_never_shown():
    assert public("http://me:p@ss@box:1/path") == "http://box:1/path"
