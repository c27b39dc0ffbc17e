"""Finding skills, and the one that a user means."""

import difflib
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

from gitork.errors import FileError, OrkError
from gitork.repo.git import Repo
from gitork.repo.memo import remembered
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.settings import shared_settings
from gitork.skills import single_files
from gitork.skills.layout import ENTRY, HOMES, PIN, Skill, name_from, skill_in_file
from gitork.skills.pin import read_pin
from gitork.skills.recognition import (
    IGNORE_SETTING,
    PATHSPECS,
    is_hidden,
    skill_folders,
    unpinned_name,
)
from gitork.text import some


class UnknownSkill(OrkError):
    """No skill here has the name or the path that was given."""


class Catalog:
    """The skills of the work tree and the index. Names come from the pins in HEAD."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        head = resolve(repo, "HEAD")
        self._head = repo.objects.tree(head) if head else repo.objects.tree()
        listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = repo.fields(*listing, "--", *PATHSPECS, *single_files.PATHSPECS)
        with remembered(repo, "pinned-names-v1") as self._memo:
            self._all = skills_among(repo, paths, self._pinned_name)
        taken = {skill.path for skill in self._all}
        self._usual_files = [each for each in single_files.usual(paths) if each.path not in taken]
        self._all += single_files.versioned(repo, taken, {skill.name for skill in self._all})
        self._ignored = shared_settings(repo).all(IGNORE_SETTING)
        self.skills = [skill for skill in self._all if self._is_listed(skill)]
        self._by_name: dict[str, list[Skill]] = {}
        for skill in self.skills:
            self._by_name.setdefault(skill.name, []).append(skill)

    def named(self, name: str) -> list[Skill]:
        return self._by_name.get(name, [])

    def answering_to(self, name: str) -> list[Skill]:
        """The skills of this name, or else those whose folder was renamed to it after sealing."""
        root, common_dir = str(self._repo.root), str(self._repo.common_dir)
        return self.named(name) or [
            skill for skill in self.skills if unpinned_name(skill.path, root, common_dir) == name
        ]

    def is_sealed(self, skill: Skill) -> bool:
        return self._pinned_name(skill.path) is not None

    @property
    def sealed(self) -> list[Skill]:
        return list(filter(self.is_sealed, self.skills))

    def _pinned_name(self, folder: str) -> str | None:
        entry = self._head.entry(folder)
        return entry and self._memo.recall(entry.id, lambda: _pinned_name(self._head, folder))

    def find(self, wanted: str) -> Skill:
        """The skill that a user means: by name, or by the path of its folder or its file."""
        if "/" not in wanted and wanted not in (".", "..", ENTRY):
            name = name_from(wanted)
            named = self.answering_to(name) or [
                each for each in self._usual_files if each.name == name and self._is_listed(each)
            ]
            named = [skill for skill in named if self.is_sealed(skill)] or named
            if len(named) > 1:
                places = some([skill.shown_path for skill in named])
                raise OrkError(
                    f"{len(named)} skills are named {wanted}: {places}", "give the path of one"
                )
            if named:
                file = named[0].single_file
                return (file and self._in_file(str(self._repo.root / file))) or named[0]
        return self._at(wanted) or self._in_file(wanted) or self._in_head(wanted)

    def _at(self, wanted: str) -> Skill | None:
        by_path = {skill.path: skill for skill in self._all}
        for start in (Path.cwd(), self._repo.root):
            place = start / wanted
            with suppress(ValueError, KeyError):
                folder = (place.parent if place.name == ENTRY else place).resolve()
                return by_path["/".join(folder.relative_to(self._repo.root).parts)]
        return None

    def _in_file(self, wanted: str) -> Skill | None:
        """The single file at this path, or behind it: CLAUDE.md is often a link to AGENTS.md."""
        root, by_path = self._repo.root, {skill.path: skill for skill in self._all}
        for place in ((start / wanted).resolve() for start in (Path.cwd(), root)):
            if place.suffix.lower() == ".md" and place.name != ENTRY and place.is_relative_to(root):
                skill = skill_in_file(place.relative_to(root).as_posix())
                is_a_case_file = place.is_relative_to(root / HOMES)
                if skill.path in by_path or (place.is_file() and not is_a_case_file):
                    single_files.require_independent(skill, self._all)
                    return by_path.get(skill.path, skill)
        return None

    def _in_head(self, wanted: str) -> Skill:
        """Looks in HEAD, for a sealed skill whose removal or move is staged, or else raises."""
        for skill in skills_in(self._repo, self._head):
            if self.is_sealed(skill) and wanted.rstrip("/") in (skill.name, *skill.places):
                return skill
        names = [skill.name for skill in self.skills]
        names += [posixpath.basename(skill.path) for skill in self.skills if not skill.single_file]
        near = difflib.get_close_matches(wanted, names)
        hint = f"did you mean {near[0]}?" if near else "`git ork list` shows the skills here"
        raise UnknownSkill(f"there is no skill {wanted}", hint)

    def _is_listed(self, skill: Skill) -> bool:
        return self.is_sealed(skill) or not is_hidden(skill, str(self._repo.root), self._ignored)


def skills_in(repo: Repo, tree: Tree) -> list[Skill]:
    paths = repo.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree.id)
    return skills_among(repo, paths, partial(_pinned_name, tree))


def skills_among(
    repo: Repo, paths: Iterable[str], pinned_name: Callable[[str], str | None]
) -> list[Skill]:
    root, common_dir = str(repo.root), str(repo.common_dir)
    return [
        Skill(pinned_name(folder) or unpinned_name(folder, root, common_dir), folder)
        for folder in skill_folders(paths)
    ]


# `--all` looks for each skill in the same one or two revisions.
remembered_skills_in = lru_cache(maxsize=2)(skills_in)


def find_in(repo: Repo, tree: Tree, skill: Skill) -> Skill | None:
    """The same skill in another revision, where its folder may lie elsewhere."""
    skills = remembered_skills_in(repo, tree)
    named = [other for other in skills if other.name == skill.name]
    sealed = [other for other in named if tree.entry(other.file(PIN))]
    same_place = [other for other in skills if other.path == skill.path]
    if skill.single_file and tree.entry(skill.single_file):
        same_place = [skill]  # it may have had no cases then
    for candidates in (sealed, same_place, named):
        if len(candidates) == 1:
            return Skill(skill.name, candidates[0].path)
    return None


def _pinned_name(tree: Tree, folder: str) -> str | None:
    """The name in a folder's pin, or None if it has no pin.

    It is empty for a damaged pin: whoever uses that reports it, and a listing goes on.
    """
    skill = Skill("", folder)
    with suppress(FileError):
        if pin := read_pin(tree, skill):
            return pin.name
    return "" if tree.entry(skill.file(PIN)) else None
