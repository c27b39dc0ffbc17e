"""Stray files: keys, `.env` files and litter, which are part of a skill only if git tracks them.

Hooks import this, so it imports nothing slow and compiles no pattern.
"""

import os

_SECRET_FOLDERS = frozenset({".aws", ".gnupg", ".ssh"})
_SECRET_NAMES = frozenset(
    {
        ".dev.vars",
        ".envrc",
        ".git-credentials",
        ".htpasswd",
        ".pgpass",
        ".secrets",
        "_netrc",
        "credentials",
        "credentials.json",
        "token.json",
        "secrets.json",
        "secrets.toml",
        "secrets.yaml",
        "secrets.yml",
    }
)
_SECRET_ENDINGS = (
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".jks",
    ".kdbx",
    ".key",
    ".keystore",
    ".p12",
    ".p8",
    ".pem",
    ".pfx",
    ".ppk",
)
_SSH_KEYS = ("id_dsa", "id_ecdsa", "id_ed25519", "id_rsa")
_SAMPLE_WORDS = ("dist", "example", "sample", "template")

_LITTER_FOLDERS = frozenset(
    {
        ".idea",
        ".ipynb_checkpoints",
        "__macosx",
        ".mypy_cache",
        ".pytest_cache",
        ".ruff_cache",
        "__pycache__",
        ".env",
        ".venv",
        "node_modules",
    }
)
_LITTER_NAMES = frozenset({".directory", ".ds_store", "desktop.ini", "ehthumbs.db", "thumbs.db"})
_LITTER_STARTS = ("._", ".#", ".~lock.", "~$")
_LITTER_ENDINGS = ("~", ".bak", ".orig", ".pyc", ".rej", ".swo", ".swp", ":zone.identifier")

_FIRST_BYTES = 2048


def is_stray(root: str | os.PathLike[str], path: str) -> bool:
    return is_litter(path) or may_hold_secrets(root, path)


def is_litter(path: str) -> bool:
    """Whether an editor, a tool or the system left it behind. A folder's path ends in a slash."""
    *folders, name = path.lower().split("/")
    return (
        not _LITTER_FOLDERS.isdisjoint(folders)
        or name in _LITTER_NAMES
        or name.startswith(_LITTER_STARTS)
        or name.endswith(_LITTER_ENDINGS)
        or (name.startswith("#") and name.endswith("#"))
    )


def may_hold_secrets(root: str | os.PathLike[str], path: str) -> bool:
    """Whether the file at `path` under `root` is named like a store of secrets, or is a key."""
    return _is_named_like_a_secret(path) or _is_private_key(os.path.join(root, path))


def _is_named_like_a_secret(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if not _SECRET_FOLDERS.isdisjoint(folders):
        return True
    if name.endswith(".env") or name.startswith((".env.", ".env-", ".env_")):
        return not name.removesuffix(".env").endswith(_SAMPLE_WORDS)
    return (
        name in _SECRET_NAMES
        or name.endswith(_SECRET_ENDINGS)
        or (name.startswith(_SSH_KEYS) and not name.endswith(".pub"))
        or (name.startswith("client_secret") and name.endswith(".json"))
    )


def _is_private_key(place: str) -> bool:
    """Keys for SSH and for service accounts have whatever name their owner chose."""
    if os.path.islink(place) or not os.path.isfile(place):
        return False
    try:
        with open(place, "rb") as file:
            start = b"".join(file.read(_FIRST_BYTES).split())
    except OSError:
        return False  # git will say that it cannot read the file
    start = start.removeprefix(b"\xef\xbb\xbf")
    if start.startswith(b"{"):
        return b'"private_key":"-----BEGIN' in start
    return start.startswith(b"-----BEGIN") and b"PRIVATEKEY" in start
