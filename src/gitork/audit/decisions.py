"""The decision records' part in `verify`."""

from gitork.findings import Finding
from gitork.protocols.decisions.check import DecisionFinding, check_commit, check_staged
from gitork.repo.git import Repo
from gitork.repo.refs import resolve
from gitork.translation import chosen_language, speaking


def in_commit(repo: Repo, commit: str, base: str | None) -> tuple[list[Finding], list[Finding]]:
    """Checks the decision records of a commit. Returns the errors and the warnings."""
    if base and not resolve(repo, f"{base}^{{commit}}"):
        base = f"origin/{base}"
    with speaking(chosen_language()):
        findings = check_commit(repo, commit, base)
    errors = [as_finding(finding) for finding in findings if finding.is_error]
    return errors, [as_finding(finding) for finding in findings if not finding.is_error]


def brought_by_staged(repo: Repo, parents: list[str]) -> list[Finding]:
    with speaking(chosen_language()):
        return list(map(as_finding, check_staged(repo, parents)))


def as_finding(finding: DecisionFinding) -> Finding:
    return Finding("decision", finding.message, finding.fix, path=finding.path, line=finding.line)
