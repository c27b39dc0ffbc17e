"""Running a brief, and keeping the report that comes back."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gitork.errors import FileError
from gitork.files import plain
from gitork.protocols.forms import field_key, filled, template
from gitork.protocols.handoffs.agents import Executor, NoAnswer
from gitork.protocols.handoffs.checking import HandoffFinding, are_faults, report_findings
from gitork.protocols.handoffs.papers import REPORT_FIELDS, Paper, ReportStatus
from gitork.translation import spoken_language, tr

# 2 is every command's code for bad usage.
_EXIT_CODES = {
    ReportStatus.DONE: 0,
    ReportStatus.FAILED: 1,
    ReportStatus.PARTIAL: 3,
    ReportStatus.BLOCKED: 4,
}


@dataclass(frozen=True)
class HandoffOutcome:
    """The report that came back, where it was saved, and what it lacks."""

    report: Paper
    path: Path
    findings: list[HandoffFinding]

    def exit_code(self, *, strict: bool) -> int:
        if self.report.status is None or any(each.voids_report for each in self.findings):
            return NoAnswer.exit_code
        code = _EXIT_CODES[self.report.status]
        return NoAnswer.exit_code if strict and are_faults(self.findings) and not code else code


def report_path(brief: Path, chosen: Path | None) -> Path:
    """Where to save a report. It is never an existing file, so a second run loses nothing."""
    if chosen and chosen.exists():
        raise FileError(str(chosen), None, tr("already exists"), tr("give --report another path"))
    stem = brief.name.removesuffix(".md")
    names = (f"{stem}.report-{n}.md" if n > 1 else f"{stem}.report.md" for n in count(1))
    return chosen or next(path for path in map(brief.with_name, names) if not path.exists())


def run_brief(
    executor: Executor, brief: Paper, path: Path, templates: list[str], batch: bool | None
) -> HandoffOutcome:
    """Gives the brief to the executor, then saves and checks its report."""
    declared = brief.batch if batch is None else batch
    # Where nobody has said, it costs little to ask for a tally.
    is_batch = brief.sounds_like_a_batch if declared is None else declared
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)  # before the work, whose report must have somewhere to go
    try:
        reply = executor.reply_in(executor.run(brief.text, _schema(is_batch)))
    except BaseException:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()
        raise
    report = Paper(_as_markdown(reply))
    path.parent.mkdir(parents=True, exist_ok=True)  # the executor may have cleaned up
    path.write_text(report.text, encoding="utf-8", errors="replace")
    return HandoffOutcome(report, path, report_findings(report, brief, templates, batch))


def _schema(is_batch: bool) -> dict[str, object]:
    """The JSON schema of a report.

    Agents only forward this to the model, so the reply still has to be checked.
    """
    hints = dict(re.findall(r"## (\w+)\n<!-- (.*) -->", template("REPORT.md", spoken_language())))
    if is_batch:
        hints["VERIFICATION"] += " " + tr(
            "This is batch work. Add a line `total N = succeeded a + failed b + "
            "excluded c + unrecognized d`, and a line `inspected: NAME` for one "
            "success that you opened."
        )
    fields: dict[str, dict[str, object]] = {
        name: {"type": "string", "description": hints[name]} for name in REPORT_FIELDS
    }
    fields["STATUS"]["enum"] = list(ReportStatus)
    required = list(REPORT_FIELDS)
    return {
        "type": "object",
        "properties": fields,
        "required": required,
        "additionalProperties": False,
    }


def _as_markdown(reply: str) -> str:
    """The report in an agent's reply. A reply that is no JSON object is kept as it came."""
    text = plain(reply).strip()
    if fenced := re.fullmatch(r"```\w*\n(.*)\n```", text, re.DOTALL):
        text = fenced[1]
    try:
        fields = json.loads(text).items()
    except (ValueError, AttributeError, RecursionError):
        return text + "\n"
    known = {field_key(name): name for name in REPORT_FIELDS}
    values = {
        known.get(field_key(key), " ".join(key.split())): _text(value) for key, value in fields
    }
    return filled(f"# {tr('Report')}\n", values)


def _text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(f"- {_text(item)}" for item in value)
    if isinstance(value, str | None):
        return plain(value or "").strip()
    return json.dumps(value, ensure_ascii=False)
