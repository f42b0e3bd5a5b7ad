import pytest

from agent_tui_agents.backends.secrecy import without_secrets
from agent_tui_agents.backends.workspace import Workspace
from agent_tui_agents.context.memory import header
from agent_tui_agents.context.skills import find_skills
from agent_tui_agents.settings.folders import config_dir
from support.files import write_files

SECRET = """.env app/.ENV.local prod.env tls.key .ssh/config id_rsa work_ed25519 secrets.yaml .npmrc .my.cnf
.config/gh/hosts.yml .bash_history .psql_history .vault-token .git/config .git/modules/lib/config
terraform.tfstate.backup .docker/config.json"""
ORDINARY = """.env.example environment.py secrets.py keys.md id_rsa.pub credentials/api.py history.py
.docker/Dockerfile .config/ghost/a .git/HEAD config test_rsa.py"""


def test_secrets_are_told_from_ordinary_files(workspace):
    assert list(filter(Workspace(workspace).is_secret, f"{SECRET} {ORDINARY}".split())) == SECRET.split()


def test_a_link_is_as_secret_as_either_of_its_ends(workspace):
    write_files(workspace, {"conf/live": "", "tls.key": "", "a.py": "", ".gitignore": ".env"})
    (workspace / ".env").symlink_to("conf/live")
    (workspace / "notes.md").symlink_to("tls.key")
    assert all(map(Workspace(workspace).is_secret, [".env", "conf/live", "notes.md"]))
    assert Workspace(workspace).readable_files() == [".gitignore", "a.py"]


def test_a_key_of_any_name_is_known_by_its_public_half(workspace):
    write_files(workspace, dict.fromkeys(["server", "server.pub", "flyer.pub"], ""))
    assert Workspace(workspace).readable_files() == ["flyer.pub", "server.pub"]


def test_a_key_is_known_where_git_ignores_its_folder_or_its_public_half(workspace):
    write_files(workspace, dict.fromkeys(["keys/a", "keys/a.pub", "b", "b.pub", "flyer/c", "flyer.pub"], ""))
    write_files(workspace, {".gitignore": "keys\n*.pub\n"})
    assert Workspace(workspace).readable_files() == [".gitignore", "flyer/c"]
    assert Workspace(workspace).is_secret("keys/a") and not Workspace(workspace).is_secret("flyer")


def test_a_store_is_secret_from_whichever_folder_it_is_reached(private_home, monkeypatch):
    names = [".config/gh/hosts.yml", ".config/a", "dots/ssh/work", "dots/xdg/gh/hosts.yml", "dots/b"]
    write_files(private_home, dict.fromkeys(names, ""))
    (private_home / ".ssh").symlink_to("dots/ssh")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(private_home / "dots/xdg"))
    assert Workspace(private_home / ".config").readable_files() == ["a"]
    assert Workspace(private_home / "dots").readable_files() == ["b"]


@pytest.mark.parametrize("target", [".git/config", ".aws/config", "../outside"])
def test_memory_and_skills_never_follow_a_link_to_a_secret(workspace, target):
    write_files(workspace, {target: "url = https://me:hunter2@example.test", "shared.md": "Be brief."})
    for name, leads_to in (("AGENTS.md", target), (".agents/skills/bad/SKILL.md", target)):
        (workspace / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace / name).symlink_to(workspace / leads_to)
    (workspace / ".agents/skills/good").mkdir()
    (workspace / ".agents/skills/good/SKILL.md").symlink_to(workspace / "shared.md")
    assert "hunter2" not in header(workspace, with_guide=False)
    assert list(find_skills(workspace)) == ["good"]


def test_a_projects_memory_cannot_link_to_our_settings(private_home):
    write_files(config_dir(), {"config.toml": "token = 'hunter2'"})
    (private_home / "AGENTS.md").symlink_to(config_dir() / "config.toml")
    assert "hunter2" not in header(private_home, with_guide=False)


def test_variables_are_judged_by_name_and_by_value():
    names = "SMTP_PW DB_PASS2 SSHPASS MYSQL_PWD PGPASSWORD GH_TOKEN SIGNINGKEY JWT BW_SESSION SSH_AUTH_SOCK"
    secret = dict.fromkeys(names.split(), "x") | {
        "DATABASE_URL": "postgres://me:hunter2@db/shop",
        "DB": "Server=db;Password=hunter2",
        "GH": "ghp_madeUpForThisTest0000",
    }
    names = "PWD OLDPWD PATH TOKENIZERS_PARALLELISM XDG_SESSION_TYPE CACHE_BYPASS GIT_CONFIG_KEY_0 KEYMAP"
    ordinary = dict.fromkeys(names.split(), "/home/me/sk-learn-experiments")
    assert without_secrets(secret | ordinary) == ordinary
