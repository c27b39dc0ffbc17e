"""Where decision records lie. The commit hook imports this, so it imports nothing slow."""

import posixpath
import re
import unicodedata
from pathlib import Path

HOME = "decisions"
INDEX = "README.md"
CHAIN = "refs/ork/decisions"
OWN, FOREIGN = "DEC", "ADR"

_USUAL_FOLDERS = (
    HOME,
    "adr",
    *(f"{top}/{rest}" for top in ("doc", "docs") for rest in ("adr", HOME, f"architecture/{HOME}")),
)
_FILE_NAME = re.compile(
    r"(?:(DEC|ADR)[-_]?|(?!\d{4}-\d\d-\d\d)(?=\d{3}))(\d{1,6})(?![-_]template\.md)"
    r"((?(1)[^0-9a-z]|[-_ .]).*)?\.md",
    re.IGNORECASE | re.ASCII,
)
_SLUG_BYTES = 90


def record_folders(root: Path) -> list[str]:
    pointer = root / ".adr-dir"  # where adr-tools notes its folder
    if not pointer.is_file():
        return list(_USUAL_FOLDERS)
    named = posixpath.normpath(pointer.read_text("utf-8-sig", "replace").strip())
    inside = not named.startswith(("/", "..")) and named != "."
    if inside and named not in _USUAL_FOLDERS:
        return [*_USUAL_FOLDERS, named]
    return list(_USUAL_FOLDERS)


def format_id(prefix: str, number: int | str) -> str:
    return f"{prefix.upper()}-{int(number):04}"


def id_of(path: str) -> str | None:
    """The id that a file's name gives it. A bare number is an ADR's."""
    match = _FILE_NAME.fullmatch(posixpath.basename(path))
    return format_id(match[1] or FOREIGN, match[2]) if match else None


def is_decision_file(path: str, folders: list[str]) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in folders and (name == INDEX or id_of(name) is not None)


def file_name(record_id: str, title: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower()))
    slug = slug.encode()[:_SLUG_BYTES].decode(errors="ignore").rstrip("-")
    return f"{record_id}-{slug if slug not in ('', 'template') else 'decision'}.md"
