"""What a remote holds of the ledger and the versions, and whether that can be believed."""

from dataclasses import dataclass

from gitork.findings import Finding
from gitork.ledger.read import Ledger
from gitork.reading.json import digest
from gitork.ref_names import GUARD_REF, KEPT_VERSIONS, LEDGER_REF, SYNCED, TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import is_ancestor, resolve
from gitork.repo.remotes import fetch_objects, list_remote, url_of
from gitork.sync.integrity import MEND, REPLACEMENTS, altered_records


@dataclass(frozen=True)
class Remote:
    """A remote's refs as they were just listed, and what is wrong with its ledger."""

    name: str
    refs: dict[str, str]
    synced_ref: str  # holds the ledger tip that this clone last saw there
    rewound: list[Finding]
    altered: list[Finding]
    sound_tips: list[str]

    def under(self, prefix: str) -> dict[str, str]:
        return {ref: target for ref, target in self.refs.items() if ref.startswith(f"{prefix}/")}


def synced_ref(repo: Repo, remote: str) -> str:
    """The ref that holds the ledger tip last seen on a remote.

    It goes by URL, because a name can be given to another repository.
    """
    return f"{SYNCED}/{digest(url_of(repo, remote))[-16:]}"


def read_remote(repo: Repo, name: str) -> Remote:
    """Lists a remote's refs and checks its ledger. It fetches objects and moves no ref."""
    remote = _read(repo, name)
    # A listing is not atomic, so one taken during another's push can look rewound.
    return _read(repo, name) if remote.rewound else remote


def _read(repo: Repo, name: str) -> Remote:
    synced = synced_ref(repo, name)
    last_seen = resolve(repo, synced)
    patterns = (
        LEDGER_REF,
        GUARD_REF,
        *(f"{prefix}/*" for prefix in (KEPT_VERSIONS, TAGS, REPLACEMENTS)),
    )
    refs = list_remote(repo, name, *patterns)
    fetch_objects(
        repo, name, (target for ref, target in refs.items() if not ref.startswith(REPLACEMENTS))
    )
    tip, guard = refs.get(LEDGER_REF), refs.get(GUARD_REF)
    rewound = []
    if any(not (tip and is_ancestor(repo, was, tip)) for was in filter(None, [last_seen, guard])):
        what = "rewound or rewritten" if tip else "deleted"
        rewound = [Finding("ledger", f"the ledger on {_shown(name)} was {what}", MEND)]
    altered, sound = [], []
    for each in dict.fromkeys(filter(None, [tip, guard])):
        if each != last_seen and (
            findings := altered_records(Ledger(repo, [each]), known=Ledger(repo).commits)
        ):
            altered += findings
        else:
            sound.append(each)
    return Remote(name, refs, synced, rewound, altered, sound)


def _shown(name: str) -> str:
    return "the remote" if "@" in name else name  # a URL may carry a password
