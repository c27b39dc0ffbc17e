"""The journal: written before refs move, removed once the index and work tree have followed.

Whatever a kill or a full disk left between those two moments, the next command completes.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from gitork.errors import OrkError
from gitork.files import replace_file
from gitork.ledger.read import Ledger
from gitork.ledger.write import LedgerBuilder
from gitork.reading.json import Stored, read_model
from gitork.ref_names import GUARD_REF, LEDGER_REF
from gitork.repo.commits import Author
from gitork.repo.git import GitError, Repo
from gitork.repo.loan import give_back
from gitork.repo.objects import Entry
from gitork.repo.refs import (
    Head,
    LostRace,
    Move,
    again_after_lost_races,
    is_ancestor,
    move_refs,
    read_head,
    resolve_all,
)
from gitork.repo.spare_objects import restore_spares, save_spares
from gitork.repo.worktree import (
    check_out,
    staged_files,
    update_index,
    working_files,
    write_unstaged,
)
from gitork.skills.layout import JOURNAL
from gitork.text import shell_word, some
from gitork.translation import tr

_LOCK_GRACE_SECONDS = 2


class Replacement(Stored):
    """A change to one file.

    Applies only while the file is still `old`, so it never overwrites a later edit.
    """

    old: Entry | None
    new: Entry | None


class Journal(Stored):
    """Every step of one transaction, so that another command can complete it."""

    format: Literal["ork-journal/1"] = "ork-journal/1"
    summary: str
    worktree: str
    head: Head
    commit: str  # where the branch goes; `head.commit` if it stays
    moves: list[Move]  # of every ref but the branch
    index: dict[str, Replacement]
    files: dict[str, Replacement]
    backups: list[str] = Field(default_factory=list)  # how to get back the edits that it overwrites

    def new_objects(self) -> set[str]:
        entries = (step.new for step in [*self.index.values(), *self.files.values()])
        blobs = {entry.id for entry in entries if entry and not entry.is_submodule}
        return blobs | {move.new for move in self.all_moves()}

    def all_moves(self) -> list[Move]:
        # Even when the branch stays, this makes the transaction check that it has not moved.
        return [*self.moves, Move(self.head.ref, self.commit, self.head.commit)]


@contextmanager
def sole_writer(repo: Repo) -> Iterator[list[str]]:
    """Waits for other gitork commands. Yields what it had to complete for a dead one."""
    from filelock import FileLock  # slow to load, and most commands only read

    if repo.is_in_own_commit:  # the command that runs the hook has the lock, and waits for us
        raise OrkError(tr("a hook cannot change anything through gitork while gitork commits"))
    repo.require_writable()
    repo.state_dir.mkdir(exist_ok=True)
    with FileLock(repo.state_dir / "writer.lock"):
        remarks = give_back(repo) if repo.loan_dir.exists() else []
        yield remarks + (_complete(repo) if _path(repo).exists() else [])


def complete_interrupted_work(repo: Repo) -> list[str]:
    if repo.is_in_own_commit or not (_path(repo).exists() or repo.loan_dir.exists()):
        return []
    if repo.is_read_only:
        return ["warning: an interrupted command cannot be completed while .git is read-only"]
    with sole_writer(repo) as messages:
        return messages


def carry_out(repo: Repo, journal: Journal) -> None:
    """Writes the journal, moves the refs, and has the index and the work tree follow.

    The caller must be the sole writer. Raises LostRace, having changed nothing, if a ref moved
    first.
    """
    save_spares(repo, journal.new_objects(), _spares(repo))
    replace_file(_path(repo), journal.to_bytes())
    try:
        move_refs(repo, journal.all_moves(), journal.summary)
    except GitError as error:
        if isinstance(error, LostRace) and _any_moved(repo, journal):
            raise _unfinished(journal, "is partly recorded", error) from None
        _close(repo)
        raise
    try:
        _follow(repo, journal)
    except (GitError, OSError) as error:
        raise _unfinished(journal, "is recorded, but its files are not up to date", error) from None
    _close(repo)


def _path(repo: Repo) -> Path:
    return repo.state_dir / JOURNAL


def _spares(repo: Repo) -> Path:
    return _path(repo).with_suffix(".pack")


def _close(repo: Repo) -> None:
    _path(repo).unlink()
    _spares(repo).unlink(missing_ok=True)


def _unfinished(journal: Journal, state: str, error: Exception) -> OrkError:
    fix = "mend that, then run `git ork list` to complete it, before you commit"
    return OrkError(f"{journal.summary} {state}: {error}", fix)


def _any_moved(repo: Repo, journal: Journal) -> bool:
    moves = [move for move in journal.all_moves() if move.new != move.old]
    current = resolve_all(repo, [move.ref for move in moves])
    return any(now == move.new for now, move in zip(current, moves, strict=True))


def _follow(repo: Repo, journal: Journal) -> list[str]:
    """Brings the index and the files up to date. Returns the paths that someone else changed."""
    if not (journal.index or journal.files):
        return []
    staged = staged_files(repo, journal.index)
    update_index(repo, _still_due(journal.index, staged))
    working = working_files(repo, journal.files, even_ignored=True)
    due = _still_due(journal.files, working)
    staged = staged_files(repo, due)
    as_staged = {path: new for path, new in due.items() if staged.get(path) == new}
    check_out(repo, as_staged)
    # A manifest with unstaged edits gets its new version, and the edits stay unstaged.
    as_planned = {path for path, step in journal.index.items() if staged.get(path) == step.new}
    if unstaged := {path: due[path] for path in as_planned & (due.keys() - as_staged.keys())}:
        write_unstaged(repo, unstaged)
    return [
        path
        for path, step in journal.files.items()
        if path not in as_staged and path not in unstaged and working.get(path) != step.new
    ]


def _still_due(planned: dict[str, Replacement], now: dict[str, Entry]) -> dict[str, Entry | None]:
    return {path: step.new for path, step in planned.items() if now.get(path) == step.old}


def _complete(repo: Repo) -> list[str]:
    journal = read_model(Journal, _path(repo).read_bytes(), str(_path(repo)))
    home = Path(journal.worktree)
    with suppress(OrkError):  # the repository itself may have been moved or copied since
        if home != repo.root and (other := Repo(home)).common_dir == repo.common_dir:
            repo = other
    try:
        remarks = _redo(repo, journal)
    except (GitError, OSError) as error:
        unfinished = _unfinished(journal, "was interrupted, and cannot be completed yet", error)
        raise OrkError("\n".join([unfinished.message, *journal.backups]), unfinished.fix) from None
    _close(repo)
    return remarks + journal.backups


def _redo(repo: Repo, journal: Journal) -> list[str]:
    """Takes the steps that are still to be taken. Returns what came of it."""
    if _spares(repo).exists():
        restore_spares(repo, _spares(repo))
    if not all(resolve_all(repo, journal.new_objects())):
        return [f"Run this again, since git has pruned what it had made: {journal.summary}"]
    _clear_dead_ref_locks(repo, journal)
    # The dead command's git may still be at work.
    again_after_lost_races(
        lambda: move_refs(repo, _remaining_moves(repo, journal), journal.summary)
    )
    head = read_head(repo)
    if head.ref != journal.head.ref or not is_ancestor(repo, journal.commit, head.commit):
        return [f"Recorded, but not applied here since the branch changed: {journal.summary}"]
    left = _follow(repo, journal)
    undone = head.commit != journal.commit and repo.text("diff-index", "--cached", "HEAD", "--")
    advice = ". Commit what is staged: a commit made since had undone it" if undone else ""
    if not left:
        return [f"Completed an interrupted command: {journal.summary}{advice}"]
    paths = " ".join(shell_word(repo.as_typed(path)) for path in left)
    return [
        f"Recorded an interrupted command: {journal.summary}{advice}",
        f"It left {some(left)}, which changed meanwhile. See how with `git diff HEAD -- {paths}`",
    ]


def _remaining_moves(repo: Repo, journal: Journal) -> list[Move]:
    ledger = LedgerBuilder(Ledger(repo), Author(repo))
    moves = []
    planned = journal.all_moves()
    for move, now in zip(planned, resolve_all(repo, [move.ref for move in planned]), strict=True):
        if move.ref in (LEDGER_REF, GUARD_REF):
            ledger.join(move.new)
        elif move.ref == journal.head.ref:
            # A branch that is no longer checked out here has no index to follow it.
            if now == move.old and read_head(repo).ref == move.ref:
                moves.append(move)
        elif now is None:
            moves.append(move)
    return moves + ledger.moves()


def _clear_dead_ref_locks(repo: Repo, journal: Journal) -> None:
    """Removes the locks of a git that died with its machine, just after the journal was written."""
    written = _path(repo).stat().st_mtime
    locks = [repo.common_dir / f"{move.ref}.lock" for move in journal.all_moves()]
    for lock in [*locks, repo.git_dir / "HEAD.lock", repo.common_dir / "reftable/tables.list.lock"]:
        with suppress(FileNotFoundError, NotADirectoryError):
            if 0 <= (made := lock.stat().st_mtime) - written < 2 * _LOCK_GRACE_SECONDS:
                while time.time() < made + _LOCK_GRACE_SECONDS and lock.stat().st_mtime == made:
                    time.sleep(0.05)
                if lock.stat().st_mtime == made:
                    lock.unlink()
