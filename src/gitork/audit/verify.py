"""The full check of HEAD, for CI. It calls no model and trusts no cache."""

from dataclasses import dataclass, field, replace

from gitork.audit import decisions
from gitork.audit.broken_seals import with_command_to_undo
from gitork.audit.contexts import ungated_context
from gitork.audit.lineage import LET_IN, fork_point, in_own_history, pins_of, since_base
from gitork.audit.pin_conflicts import with_conflicts_explained
from gitork.audit.pins import repeated_names, unvouched, without_ambiguous
from gitork.audit.shared_pins import dropped_here
from gitork.audit.wins import fault_in
from gitork.errors import OrkError
from gitork.findings import Finding
from gitork.ledger.messages import headline
from gitork.ledger.read import DamagedRecord, Ledger, fetched_tips
from gitork.ledger.records import Record
from gitork.ledger.signatures import unsigned
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs
from gitork.repo.remotes import default_remote, fetch_history
from gitork.skills.content import content_in, differs
from gitork.skills.discovery import skills_in
from gitork.skills.layout import ENTRY, PIN, Skill
from gitork.skills.lost_records import missing_record_fix
from gitork.skills.pin import Pin
from gitork.skills.seal import seal_faults
from gitork.skills.state import Branch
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
from gitork.text import one_line, shell_word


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
    checked: list[Skill] = field(default_factory=list)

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
    """Checks HEAD's seals, pins and decisions, and the ledger and tags behind them."""
    from_remote = _fetch(repo, base) if fetch else []
    branch = replace(Branch.read(repo), ledger=Ledger(repo, fetched_tips(repo), uncached=True))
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
        _check_against_ledger(branch, report, base, fetched=fetch)
    except DamagedRecord as error:
        if error.message not in {finding.message for finding in report.findings}:
            report.findings.append(Finding.of("ledger", error))
    errors, report.warnings = decisions.in_commit(repo, branch.head.commit, base)
    report.findings += errors
    if not allow_waivers:
        report.findings += [*map(_unapproved, report.waivers), *report.displaced]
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
    branch: Branch, report: Report, base: str | None, *, fetched: bool
) -> None:
    repo, ledger, pins = branch.repo, branch.ledger, pins_of(branch.tree, report.sealed)
    report.findings += altered_records(ledger) + rewound_here(ledger)
    report.findings += replaced_objects(ledger, list_refs(repo, REPLACEMENTS))
    # A shallow clone cannot see that a pin was deleted.
    if not ledger.tips and (pins or (report.skills and not fetched and repo.shallow_commits())):
        report.findings.append(_no_ledger(ledger, report.sealed, fetched=fetched))
        return
    report.findings += tag_findings(ledger, list_refs(repo, TAGS), on_remote=False)
    fork = fork_point(branch, base) if base else None
    pinned, broken = {}, {each.skill for each in report.findings if each.check == "seal"}
    for skill, pin in pins.values():
        findings = unvouched(ledger, skill, pin)
        if not findings:
            pinned[pin.record] = ledger[pin.record]
        if skill.name not in broken:
            findings += _ungated(branch, skill, pin) or ungated_context(branch, skill, pin, fork)
        report.findings += findings
        report.checked.append(skill)
    if base:
        lineage = since_base(branch, pins, base)
        report.findings += lineage.findings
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


def _ungated(branch: Branch, skill: Skill, pin: Pin) -> list[Finding]:
    if not differs(content_in(branch.tree, skill), pin.content):
        return []
    name = shell_word(skill.name)
    # Two people may have made the same number, and then only the record names the champion.
    numbers = [record.version for record in branch.ledger.records(skill.name) if record.mints]
    champion = pin.version if numbers.count(pin.version) <= 1 else pin.record[:12]
    if not branch.tree.entry(entry := skill.single_file or skill.file(ENTRY)):
        fix = (
            f"`git ork rollback {name} {champion}` puts it back; "
            f"`git ork retire {name} -m REASON` stops gating it"
        )
        return [Finding("content", f"{entry}: is missing, but is sealed", fix, skill.name, entry)]
    return [
        Finding(
            "content",
            f"{skill.shown_path}: differs from v{pin.version}, its champion, and has no verdict",
            f"`git ork promote {name}` gates the edit, with --no-worse if it need not be better; "
            f"`git ork release {name} -m REASON` waives it; "
            f"`git ork rollback {name} {champion}` drops it",
            skill.name,
            skill.file(ENTRY),
        )
    ]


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
