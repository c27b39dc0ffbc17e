"""Findings as plain lines. Hooks print these, so nothing slow is imported."""

from gitork.findings import Finding
from gitork.text import one_line


def finding_lines(finding: Finding, label: str = "error") -> str:
    fix = f"\n  fix: {one_line(finding.fix)}" if finding.fix else ""
    return f"{label}: {one_line(finding.message)}{fix}"
