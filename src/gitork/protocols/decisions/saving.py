"""Writing records and their table to the work tree, the index and a commit of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from gitork.errors import FileError, OrkError
from gitork.files import exact_text, replace_file
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.protocols.decisions.decision_set import DecisionSet, tree_of
from gitork.protocols.decisions.history import with_draft_mark
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.table import Table
from gitork.protocols.language import language_of
from gitork.repo.commits import Author
from gitork.repo.git import Repo, as_bytes, as_text, pathspec
from gitork.repo.objects import Entry
from gitork.repo.refs import ABSENT, Move, move_refs, resolve
from gitork.repo.worktree import require_no_operation_in_progress, update_index, working_files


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
    *,
    commit: bool,
    earlier: dict[str, DecisionRecord] | None = None,
) -> Saved:
    """Writes the records and the table, and commits them.

    The caller must be the sole writer. Other work, staged or not, stays out of the commit and as it
    was.
    """
    earlier, remarks = earlier or {}, []
    try:
        require_no_operation_in_progress(repo)
    except OrkError as error:
        if commit:
            remarks.append(f"Staged only, since {error.message}.")
        commit = False
    author = Author(repo) if commit else None
    head, paths = resolve(repo, "HEAD"), [record.path for record in records]
    removed = [old.path for old in earlier.values() if old.path not in paths]
    working = DecisionSet.in_work_tree(repo).edited(
        dict.fromkeys(removed) | {record.path: as_bytes(record.text) for record in records}
    )
    index_path, table = working.index_path, _table_text(repo, working, earlier)
    _write(repo, {record.path: record.text for record in records} | {index_path: table})
    for path in removed:
        (repo.root / path).unlink(missing_ok=True)

    stored = working_files(repo, [*paths, index_path], even_ignored=True)
    entries: dict[str, Entry | None] = dict.fromkeys(removed) | stored
    contents = {path: entry and repo.objects.blob(entry.id) for path, entry in entries.items()}

    def with_own_table(
        decisions: DecisionSet, *, keep_text: bool = True
    ) -> dict[str, Entry | None]:
        """The table must list the records of the state that it is in, and no untracked draft."""
        own = (
            {index_path: decisions.files[index_path]}
            if keep_text and index_path in decisions.files
            else {}
        )
        text = _table_text(repo, decisions.edited(contents | own), earlier)
        return entries | {index_path: repo.objects.add_file(as_bytes(text))}

    conflicted = repo.text("ls-files", "--unmerged", "--", pathspec(index_path))
    staged = with_own_table(DecisionSet.in_index(repo), keep_text=not conflicted)
    if conflicted and "\n<<<<<<< " in f"\n{table}":
        del staged[index_path]
        remarks.append(f"{index_path} still has a conflict outside its table.")
    # The index goes first: a kill then leaves the change staged, and never undone.
    update_index(repo, staged)
    repo.attempt("update-index", "-q", "--refresh", uninterruptible=True)
    if not author:
        rebuild_chain(repo)
        return Saved(list(records), None, remarks)
    tree = tree_of(repo, head).edited(with_own_table(DecisionSet.in_commit(repo, head)))
    branch = as_text(repo.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip() or "HEAD"
    made = author.commit(tree.id, [head] if head else [], with_draft_mark(repo, message, branch))
    move_refs(repo, [Move(branch, made, head or ABSENT)], message.partition("\n")[0])
    rebuild_chain(repo)
    return Saved(list(records), made, remarks)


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
            raise FileError(path, None, "is behind a symbolic link, so git cannot track its text")
    for path, text in texts.items():
        replace_file(repo.root / path, text)
