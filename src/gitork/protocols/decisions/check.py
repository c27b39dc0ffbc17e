"""Checking a set of decision records."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitork.errors import FileError
from gitork.files import exact_text
from gitork.protocols.decisions.decision_set import DecisionSet, tree_of
from gitork.protocols.decisions.history import Landed, current_tips, landed_records, main_refs
from gitork.protocols.decisions.layout import OWN, id_of
from gitork.protocols.decisions.record import (
    FIELDS,
    REVERSIBILITIES,
    DecisionRecord,
    read_reversibility,
)
from gitork.protocols.decisions.status import ACTIVE, SUPERSEDED
from gitork.protocols.decisions.table import Table
from gitork.repo.git import Repo
from gitork.text import shell_word, some
from gitork.translation import tr

_AMEND = "git ork decision amend {} -m REASON"


class DecisionFinding(NamedTuple):
    """One thing that is wrong with a decision record or the table: an error, or a warning."""

    rule: str
    path: str
    problem: str
    fix: str | None
    is_error: bool = True
    line: int | None = None
    # With the rule and the record's id, these tell a finding from one that a commit inherited.
    details: tuple[str, ...] = ("",)

    @property
    def message(self) -> str:
        return FileError(self.path, self.line, self.problem).message


def check_work_tree(
    repo: Repo, decisions: DecisionSet, base: str | None = None
) -> list[DecisionFinding]:
    return _check(repo, decisions, current_tips(repo), base) + list(_taken_on_main(repo, decisions))


def check_commit(repo: Repo, commit: str, base: str | None = None) -> list[DecisionFinding]:
    return _check(repo, DecisionSet.in_commit(repo, commit), [commit], base)


def check_staged(repo: Repo, parents: Sequence[str]) -> list[DecisionFinding]:
    """The errors of the commit being made that none of its parents has."""
    errors = [each for each in _check(repo, DecisionSet.in_index(repo), parents) if each.is_error]
    inherited = {
        (finding.rule, finding.path, detail)
        for parent in (parents if errors else [])
        for finding in check_commit(repo, parent)
        for detail in finding.details
    }
    return [
        finding
        for finding in errors
        if any((finding.rule, finding.path, detail) not in inherited for detail in finding.details)
    ]


def _check(
    repo: Repo, decisions: DecisionSet, tips: Sequence[str], base: str | None = None
) -> list[DecisionFinding]:
    findings = [
        *_unreadable(decisions),
        *_repeated(decisions),
        *_circular(decisions),
        *_stale_table(decisions),
    ]
    for record in decisions.records:
        findings += [*_links(decisions, record), *_status(decisions, record), *_stated_id(record)]
    findings += _changed(decisions, landed_records(repo, tips, base))
    findings += (gap for record in _drafts(repo, decisions, tips, base) for gap in _gaps(record))
    return sorted(findings, key=lambda finding: (not finding.is_error, finding.path))


def _unreadable(decisions: DecisionSet) -> Iterator[DecisionFinding]:
    for error in decisions.unreadable:
        is_own = (id_of(error.path) or "").startswith(OWN)
        yield DecisionFinding(
            "unreadable", error.path, error.problem, error.fix, is_own, error.line
        )


def _repeated(decisions: DecisionSet) -> Iterator[DecisionFinding]:
    for first, *others in decisions.by_id.values():
        # Each folder of ADRs has its own numbers.
        for other in (each for each in others if each.is_own or each.folder == first.folder):
            problem = tr("repeats the id {id} of {path}", id=first.id, path=first.path)
            fix = (
                tr("run `git ork decision renumber {id}`", id=first.id)
                if first.is_own
                else tr("renumber one")
            )
            yield DecisionFinding(
                "repeated_id", other.path, problem, fix, other.is_own, details=(first.path,)
            )


def _taken_on_main(repo: Repo, decisions: DecisionSet) -> Iterator[DecisionFinding]:
    for record, other in unmerged_collisions(repo, decisions):
        problem = tr("the main branch has given {id} to {path}", id=record.id, path=other.path)
        fix = tr("run `git ork decision renumber {id}` before you merge", id=record.id)
        yield DecisionFinding("repeated_id", record.path, problem, fix, is_error=False)


def unmerged_collisions(
    repo: Repo, decisions: DecisionSet
) -> Iterator[tuple[DecisionRecord, DecisionRecord]]:
    """Records of this branch, each with the one that has its id on the main branch."""
    seen = set()
    for ref in main_refs(repo):
        main = DecisionSet.in_commit(repo, ref)
        for record in decisions.records:
            others = main.by_id.get(record.id, [])
            if not (record.is_own and others) or main.at(record.path) or record.path in seen:
                continue
            same = any(record.continues(each) or each.continues(record) for each in others)
            if not same and len(decisions.by_id[record.id]) == 1:
                seen.add(record.path)
                yield record, others[0]


def _circular(decisions: DecisionSet) -> Iterator[DecisionFinding]:
    for record in decisions.circular():
        problem = tr("{id} supersedes itself, through a circular link", id=record.id)
        fix = tr("remove the link that points to a later record")
        yield DecisionFinding("circular_link", record.path, problem, fix, record.is_own)


def _links(decisions: DecisionSet, record: DecisionRecord) -> Iterator[DecisionFinding]:
    for link in record.links:
        if not decisions.target(link, record):
            old, new = (record.id, link.id) if link.backward else (link.id, record.id)
            problem = tr(
                "dangling link: {new} supersedes {old}, but {missing} does not exist",
                new=new,
                old=old,
                missing=link.id,
            )
            fix = tr("correct the id, or restore that record")
            yield DecisionFinding(
                "dangling_link", record.path, problem, fix, record.is_own, details=(link.id,)
            )
    # A later record may have settled the matter by superseding both.
    if len(successors := decisions.successors(record)) > 1 and len(decisions.in_force(record)) > 1:
        ids = tuple(each.id for each in successors)
        heads = decisions.as_argument(*decisions.in_force(record))
        problem = tr("{id} has two successors or more: {ids}", id=record.id, ids=", ".join(ids))
        fix = tr("settle it with `git ork decision supersede {ids} TITLE`", ids=heads)
        yield DecisionFinding(
            "two_successors", record.path, problem, fix, record.is_own, details=ids
        )


def _status(decisions: DecisionSet, record: DecisionRecord) -> Iterator[DecisionFinding]:
    successors = decisions.successors(record)
    partly = any(step.partial and step.old == record for step in decisions.steps_of(record))
    is_over = record.status == SUPERSEDED or not (record.is_own or record.is_settled)
    if successors and not is_over:
        problem = tr(
            "the status is {status}, but {new} supersedes it",
            status=record.status,
            new=successors[0].id,
        )
        if not record.status:
            problem = tr("the status is missing, but {new} supersedes it", new=successors[0].id)
        fix = tr("set the status to {status}", status=SUPERSEDED)
    elif record.status == SUPERSEDED and not (successors or partly):
        problem = tr("the status is {status}, but no record supersedes it", status=SUPERSEDED)
        fix = tr(
            "set it to {status}, or run `git ork decision supersede {id} TITLE`",
            status=ACTIVE,
            id=decisions.as_argument(record),
        )
    else:
        return
    yield DecisionFinding(
        "wrong_status", record.path, problem, fix, record.is_own, record.line_of("status")
    )


def _stated_id(record: DecisionRecord) -> Iterator[DecisionFinding]:
    if record.is_own and record.stated_id not in (None, record.id):
        problem = tr(
            "decision_id is {stated}, but the file's name says {id}",
            stated=record.stated_id,
            id=record.id,
        )
        yield DecisionFinding(
            "wrong_id",
            record.path,
            problem,
            tr("make them agree"),
            line=record.line_of("decision_id"),
        )


def _drafts(
    repo: Repo, decisions: DecisionSet, tips: Sequence[str], base: str | None
) -> list[DecisionRecord]:
    """Our records that the main branch lacks. The others are history, gaps and all."""
    if not (own := [record for record in decisions.records if record.is_own]):
        return []
    mains = [tree_of(repo, ref) for ref in ([base] if base else main_refs(repo) or tips[:1])]
    return [record for record in own if not any(tree.entry(record.path) for tree in mains)]


def _gaps(record: DecisionRecord) -> Iterator[DecisionFinding]:
    empty = [name for name in FIELDS if name != "RELATED" and not record.field(name)]
    gaps = [tr("the record has no {fields}", fields=some(empty))] if empty else []
    if record.status not in (ACTIVE, SUPERSEDED, ""):
        gaps.append(
            tr(
                "the status {status} is neither {active} nor {superseded}",
                status=record.status,
                active=ACTIVE,
                superseded=SUPERSEDED,
            )
        )
    if "date" not in empty and not record.date:
        gaps.append(tr("the date is not YYYY-MM-DD"))
    if "REVERSIBILITY" not in empty and not read_reversibility(record.field("REVERSIBILITY")):
        gaps.append(tr("REVERSIBILITY is none of {choices}", choices=", ".join(REVERSIBILITIES)))
    for gap in gaps:
        yield DecisionFinding("gap", record.path, gap, None, is_error=False)


def _stale_table(decisions: DecisionSet) -> Iterator[DecisionFinding]:
    path = decisions.index_path
    if path not in decisions.files and not any(record.is_own for record in decisions.records):
        return
    try:
        stale = Table(exact_text(decisions.files.get(path, b""), path), decisions).stale()
    except FileError as error:
        yield DecisionFinding("unreadable", path, error.problem, error.fix, line=error.line)
        return
    if stale:
        problem = tr("the table is stale: {rows}", rows=some(stale))
        fix = tr("run `git ork decision check --fix`, then `git add {path}`", path=shell_word(path))
        yield DecisionFinding("stale_table", path, problem, fix, details=tuple(stale))


def _changed(decisions: DecisionSet, landed: list[Landed]) -> list[DecisionFinding]:
    findings: dict[str, DecisionFinding] = {}
    unreadable = {error.path for error in decisions.unreadable}
    for old, commit, certain in sorted(landed, key=lambda each: each.certain):
        namesakes = decisions.by_id.get(old.id, [])
        heirs = decisions.heirs_of(old)
        restore = f"`git restore --source={commit[:12]} -SW -- {shell_word(old.path)}`"
        now = decisions.at(old.path) or next(iter(namesakes), None)
        if any(each.is_settled for each in heirs) or old.path in unreadable:
            continue
        if heirs:
            problem = tr(
                "{id} was decided, and cannot go back to {status}",
                id=old.id,
                status=heirs[0].status,
            )
            findings[old.path] = DecisionFinding(
                "wrong_status", heirs[0].path, problem, tr("supersede it"), certain
            )
        elif now is None:
            problem = tr("{id} was deleted after it reached the main branch", id=old.id)
            if not certain:
                problem = tr("{id} was deleted, and may have been a draft", id=old.id)
            fix = tr("put it back with {restore}, and supersede it instead", restore=restore)
            findings[old.path] = DecisionFinding("deleted", old.path, problem, fix, certain)
        elif certain:
            fix = tr(
                "undo that with {restore} and supersede it; or for a typo or an empty "
                "field, run `{amend}`",
                restore=restore,
                amend=_AMEND.format(decisions.as_argument(now)),
            )
            problem = tr("{id} was rewritten after it reached the main branch", id=old.id)
            findings[old.path] = DecisionFinding(
                "rewritten", now.path, problem, fix, details=(now.substance,)
            )
        else:
            problem = tr(
                "{id} seems to have been edited as a draft, which a new clone cannot tell",
                id=old.id,
            )
            fix = tr(
                "if so, record that with `{amend}`", amend=_AMEND.format(decisions.as_argument(now))
            )
            findings[old.path] = DecisionFinding(
                "edited_draft", now.path, problem, fix, is_error=False
            )
    return list(findings.values())
