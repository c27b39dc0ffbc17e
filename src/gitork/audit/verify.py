"""The full check of HEAD, for CI. It calls no model and trusts no cache."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitork.audit import decisions
from gitork.audit.base import Base
from gitork.audit.broken_seals import with_command_to_undo
from gitork.audit.lineage import in_own_history, pins_in, pins_of, since_base
from gitork.audit.pin_conflicts import with_conflicts_explained
from gitork.audit.pins import repeated_names, unvouched, without_ambiguous
from gitork.audit.plugin_numbers import reused_numbers
from gitork.audit.shared_pins import dropped_here
from gitork.audit.taking_pins import command_to_take, typed
from gitork.audit.unpinned import UnpinnedEdit, unpinned_edit
from gitork.audit.ways_around import LET_IN
from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.gate.lagging_pins import undone_gain
from gitork.gate.wins import fault_in
from gitork.ledger.messages import headline
from gitork.ledger.read import DamagedRecord, Ledger, fetched_tips
from gitork.ledger.records import Record, Verdict
from gitork.ledger.signatures import unsigned
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs, merge_base
from gitork.repo.remotes import default_remote, fetch_history
from gitork.skills.discovery import find_in, skills_in
from gitork.skills.layout import ENTRY, PIN, SEAL, Skill
from gitork.skills.lost_records import missing_record_fix
from gitork.skills.seal import seal_faults
from gitork.skills.state import Branch, SkillState
from gitork.sync.integrity import (
    altered_records,
    replaced_objects,
    rewound_here,
    tag_findings,
)
from gitork.sync.joining import pull
from gitork.sync.listing import REPLACEMENTS
from gitork.sync.remote import read_remote
from gitork.tally import Tally
from gitork.text import one_line
from gitork.translation import speaking, tr


@dataclass
class Report:
    """All that `verify` found."""

    skills: list[Skill]
    sealed: list[Skill]
    findings: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)  # these fail nothing
    steps: list[Record] = field(default_factory=list)  # since the base, newest first for each skill
    waivers: list[Record] = field(default_factory=list)
    displaced: list[Finding] = field(default_factory=list)  # waivers that no record stands for
    edits: list[UnpinnedEdit] = field(default_factory=list)  # that the branch brings without a pin
    waived_edits: list[UnpinnedEdit] = field(default_factory=list)  # of those, the ones let in so
    checked: list[Skill] = field(default_factory=list)
    conflicts: bool = False  # whether HEAD conflicts with its base, and so was checked alone

    @property
    def passed(self) -> list[Record]:
        """The verdicts that let in the edits."""
        return [edit.verdict for edit in self.edits if edit.verdict and edit.has_passed]

    @property
    def changes(self) -> list[Record]:
        """All that the branch brings: its steps, and each edit's verdict or waiver."""
        others = [waiver for waiver in self.waivers if waiver not in self.steps]
        return [*self.steps, *self.passed, *others]

    @property
    def tally(self) -> Tally:
        failing = {finding.skill for finding in self.findings}
        failed = sum(skill.name in failing for skill in self.sealed)
        parts = {
            "verified": sum(skill.name not in failing for skill in self.checked),
            "failed": failed,
            "not sealed": len(self.skills) - len(self.sealed),
        }
        return Tally(len(self.skills), parts, "skills", "not checked")


