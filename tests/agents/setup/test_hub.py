import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.models.setup.hub import choose_files, model_name
from agent_tui_agents.models.setup.offers import best_offer

GGUFS = ["m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2-135m-instruct"),
        ("https://huggingface.co/Qwen/Qwen3-4B-GGUF/", "qwen3-4b"),
        ("Qwen/Qwen3-4B-GGUF:Q8_0", "qwen3-4b:q8_0"),
        ("~/My Model.gguf", "my-model"),
    ],
)
def test_a_model_is_named_after_its_source(source, name):
    assert model_name(source) == name


def test_one_gguf_is_chosen():
    assert choose_files("repo", GGUFS) == ["m-Q4_K_M.gguf"]
    assert choose_files("repo", GGUFS, "q8_0") == ["m-Q8_0.gguf"]
    with pytest.raises(UsageError, match=r"no Q2_K GGUF file\. It has: m-F16"):
        choose_files("repo", GGUFS, "Q2_K")


def test_only_weights_and_tokenizer_are_downloaded():
    needed = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    assert choose_files("repo", [*needed, "run.py", "onnx/config.json", "../x.safetensors"]) == needed
    with pytest.raises(UsageError, match="no GGUF or safetensors"):
        choose_files("repo", ["config.json", "pytorch_model.bin"])


@pytest.mark.parametrize(
    ("gib", "name"), [(2, "qwen3:0.6b"), (6, "qwen3:1.7b"), (7.6, "qwen3:4b-instruct"), (15.4, "qwen3:8b")]
)
def test_the_offer_fits_the_memory(gib, name):
    assert best_offer(gib * 2**30).name == name
