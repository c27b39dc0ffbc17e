"""What a remote holds of the ledger and the versions, and whether that can be believed."""

from dataclasses import dataclass, field

from gitork.findings import Finding
from gitork.ledger.read import Ledger
from gitork.ledger.sources import synced_ref
from gitork.ref_names import GUARD_REF, LEDGER_REF, REASONS_REF
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor, resolve
from gitork.repo.remotes import fetch, fetch_objects, shown_remote
from gitork.sync.integrity import MEND, altered_records
from gitork.sync.listing import REPLACEMENTS, list_refs_and_branches


@dataclass(frozen=True)
class Remote:
    """A remote's refs as they were just listed, and what is wrong with its ledger."""

    name: str
    refs: dict[str, str] = field(default_factory=dict)  # gitork's
    branches: dict[str, str] = field(default_factory=dict)
    synced_ref: str = ""  # holds the ledger tip that this clone last saw there
    rewound: list[Finding] = field(default_factory=list)
    altered: list[Finding] = field(default_factory=list)
    sound_tips: list[str] = field(default_factory=list)

    @property
    def shown_name(self) -> str:
        return shown_remote(self.name)

    def under(self, prefix: str) -> dict[str, str]:
        return {ref: target for ref, target in self.refs.items() if ref.startswith(f"{prefix}/")}


def read_remote(repo: Repo, name: str) -> Remote:
    """Lists a remote's refs and checks its ledger. It fetches objects and moves no ref."""
    remote = _read(repo, name)
    # A listing is not atomic, so one taken during another's push can look rewound.
    return _read(repo, name) if remote.rewound else remote


def _read(repo: Repo, name: str) -> Remote:
    synced = synced_ref(repo, name)
    last_seen = resolve(repo, synced)
    refs, branches = list_refs_and_branches(repo, name)
    fetch_objects(
        repo, name, (target for ref, target in refs.items() if not ref.startswith(REPLACEMENTS))
    )
    if (notes := refs.get(REASONS_REF)) and not repo.objects.commit(notes):
        del refs[REASONS_REF]
    elif notes and notes != resolve(repo, REASONS_REF):
        # In a partial clone, `git fetch` brings the notes without their texts.
        texts = (entry.id for entry in repo.objects.tree(notes).files().values())
        fetch(repo, name, [text for text in texts if not repo.objects.has(text)])
    tip, guard = refs.get(LEDGER_REF), refs.get(GUARD_REF)
    rewound = []
    if any(not (tip and is_ancestor(repo, was, tip)) for was in filter(None, [last_seen, guard])):
        what = "rewound or rewritten" if tip else "deleted"
        rewound = [Finding("ledger", f"the ledger on {shown_remote(name)} was {what}", MEND)]
    altered, sound = [], []
    for each in dict.fromkeys(filter(None, [tip, guard])):
        if each != last_seen and (
            findings := altered_records(Ledger(repo, [each]), known=Ledger(repo).commits)
        ):
            altered += findings
        else:
            sound.append(each)
    return Remote(name, refs, branches, synced, rewound, altered, sound)
