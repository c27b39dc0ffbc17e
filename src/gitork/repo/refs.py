"""Reading refs, and moving several at once."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from gitork.errors import OrkError
from gitork.repo.git import GitError, Repo, as_bytes, as_text
from gitork.repo.resolver import look_up

ABSENT = "0" * 40
_MOST_RACES = 50

Result = TypeVar("Result")


class Head(NamedTuple):
    """The branch that is checked out, and its commit."""

    ref: str  # the branch, or "HEAD" when detached
    commit: str


class Move(NamedTuple):
    """Sets a ref, provided that it still has the value `old`."""

    ref: str
    new: str
    old: str = ABSENT


class LostRace(GitError):
    """A ref no longer had the value that a move started from. Nothing moved."""


def resolve_all(repo: Repo, revisions: Iterable[str]) -> list[str | None]:
    lines = look_up(repo, [" ".join(revision.splitlines()) for revision in revisions])
    return [None if " " in line else line for line in lines]


def resolve(repo: Repo, revision: str) -> str | None:
    return resolve_all(repo, [revision])[0]


def known_commits(repo: Repo, object_ids: Iterable[str]) -> list[str]:
    """The commits that these lead to. What this clone lacks is left out, and never fetched."""
    if not (wanted := "".join(f"{each}\n" for each in object_ids if each and each != ABSENT)):
        return []
    options = ("--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    return repo.text("rev-list", *options, stdin=wanted.encode()).split()


def read_head(repo: Repo) -> Head:
    commit = resolve(repo, "HEAD")
    if commit is None:
        raise OrkError("this branch has no commits yet", "commit your skills first")
    branch = as_text(repo.attempt("symbolic-ref", "--quiet", "HEAD").stdout).strip()
    return Head(branch or "HEAD", commit)


def list_refs(repo: Repo, *prefixes: str) -> dict[str, str]:
    lines = repo.text("for-each-ref", "--format=%(refname) %(objectname)", *prefixes).split("\n")
    return {line[:-41]: line[-40:] for line in lines if line}


def merge_base(repo: Repo, *commits: str) -> str:
    """Where these commits parted, or "" if this clone has no history that they share."""
    return as_text(repo.attempt("merge-base", *commits).stdout).strip()


def is_ancestor(repo: Repo, ancestor: str, descendant: str) -> bool:
    return (
        ancestor == descendant
        or repo.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0
    )


def move_to(repo: Repo, ref: str, target: str) -> Move:
    """A move from wherever the ref is now."""
    return Move(ref, target, resolve(repo, ref) or ABSENT)


def move_refs(repo: Repo, moves: Iterable[Move], reason: str) -> None:
    """Makes all of the moves or none.

    Without the closing `commit`, git abandons a cut-off input.
    """
    moves = list(moves)
    commands = "".join(f"update {ref} {new} {old}\n" for ref, new, old in moves)
    try:
        repo.run(
            "update-ref",
            "-m",
            f"ork: {reason}",
            "--stdin",
            stdin=as_bytes(f"start\n{commands}commit\n"),
            uninterruptible=True,
        )
    except GitError as error:
        current = resolve_all(repo, [move.ref for move in moves])
        if any((now or ABSENT) != move.old for now, move in zip(current, moves, strict=True)):
            raise LostRace(error.verb, error.complaint) from None
        raise


def again_after_lost_races(plan_and_move: Callable[[], Result]) -> Result:
    """Calls it until its moves go through. It must read the refs afresh each time."""
    for _ in range(_MOST_RACES):
        with suppress(LostRace):
            return plan_and_move()
    raise OrkError("another program keeps moving this repository's refs", "try again")
