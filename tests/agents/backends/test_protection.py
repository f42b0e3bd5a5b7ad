from pathlib import PurePath
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from agent_tui_agents.backends import protection
from agent_tui_agents.backends.protection import fewest_mounts


@given(st.sets(st.lists(st.sampled_from("abcde"), min_size=1, max_size=4).map("/".join), max_size=30))
def test_a_few_mounts_cover_every_path(paths):
    with patch.object(protection, "MOST_MOUNTS", 4):
        mounts = fewest_mounts(paths)
    assert len(mounts) <= 4
    assert all(any(PurePath(path).is_relative_to(mount) for mount in mounts) for path in paths)


def test_only_the_crowded_folder_is_covered_whole():
    paths = ["src/.env", "src/tests/a.pem", *(f"data/raw/{n}/a" for n in range(1000))]
    assert fewest_mounts(paths) == ["src/.env", "src/tests/a.pem", "data/raw"]
