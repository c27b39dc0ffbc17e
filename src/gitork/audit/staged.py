"""The pre-commit check. Most commits touch no seal, and must learn that without loading much."""

import json

from gitork.findings import Finding
from gitork.protocols.decisions.layout import is_decision_file, record_folders
from gitork.repo.git import Repo, as_bytes, as_text
from gitork.repo.refs import resolve_all
from gitork.skills.layout import EVALS, JOURNAL, SEAL


def verify_staged(repo: Repo) -> list[Finding]:
    """Checks the commit being made, for what it would break and its parents have not.

    Work in progress on a skill is no finding.
    """
    if (repo.state_dir / JOURNAL).exists() or repo.loan_dir.exists():
        message = "a gitork command was interrupted, and this commit could undo what it did"
        return [Finding("journal", message, "run `git ork doctor`, which completes it")]
    parents = [commit for commit in resolve_all(repo, ["HEAD", "MERGE_HEAD"]) if commit]
    changed = _changed_since(repo, parents[0]) if parents else repo.fields("ls-files", "-z")
    findings = []
    # A merge that keeps this side's pin differs only from the other side.
    merged = [path for parent in parents[1:] for path in _changed_since(repo, parent)]
    if folders := _folders_to_check(repo, changed + merged):
        from gitork.audit.staged_seals import findings_brought

        findings += findings_brought(repo, folders, parents)
    decision_folders = record_folders(repo)
    if any(is_decision_file(path, decision_folders) for path in changed):
        from gitork.audit.decisions import brought_by_staged

        findings += brought_by_staged(repo, parents)
    return findings


def _changed_since(repo: Repo, commit: str) -> list[str]:
    return repo.fields("diff-index", "--cached", "-z", "--name-only", commit, "--")


def _folders_to_check(repo: Repo, changed: list[str]) -> set[str]:
    """The skill folders whose seal one of these paths may be part of."""
    folders = set()
    for parts in (path.split("/") for path in changed):
        folders |= {
            "/".join(parts[:depth]) for depth, part in enumerate(parts[:-1]) if part == EVALS
        }
    names = {name for path in changed for name in path.split("/")}
    # A sealed file or folder may lie outside evals/. Then a seal names it, maybe with \u escapes.
    quoted = {
        json.dumps(name, ensure_ascii=escape)[1:] for name in names for escape in (True, False)
    }
    if quoted:
        seals = repo.attempt(
            "grep",
            "--cached",
            "--threads=1",
            "-lzF",
            "--no-color",
            "-f",
            "-",
            "--",
            f":(glob)**/{SEAL}",
            stdin=as_bytes("\n".join(quoted)),
        )
        for path in as_text(seals.stdout).split("\0")[:-1]:
            folders.add(path.removesuffix(SEAL).rstrip("/"))
    return folders
