"""Pushing gitork's refs to a host that may refuse some of them, or refuse them all at once."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from gitork.ref_names import KEPT_VERSIONS, LEDGER_REF, TAGS
from gitork.repo.git import GitError, Repo
from gitork.repo.refs import ABSENT
from gitork.repo.remotes import push

_FEW = 5  # the limit on the refs in one push that GitHub suggests
_MOST_REFUSALS = 3  # of single refs, after which the host is taken to refuse their whole kind


@dataclass
class Parcel:
    """The refs that a remote is to get."""

    targets: dict[str, str] = field(default_factory=dict)
    overwrites: dict[str, str] = field(default_factory=dict)  # ref -> the target that must give way
    skip_hooks: bool = False
    is_ahead_of_work: bool = False  # the host has yet to accept the branch that it goes with

    def missing_from(self, refs: dict[str, str]) -> list[str]:
        return sorted(ref for ref, new in self.targets.items() if refs.get(ref, ABSENT) != new)


def deliver(repo: Repo, remote: str, parcel: Parcel) -> GitError | None:
    """Pushes the parcel: at once if the host allows it, and otherwise piece by piece.

    Raises if the ledger is refused. Any other ref can be done without, so its refusal is returned.
    """

    def send(refs: list[str], *options: str) -> None:
        leases = [
            f"--force-with-lease={ref}:{parcel.overwrites[ref]}"
            for ref in refs
            if ref in parcel.overwrites
        ]
        hooks = ["--no-verify"] if parcel.skip_hooks else []
        push(repo, remote, {ref: parcel.targets[ref] for ref in refs}, *leases, *hooks, *options)

    if not parcel.targets:
        return None
    with suppress(GitError):
        send(list(parcel.targets), "--atomic")
        return None
    # The ledger goes first, and alone, so that no other ref can get there without its record.
    if LEDGER_REF in parcel.targets:
        send([LEDGER_REF])
    refusal, was_tag_refused = None, False
    for (kind, is_overwrite), refs in _by_kind(parcel).items():
        # The host may have found a secret in that version, and may scan only branches and tags.
        is_new_version = kind == KEPT_VERSIONS and not is_overwrite
        if is_new_version and was_tag_refused and parcel.is_ahead_of_work:
            continue
        size, refusals = len(refs), 0
        while refs and refusals < _MOST_REFUSALS:
            try:
                send(refs[:size])
            except GitError as error:
                if size > 1:
                    size = min(size // 2, _FEW)
                    continue
                refusal, refusals = error, refusals + 1
                was_tag_refused |= kind == TAGS
            refs = refs[size:]
    return refusal


def _by_kind(parcel: Parcel) -> dict[tuple[str, bool], list[str]]:
    """The refs but the ledger's, in groups that a host's rules are likely to treat alike.

    A group goes by its kind of ref, and by whether it overwrites. Tags come first.
    """
    groups = defaultdict(list)
    refs = parcel.targets.keys() - {LEDGER_REF}
    for ref in sorted(refs, key=lambda ref: (not ref.startswith(f"{TAGS}/"), ref)):
        kind = next((each for each in (KEPT_VERSIONS, TAGS) if ref.startswith(f"{each}/")), ref)
        groups[kind, ref in parcel.overwrites].append(ref)
    return groups
