"""A record or a comparison, in the one shape that HTML, Markdown and JUnit are written from."""

from dataclasses import dataclass, field, replace

from gitork.bakeoff.requirements import Requirement, unmet_requirements
from gitork.bakeoff.transcripts import Run, Transcript, recorded_scores
from gitork.gate.compare import Compared, Lead
from gitork.ledger import messages
from gitork.ledger.records import DimensionResult, Recheck, Record, Verdict
from gitork.text import one_line
from gitork.translation import Language
from gitork.views.records import Tone, tone_of

_OF_FINDING: dict[Lead, Tone] = {"better": "good", "worse": "bad", "incomplete": "open"}


@dataclass(frozen=True)
class Sheet:
    """A result as every report shows it."""

    skill: str
    title: str
    reason: str
    tone: Tone
    facts: list[tuple[str, str]]
    is_ruling: bool = False  # a verdict's outcome stands above those of its cases
    sides: tuple[str, str] = ("champion", "challenger")
    dimensions: dict[str, DimensionResult] = field(default_factory=dict)
    cases: list[Transcript] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    patch: str = ""  # of a comparison

    @property
    def unmet(self) -> list[Requirement]:
        return unmet_requirements(self.cases)

    @property
    def worst_first(self) -> list[Transcript]:
        """Then the gains, largest first. What did not change is of least interest."""

        def interest(case: Transcript) -> tuple[int, float]:
            if case.gain is None:
                return (0 if case.failure else 4), 0
            return (1 if case.gain < 0 else 2 if case.gain else 3), -abs(case.gain)

        return sorted(self.cases, key=interest)


def sheet_of(result: Record | Compared | Sheet) -> Sheet:
    if isinstance(result, Sheet):
        return result
    return record_sheet(result) if isinstance(result, Record) else comparison_sheet(result)


def record_sheet(record: Record) -> Sheet:
    facts = [("Record", record.short_id), *messages.facts(record)]
    start = (record.skill, messages.subject(record), record.shown_reason, tone_of(record), facts)
    if isinstance(record, Recheck):
        return _with_rechecked_cases(Sheet(*start, is_ruling=True), record)
    if not isinstance(record, Verdict):
        return Sheet(*start, is_ruling=True)
    return Sheet(
        *start, is_ruling=True, dimensions=record.per_dimension, cases=recorded_scores(record)
    )


def _with_rechecked_cases(sheet: Sheet, recheck: Recheck) -> Sheet:
    """Each case stands against its baseline, or where there is none, against no skill."""
    cases = []
    for case in recheck.cases:
        before = case.no_skill
        if recheck.baseline:
            before = [] if case.baseline is None else [case.baseline]
        if before:
            cases.append(Transcript(case.id, list(map(Run, before)), list(map(Run, case.champion))))
    return replace(
        sheet,
        skill=f"{recheck.skill} on {messages.model_of(recheck.runner)}",
        sides=("baseline", "now") if recheck.baseline else ("no skill", "champion"),
        cases=cases,
    )


def comparison_sheet(compared: Compared, language: Language = "en") -> Sheet:
    title, gain = f"{compared.skill}: {compared.b} against {compared.a}", ""
    if compared.delta is None:
        title += ", incomplete"
    else:
        title += f", {compared.a_score:.2f} -> {compared.b_score:.2f} ({compared.delta:+.2f})"
        spread = "" if compared.uncertainty is None else f" ± {compared.uncertainty:.2f} (95%)"
        gain = f"{compared.delta:+.2f}{spread}, p = {compared.p_value:.2g}"
    facts = {
        "A": compared.a,
        "B": compared.b,
        "Gain": gain,
        "Runner": messages.describe_backend(compared.runner),
        "Judge": messages.describe_backend(compared.judge) if compared.judge else "",
        "Calls": messages.describe_usage(compared.usage),
        "Old runs": messages.describe_old_runs(compared.old_runs),
        **messages.cases_fact(compared.tally, compared.runs_per_case, language),
    }
    return Sheet(
        skill=compared.skill,
        title=title,
        reason=compared.reason,
        tone=_OF_FINDING.get(compared.finding, "plain"),
        facts=[(label, text) for label, text in facts.items() if text],
        sides=("A", "B"),
        dimensions=compared.per_dimension,
        cases=compared.cases,
        skipped=compared.skipped,
        patch=compared.patch,
    )


def case_cells(case: Transcript) -> tuple[str, str, str, str]:
    if not (means := case.means):
        return case.id, "-", "-", "failed" if case.failure else "not run"
    return case.id, f"{means[0]:.2f}", f"{means[1]:.2f}", f"{case.gain:+.2f}"


def requirement_cells(requirement: Requirement) -> tuple[str, str, str, str, str]:
    """Its case, its text or number, how often each side met it, and why not."""
    each = requirement
    title = f"{each.number}. {one_line(each.text)}" if each.text else str(each.number)
    why = one_line(each.b_why if each.b_met < each.runs else each.a_why)
    return each.case, title, f"{each.a_met}/{each.runs}", f"{each.b_met}/{each.runs}", why
