"""The two changes that a settled record may undergo: a typo fix, and a new number."""

import re
from dataclasses import replace

from gitork.errors import OrkError
from gitork.protocols.decisions.check import unmerged_collisions
from gitork.protocols.decisions.decision_set import DecisionSet, tree_of
from gitork.protocols.decisions.history import current_tips, landed_records, main_refs, next_id
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.saving import Saved, save
from gitork.repo.git import Repo, pathspec
from gitork.secret_text import require_no_secret
from gitork.skills.committing import Committing
from gitork.skills.journal import sole_writer
from gitork.text import one_line, some
from gitork.translation import speaking, tr


def amend(repo: Repo, wanted: str | None, reason: str, committing: Committing) -> Saved:
    """Records the edits made to one record, or to every record that has some."""
    require_no_secret(reason)
    with sole_writer(repo):
        decisions, committed = DecisionSet.in_work_tree(repo), DecisionSet.in_commit(repo, "HEAD")
        landed = [each.record for each in landed_records(repo, current_tips(repo))]
        unexplained = [
            old for old in landed + committed.records if old.is_own and not decisions.heirs_of(old)
        ]
        amended, earlier = [], {}
        for record in [decisions.find(wanted)] if wanted else decisions.records:
            # A file that was renamed as well is known by its id.
            versions = [
                old
                for old in unexplained
                if old.id == record.id and (old.path == record.path or not decisions.at(old.path))
            ]
            new = record
            for old in versions:
                new = new if new.continues(old) else new.amended(old, reason)
            if new != record:
                amended.append(new)
                earlier[new.path] = versions[-1]
        if not amended:
            problem = (
                tr("{id} has no edit to record", id=wanted)
                if wanted
                else tr("no record has been edited")
            )
            raise OrkError(problem, tr("correct the file first, then run this again"))
        with speaking("en"):  # as every commit is
            message = f"Amend {some([each.id for each in amended])}\n\n{one_line(reason)}\n"
        return save(repo, amended, message, committing, earlier=earlier)


def renumber(repo: Repo, wanted: str | None, committing: Committing) -> Saved:
    """Gives a new id to the later of two records that share one."""
    with sole_writer(repo):
        decisions = DecisionSet.in_work_tree(repo)
        old, new_id = _to_renumber(repo, decisions, wanted), next_id(repo, decisions)
        name = re.sub(r"(?i)^DEC[-_]?\d+", new_id, old.file_name)
        path = old.path.removesuffix(old.file_name) + name
        mention = re.compile(rf"{old.id}(?!\d)")
        keepers = [each for each in decisions.by_id[old.id] if each != old]
        changed, earlier, unclear = [], {}, []
        for record in [old, *(each for each in decisions.records if each.id != old.id)]:
            if record != old and not mention.search(record.text):
                continue
            if record != old and not (meant := _written_beside(repo, record, old, keepers)):
                if meant is None:
                    unclear.append(record.id)
                continue
            # The marks of amendments keep the id that the record had then.
            parts = re.split(r"(<!-- ork-amendment.*?-->)", record.text)
            parts[::2] = [mention.sub(new_id, part) for part in parts[::2]]
            new = DecisionRecord(path if record == old else record.path, "".join(parts))
            if record.is_own:
                new = new.amended(
                    record, tr("{old} was renumbered to {new}", old=old.id, new=new_id)
                )
            changed.append(new)
            earlier[new.path] = record
        message = f"Renumber {old.id} to {new_id}\n\nAnother record has that id.\n"
        saved = save(repo, changed, message, committing, earlier=earlier)
    if not unclear:
        return saved
    doubt = tr("Check which {id} is meant in {records}.", id=old.id, records=some(unclear))
    return replace(saved, remarks=[*saved.remarks, doubt])


def _to_renumber(repo: Repo, decisions: DecisionSet, wanted: str | None) -> DecisionRecord:
    clashing = [record for record, _ in unmerged_collisions(repo, decisions)]
    clashing += [r for r in decisions.records if r.is_own and len(decisions.by_id[r.id]) > 1]
    named = decisions.matching(wanted) if wanted else clashing
    candidates = [each for each in clashing if each in named]
    if not candidates:
        raise OrkError(
            tr("no other record has the id of {record}", record=wanted)
            if wanted
            else tr("no id is repeated")
        )
    main = next(iter(main_refs(repo)), "HEAD")

    def arrival(record: DecisionRecord) -> float:
        added = _added_in(repo, record, "--first-parent", main)
        return int(repo.text("rev-list", "--count", added)) if added else float("inf")

    return max((each for each in reversed(candidates) if each.id == candidates[0].id), key=arrival)


def _written_beside(
    repo: Repo, record: DecisionRecord, moved: DecisionRecord, keepers: list[DecisionRecord]
) -> bool | None:
    """Whether the record's author could see only the moved one; None if both, or neither."""
    if not keepers:
        return True
    tree = tree_of(repo, _added_in(repo, record, *current_tips(repo)))
    saw_moved = tree.entry(moved.path) is not None
    return None if saw_moved == any(tree.entry(each.path) for each in keepers) else saw_moved


def _added_in(repo: Repo, record: DecisionRecord, *revisions: str) -> str | None:
    commits = repo.attempt("rev-list", *revisions, "--", pathspec(record.path)).stdout.split()
    return commits[-1].decode() if commits else None
