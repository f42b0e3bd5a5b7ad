from agent_tui_agents.settings.folders import data_dir, private


def test_a_folder_that_was_made_as_a_parent_is_closed_to_others():
    private(data_dir() / "sessions")
    assert private(data_dir()).stat().st_mode & 0o077 == 0
