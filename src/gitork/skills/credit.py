"""Crediting the people who wrote an edit that is promoted from their branch."""

import re

from gitork.repo.commits import identity
from gitork.repo.git import pathspec
from gitork.repo.refs import resolve
from gitork.skills.discovery import find_in
from gitork.skills.layout import EVALS
from gitork.skills.state import SkillState
from gitork.text import one_line

_TRAILER = "Co-authored-by"
# Not %aN and %aE: a mailmap may hold an address that the commit does not.
_AUTHORS = f"--format=%an <%ae>%n%(trailers:key={_TRAILER},valueonly,unfold)"
_PERSON = re.compile(r"[^<>]+ <[^<>]+>")


def co_authors(state: SkillState, source: str) -> list[str]:
    """Who changed the skill in the commits that a revision has and HEAD lacks, besides the user.

    A version, a folder or a file has nobody to name.
    """
    repo = state.repo
    commit = None if state.versions.find(source) else resolve(repo, f"{source}^{{commit}}")
    if not (commit and (then := find_in(repo, repo.objects.tree(commit), state.skill))):
        return []
    context = state.seal.context if state.seal else []
    paths = [*map(pathspec, [*then.places, *context]), f":(exclude,literal){then.file(EVALS)}"]
    commits = f"{state.branch.head.commit}..{commit}"
    options = ("--reverse", "--no-merges", "--no-commit-header", _AUTHORS)
    lines = repo.text("rev-list", *options, commits, "--", *paths).split("\n")
    people = dict.fromkeys(filter(_PERSON.fullmatch, map(one_line, lines)))
    user = identity(repo, "AUTHOR")  # with the time after it
    return [person for person in people if not user.startswith(person)]


def credit_lines(people: list[str]) -> str:
    """Trailers for the work commit. The ledger, which is for good, gets no addresses."""
    return "".join(f"{_TRAILER}: {person}\n" for person in dict.fromkeys(people))
