"""The faults that a set of decision records can have."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitork.errors import FileError
from gitork.files import exact_text
from gitork.protocols.decisions.decision_set import Shelf
from gitork.protocols.decisions.history import Landed, current_tips, landed_records, main_refs
from gitork.protocols.decisions.layout import OWN, id_of
from gitork.protocols.decisions.record import (
    ACTIVE,
    FIELDS,
    REVERSIBILITIES,
    SUPERSEDED,
    Decision,
    read_reversibility,
)
from gitork.protocols.decisions.table import Table
from gitork.repo.git import Repo
from gitork.text import shell_word, some

_AMEND = "git ork decision amend {} -m REASON"


class Fault(NamedTuple):
    rule: str
    path: str
    problem: str
    fix: str | None
    is_error: bool = True
    line: int | None = None
    # With the rule and the record's id, these tell a fault from one that a commit inherited.
    details: tuple[str, ...] = ("",)

    @property
    def message(self) -> str:
        return FileError(self.path, self.line, self.problem).message


def check_work_tree(repo: Repo, shelf: Shelf, base: str | None = None) -> list[Fault]:
    return _check(repo, shelf, current_tips(repo), base) + list(_taken_on_main(repo, shelf))


def check_commit(repo: Repo, commit: str, base: str | None = None) -> list[Fault]:
    return _check(repo, Shelf.in_commit(repo, commit), [commit], base)


def check_staged(repo: Repo, parents: Sequence[str]) -> list[Fault]:
    """The errors of the commit being made that none of its parents has."""
    errors = [each for each in _check(repo, Shelf.in_index(repo), parents) if each.is_error]
    inherited = {
        (fault.rule, fault.path, detail)
        for parent in (parents if errors else [])
        for fault in check_commit(repo, parent)
        for detail in fault.details
    }
    return [
        fault
        for fault in errors
        if any((fault.rule, fault.path, detail) not in inherited for detail in fault.details)
    ]


def _check(repo: Repo, shelf: Shelf, tips: Sequence[str], base: str | None = None) -> list[Fault]:
    faults = [*_unreadable(shelf), *_repeated(shelf), *_circular(shelf), *_stale_table(shelf)]
    for record in shelf.records:
        faults += [*_links(shelf, record), *_status(shelf, record), *_own_fields(record)]
    faults += _changed(shelf, landed_records(repo, tips, base))
    return sorted(faults, key=lambda fault: (not fault.is_error, fault.path))


def _unreadable(shelf: Shelf) -> Iterator[Fault]:
    for error in shelf.unreadable:
        is_own = (id_of(error.path) or "").startswith(OWN)
        yield Fault("unreadable", error.path, error.problem, error.fix, is_own, error.line)


def _repeated(shelf: Shelf) -> Iterator[Fault]:
    for first, *others in shelf.by_id.values():
        for other in others:
            problem = f"repeats the id {first.id} of {first.path}"
            fix = f"run `git ork decision renumber {first.id}`" if first.is_own else "renumber one"
            yield Fault(
                "repeated_id", other.path, problem, fix, other.is_own, details=(first.path,)
            )


def _taken_on_main(repo: Repo, shelf: Shelf) -> Iterator[Fault]:
    for record, other in unmerged_collisions(repo, shelf):
        problem = f"the main branch has given {record.id} to {other.path}"
        fix = f"run `git ork decision renumber {record.id}` before you merge"
        yield Fault("repeated_id", record.path, problem, fix, is_error=False)


def unmerged_collisions(repo: Repo, shelf: Shelf) -> Iterator[tuple[Decision, Decision]]:
    """Records of this branch, each with the one that has its id on the main branch."""
    seen = set()
    for ref in main_refs(repo):
        main = Shelf.in_commit(repo, ref)
        for record in shelf.records:
            others = main.by_id.get(record.id, [])
            if not (record.is_own and others) or main.at(record.path) or record.path in seen:
                continue
            same = any(record.continues(each) or each.continues(record) for each in others)
            if not same and len(shelf.by_id[record.id]) == 1:
                seen.add(record.path)
                yield record, others[0]


def _circular(shelf: Shelf) -> Iterator[Fault]:
    for record in shelf.circular():
        problem = f"{record.id} supersedes itself, through a circular link"
        fix = "remove the link that points to a later record"
        yield Fault("circular_link", record.path, problem, fix, record.is_own)


def _links(shelf: Shelf, record: Decision) -> Iterator[Fault]:
    for link in record.links:
        if not shelf.target(link):
            verb = "is superseded by" if link.backward else "supersedes"
            problem = f"dangling link: {record.id} {verb} {link.id}, which does not exist"
            fix = "correct the id, or restore that record"
            yield Fault(
                "dangling_link", record.path, problem, fix, record.is_own, details=(link.id,)
            )
    # A later record may have settled the matter by superseding both.
    if len(successors := shelf.successors(record)) > 1 and len(shelf.in_force(record)) > 1:
        ids = tuple(each.id for each in successors)
        heads = ",".join(each.id for each in shelf.in_force(record))
        problem = f"{record.id} has two successors or more: {', '.join(ids)}"
        fix = f"settle it with `git ork decision supersede {heads} TITLE`"
        yield Fault("two_successors", record.path, problem, fix, record.is_own, details=ids)


def _status(shelf: Shelf, record: Decision) -> Iterator[Fault]:
    successors = shelf.successors(record)
    partly = any(step.partial and step.old == record for step in shelf.steps_of(record))
    if successors and record.status != SUPERSEDED:
        problem = (
            f"the status is {record.status or 'missing'}, but {successors[0].id} supersedes it"
        )
        fix = f"set the status to {SUPERSEDED}"
    elif record.status == SUPERSEDED and not (successors or partly):
        problem = f"the status is {SUPERSEDED}, but no record supersedes it"
        fix = f"set it to {ACTIVE}, or run `git ork decision supersede {record.id} TITLE`"
    else:
        return
    yield Fault("wrong_status", record.path, problem, fix, record.is_own, record.line_of("status"))


def _own_fields(record: Decision) -> Iterator[Fault]:
    if not record.is_own:
        return
    if record.stated_id not in (None, record.id):
        problem = f"decision_id is {record.stated_id}, but the file's name says {record.id}"
        yield Fault(
            "wrong_id", record.path, problem, "make them agree", line=record.line_of("decision_id")
        )
    empty = [name for name in FIELDS if name != "RELATED" and not record.field(name)]
    gaps = [f"has no {some(empty)}"] if empty else []
    if record.status not in (ACTIVE, SUPERSEDED, ""):
        gaps.append(f"the status {record.status} is neither {ACTIVE} nor {SUPERSEDED}")
    if "date" not in empty and not record.date:
        gaps.append("the date is not YYYY-MM-DD")
    if "REVERSIBILITY" not in empty and not read_reversibility(record.field("REVERSIBILITY")):
        gaps.append(f"REVERSIBILITY is none of {', '.join(REVERSIBILITIES)}")
    if gaps:
        yield Fault("gap", record.path, "; ".join(gaps), None, is_error=False)


def _stale_table(shelf: Shelf) -> Iterator[Fault]:
    path = shelf.index_path
    if path not in shelf.files and not any(record.is_own for record in shelf.records):
        return
    try:
        stale = Table(exact_text(shelf.files.get(path, b""), path), shelf).stale()
    except FileError as error:
        yield Fault("unreadable", path, error.problem, error.fix, line=error.line)
        return
    if stale:
        problem = f"the table is stale: {some(stale)}"
        fix = f"run `git ork decision check --fix`, then `git add {shell_word(path)}`"
        yield Fault("stale_table", path, problem, fix, details=tuple(stale))


def _changed(shelf: Shelf, landed: list[Landed]) -> list[Fault]:
    faults: dict[str, Fault] = {}
    unreadable = {error.path for error in shelf.unreadable}
    for old, commit, certain in sorted(landed, key=lambda each: each.certain):
        namesakes = shelf.by_id.get(old.id, [])
        heirs = shelf.heirs_of(old)
        restore = f"`git restore --source={commit[:12]} -SW -- {shell_word(old.path)}`"
        now = shelf.at(old.path) or next(iter(namesakes), None)
        if any(each.is_settled for each in heirs) or old.path in unreadable:
            continue
        if heirs:
            problem = f"{old.id} was decided, and cannot go back to {heirs[0].status}"
            faults[old.path] = Fault(
                "wrong_status", heirs[0].path, problem, "supersede it", certain
            )
        elif now is None:
            when = "after it reached the main branch" if certain else "and may have been a draft"
            fix = f"put it back with {restore}, and supersede it instead"
            faults[old.path] = Fault(
                "deleted", old.path, f"{old.id} was deleted {when}", fix, certain
            )
        elif certain:
            fix = f"undo that with {restore} and supersede it; "
            fix += f"or for a typo or an empty field, run `{_AMEND.format(now.id)}`"
            problem = f"{old.id} was rewritten after it reached the main branch"
            faults[old.path] = Fault("rewritten", now.path, problem, fix, details=(now.substance,))
        else:
            problem = (
                f"{old.id} seems to have been edited as a draft, which a new clone cannot tell"
            )
            fix = f"if so, record that with `{_AMEND.format(now.id)}`"
            faults[old.path] = Fault("edited_draft", now.path, problem, fix, is_error=False)
    return list(faults.values())
