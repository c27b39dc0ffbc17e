"""Whether the ledger only ever grew, and whether tags still name their versions."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from gitork.findings import Finding
from gitork.ledger.index import Listing
from gitork.ledger.read import DamagedRecord, Ledger
from gitork.ledger.records import Record
from gitork.ref_names import LEDGER_REF
from gitork.repo.refs import is_ancestor
from gitork.skills.versions import claim_of, tag_name
from gitork.text import count, some

REPLACEMENTS = "refs/replace"
MEND = "in a clone that has the true ledger, run `git ork sync --mend`"


def altered_records(ledger: Ledger, known: Container[str] = ()) -> list[Finding]:
    """Findings for records that were damaged, edited or removed.

    Each record names the tip that it saw, so removing or editing an earlier one shows.
    """
    findings = []
    for listing in ledger.commits.values():
        if not listing or listing.commit in known:
            continue
        try:
            seen = ledger.outline(listing).ledger_tip
        except DamagedRecord as error:
            findings.append(Finding("ledger", error.message, MEND, listing.skill))
            continue
        if seen and seen not in ledger.commits:
            message = f"the ledger was rewritten or cut short before record {listing.id[:12]}"
            return [*findings, Finding("ledger", message, MEND, listing.skill)]
    return findings


def rewound_here(ledger: Ledger) -> list[Finding]:
    if not ledger.guard or (ledger.tip and is_ancestor(ledger.repo, ledger.guard, ledger.tip)):
        return []
    message = f"{LEDGER_REF} has lost records that it once had in this clone"
    return [Finding("ledger", message, "run `git ork sync`, which puts them back")]


def replaced_objects(ledger: Ledger, replace_refs: Iterable[str]) -> list[Finding]:
    """Findings for replacements that hide part of the ledger.

    gitork reads past `git replace`, but the plain `git log` of an auditor does not.
    """
    targets = {ref.rpartition("/")[2] for ref in replace_refs}
    if not (targets and ledger.tips):
        return []
    objects = ledger.repo.text("rev-list", "--objects", "--no-object-names", *ledger.tips, "--")
    return [
        Finding(
            "ledger",
            f"{REPLACEMENTS}/{target} hides part of the ledger from `git log`",
            f"run `git replace -d {target}`, and delete that ref wherever it was pushed",
        )
        for target in sorted(targets.intersection(objects.split()))
    ]


def minted_by_number(ledger: Ledger) -> dict[str, list[Record]]:
    """The records that made versions, by the ref of their plain tag, oldest first.

    More than one for a ref is a collision.
    """
    minted = defaultdict(list)
    for record in ledger.in_effect():
        if record.mints:
            minted[f"refs/tags/{tag_name(record)}"].append(record)
    return {ref: sorted(group, key=lambda r: r.created_at) for ref, group in minted.items()}


def moved_tags(ledger: Ledger, claims: Mapping[str, Listing | None]) -> list[str]:
    """Tags of known versions that point to something else, given what each tag claims to be."""
    if not claims:
        return []
    rightful = defaultdict(set)
    for ref, records in minted_by_number(ledger).items():
        for record in records:
            rightful[ref].add(record.id)
            rightful[f"refs/tags/{tag_name(record, yielded=True)}"].add(record.id)
    return [
        ref
        for ref, claim in claims.items()
        if ref in rightful and (not claim or (claim.id in ledger and claim.id not in rightful[ref]))
    ]


def moved_tag(ref: str, where: str, fix: str) -> Finding:
    return Finding("tag", f"the tag {ref.removeprefix('refs/tags/')} was moved {where}", fix)


def tag_findings(ledger: Ledger, tags: Mapping[str, str], where: str, fix: str) -> list[Finding]:
    """Findings for tags that were moved, or whose records the ledger lacks."""
    claims = {ref: claim_of(ledger, target) for ref, target in tags.items()}
    findings = [moved_tag(ref, where, fix) for ref in moved_tags(ledger, claims)]
    orphans = [ref for ref, claim in claims.items() if claim and claim.id not in ledger]
    if orphans := [ref.removeprefix("refs/tags/") for ref in orphans]:
        message = (
            f"the ledger lacks the records of {count(len(orphans), 'tag')}: {some(orphans, 3)}"
        )
        fix = (
            f"their tagger, whom `git show {orphans[0]}` names, runs `git ork sync`; then run "
            "`git ork verify --fetch`. If they were pushed by mistake, delete them everywhere"
        )
        findings.append(Finding("ledger", message, fix))
    return findings
