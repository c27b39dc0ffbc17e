"""A verification as GitHub Actions shows it: annotations and a step summary."""

from gitork.audit.verify import Report
from gitork.findings import Finding
from gitork.ledger.messages import headline
from gitork.text import printable
from gitork.views.markdown import markdown_table

_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def annotation(finding: Finding) -> str:
    given = {"title": f"gitork {finding.check}", "file": finding.path, "line": finding.line}
    properties = ",".join(
        f"{key}={printable(str(value)).translate(_IN_PROPERTY)}"
        for key, value in given.items()
        if value
    )
    message = finding.message + (f"\nFix: {finding.fix}" if finding.fix else "")
    return f"::error {properties}::{printable(message).translate(_IN_MESSAGE)}"


def step_summary(report: Report) -> str:
    parts = [f"## gitork: {'failed' if report.findings else 'passed'}\n"]
    if report.findings:
        rows = [(each.check, each.message, each.fix or "") for each in report.findings]
        parts.append(markdown_table(["Check", "Problem", "Fix"], rows))
    if report.changes:
        changes = [
            (each.skill, headline(each), each.shown_reason, each.short_id)
            for each in report.changes
        ]
        parts.append(markdown_table(["Skill", "Change", "Why", "Record"], changes))
    return "\n".join([*parts, f"{report.tally}\n"])
