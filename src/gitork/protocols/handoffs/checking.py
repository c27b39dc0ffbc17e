"""What is missing from a brief, and what a report claims without showing."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitork.files import read_text
from gitork.protocols.forms import is_unfilled, template
from gitork.protocols.handoffs.papers import REPORT_FIELDS, TEMPLATE, Paper, ReportStatus
from gitork.protocols.tally import UNRECOGNIZED, stated_tallies
from gitork.repo.git import Repo

_BATCH = re.compile(
    r"\b(?:batch|bulk)\b(?! size)|一括|バッチ|全件|\d\d件(?:を|すべて|全て|の?処理)"
    r"|\b(?:all|each of|processed|converted|migrated|imported|sent)(?: the)? \d[\d,]+ "
    r"(?!(?:\w+ )?(?:tests|checks))",
    re.IGNORECASE | re.ASCII,
)
_INSPECTED = re.compile(
    r"(?<!not )\b(?:inspected|spot[- ]checked)(?: one)?(?: success)?\b[*: ]*(?:\n\s*[-*] )?(.*)"
    r"|(?:実物確認|目視確認?|抜き取り確認|確認した成功例?)[* ]*:[* ]*(?:\n\s*[-*・] ?)?(.*)"
    r"|(.+?)\s*を(?:開いて|実物|目視で?)確認",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"\W*(?:none|nothing|no|n/?a|name|skipped|not (?:yet|done|run|verified|checked|tested)"
    r"|なし|無し|特になし|名前|未(?:実施|確認|検証))?\W*",
    re.IGNORECASE,
)


class HandoffFinding(NamedTuple):
    """One thing that a brief or a report lacks."""

    rule: str
    message: str
    line: int | None = None
    # A report with such a finding cannot be taken at its word.
    voids_report: bool = False


def known_templates(repo: Repo | None) -> list[str]:
    own = [template(name, each) for name in ("HANDOFF.md", "REPORT.md") for each in ("en", "ja")]
    team = repo.root / TEMPLATE if repo else Path(TEMPLATE)
    return own + ([read_text(team)] if team.is_file() else [])


def brief_findings(brief: Paper, templates: list[str]) -> list[HandoffFinding]:
    criteria, line = brief.done_criteria, brief.line_of("DONE_CRITERIA")
    if criteria is None:
        message = "the brief has no done criteria (DONE_CRITERIA, 完了条件 or 成功条件)"
        return [HandoffFinding("no_done_criteria", message)]
    if _says_nothing(criteria, templates):
        message = "the done criteria (DONE_CRITERIA) are empty, or still the template's text"
        return [HandoffFinding("unfilled_done_criteria", message, line)]
    return []


def asks_for_a_batch(brief: Paper) -> bool:
    asked = (brief.fields.get(name, "") for name in ("OBJECTIVE", "INPUT", "DONE_CRITERIA"))
    return bool(_BATCH.search(unicodedata.normalize("NFKC", "\n".join(asked))))


def report_findings(
    report: Paper, brief: Paper | None, templates: list[str], batch: bool | None = None
) -> list[HandoffFinding]:
    """Checks a report, against its brief if that is known.

    Unless `batch` says so, the wording of the brief or the report tells what is batch work.
    """
    findings = []
    if not report.status:
        message = f"STATUS is not one of {', '.join(ReportStatus)}"
        findings.append(HandoffFinding("status", message, report.line_of("STATUS"), True))
    if brief and brief.task_id and report.task_id != brief.task_id:
        message = f"TASK_ID is {report.task_id or 'missing'}, but the brief's is {brief.task_id}"
        findings.append(HandoffFinding("task_id", message, report.line_of("TASK_ID"), True))
    elif not report.task_id:
        findings.append(HandoffFinding("task_id", "TASK_ID is missing", report.line_of("TASK_ID")))
    done = report.status is ReportStatus.DONE
    if done and _says_nothing(report.fields.get("VERIFICATION", ""), templates):
        message = "STATUS is DONE, but VERIFICATION does not say what was checked"
        findings.append(HandoffFinding("unverified", message, report.line_of("VERIFICATION"), True))
    asked = asks_for_a_batch(brief) if batch is None and brief else bool(batch)
    sounds = batch is None and bool(_BATCH.search(report.fields.get("RESULT", "")))
    if stated_tallies(report.text):
        findings += (each._replace(voids_report=done) for each in _tally_findings(report))
    elif (asked or sounds) and report.status is not ReportStatus.BLOCKED:
        message = "batch work needs a tally from `git ork tally`; if it is none, pass --no-batch"
        findings.append(HandoffFinding("no_head_count", message, voids_report=done and asked))
    absent = [n for n in REPORT_FIELDS if n not in {*report.fields, "TASK_ID", "STATUS"}]
    if absent:
        findings.append(HandoffFinding("headings", f"the report has no {', '.join(absent)}"))
    return findings


def _tally_findings(report: Paper) -> Iterator[HandoffFinding]:
    tallies = stated_tallies(report.text)
    for tally in tallies:
        if tally.remainder:
            parts = tally.total - tally.remainder
            message = f"the tally does not add up: the total is {tally.total}, its parts {parts}"
            yield HandoffFinding("head_count_sum", message)
        elif (lost := tally.parts.get(UNRECOGNIZED)) and report.status is ReportStatus.DONE:
            yield HandoffFinding(
                "unaccounted", f"STATUS is DONE, but the tally has {lost} unrecognized"
            )
    named = (
        "".join(found) for found in _INSPECTED.findall(unicodedata.normalize("NFKC", report.text))
    )
    if any(each.parts.get("succeeded") for each in tallies) and all(map(_says_nothing, named)):
        message = "the report names no inspected success (`inspected: NAME` or `実物確認: 名前`)"
        yield HandoffFinding("no_inspected_success", message)


def _says_nothing(value: str, templates: list[str] | None = None) -> bool:
    return bool(_NOTHING.fullmatch(value)) or is_unfilled(value, templates or [])


def brief_beside(report: Path) -> Path | None:
    """The brief next to a report: `a.md` for `a.report.md`, as `handoff run` names them."""
    stem = re.sub(r"\.report(-\d+)?\.md$", "", report.name)
    places = [report.with_name(f"{stem}.md"), report.with_name(stem)] if stem != report.name else []
    return next(filter(Path.is_file, places), None)
