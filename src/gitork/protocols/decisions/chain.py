"""The chain: a commit for each record, whose parents are the records that it supersedes.

It is a function of the committed files alone, so it has the same ids in every clone, however the
files were merged. Changing the bytes of these commits changes every id.
"""

import calendar
import hashlib
from graphlib import TopologicalSorter

from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.layout import CHAIN
from gitork.protocols.decisions.record import DecisionRecord
from gitork.repo.git import Repo, as_bytes
from gitork.repo.refs import ABSENT, Move, list_refs, move_refs

_FILE = "decision.md"  # the same in every commit, so that `git log -p` compares the records
_IDENTITY = "gitork <gitork@invalid>"


def ref_of(decisions: DecisionSet, record: DecisionRecord) -> str:
    twin = decisions.by_id[record.id].index(record)
    return f"{CHAIN}/{record.id}" + (f"+{twin + 1}" if twin else "")


def rebuild_chain(repo: Repo) -> int:
    """Makes the refs say what HEAD's records say. Returns how many had to change."""
    decisions, existing = DecisionSet.in_commit(repo, "HEAD"), list_refs(repo, f"{CHAIN}/")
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
        link = _ChainCommit(records[ref], [records[parent].id for parent in parents[ref]])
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
    """A record's commit in the chain, which comes out the same in every clone."""

    def __init__(self, record: DecisionRecord, supersedes: list[str]) -> None:
        seconds = max(calendar.timegm(record.date.timetuple()), 0) if record.date else 0
        signature = f"{_IDENTITY} {seconds} +0000"
        trailers = "".join(f"Supersedes: {each}\n" for each in supersedes)
        self._people = f"author {signature}\ncommitter {signature}\n".encode()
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
