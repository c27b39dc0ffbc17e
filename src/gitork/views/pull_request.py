"""How a pull request stands, as its check and its one comment say it.

They hold no text of a holdout. Whatever the contributor may have written is in a code block.
"""

import re

from gitork.audit.unpinned import UnpinnedEdit
from gitork.audit.verify import Report
from gitork.ledger import messages
from gitork.ledger.records import Decision, Rule, Verdict
from gitork.text import count, one_line, shell_word
from gitork.views.changes import dollars
from gitork.views.markdown import escaped, markdown_table
from gitork.views.plain import finding_lines

GATE_LABEL = "ork-gate"
WAIVER_LABEL = "ork-waiver"
LABELS = {
    GATE_LABEL: "Grade this pull request's edits to skills, with the repository's key",
    WAIVER_LABEL: "Let this pull request's edits to skills in without a verdict",
}

_LONGEST_COMMENT = 60_000  # GitHub refuses one of more than 65,536 characters
_MOST_ROWS = 150
_MOST_FINDINGS = 20
_LONGEST_LINE = 500


def status_of(report: Report) -> str:
    if not report.findings:
        if report.waivers:
            return f"Passed, with {count(len(report.waivers), 'waiver')}"
        return "Passed" if report.changes else "No sealed skill is edited"
    if report.conflicts:
        return "Failed. It conflicts with its base, and can be graded once that is resolved."
    if len(_waiting(report)) == len(report.findings):
        return f"Waiting for a maintainer to add the label {GATE_LABEL}"
    return f"Failed: {count(len(report.findings), 'problem')}. See the comment."


def comment_on(report: Report, commit: str, *, was_gated: bool) -> str:
    """`was_gated` says that the gate has just run on this commit."""
    parts = [
        f"### gitork\n\n{commit[:12]}: {status_of(report).removesuffix(' See the comment.')}\n"
    ]
    edits = sorted(report.edits, key=lambda edit: edit.has_passed)
    if rows := [_row(report, edit, was_gated) for edit in edits[:_MOST_ROWS]]:
        parts.append(markdown_table(["Skill", "Verdict", "Cost", "Next"], rows))
    if len(edits) > _MOST_ROWS:
        parts.append(f"The job's log has the other {len(edits) - _MOST_ROWS}.\n")
    in_table = [edit.finding().message for edit in report.edits if not edit.defect]
    if others := [finding for finding in report.findings if finding.message not in in_table]:
        parts.append(_code("\n".join(map(finding_lines, others[:_MOST_FINDINGS]))))
    if any(finding.check == "waiver" for finding in others):
        parts.append(f"A maintainer lets waivers in with the label `{WAIVER_LABEL}`.\n")
    if report.steps:
        parts.append(_folded("Pins", "\n".join(map(messages.subject, report.steps[:_MOST_ROWS]))))
    for details in (_details(edit.verdict) for edit in edits if edit.verdict):
        if sum(map(len, parts)) + len(details) < _LONGEST_COMMENT:
            parts.append(details)
    return "\n".join(parts)


def _waiting(report: Report) -> list[UnpinnedEdit]:
    """The edits that only need the gate to run."""
    return [
        edit
        for edit in report.edits
        if (not edit.verdict or edit.only_failed_to_win)
        and not (edit.defect or _has_new_pin(report, edit))
    ]


def _has_new_pin(report: Report, edit: UnpinnedEdit) -> bool:
    """The gate grades against the base's champion and seal, so its verdict would not count."""
    return any(step.skill == edit.skill.name for step in report.steps)


def _row(report: Report, edit: UnpinnedEdit, was_gated: bool) -> list[str]:
    verdict = edit.verdict
    result = messages.headline(verdict) if verdict else "none yet"
    if edit.has_passed and all(each.skill != edit.skill.name for each in report.findings):
        next_step = "Nothing. It becomes a version after the merge."
    elif edit.has_passed or edit.defect:
        next_step = "Mend the error below."
    elif edit in report.waived_edits:
        result = f"waived; {result}" if verdict else "waived"
        next_step = "Nothing. It is recorded as a waiver after the merge."
    elif _has_new_pin(report, edit):
        next_step = (
            "The gate cannot grade an edit on top of a new pin. Leave the pin out, or run "
            f"git ork promote {shell_word(edit.skill.name)} --no-worse on the branch."
        )
    elif report.conflicts:
        next_step = "Resolve the conflict with the base, and push."
    elif verdict and not edit.only_failed_to_win:
        next_step = _after(verdict)
    elif was_gated:
        next_step = "The gate could not grade it. A maintainer finds why in the job's log."
    else:
        next_step = f"A maintainer adds the label {GATE_LABEL}. You need install nothing."
    return [edit.skill.name, result, _cost(verdict) if verdict else "", next_step]


def _after(verdict: Verdict) -> str:
    """What to try after a verdict that did not pass."""
    if verdict.decision is Decision.INCONCLUSIVE:
        return f"A maintainer adds {GATE_LABEL} again, after mending what stopped it; see below."
    if verdict.rule is Rule.LEAK:
        return "Take out the text that is copied from the holdout, and push."
    return (
        "Try a smaller edit, one change at a time, and push. "
        "With gitork, `git ork improve` looks for a better one. "
        f"If the loss is meant, a maintainer adds {WAIVER_LABEL}."
    )


def _cost(verdict: Verdict) -> str:
    usage = verdict.usage
    calls = count(usage.calls, "call")
    return calls if usage.cost_usd is None else f"{calls}, {dollars(usage.cost_usd)}"


def _details(verdict: Verdict) -> str:
    return _folded(verdict.skill, f"{one_line(verdict.reason)}\n\n{messages.note(verdict)}")


def _folded(title: str, text: str) -> str:
    return f"<details><summary>{escaped(title)}</summary>\n\n{_code(text)}\n</details>\n"


def _code(text: str) -> str:
    """A block that the text cannot close, where nobody is mentioned and nothing is linked."""
    text = "\n".join(line[:_LONGEST_LINE] for line in text.splitlines())
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}\n"
