"""What counts as a secret. `Workspace.is_secret` applies the rule for paths, with links followed."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agent_tui_agents.settings.layers import user_file

# Where programs keep logins, relative to a home folder. All that lies inside one is secret.
STORES = (
    *(".ssh", ".gnupg", ".aws", ".azure", ".kube", ".oci", ".password-store", ".pki", ".terraform.d"),
    *(".docker/config.json", ".docker/contexts", ".docker/machine", ".docker/trust", ".secret", ".secrets"),
    *(".netrc", "_netrc", ".git-credentials", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".mylogin.cnf"),
    *(".vault-token", ".terraformrc", ".s3cfg", ".boto", ".databrickscfg", ".authinfo", ".msmtprc"),
    *(".m2/settings.xml", ".gradle/gradle.properties", ".kaggle", ".claude.json", ".codex/auth.json"),
    *(".cache/huggingface/token", ".cache/huggingface/stored_tokens", ".huggingface/token"),
    *(".config/gh", ".config/hub", ".config/glab-cli", ".config/gcloud", ".config/doctl", ".config/rclone"),
    *(".config/op", ".config/sops", ".config/github-copilot", ".config/containers/auth.json"),
    *(".config/composer/auth.json", ".config/pypoetry/auth.toml", ".config/git/credentials"),
    *(".cargo/credentials.toml", ".gem/credentials", ".ollama/id_ed25519", ".local/share/keyrings"),
    *(".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware"),
    *(".local/share/fish/fish_history", ".zsh_sessions", ".bash_sessions", "Library/Keychains"),
)
SYSTEM_STORES = ("/etc/shadow", "/etc/gshadow", "/etc/ssh", "/etc/ssl/private")
MOVED_BY = {".config": "XDG_CONFIG_HOME", ".cache": "XDG_CACHE_HOME", ".local/share": "XDG_DATA_HOME"}
STORE_VARIABLES = ("GNUPGHOME", "KUBECONFIG", "AWS_SHARED_CREDENTIALS_FILE", "GH_CONFIG_DIR", "HISTFILE")

_IN_STORE = re.compile(f"/(?:{'|'.join(re.escape(store.lower()) for store in STORES)})/")
_SECRET_FILE = re.compile(
    r"""\.env(?:[._-].*)? | \.envrc | \.dev\.vars | \.htpasswd | \.?credentials | kubeconfig
      | \.agent-tui\.toml | \.mcp\.json
      | \.\w+[_-]history | \.z?history | \.histfile
      | id_(?:rsa|dsa|ecdsa|ed25519)[^.]* | [^.]*_(?:rsa|ecdsa|ed25519) | (?:deploy|private)[_-]key
      | \.?(?:credentials|secrets?|client_secret|service[-_]account)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|txt)
      | .*\.(?:env|pem|key|p8|p12|pfx|jks|keystore|kdbx|ppk|tfstate|tfstate\.backup)""",
    re.VERBOSE | re.DOTALL,
)
_TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
PUBLIC_HALF = ".pub"

SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASS(PHRASE|CODE)|CREDENTIAL|CONN(ECTION)?_?STR|AUTHORIZATION"
    r"|(API|APP|ACCESS|PRIVATE|SIGNING|LICENSE|MASTER)[_-]?KEY|(TOKENS?|(?<!BY)(?<!COM)PASS)(_|\d*$)"
    r"|(^|_)(KEYS?|PW|PSW|PSK|PIN|PAT|AUTH|CREDS?|JWT|BEARER|SALT|COOKIE|DSN|WEBHOOK)(_|\d*$)"
    r"|(?<=.)(?<!OLD)PWD$|^(BW|OP)_SESSION",
    re.IGNORECASE,
)
TOKEN = re.compile(
    r"\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AKIA|AIza|eyJ)[\w-]{12,}"
)
URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_SECRET_TEXT = re.compile(r"PRIVATE KEY-----|\b(password|pwd|token|secret|api_?key)=|^Bearer ", re.IGNORECASE)


@lru_cache(maxsize=2**19)  # each file of the workspace is asked about before every command
def has_secret_name(path: str) -> bool:
    folder, _, name = f"/{path.lower()}".rpartition("/")
    if name.startswith("config") and "/.git/" in f"{folder}/":  # a remote's address may hold a token
        return True
    if _IN_STORE.search(f"{folder}/{name}/"):
        return True
    return bool(_SECRET_FILE.fullmatch(name)) and not name.endswith(_TEMPLATE_ENDINGS)


@dataclass(frozen=True)
class SecretRule:
    """Judges absolute paths, and follows no link. `places` are secret whatever their names."""

    places: tuple[str, ...] = ()  # each ends with a slash

    def __call__(self, path: str, exists: Callable[[str], bool] = os.path.lexists) -> bool:
        """A caller that has listed the folder passes `exists`, to save a look at the disk for each file."""
        is_private_key = exists(path + PUBLIC_HALF) and not os.path.isdir(path)
        return is_private_key or has_secret_name(path) or f"{path}/".startswith(self.places)


def credential_stores() -> list[Path]:
    """Where this machine's stores really are, after links and the variables that move them."""
    places = [*(Path.home() / store for store in STORES), *map(Path, SYSTEM_STORES)]
    places.append(user_file())  # it may hold tokens, and be a link into a folder of dotfiles
    for usual, variable in MOVED_BY.items():
        if moved := os.environ.get(variable):
            inside = (Path(store) for store in STORES if store.startswith(f"{usual}/"))
            places += [moved / store.relative_to(usual) for store in inside]
    places += [Path(os.environ[variable]) for variable in STORE_VARIABLES if os.environ.get(variable)]
    return [place.resolve() for place in places if os.path.isfile(place) or os.path.isdir(place)]


def without_secrets(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _is_secret_variable(name, value)}


def _is_secret_variable(name: str, value: str) -> bool:
    if name.startswith("GIT_CONFIG_KEY_"):  # git refuses to start if one of its numbered settings is missing
        return False
    shapes = (URL_PASSWORD, _SECRET_TEXT) if "/" in value else (TOKEN, _SECRET_TEXT)
    return bool(SECRET_NAME.search(name)) or any(shape.search(value) for shape in shapes)
