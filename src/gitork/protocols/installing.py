"""Adding the protocols' files to a repository, without overwriting any that it has."""

from pathlib import Path
from typing import NamedTuple

from gitork.files import read_exact, replace_file
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.draft import TEMPLATE as DECISION_TEMPLATE
from gitork.protocols.decisions.elsewhere import unread_folders
from gitork.protocols.decisions.recording import adr_folder
from gitork.protocols.decisions.table import Table
from gitork.protocols.forms import template
from gitork.protocols.handoffs.papers import TEMPLATE as HANDOFF_TEMPLATE
from gitork.protocols.language import language_of
from gitork.reading.markdown import line_ending
from gitork.repo.git import Repo
from gitork.repo.settings import SHARED_FILE
from gitork.translation import Language

_BEGIN, _END = "<!-- ork:protocols -->", "<!-- /ork:protocols -->"
_INSTRUCTIONS = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")


class Installed(NamedTuple):
    """A file that a protocol needs in the repository."""

    path: str
    written: bool  # False if the team had it already


def store_language(repo: Repo, language: Language) -> Installed:
    shared = ("config", "--file", SHARED_FILE, "ork.lang")
    if repo.attempt(*shared).stdout.strip() == language.encode():
        return Installed(SHARED_FILE, False)
    repo.run(*shared, language)
    return Installed(SHARED_FILE, True)


def install_protocols(repo: Repo) -> list[Installed]:
    """Adds the templates, the table of decisions and the agents' instructions."""
    language, decisions = language_of(repo), DecisionSet.in_work_tree(repo)
    files = {HANDOFF_TEMPLATE: template("HANDOFF.md", language)}
    keeps_adrs = adr_folder(repo, decisions) or (not decisions.records and unread_folders(repo))
    if not keeps_adrs:
        files[DECISION_TEMPLATE] = template("DECISION-TEMPLATE.md", language)
        files[decisions.index_path] = Table("", decisions, language).rebuilt()
    done = []
    for path, text in files.items():
        file = repo.root / path
        if written := _is_ours(repo, file) and not file.exists():
            replace_file(file, text)
        done.append(Installed(path, written))
    return done + [_add_block(repo, path, language) for path in _instruction_files(repo)]


def _instruction_files(repo: Repo) -> list[str]:
    """The files of standing instructions to add ours to.

    Claude Code reads one file and Codex another, so each that the team keeps gets the block.
    """
    found = {(repo.root / path).resolve(): path for path in _INSTRUCTIONS}
    kept = [path for file, path in found.items() if file.is_file()]
    if "CLAUDE.md" in kept and ".claude/CLAUDE.md" in kept:
        kept.remove(".claude/CLAUDE.md")
    if "AGENTS.md" in kept:  # a CLAUDE.md that imports it needs no copy
        kept = [
            p for p in kept if p == "AGENTS.md" or "@AGENTS.md" not in read_exact(repo.root / p)
        ]
    return kept or ["CLAUDE.md"]


def _add_block(repo: Repo, path: str, language: Language) -> Installed:
    file = repo.root / path
    text = read_exact(file) if file.exists() else ""
    if _BEGIN in text or not _is_ours(repo, file):
        return Installed(path, False)
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    block = f"{gap}{_BEGIN}\n{template('instructions.md', language)}{_END}\n"
    replace_file(file, text + block.replace("\n", line_ending(text)))
    return Installed(path, True)


def _is_ours(repo: Repo, file: Path) -> bool:
    """Whether the file lies in the repository. A link may lead to one that projects share."""
    return file.resolve().is_relative_to(repo.root.resolve())
