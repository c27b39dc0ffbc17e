"""Where decision records lie. The commit hook imports this, so it imports nothing slow."""

import posixpath
import re
import unicodedata

from gitork.repo.git import Repo, as_text
from gitork.repo.settings import SHARED_FILE

HOME = "decisions"
INDEX = "README.md"
CHAIN = "refs/ork/decisions"
OWN, FOREIGN = "DEC", "ADR"
FOLDER_KEY = "ork.decisionFolder"
ADR_TOOLS, LOG4BRAINS = ".adr-dir", ".log4brains.yml"
POINTERS = (ADR_TOOLS, LOG4BRAINS, SHARED_FILE)  # the files that can name a folder

_USUAL_FOLDERS = tuple(
    f"{parent}{name}"
    for parent in ("", "doc/", "docs/", "architecture/", "doc/architecture/", "docs/architecture/")
    for name in (HOME, "adr", "adrs", "ADR", "ADRs", "decision-records", "architecture-decisions")
)
# Not compiled, since every commit imports this file and few need them.
DATED_NAME = (
    r"(?ai)(?P<prefix>ADR[-_]?)?(?P<year>(?:19|20)\d\d)(?P<dash>-?)(?P<month>[01]\d)(?P=dash)"
    r"(?P<day>[0-3]\d)(?P<gap>[-_ ]|(?=\.md)).*\.md"
)
NUMBERED_NAME = (
    r"(?ai)(?P<prefix>(?P<kind>DEC|ADR)[-_]?)?(?P<number>\d{1,6})(?![-_](?:adr[-_])?template\.md)"
    r"(?:(?P<gap>(?(prefix)[^0-9a-z]|[-_ .])).*)?\.md"
)
_SLUG_BYTES = 90


def record_folders(repo: Repo) -> list[str]:
    return list(dict.fromkeys([*tools_folders(repo), *named_folders(repo), *_USUAL_FOLDERS]))


def tools_folders(repo: Repo) -> list[str]:
    """The folders that adr-tools and log4brains have noted, the main one first."""
    noted = [_read(repo, ADR_TOOLS)]
    if settings := _read(repo, LOG4BRAINS):
        noted += re.findall(r"(?m)^[- ]*adrFolder: *[\"']?([^\"'#\n]+)", settings)
    return _inside(noted)


def named_folders(repo: Repo) -> list[str]:
    """The folders that the team has named. A user's own settings would set clones apart."""
    if FOLDER_KEY.partition(".")[2].lower() not in _read(repo, SHARED_FILE).lower():
        return []
    named = repo.attempt("config", "--no-includes", "--file", SHARED_FILE, "--get-all", FOLDER_KEY)
    return _inside(as_text(named.stdout).splitlines())


def _read(repo: Repo, name: str) -> str:
    file = repo.root / name
    return file.read_text("utf-8-sig", "replace") if file.is_file() else ""


def _inside(folders: list[str]) -> list[str]:
    tidy = (posixpath.normpath(each.strip()) for each in folders if each)
    return [each for each in tidy if not re.search(r"(?i)^(/|\.\.|\.$|\.git(/|$))|\n", each)]


def format_id(prefix: str, number: int | str) -> str:
    return f"{prefix.upper()}-{int(number):04}"


def id_of(path: str) -> str | None:
    """The id that a file's name gives it. A bare number is an ADR's.

    A day can have several records, so the id of one that is named by date is its whole name.
    """
    name = posixpath.basename(path)
    if re.fullmatch(DATED_NAME, name):
        return re.sub(r"[^\w-]+", "-", unicodedata.normalize("NFC", name[:-3]))
    match = re.fullmatch(NUMBERED_NAME, name)
    return format_id(match["kind"] or FOREIGN, match["number"]) if match else None


def could_be_a_note(path: str) -> bool:
    """Whether other files have such names too: `2026-05-01-meeting.md`, or `1-intro.md`."""
    return bool(re.match(r"(\d\d?|(19|20)\d\d(\d{2}|\d{4})?)\D", posixpath.basename(path)))


def is_index(path: str) -> bool:
    return posixpath.basename(path).lower() in (INDEX.lower(), "index.md")


def is_decision_file(path: str, folders: list[str]) -> bool:
    folder, _, name = path.rpartition("/")
    return folder in folders and (is_index(name) or id_of(name) is not None)


def slug_of(title: str) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", title).lower()))
    slug = slug.encode()[:_SLUG_BYTES].decode(errors="ignore").rstrip("-")
    return slug if slug not in ("", "template", "adr-template") else "decision"
