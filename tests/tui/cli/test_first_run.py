import hashlib
import json

import pytest

from agent_tui.cli.main import main
from agent_tui_agents.models.setup import hub
from agent_tui_agents.settings.folders import data_dir
from support.ollama import Handler

PULLED = [{"status": "pulling 1a2b", "total": 4 * 10**9, "completed": 10**9}, {"status": "success"}]


class Stocking(Handler):
    """Adds the routes that put models on a server."""

    def do_HEAD(self):
        self.send([], 404)

    def do_POST(self):
        if self.path.startswith("/api/blobs/"):
            content = b""
            while length := int(self.rfile.readline(), 16):
                content += self.rfile.read(length + 2)[:-2]
            self.rfile.readline()
            self.server.blobs[self.path.rpartition("/")[2]] = content
            return self.send([], 201)
        if self.path not in ("/api/pull", "/api/create"):
            return super().do_POST()
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "files" in body and "quantize" not in body and "config.json" in body["files"]:
            known = b"Llama" in self.server.blobs[body["files"]["config.json"]]
            return self.send([{"error": "unknown tokenizer format" if known else "unsupported architecture"}])
        self.server.orders.append(body)
        lines = self.server.pull if self.path == "/api/pull" else PULLED
        if lines == PULLED:
            self.server.models[body["model"] + ("" if ":" in body["model"] else ":latest")] = {}
        return self.send(lines)


@pytest.fixture
def empty(ollama, monkeypatch):
    monkeypatch.delenv("OLLAMA_MODEL")
    ollama.RequestHandlerClass, ollama.models, ollama.pull = Stocking, {}, PULLED
    ollama.orders, ollama.blobs = [], {}
    return ollama


@pytest.fixture
def weights(tmp_path):
    (tmp_path / "model.safetensors").write_bytes(b"weights")
    (tmp_path / "tokenizer_config.json").write_text('{"chat_template": "<|im_start|>assistant"}')
    (tmp_path / "config.json").write_text('{"architectures": ["LlamaForCausalLM"]}')
    return tmp_path


@pytest.fixture
def downloads(weights, monkeypatch):
    """Hugging Face has `weights` under any name. Lists the files that were fetched."""
    fetched = []

    def download(repo, file, folder, progress):
        folder.mkdir(parents=True, exist_ok=True)
        fetched.append(file)
        return weights / file

    monkeypatch.setattr(hub, "_list_files", lambda repo: [file.name for file in weights.iterdir()])
    monkeypatch.setattr(hub, "_download", download)
    return fetched


def test_nothing_is_downloaded_when_nobody_can_agree(empty, capsys):
    assert main(["setup"]) == 1
    assert empty.orders == []
    assert "--yes" in capsys.readouterr().err


@pytest.mark.parametrize(("typed", "code", "orders"), [("y", 0, 1), ("", 1, 0), ("n", 1, 0)])
def test_a_terminal_is_asked_with_the_size(cli, empty, typed, code, orders):
    child = cli.at_terminal("setup")
    child.expect(r"Download qwen3:\S+ \([\d.]+ [GM]B\)\? \[y/N\]")
    child.sendline(typed)
    child.read()
    assert (child.wait(), len(empty.orders)) == (code, orders)


def test_setup_downloads_once(empty):
    assert main(["setup", "--yes", "-m", "mine"]) == main(["setup", "--yes", "-m", "Mine"]) == 0
    assert empty.orders == [{"model": "mine"}]


def test_a_blocked_registry_leads_to_hugging_face(empty, downloads, capsys):
    empty.pull = [{"error": "pull model manifest: no such host"}]
    assert main(["setup", "--yes"]) == 0
    assert list(empty.models) == ["smollm2-1.7b-instruct:latest"]
    told = capsys.readouterr().err
    assert "no such host" in told and "invents facts" in told


def test_a_pull_that_breaks_off_is_a_failure(empty, capsys):
    empty.pull = PULLED[:1]
    assert main(["models", "pull", "mine"]) == 1
    assert "stopped before it had finished" in capsys.readouterr().err


def test_a_folder_is_imported_with_its_chat_template(empty, weights):
    assert main(["models", "import", str(weights), "--name", "mine"]) == 0
    created, templated = empty.orders
    digest = "sha256:" + hashlib.sha256(b"weights").hexdigest()
    assert (created["files"]["model.safetensors"], empty.blobs[digest]) == (digest, b"weights")
    assert "<|im_start|>" in templated["template"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"architectures": ["Qwen3ForCausalLM"]}, "cannot import Qwen3ForCausalLM"),
        ({"architectures": ["LlamaForCausalLM"], "quantization_config": {"quant_method": "awq"}}, "awq"),
        ([], "names no architecture"),
    ],
)
def test_weights_that_ollama_cannot_convert_are_never_downloaded(
    empty, weights, downloads, capsys, config, cause
):
    (weights / "config.json").write_text(json.dumps(config))
    assert main(["models", "import", "owner/repo"]) == 1
    assert (downloads, empty.orders) == (["config.json"], [])
    told = capsys.readouterr().err
    assert cause in told and "GGUF" in told


def test_one_part_names_a_whole_split_model(empty, tmp_path):
    parts = [f"big-0000{number}-of-00002.gguf" for number in (1, 2)]
    for name in (*parts, "other.gguf"):
        (tmp_path / name).write_text(name)
    assert main(["models", "import", str(tmp_path / parts[1])]) == 2
    empty.version = "0.30.0"
    assert main(["models", "import", str(tmp_path / parts[1])]) == 0
    assert [(order["model"], list(order["files"])) for order in empty.orders] == [("big", parts)]


def test_an_import_from_nowhere_is_bad_usage(empty, capsys):
    assert main(["models", "import", "no such thing"]) == 2
    assert "neither a path nor" in capsys.readouterr().err


def test_the_first_launch_offers_a_model_and_then_uses_it(cli, empty):
    (data_dir() / "servers" / str(empty.server_port)).mkdir(parents=True)  # as if on the default port
    empty.script("Marzipan")
    ui = cli.at_terminal("Name a sweet", "-g", "agent")
    ui.expect_exact("[y/N]")
    ui.sendline("y")
    ui.expect("Marzipan")
    ui.close(force=True)
    assert empty.requests[0]["model"] == empty.orders[0]["model"]
