"""Records that a pin names and the ledger lacks: where they may be, and giving up on them."""

from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, SealRecord
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs
from gitork.repo.remotes import remote_names
from gitork.skills.layout import PIN_PATHSPEC
from gitork.skills.pin import Pin
from gitork.skills.versions import claim_of
from gitork.text import shell_word


def missing_record_fix(ledger: Ledger, name: str) -> str:
    if not ledger.tips and (hint := fork_hint(ledger.repo)):
        where = f"{hint} Otherwise, in a clone that has the ledger, run `git ork sync`"
    else:
        where = (
            "whoever made it runs `git ork sync`, and then you do. "
            "From a fork or its upstream, take it with `git ork sync --no-push URL`"
        )
    seal = f"git ork seal {shell_word(name)} -m 'Its record was lost'"
    return f"{where}. If it is lost for good, `{seal}` starts again, as a waiver"


def fork_hint(repo: Repo) -> str | None:
    """For a clone with pins and no ledger: a forge copies a fork's branches, but not that."""
    remotes = remote_names(repo)
    if not remotes or "upstream" in remotes or not repo.run("ls-files", "--", PIN_PATHSPEC):
        return None
    return (
        "If this is a fork, add the repository that it came from: "
        "`git remote add upstream URL && git ork sync --no-push upstream`."
    )


def given_up(ledger: Ledger) -> set[str]:
    """The ids of the records that a later seal declared lost."""
    seals = (record for record in ledger.in_effect() if isinstance(record, SealRecord))
    return {lost for seal in seals for lost in seal.lost}


def trace_loss(ledger: Ledger, pin: Pin, earlier: list[Pin]) -> tuple[list[str], Record | None]:
    """The records that are lost with this pin's, and the last one before them that is not.

    `earlier` are the skill's pins before this one, newest first. Tags name lost records too.
    """
    lost, survivor = [pin.record], None
    for before in earlier:
        if (record := ledger.get(before.record)) and before.is_vouched_by(record):
            survivor = record
            break
        lost.append(before.record)
    claims = (claim_of(ledger, tag) for tag in list_refs(ledger.repo, TAGS).values())
    orphans = {claim.id for claim in claims if claim and claim.id not in ledger}
    return list(dict.fromkeys([*lost, *sorted(orphans - given_up(ledger))])), survivor
