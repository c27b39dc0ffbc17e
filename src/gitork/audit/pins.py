"""Whether pins are the ones that the ledger vouches for."""

from collections import defaultdict

from gitork.findings import Finding
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, SealRecord
from gitork.skills.layout import PIN, Skill
from gitork.skills.lost_records import missing_record_fix
from gitork.skills.pin import Pin


def unvouched(ledger: Ledger, skill: Skill, pin: Pin) -> list[Finding]:
    """Findings for a pin whose record is missing from the ledger, or does not match it."""
    path = skill.file(PIN)
    if pin.record not in ledger:
        message = f"{path}: the ledger has no record {pin.record[:12]}"
        return [Finding("pin", message, missing_record_fix(ledger, pin.name), skill.name, path)]
    record = ledger[pin.record]
    if pin.is_vouched_by(record):
        return []
    message = f"{path}: is not the pin that record {record.short_id} wrote"
    fix = "undo the edit; only gitork's commands write this file"
    # With a seal of its own making, a forged pin hides an edited holdout.
    return [Finding("pin" if pin.seal == record.seal else "seal", message, fix, skill.name, path)]


def repeated_names(sealed: list[Skill]) -> list[Finding]:
    """Findings for pins that give two skills one name."""
    by_name = defaultdict(list)
    for skill in sealed:
        by_name[skill.name].append(skill)
    return [
        Finding(
            "pin",
            f"{first.file(PIN)} and {other.file(PIN)} both pin the name {first.name}",
            "delete the copy's pin, then seal the copy if it is to be a skill of its own",
            first.name,
            other.file(PIN),
        )
        for first, *others in by_name.values()
        for other in others
    ]


def without_ambiguous(findings: list[Finding], copies: list[Finding]) -> list[Finding]:
    """Leaves out those whose fix names a skill, while two folders have that name."""
    names = {copy.skill for copy in copies}
    return [
        each
        for each in findings
        if each.skill not in names or each.check not in ("seal", "content", "lineage")
    ]


def steps_since(ledger: Ledger, record_id: str, earlier: Pin) -> list[Record] | None:
    """The records after an earlier pin's, newest first; None if the chain never reaches it."""
    steps: list[Record] = []
    for record in ledger.chain(record_id):
        if record.id == earlier.record:
            return steps
        steps.append(record)
        if isinstance(record, SealRecord) and earlier.record in record.lost:
            return steps
    return None
