"""Whether the ledger only ever grew, and whether tags still name their versions."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping

from gitork.findings import Finding
from gitork.ledger.index import Listing, listing_of
from gitork.ledger.read import DamagedRecord, Ledger
from gitork.ledger.records import Record
from gitork.ref_names import KEPT_VERSIONS, LEDGER_REF, TAGS
from gitork.repo.refs import is_ancestor, list_refs
from gitork.skills.lost_records import given_up
from gitork.skills.versions import claim_of, kept_ref, tag_name
from gitork.sync.listing import REPLACEMENTS
from gitork.text import count, shell_word, some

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


def untagged(ledger: Ledger) -> set[str]:
    """The ids of the versions that this clone keeps, and has no tag for."""
    refs = list_refs(ledger.repo, TAGS, KEPT_VERSIONS)
    return {
        record.id
        for plain, records in minted_by_number(ledger).items()
        for record in records
        if kept_ref(record) in refs and plain not in refs
    }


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


def moved_tag(ledger: Ledger, ref: str, target: str, *, on_remote: bool) -> Finding:
    where, fix = ("on the remote", "sync --mend") if on_remote else ("here", "sync")
    fix = f"run `git ork {fix}`"
    # A commit that keeps its message and changes its files is what git filter-repo leaves.
    commit = ledger.repo.objects.commit(target)
    named = listing_of(commit.id, commit.message) if commit else None
    if named and not claim_of(ledger, target):
        name, _, label = ref.removeprefix(f"{TAGS}/").rpartition("/v")
        erase = f"git ork retire {shell_word(name)} --erase {label} -m REASON"
        fix = f"if it was rewritten to remove something, run `{erase}` and sync. Otherwise, {fix}"
    return Finding("tag", f"the tag {ref.removeprefix('refs/tags/')} was moved {where}", fix)


def tag_findings(ledger: Ledger, tags: Mapping[str, str], *, on_remote: bool) -> list[Finding]:
    """Findings for tags that were moved, or whose records the ledger lacks."""
    claims = {ref: claim_of(ledger, target) for ref, target in tags.items()}
    moved = moved_tags(ledger, claims)
    findings = [moved_tag(ledger, ref, tags[ref], on_remote=on_remote) for ref in moved]
    lost = given_up(ledger)
    orphans = [
        ref
        for ref, claim in claims.items()
        if claim and claim.id not in ledger and claim.id not in lost
    ]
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