def verify(
    repo: Repo, base: str | None = None, *, allow_waivers: bool = False, fetch: bool = False
) -> Report:
    """Checks HEAD's seals, pins and decisions, and the ledger and tags behind them.

    With a base it checks their merge, and what was wrong on the base already only warns.
    """
    from_remote = _fetch(repo, base) if fetch else []
    branch = replace(Branch.read(repo), ledger=Ledger(repo, fetched_tips(repo), uncached=True))
    against = Base.of(branch, base) if base else None
    branch = against.merged if against else branch
    skills = skills_in(repo, branch.tree)
    report = Report(skills, [skill for skill in skills if branch.tree.entry(skill.file(PIN))])
    for skill in skills:
        for error in seal_faults(branch.tree, skill):
            broken = Finding.of("seal", error, skill.name)
            report.findings.append(with_command_to_undo(repo, branch.tree, skill, broken))
    report.findings = with_conflicts_explained(repo, report.findings)
    copies = repeated_names(report.sealed)
    report.findings += copies + from_remote
    try:
        _check_against_ledger(branch, report, against, fetched=fetch)
    except DamagedRecord as error:
        if error.message not in {finding.message for finding in report.findings}:
            report.findings.append(Finding.of("ledger", error))
    errors, warnings = decisions.in_commit(repo, branch.head.commit, base)
    report.findings += errors
    report.warnings += warnings
    if against and not against.has_head:
        _excuse_what_the_base_had(against, report, errors)
        report.conflicts = against.start != against.commit
        report.displaced += _gains_undone(against, report)
    if not allow_waivers:
        report.findings += [*map(_unapproved, report.waivers), *report.displaced]
    for edit in (edit for edit in report.edits if not edit.has_passed):
        if allow_waivers and not edit.defect:
            report.waived_edits.append(edit)
            report.waivers.append(edit.as_waiver("it has no passing verdict"))
        else:
            report.findings.append(edit.finding())
    if against:
        report.findings = [against.with_merge_first(each, skills) for each in report.findings]
    report.findings = list(dict.fromkeys(without_ambiguous(report.findings, copies)))
    return report


def _fetch(repo: Repo, base: str | None) -> list[Finding]:
    if not (name := default_remote(repo)):
        raise OrkError("there is no remote to fetch from")
    fetch_history(repo, name, base)
    remote = read_remote(repo, name)
    findings = pull(repo, remote).findings
    ledger = Ledger(repo, uncached=True)
    if ledger.tips:
        findings += tag_findings(ledger, remote.under(TAGS), on_remote=True)
    return findings + replaced_objects(ledger, remote.under(REPLACEMENTS))


def _check_against_ledger(
    branch: Branch, report: Report, base: Base | None, *, fetched: bool
) -> None:
    repo, ledger, pins = branch.repo, branch.ledger, pins_of(branch.tree, report.sealed)
    report.findings += altered_records(ledger) + rewound_here(ledger)
    report.findings += replaced_objects(ledger, list_refs(repo, REPLACEMENTS))
    # A shallow clone cannot see that a pin was deleted.
    if not ledger.tips and (pins or (report.skills and not fetched and repo.shallow_commits())):
        report.findings.append(_no_ledger(ledger, report.sealed, fetched=fetched))
        return
    report.findings += tag_findings(ledger, list_refs(repo, TAGS), on_remote=False)
    pinned, broken = {}, {each.skill for each in report.findings if each.check == "seal"}
    for skill, pin in pins.values():
        findings = unvouched(ledger, skill, pin)
        if findings and base and pin.record not in ledger and base.changes(skill.file(PIN)):
            findings = [_with_way_to_leave_the_pin_out(findings[0], skill, base)]
        report.findings += findings
        if not findings:
            pinned[pin.record] = ledger[pin.record]
        if not findings and skill.name not in broken:
            _check_text(SkillState(branch, skill), report, base)
        report.checked.append(skill)
    if base:
        lineage = since_base(base, pins)
        report.findings += lineage.findings + reused_numbers(branch, base.start, base.name)
        report.steps = lineage.steps
        report.waivers, report.displaced = lineage.waivers, lineage.displaced
    else:
        dropped = dropped_here(ledger, branch.tree, [branch.head.commit])
        report.findings += dropped + in_own_history(branch, pins, but=dropped)
    behind = filter(None, (ledger.get(record.minted_by) for record in pinned.values()))
    evidence = [*report.steps, *pinned.values(), *behind]
    for record in {record.id: record for record in evidence}.values():
        if fault := fault_in(ledger, record):
            fix = f"promote {record.skill} again from the last sound version"
            report.findings.append(
                Finding("record", f"record {record.short_id} {fault}", fix, record.skill)
            )
    # With a base, what it already had was accepted then, perhaps before signing began.
    report.findings += map(_unsigned, unsigned(ledger, report.steps if base else evidence))


