"""What is missing from a brief, and what a report claims without showing."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gitork.files import read_text
from gitork.protocols.forms import is_unfilled, template
from gitork.protocols.handoffs.inspection import names_an_inspection
from gitork.protocols.handoffs.papers import (
    REPORT_FIELDS,
    TEMPLATE,
    Paper,
    ReportStatus,
    says_nothing,
)
from gitork.protocols.tally import UNRECOGNIZED, stated_tallies
from gitork.repo.git import Repo
from gitork.translation import tr


class HandoffFinding(NamedTuple):
    """One thing that a brief or a report lacks."""

    rule: str
    message: str
    line: int | None = None
    # A report with such a finding cannot be taken at its word.
    voids_report: bool = False
    is_hint: bool = False  # it rests on wording alone, so it fails nothing, even with --strict


def known_templates(repo: Repo | None) -> list[str]:
    own = [template(name, each) for name in ("HANDOFF.md", "REPORT.md") for each in ("en", "ja")]
    team = repo.root / TEMPLATE if repo else Path(TEMPLATE)
    return own + ([read_text(team)] if team.is_file() else [])


def brief_findings(
    brief: Paper, templates: list[str], batch: bool | None = None
) -> list[HandoffFinding]:
    """`batch` overrules the brief's BATCH field, which then goes unchecked."""
    findings = []
    criteria, line = brief.done_criteria, brief.line_of("DONE_CRITERIA")
    if criteria is None:
        message = tr("the brief has no done criteria (DONE_CRITERIA, 完了条件 or 成功条件)")
        findings.append(HandoffFinding("no_done_criteria", message))
    elif says_nothing(criteria, templates):
        message = tr("the done criteria (DONE_CRITERIA) are empty, or still the template's text")
        findings.append(HandoffFinding("unfilled_done_criteria", message, line))
    if batch is not None or brief.batch is not None or not brief.is_structured_brief:
        return findings
    if not is_unfilled(brief.fields.get("BATCH", ""), templates):
        message = tr("BATCH says neither yes nor no")
        findings.append(HandoffFinding("unclear_batch", message, brief.line_of("BATCH")))
    elif brief.sounds_like_a_batch:
        message = tr("this sounds like batch work; write yes under BATCH to require a tally, or no")
        findings.append(
            HandoffFinding("maybe_batch", message, brief.line_of("BATCH"), is_hint=True)
        )
    return findings


def report_findings(
    report: Paper, brief: Paper | None, templates: list[str], batch: bool | None = None
) -> list[HandoffFinding]:
    """Checks a report, against its brief if that is known.

    `batch` overrules the brief's BATCH field.
    """
    findings = []
    if not report.status:
        message = tr("STATUS is not one of {choices}", choices=", ".join(ReportStatus))
        findings.append(HandoffFinding("status", message, report.line_of("STATUS"), True))
    if brief and brief.task_id and report.task_id != brief.task_id:
        message = tr(
            "TASK_ID is {reported}, but the brief's is {asked}",
            reported=report.task_id,
            asked=brief.task_id,
        )
        if not report.task_id:
            message = tr("TASK_ID is missing, but the brief's is {asked}", asked=brief.task_id)
        findings.append(HandoffFinding("task_id", message, report.line_of("TASK_ID"), True))
    elif not report.task_id:
        findings.append(
            HandoffFinding("task_id", tr("TASK_ID is missing"), report.line_of("TASK_ID"))
        )
    done = report.status is ReportStatus.DONE
    if done and says_nothing(report.fields.get("VERIFICATION", ""), templates):
        message = tr("STATUS is DONE, but VERIFICATION does not say what was checked")
        findings.append(HandoffFinding("unverified", message, report.line_of("VERIFICATION"), True))
    batch = brief.batch if batch is None and brief else batch
    if stated_tallies(report.text):
        for each in _tally_findings(report, batch):
            findings.append(each._replace(voids_report=done and not each.is_hint))
    elif report.status is not ReportStatus.BLOCKED and batch:
        message = tr("this is batch work, but the report has no tally from `git ork tally`")
        findings.append(HandoffFinding("no_head_count", message, voids_report=done))
    elif report.status is not ReportStatus.BLOCKED and batch is None and _sounds(report, brief):
        message = tr(
            "this sounds like batch work, but the report has no tally from `git ork tally`"
        )
        findings.append(HandoffFinding("no_head_count", message, is_hint=True))
    absent = [n for n in REPORT_FIELDS if n not in {*report.fields, "TASK_ID", "STATUS"}]
    if absent:
        findings.append(
            HandoffFinding("headings", tr("the report has no {fields}", fields=", ".join(absent)))
        )
    return findings


def _sounds(report: Paper, brief: Paper | None) -> bool:
    return any(paper.sounds_like_a_batch for paper in (report, brief) if paper)


def _tally_findings(report: Paper, batch: bool | None) -> Iterator[HandoffFinding]:
    tallies = stated_tallies(report.text)
    for tally in tallies:
        if tally.remainder:
            parts = tally.total - tally.remainder
            message = tr(
                "the tally does not add up: the total is {total}, its parts {parts}",
                total=tally.total,
                parts=parts,
            )
            yield HandoffFinding("head_count_sum", message)
        elif (lost := tally.parts.get(UNRECOGNIZED)) and report.status is ReportStatus.DONE:
            yield HandoffFinding(
                "unaccounted",
                tr("STATUS is DONE, but the tally has {number} unrecognized", number=lost),
            )
    has_successes = any(each.parts.get("succeeded") for each in tallies)
    failed = max(each.parts.get("failed", 0) for each in tallies)
    if failed and not has_successes and report.status is ReportStatus.DONE:
        message = tr("STATUS is DONE, but no input succeeded and {number} failed", number=failed)
        yield HandoffFinding("all_failed", message)
    # What is planned for next time has not been done.
    told = "".join(report.text.rsplit(report.fields.get("NEXT") or "\0", 1))
    if has_successes and batch is not False and not names_an_inspection(told):
        message = tr(
            "the report does not say which success was inspected, as `inspected: NAME` does"
        )
        yield HandoffFinding("no_inspected_success", message, is_hint=batch is None)


def brief_beside(report: Path) -> Path | None:
    """The brief next to a report: `a.md` for `a.report.md`, as `handoff run` names them."""
    stem = re.sub(r"\.report(-\d+)?\.md$", "", report.name)
    places = [report.with_name(f"{stem}.md"), report.with_name(stem)] if stem != report.name else []
    return next(filter(Path.is_file, places), None)


def are_faults(findings: Sequence[HandoffFinding]) -> bool:
    """Whether --strict fails for these."""
    return any(not finding.is_hint for finding in findings)
