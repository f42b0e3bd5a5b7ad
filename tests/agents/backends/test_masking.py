import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agent_tui_agents.backends.masking import Mask
from support.files import write_files

KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7"
FILES = {
    ".env": "SMTP_PW='two words 9'\nDB_PASSWORD=postgres\nPORT=8080\nKEY_FILE=a.pem\nOTHER=opensesame\n",
    "credentials.json": '{"client_secret": "made-up-1", "type": "service_account"}',
    ".netrc": "machine example.test login me password made-up-2",
    ".vault-token": "hvs.madeup3\n",
    "tls.key": f"-----BEGIN PRIVATE KEY-----\n{KEY_LINE}\n",
    ".git/config": 'url = https://me:made-up-4@example.test/Org/Shop2\n[branch "fix/JIRA-123-round-sum"]',
}


@pytest.fixture
def mask(workspace):
    write_files(workspace, FILES)
    return Mask(workspace / name for name in FILES)


def test_a_printed_secret_file_shows_none_of_its_secrets(mask):
    shown = mask.hide("\n".join(FILES.values()))
    secrets = ("two words", "postgres", "opensesame", "made-up", "madeup", KEY_LINE[:10])
    assert [secret for secret in secrets if secret in shown] == []
    assert mask.hide("Login failed for made-up-1") == "Login failed for [secret]"


def test_ordinary_output_is_left_alone(mask):
    text = "postgres.py:8080 a.pem service_account example.test/Org/Shop2 fix/JIRA-123-round-sum"
    assert mask.hide(text) == text


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(cuts=st.lists(st.integers(0, 70), max_size=6))
def test_a_secret_is_hidden_however_the_output_is_cut(mask, cuts):
    text, shown, held = f"a {KEY_LINE} made-up-1 z", "", ""
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        ready, held = mask.split(held + text[start:end])
        shown += ready
    assert shown + held == "a [secret] [secret] z"
