"""The decision records' part in `verify`."""

from gitork.findings import Finding
from gitork.protocols.decisions.check import DecisionFinding, check_commit, check_staged
from gitork.repo.git import Repo
from gitork.repo.refs import resolve


def in_commit(repo: Repo, commit: str, base: str | None) -> tuple[list[Finding], list[Finding]]:
    """The errors, and the warnings."""
    if base and not resolve(repo, f"{base}^{{commit}}"):
        base = f"origin/{base}"
    faults = check_commit(repo, commit, base)
    errors = [as_finding(fault) for fault in faults if fault.is_error]
    return errors, [as_finding(fault) for fault in faults if not fault.is_error]


def brought_by_staged(repo: Repo, parents: list[str]) -> list[Finding]:
    return list(map(as_finding, check_staged(repo, parents)))


def as_finding(fault: DecisionFinding) -> Finding:
    return Finding("decision", fault.message, fault.fix, path=fault.path, line=fault.line)
