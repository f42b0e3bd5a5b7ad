import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from agent_tui.cli.main import main
from agent_tui_agents.settings.layers import user_file


class Answering(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.heard.append(self.headers)
        status, headers, body = self.server.answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def serve():
    started = []

    def serve(status=200, body=b"[]", **headers):
        server = HTTPServer(("127.0.0.1", 0), Answering)
        server.url, server.heard = f"http://127.0.0.1:{server.server_port}", []
        server.answer = status, headers, body
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        started.append(server)
        return server

    yield serve
    for server in started:
        server.shutdown()
        server.server_close()


def give_key(server, key):
    user_file().parent.mkdir(parents=True)
    user_file().write_text(f'[tokens]\n"{server.url}" = "{key}"\n')


@pytest.mark.parametrize(("key", "header"), [("sesame", "x-api-key"), ("Bearer sesame", "Authorization")])
def test_a_key_goes_only_to_the_server_that_it_was_given_for(serve, monkeypatch, key, header):
    mine, other = serve(), serve()
    give_key(mine, key)
    monkeypatch.setenv("LANGSMITH_API_KEY", "sesame too")
    monkeypatch.setenv("HTTP_PROXY", other.url)
    assert [main(["graphs", "--server", server.url]) for server in (mine, other)] == [0, 0]
    assert mine.heard[0][header] == key
    assert ["sesame" in str(headers) for headers in other.heard] == [False]


def test_a_redirect_is_not_followed(serve, capsys):
    other = serve()
    mine = serve(307, Location=f"{other.url}/assistants/search")
    give_key(mine, "sesame")
    assert main(["graphs", "--server", mine.url]) == 2
    assert "redirects" in capsys.readouterr().err
    assert other.heard == []


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (401, b'{"detail": "No key"}', "[tokens]"),
        (404, b"Not here", "answered 404"),
        (200, b"<html>", "does not answer as a LangGraph server"),
        (200, b'{"hello": 1}', "does not answer as a LangGraph server"),
        (200, b"", "does not answer as a LangGraph server"),
    ],
)
@pytest.mark.parametrize("command", ["graphs", "sessions"])
def test_a_wrong_answer_is_explained(serve, capsys, command, status, body, said):
    assert main([command, "--server", serve(status, body).url]) != 0
    assert said in capsys.readouterr().err


def test_a_server_that_is_down_is_named(capsys):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        assert main(["sessions", "--server", address]) == 1
    assert f"No answer from http://{address}" in capsys.readouterr().err


def test_a_password_in_the_address_is_refused_and_not_repeated(serve, capsys):
    server = serve()
    assert main(["graphs", "--server", server.url.replace("//", "//kim:sesame@")]) == 2
    assert "sesame" not in capsys.readouterr().err
    assert server.heard == []


@pytest.mark.parametrize("option", [["--approve", "none"], ["-m", "tiny"], ["--timeout", "0"]])
def test_a_setting_that_the_server_would_not_obey_is_refused(serve, capsys, option):
    with pytest.raises(SystemExit):
        main(["run", "hi", "--server", serve().url, *option])
    assert "does not go with --server" in capsys.readouterr().err
