"""Rivals: the repository's other skills, among which a trigger case offers the one under test.

They are read from the main branch. An edit that could bring its own rivals could weaken the one
whose prompts it takes, or add one that takes the champion's.
"""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from gitork.backends.protocol import Rival
from gitork.backends.triggering import is_for_people_only, rival_in
from gitork.errors import OrkError
from gitork.reading.frontmatter import Document
from gitork.repo.git import Repo
from gitork.repo.main_branch import MainBranch
from gitork.repo.objects import Tree
from gitork.repo.remotes import remote_names
from gitork.repo.settings import committed_settings
from gitork.skills import single_files
from gitork.skills.content import follow_links
from gitork.skills.discovery import skills_in
from gitork.skills.layout import ENTRY, EVALS, PIN, Skill
from gitork.skills.plugins import PLUGIN
from gitork.skills.recognition import IGNORE_SETTING, is_ignored, source_rank
from gitork.text import shell_word


def rivals_of(repo: Repo, skill: Skill) -> tuple[Rival, ...]:
    """In the order of their names. Subagents compete with subagents, skills with commands too."""
    listed = _listed_in(repo, repo.objects.tree(repo.text("rev-parse", _main_branch(repo))))
    rivals: dict[str, Rival] = {}
    for other, rival in listed:
        is_itself = other.path == skill.path or other.name.casefold() == skill.name.casefold()
        if not is_itself and (other.kind == "subagent") == (skill.kind == "subagent"):
            rivals.setdefault(other.name.casefold(), rival)  # a built copy comes after its source
    return tuple(rivals[name] for name in sorted(rivals))


def _main_branch(repo: Repo) -> str:
    """The most widely shared copy of it. In a repository that shares no branch, HEAD will do."""
    if copies := MainBranch.read(repo).copies:
        return copies[0]
    if not repo.text("for-each-ref", "--count=1", "refs/remotes"):
        return "HEAD"
    remote = shell_word(
        min(remote_names(repo), key=lambda name: name != "origin", default="origin")
    )
    fetch = f"git fetch {remote} '+refs/heads/*:refs/remotes/{remote}/*'"
    raise OrkError(
        "trigger cases take their rivals from the main branch, which this clone lacks",
        f"run `{fetch} && git remote set-head {remote} --auto`",
    )


@lru_cache(maxsize=1)  # `--all` asks for each skill
def _listed_in(repo: Repo, tree: Tree) -> list[tuple[Skill, Rival]]:
    """All that an agent could choose among, the likeliest sources first."""
    ignored = committed_settings(repo, tree).all(IGNORE_SETTING)
    known = {skill.path: skill for skill in (*_loaded_files(repo, tree), *skills_in(repo, tree))}
    listed = []
    for skill in known.values():
        path, is_sealed = follow_links(tree, skill.file(ENTRY)), bool(tree.entry(skill.file(PIN)))
        if not path or skill.kind == "instructions" or EVALS in path.split("/")[:-2]:
            continue
        if is_ignored(skill, ignored) and not is_sealed:
            continue
        document = Document(tree.read(path) or b"")
        rival = rival_in(document, skill.name)
        if rival.description and not is_for_people_only(document, skill.kind):
            listed.append((source_rank(skill, has_cases=is_sealed), skill, rival))
    return [(skill, rival) for _, skill, rival in sorted(listed, key=lambda each: each[0])]


def _loaded_files(repo: Repo, tree: Tree) -> Iterator[Skill]:
    """The subagents and commands of a project or a plugin, and not a manual's `commands/`."""
    paths = repo.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree.id)
    for skill in single_files.usual(paths):
        folders = skill.shown_path.split("/")[:-1]
        for depth, name in enumerate(folders):
            home = "/".join(folders[:depth])
            if name in ("agents", "commands") and (
                posixpath.basename(home) == ".claude" or tree.entry(posixpath.join(home, PLUGIN))
            ):
                yield skill
