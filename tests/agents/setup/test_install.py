import json
import sys

import pytest
import rattler

from agent_tui_agents.models.setup import install

PACKAGES = [
    ("ollama", "0.24.0", "cpu_h0_0", []),
    ("ollama", "0.23.0", "cuda_130h0_0", ["cuda-version >=13.0,<14"]),
    ("ollama", "0.22.0", "cuda_129h0_0", ["cuda-version >=12.9,<13"]),
    ("ollama", "0.9.0", "cuda_126h0_0", ["cuda-version >=12.6,<13"]),
    *(("cuda-version", version, "h0_0", []) for version in ("12.6", "12.9", "13.0")),
]


@pytest.fixture(autouse=True)
def channel(tmp_path, monkeypatch):
    packages = {
        f"{name}-{version}-{build}.conda": {
            "name": name,
            "version": version,
            "build": build,
            "build_number": 0,
            "depends": depends,
        }
        for name, version, build, depends in PACKAGES
    }
    (tmp_path / "noarch").mkdir()
    index = {"info": {"subdir": "noarch"}, "packages.conda": packages}
    (tmp_path / "noarch" / "repodata.json").write_text(json.dumps(index))
    monkeypatch.setattr(install, "CHANNEL", tmp_path.as_uri())


@pytest.mark.skipif(sys.platform != "linux", reason="CUDA builds are for Linux")
@pytest.mark.parametrize(
    ("driver", "capability", "build"),
    [
        ("", [], "cpu_h0_0"),
        ("13.1", [8.9], "cuda_130h0_0"),
        ("12.9", [8.9], "cuda_129h0_0"),
        ("13.0", [6.1], "cuda_129h0_0"),
        ("12.6", [8.9], "cpu_h0_0"),
    ],
)
async def test_the_build_suits_the_driver_and_the_card(
    tmp_path, monkeypatch, graphics_card, driver, capability, build
):
    monkeypatch.setenv("CONDA_OVERRIDE_CUDA", driver)
    graphics_card["compute_cap"] = capability
    records = await install.choose_build(rattler.Gateway(cache_dir=tmp_path / "cache"))
    assert [str(record.build) for record in records if record.name.normalized == "ollama"] == [build]
