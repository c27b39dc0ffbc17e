"""Past verdicts and rejected suggestions, as records that are marked as imported."""

from collections import Counter
from pathlib import Path

from gitork.ledger.read import Ledger
from gitork.ledger.records import ImportedVerdict, Record, Rejection
from gitork.orchestkit.formats import (
    BySkill,
    OrchestKitPromotion,
    RegisteredSuggestion,
    RegistryEntry,
)
from gitork.orchestkit.inputs import Account, skill_for
from gitork.reading.json import digest
from gitork.skills.discovery import Catalog
from gitork.skills.layout import EVALS, Skill
from gitork.text import printable

PROMOTIONS = f"{EVALS}/promotion-ledger.jsonl"
REGISTRY = ".claude/feedback/evolution-registry.json"


def plan_verdicts(root: Path, skill: Skill, account: Account) -> list[Record]:
    """A record for each of the skill's past verdicts."""
    records: list[Record] = []
    repeats = Counter[str]()
    for promotion in account.lines(root, skill.file(PROMOTIONS), OrchestKitPromotion):
        fields = promotion.model_dump(exclude_none=True)
        repeats[line := digest(fields)] += 1
        reason, date = printable(fields.pop("reason", "")), fields.pop("ts", None)
        source = f"{line}#{repeats[line]}"
        records.append(
            ImportedVerdict(
                skill=skill.name, path=skill.path, reason=reason, date=date, source=source, **fields
            )
        )
    return records


def plan_rejections(root: Path, catalog: Catalog, account: Account) -> list[Record]:
    """A record for each suggestion that was rejected."""
    registry = account.file(root, REGISTRY, BySkill)
    records: list[Record] = []
    for skill_id, value in registry.skills.items() if registry else ():
        place = f"{REGISTRY}: skills.{skill_id}"
        if not (entry := account.entry(value, place, RegistryEntry)):
            continue
        account.total -= 1  # its suggestions are the inputs
        for index, each in enumerate(entry.suggestions):
            found = account.entry(each, f"{place}.suggestions[{index}]", RegisteredSuggestion)
            if found and found.status.lower() != "rejected":
                account.skip(f"a suggestion that is {found.status} is worked out afresh")
            elif found and (skill := skill_for(catalog, skill_id, account)):
                records.append(
                    Rejection(
                        skill=skill.name, path=skill.path, suggestion=found.pattern, imported=True
                    )
                )
    return records


def not_in(ledger: Ledger, records: list[Record]) -> list[Record]:
    skills = {record.skill for record in records}
    known = {_identity(record) for skill in skills for record in ledger.records(skill)}
    return [each for key, each in {_identity(r): r for r in records}.items() if key not in known]


def _identity(record: Record) -> tuple[str, str, str | None]:
    source = record.source if isinstance(record, ImportedVerdict) else record.suggestion
    return record.kind, record.skill, source
