"""The chain: a commit for each record, whose parents are the records that it supersedes.

It is a function of the committed files, and of who added those that name nobody. So clones that
have the same history have the same ids.
"""

import hashlib
from contextlib import suppress
from graphlib import TopologicalSorter
from pathlib import Path

from gitork.protocols.decisions.deciders import Decider, deciders
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.layout import CHAIN, POINTERS, record_folders
from gitork.protocols.decisions.record import DecisionRecord
from gitork.repo.git import Repo, as_bytes
from gitork.repo.refs import ABSENT, Move, list_refs, move_refs

_FILE = "decision.md"  # the same in every commit, so that `git log -p` compares the records
_MEMO = "chain-1"  # in the state folder, where hooks/git/post-checkout reads it


def ref_of(decisions: DecisionSet, record: DecisionRecord) -> str:
    return f"{CHAIN}/{decisions.name_of(record)}"


def rebuild_chain(repo: Repo) -> int:
    """Makes the refs say what HEAD's records say. Returns how many had to change.

    It notes what it asked git about HEAD, and the answers. While those hold there is nothing to
    do, which a hook can tell without starting Python.
    """
    memo = repo.state_dir / _MEMO
    questions = as_bytes("".join(f"HEAD:{path}\n" for path in (*POINTERS, *record_folders(repo))))
    notes = {"questions": questions, "refs": _refs_note(repo)}
    notes["answers"] = repo.run("cat-file", "--batch-check", stdin=questions)
    with suppress(OSError):
        if all((memo / name).read_bytes() == note for name, note in notes.items()):
            return 0
    with suppress(OSError):  # a read-only clone keeps no notes
        (memo / "answers").unlink(missing_ok=True)
    changed = _build(repo)
    notes["refs"] = _refs_note(repo)
    with suppress(OSError):
        memo.mkdir(parents=True, exist_ok=True)
        for name, note in notes.items():
            (memo / name).write_bytes(note)
    return changed


def _refs_note(repo: Repo) -> bytes:
    """Changes when the refs are touched, the clone gains history, or gitork is upgraded."""
    shallow = repo.common_dir / "shallow"
    cut = shallow.read_bytes() if shallow.exists() else b""
    state = (list_refs(repo, f"{CHAIN}/"), cut, Path(__file__).stat().st_mtime)
    return hashlib.sha1(as_bytes(repr(state))).hexdigest().encode()


def _build(repo: Repo) -> int:
    decisions, existing = DecisionSet.in_commit(repo, "HEAD"), list_refs(repo, f"{CHAIN}/")
    decided = deciders(repo, decisions.records)
    records = {ref_of(decisions, record): record for record in decisions.records}
    parents = {
        ref: [ref_of(decisions, old) for old in decisions.predecessors(record)]
        for ref, record in records.items()
    }
    for record in decisions.circular():
        parents[ref_of(decisions, record)] = []
    commits: dict[str, str] = {}
    imported: dict[str, bytes] = {}
    for ref in TopologicalSorter(parents).static_order():
        record, replaced = records[ref], [records[parent].id for parent in parents[ref]]
        link = _ChainCommit(record, decided[record.path], replaced)
        commits[ref] = link.id([commits[parent] for parent in parents[ref]])
        if existing.get(ref) != commits[ref]:
            # fast-import knows what it has just made by name, and the rest by id.
            sources = [each if each in imported else commits[each] for each in parents[ref]]
            imported[ref] = link.import_command(ref, sources)
    if imported:
        stream = b"".join(imported.values())
        # One process for all of them, and no flush for each of these derived refs.
        repo.run("-c", "core.fsync=objects", "fast-import", "--quiet", "--force", stdin=stream)
    if gone := [Move(ref, ABSENT, old) for ref, old in existing.items() if ref not in commits]:
        move_refs(repo, gone, "rebuild the decision chain")
    return len(imported) + len(gone)


class _ChainCommit:
    """A record's commit in the chain."""

    def __init__(self, record: DecisionRecord, decider: Decider, supersedes: list[str]) -> None:
        signature = f"{decider.person} {decider.moment}"
        trailers = "".join(f"Supersedes: {each}\n" for each in supersedes)
        self._people = as_bytes(f"author {signature}\ncommitter {signature}\n")
        subject = f"{record.id}: {record.summary}\n"
        self._message = as_bytes(f"{subject}\n{trailers}" if trailers else subject)
        self._content = as_bytes(record.timeless_text)

    def id(self, parents: list[str]) -> str:
        """Its id, worked out without git, so that an up-to-date chain costs no writing."""
        blob = bytes.fromhex(_object_id("blob", self._content))
        tree = _object_id("tree", f"100644 {_FILE}\0".encode() + blob)
        head = f"tree {tree}\n" + "".join(f"parent {parent}\n" for parent in parents)
        return _object_id("commit", head.encode() + self._people + b"\n" + self._message)

    def import_command(self, ref: str, parents: list[str]) -> bytes:
        lineage = "".join(f"{'merge' if n else 'from'} {each}\n" for n, each in enumerate(parents))
        return b"".join(
            [
                f"commit {ref}\n".encode() + self._people + _data(self._message),
                f"{lineage}M 100644 inline {_FILE}\n".encode() + _data(self._content),
            ]
        )


def _object_id(kind: str, data: bytes) -> str:
    return hashlib.sha1(f"{kind} {len(data)}\0".encode() + data).hexdigest()


def _data(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)