def _with_way_to_leave_the_pin_out(finding: Finding, skill: Skill, base: Base) -> Finding:
    """A fork's records never reach the base's ledger, so its pin could never pass."""
    repo = base.merged.repo
    start = merge_base(repo, base.commit, base.merged.head.commit) or base.commit
    if (was := find_in(repo, tree := repo.objects.tree(start), skill)) and tree.entry(
        was.file(PIN)
    ):
        undo = command_to_take(repo, start[:12], was, skill)
    else:
        undo = f"git rm -q -- {typed(repo, [skill.file(PIN), skill.file(SEAL)])}"
    command = f"{undo} && git commit --no-verify -m 'Leave the pin out'"  # the hook guards pins
    fix = f"a pull request from a fork needs no pin, so run `{command}`. Otherwise, {finding.fix}"
    return finding._replace(fix=fix)


def _check_text(state: SkillState, report: Report, base: Base | None) -> None:
    if not (edit := unpinned_edit(state, base.before if base else None)):
        return
    if not base or base.has_head:
        report.findings.append(edit.finding())
    elif base.is_edited(state.skill):
        report.edits.append(edit)
    else:
        report.warnings.append(_of_the_base(edit.finding(), base))


def _excuse_what_the_base_had(base: Base, report: Report, in_decisions: list[Finding]) -> None:
    repo = base.merged.repo
    had = decisions.in_commit(repo, base.start, None)[0] if in_decisions else []
    for finding in list(report.findings):
        if finding in had or base.already_had(finding, report.skills):
            report.findings.remove(finding)
            report.warnings.append(_of_the_base(finding, base))


def _gains_undone(base: Base, report: Report) -> list[Finding]:
    """Findings for edits that passed only because the base's pin lags behind a better one."""
    unsound = {each.skill for each in report.findings} | {each.skill for each in report.waivers}
    # Only a skill's first verdict met the base's champion. Later ones are held by the gate itself.
    verdicts = {
        record.skill: record
        for record in [*report.passed, *report.steps]  # newest first, so the oldest stays
        if isinstance(record, Verdict) and record.skill not in unsound
    }
    before, findings = replace(base.merged, tree=base.before), []
    pins = pins_in(before.repo, before.tree) if verdicts else {}
    for verdict in (each for each in verdicts.values() if each.skill in pins):
        with suppress(OrkError):  # the base's pin or lock is damaged, and this branch mends it
            if undone := undone_gain(SkillState(before, pins[verdict.skill][0]), verdict):
                findings.append(Finding.of("waiver", undone, verdict.skill))
    return findings


def _of_the_base(finding: Finding, base: Base) -> Finding:
    with speaking(finding.language):
        message = tr("already on {base}: {message}", base=base.name, message=finding.message)
    return finding._replace(message=message)


def _no_ledger(ledger: Ledger, sealed: list[Skill], *, fetched: bool) -> Finding:
    if fetched:
        fix = missing_record_fix(ledger, sealed[0].name)
        return Finding("ledger", "skills are sealed, but the remote has no ledger for them", fix)
    return Finding("ledger", "this clone has no ledger to check the skills against", "pass --fetch")


def _unapproved(record: Record) -> Finding:
    why = f": {one_line(record.shown_reason)}" if record.shown_reason else ""
    message = f"{record.skill}: {headline(record.model_copy(update={'waiver': True}))}{why}"
    return Finding(
        "waiver", message, LET_IN, record.skill, Skill(record.skill, record.path).file(ENTRY)
    )


def _unsigned(record: Record) -> Finding:
    message = f"record {record.short_id} of {record.skill} is not signed by an allowed signer"
    return Finding(
        "signature", message, "have an allowed signer, such as CI, make it", record.skill
    )
