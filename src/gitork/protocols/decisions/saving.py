"""Writing records and their table to the work tree, the index and a commit of their own."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from gitork.errors import CommitRefused, FileError, OrkError
from gitork.files import exact_text, replace_file
from gitork.protocols.decisions.adr_index import with_records
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.protocols.decisions.decision_set import DecisionSet, read_record, tree_of
from gitork.protocols.decisions.history import with_draft_mark
from gitork.protocols.decisions.layout import is_index
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.table import Table
from gitork.protocols.language import language_of
from gitork.repo.commits import Author
from gitork.repo.git import Repo, as_bytes, as_text, pathspec
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import ABSENT, Move, move_refs, resolve
from gitork.repo.worktree import (
    remove_empty_folders,
    require_no_operation_in_progress,
    update_index,
    working_files,
)
from gitork.skills.committing import (
    Committing,
    pass_commit_msg,
    pass_pre_commit,
    refusal_to_rewrite,
)
from gitork.translation import tr


@dataclass(frozen=True)
class Saved:
    """The records that a command wrote, and the commit that holds them."""

    records: list[DecisionRecord]  # the one that the command is about comes first
    commit: str | None  # None when it is only staged
    remarks: list[str] = field(default_factory=list)


def save(
    repo: Repo,
    records: Sequence[DecisionRecord],
    message: str,
    committing: Committing,
    *,
    earlier: dict[str, DecisionRecord] | None = None,
) -> Saved:
    """Writes the records and the table, and commits them. If a hook refuses, nothing changes.

    The caller must be the sole writer. Other work, staged or not, stays out of the commit and as it
    was.
    """
    commit, remarks = committing.commit, []
    try:
        require_no_operation_in_progress(repo)
    except OrkError as error:
        if commit:
            remarks.append(tr("Staged only, since {reason}.", reason=error.message))
        commit = False
    saving = _Saving(repo, records, earlier or {})
    if not commit:
        saving.write()
        remarks += saving.stage()
        rebuild_chain(repo)
        return Saved(saving.records, None, remarks)
    head = resolve(repo, "HEAD")
    branch = as_text(repo.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip() or "HEAD"
    with _undone_if_refused(repo, saving.paths):
        saving.write()
        tree = saving.tree_passed_by_pre_commit(head, committing)
        passed = pass_commit_msg(
            repo,
            committing,
            tree_of(repo, head),
            tree,
            with_draft_mark(repo, message, branch),
            scope="decisions",
            keep_subject=True,  # `landed_records` finds a decision's commit by it
        )
    # The index goes first: a kill then leaves the change staged, and never undone.
    remarks += saving.stage()
    made = Author(repo).commit(tree.id, [head] if head else [], passed)
    move_refs(repo, [Move(branch, made, head or ABSENT)], message.partition("\n")[0])
    rebuild_chain(repo)
    return Saved(saving.records, made, remarks)


class _Saving:
    """Some records on their way to the work tree, the index and a commit.

    Each of the three gets a table of its own records, so that no untracked draft is listed in git.
    """

    def __init__(
        self, repo: Repo, records: Sequence[DecisionRecord], earlier: dict[str, DecisionRecord]
    ) -> None:
        self._repo, self._earlier = repo, earlier
        self.records = list(records)
        self._texts = {record.path: record.text for record in records}
        self._removed = [old.path for old in earlier.values() if old.path not in self._texts]
        working = DecisionSet.in_work_tree(repo).edited(
            dict.fromkeys(self._removed) | {each.path: as_bytes(each.text) for each in records}
        )
        self._table_path = working.index_path if any(each.is_own for each in records) else None
        folders = {each.folder for each in records if not each.is_own}
        lists = (p for p in working.files if is_index(p) and posixpath.dirname(p) in folders)
        self._indexes = [*dict.fromkeys(filter(None, [self._table_path, *lists]))]
        for path in self._indexes:
            self._texts[path] = self._index_text(path, working)
        self.paths = [*self._texts, *self._removed]
        self._entries: dict[str, Entry | None] = {}
        self._formatted_tables: dict[Entry | None, Entry] = {}

    def write(self) -> None:
        _write(self._repo, self._texts)
        for path in self._removed:
            (self._repo.root / path).unlink(missing_ok=True)
        stored = working_files(self._repo, self._texts, even_ignored=True)
        self._entries = dict.fromkeys(self._removed) | stored

    def tree_passed_by_pre_commit(self, head: str | None, committing: Committing) -> Tree:
        """The commit's tree. A formatter may change a new record, and an old one's layout."""
        repo, base = self._repo, tree_of(self._repo, head)
        tree = base.edited(self._with_own_table(DecisionSet.in_commit(repo, head)))
        rewrites = pass_pre_commit(repo, committing, base, tree)
        for number, record in enumerate(self.records):
            if entry := rewrites.get(record.path):
                rewritten = read_record(record.path, repo.objects.blob(entry.id))
                is_new = not (base.entry(record.path) or record.path in self._earlier)
                if not (is_new or rewritten.continues(record)):
                    raise refusal_to_rewrite(repo, {record.path: entry})
                self.records[number], self._entries[record.path] = rewritten, entry
        for path in rewrites.keys() & self._indexes:
            if table := rewrites[path]:
                self._formatted_tables[tree.entry(path)] = table
        return tree.edited(rewrites)

    def stage(self) -> list[str]:
        """Returns remarks."""
        repo, remarks = self._repo, []
        conflicted = [
            path
            for path in self._indexes
            if repo.text("ls-files", "--unmerged", "--", pathspec(path))
        ]
        staged = self._with_own_table(DecisionSet.in_index(repo), conflicted)
        for path in (each for each in conflicted if "\n<<<<<<< " in f"\n{self._texts[each]}"):
            staged.pop(path, None)
            remarks.append(tr("{path} still has a conflict outside its table.", path=path))
        update_index(repo, staged)
        repo.attempt("update-index", "-q", "--refresh", uninterruptible=True)
        return remarks

    def _with_own_table(
        self, decisions: DecisionSet, conflicted: Sequence[str] = ()
    ) -> dict[str, Entry | None]:
        """The edits to that state: the records, and the table of the records that it then has."""
        objects, edits = self._repo.objects, dict(self._entries)
        contents = {file: each and objects.blob(each.id) for file, each in edits.items()}
        for path in self._indexes:
            if path in decisions.files and path not in conflicted:
                contents[path] = decisions.files[path]
        edited = decisions.edited(contents)
        for path in self._indexes:
            if path in decisions.files or path == self._table_path:
                table = objects.add_file(as_bytes(self._index_text(path, edited)))
                edits[path] = self._formatted_tables.get(table, table)
            else:  # a list of ADRs that git does not have yet is not ours to add
                del edits[path]
        return edits

    def _index_text(self, path: str, decisions: DecisionSet) -> str:
        if path == self._table_path:
            return _table_text(self._repo, decisions, self._earlier)
        text = as_text(decisions.files[path])
        return with_records(text, posixpath.dirname(path), decisions, self.records)


@contextmanager
def _undone_if_refused(repo: Repo, paths: list[str]) -> Iterator[None]:
    """Puts these files back, so that running the command again records the decision once."""
    before = {
        path: as_text(file.read_bytes()) for path in paths if (file := repo.root / path).is_file()
    }
    try:
        yield
    except (CommitRefused, KeyboardInterrupt):
        _write(repo, before)
        for path in set(paths) - before.keys():
            (repo.root / path).unlink(missing_ok=True)
            remove_empty_folders(repo, path)
        raise


def fix_table(repo: Repo) -> str | None:
    """Rebuilds the work tree's table. Returns its path if that changed it."""
    decisions = DecisionSet.in_work_tree(repo)
    path = decisions.index_path
    if not Table(exact_text(decisions.files.get(path, b""), path), decisions).stale():
        return None
    _write(repo, {path: _table_text(repo, decisions, {})})
    return path


def _table_text(repo: Repo, decisions: DecisionSet, earlier: dict[str, DecisionRecord]) -> str:
    text = exact_text(decisions.files.get(decisions.index_path, b""), decisions.index_path)
    return Table(text, decisions, language_of(repo)).rebuilt(earlier)


def _write(repo: Repo, texts: dict[str, str]) -> None:
    for path in texts:
        if (repo.root / path).resolve() != repo.root.resolve() / path:
            raise FileError(
                path, None, tr("is behind a symbolic link, so git cannot track its text")
            )
    for path, text in texts.items():
        replace_file(repo.root / path, text)
