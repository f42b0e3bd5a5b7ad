import pytest

from agent_tui_agents.errors import UsageError
from agent_tui_agents.models.setup.hub import choose_files, model_name
from agent_tui_agents.models.setup.offers import best_offer
from agent_tui_agents.models.sizing import GIB, Memory

GGUFS = ["m-F16.gguf", "m-Q4_K_M.gguf", "m-Q8_0.gguf", "mmproj-Q4_K_M.gguf"]
PARTS = ["Q4_K_M/m-Q4_K_M-00001-of-00002.gguf", "Q4_K_M/m-Q4_K_M-00002-of-00002.gguf"]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("HuggingFaceTB/SmolLM2-135M-Instruct", "smollm2-135m-instruct"),
        ("https://huggingface.co/Qwen/Qwen3-4B-GGUF/", "qwen3-4b"),
        ("Qwen/Qwen3-4B-GGUF:Q8_0", "qwen3-4b:q8_0"),
        ("~/My Model.gguf", "my-model"),
        ("~/big-Q4_K_M-00001-of-00002.gguf", "big-q4_k_m"),
    ],
)
def test_a_model_is_named_after_its_source(source, name):
    assert model_name(source) == name


def test_one_gguf_is_chosen():
    assert choose_files("repo", GGUFS) == ["m-Q4_K_M.gguf"]
    assert choose_files("repo", GGUFS, "q8_0") == ["m-Q8_0.gguf"]
    with pytest.raises(UsageError, match=r"no Q2_K GGUF file\. It has: m-F16"):
        choose_files("repo", GGUFS, "Q2_K")


@pytest.mark.parametrize(
    ("quants", "wanted", "chosen"),
    [
        ("BF16 Q5_K_M", "", "Q5_K_M"),
        ("BF16 Q2_K Q8_0", "", "Q8_0"),
        ("IQ4_XS Q4_0 Q4_K_S UD-Q2_K_XL", "", "Q4_K_S"),
        ("f16 q2_k", "", "f16"),
        ("F16 mxfp4", "", "mxfp4"),
        ("imatrix F16", "", "F16"),
        ("BF16 F16", "f16", "F16"),
        ("Q6_K Q6_K_L", "Q6_K", "Q6_K"),
        ("Q4_K_M UD-Q4_K_XL", "UD-Q4_K_XL", "UD-Q4_K_XL"),
    ],
)
def test_the_quantisation_is_the_one_named_or_the_best_trade(quants, wanted, chosen):
    names = [f"Qwen3-4B-{quant}.gguf" for quant in quants.split()]
    assert choose_files("repo", names, wanted) == [f"Qwen3-4B-{chosen}.gguf"]


def test_a_split_model_is_taken_with_all_its_parts():
    assert choose_files("repo", ["m-Q2_K.gguf", *reversed(PARTS)]) == PARTS
    with pytest.raises(UsageError, match="1 of the 2 parts"):
        choose_files("repo", PARTS[:1])


def test_a_server_that_cannot_join_parts_gets_a_good_whole_file_or_none():
    assert choose_files("repo", ["m-Q8_0.gguf", *PARTS], joins_parts=False) == ["m-Q8_0.gguf"]
    with pytest.raises(UsageError, match=r"from version 0\.30.*m-Q2_K"):
        choose_files("repo", ["m-Q2_K.gguf", *PARTS], joins_parts=False)


def test_only_weights_and_tokenizer_are_downloaded():
    needed = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    others = ["run.py", "onnx/config.json", "../x.safetensors", "../x.gguf", "consolidated.safetensors"]
    assert choose_files("repo", [*needed, *others]) == needed
    with pytest.raises(UsageError, match=r"no config\.json"):
        choose_files("repo", ["adapter_model.safetensors"])
    with pytest.raises(UsageError, match="no GGUF or safetensors"):
        choose_files("repo", ["config.json", "pytorch_model.bin"])


@pytest.mark.parametrize(
    ("gib", "name"), [(2, "qwen3:0.6b"), (6, "qwen3:1.7b"), (7.6, "qwen3:4b-instruct"), (15.4, "qwen3:8b")]
)
def test_the_offer_fits_the_memory(gib, name):
    assert best_offer(Memory(gib * GIB)).name == name


@pytest.mark.parametrize(
    ("system", "graphics", "name"),
    [(8, 8, "qwen3:8b"), (32, 6, "qwen3:4b-instruct"), (32, 2, "qwen3:8b"), (16, 12, "qwen3:14b")],
)
def test_the_offer_fits_the_graphics_card(system, graphics, name):
    assert best_offer(Memory(system * GIB, graphics * GIB)).name == name
