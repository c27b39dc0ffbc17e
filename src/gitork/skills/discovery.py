"""Finding skills, and the one that a user means."""

import difflib
import fnmatch
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitork.errors import FileError, OrkError
from gitork.repo.git import Repo
from gitork.repo.memo import remembered
from gitork.repo.objects import Tree
from gitork.repo.refs import resolve
from gitork.repo.settings import shared_settings
from gitork.skills import single_files
from gitork.skills.layout import (
    ENTRY,
    EVALS,
    HOMES,
    PIN,
    SNAPSHOTS,
    Skill,
    folder_of,
    is_sample,
    name_from,
    skill_in_file,
)
from gitork.skills.pin import read_pin
from gitork.text import some


class UnknownSkill(OrkError):
    pass


class Catalog:
    """The skills of the work tree and the index. Names come from the pins in HEAD."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        head = resolve(repo, "HEAD")
        self._head = repo.objects.tree(head) if head else repo.objects.tree()
        paths = repo.fields(
            *("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"),
            *(f":(glob)**/{name}" for name in (ENTRY, PIN)),
            *single_files.PATHSPECS,
        )
        with remembered(repo, "pinned-names-v1") as self._memo:
            self._all = skills_among(repo, paths, self._pinned_name)
        taken = {skill.path for skill in self._all}
        self._idle_files = [each for each in single_files.usual(paths) if each.path not in taken]
        self._all += single_files.versioned(repo, taken, {skill.name for skill in self._all})
        patterns = shared_settings(repo).all("ork.ignore")
        self.skills = [
            skill
            for skill in self._all
            if self.is_sealed(skill)
            or (self._exists(skill) and not _is_ignored(skill.single_file or skill.path, patterns))
        ]
        self._by_name: dict[str, list[Skill]] = {}
        for skill in self.skills:
            self._by_name.setdefault(skill.name, []).append(skill)

    def named(self, name: str) -> list[Skill]:
        return self._by_name.get(name, [])

    def is_sealed(self, skill: Skill) -> bool:
        return self._pinned_name(skill.path) is not None

    def _pinned_name(self, folder: str) -> str | None:
        entry = self._head.entry(folder)
        return entry and self._memo.recall(entry.id, lambda: _pinned_name(self._head, folder))

    def find(self, wanted: str) -> Skill:
        """By name, or by the path of its folder or its Markdown file."""
        if "/" not in wanted and wanted not in (".", "..", ENTRY):
            name = name_from(wanted)
            named = self.named(name) or [each for each in self._idle_files if each.name == name]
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
        """Through a symlink, since CLAUDE.md is often one to AGENTS.md."""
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
        """A sealed skill whose removal or move is staged is in neither place that was searched."""
        for skill in skills_in(self._repo, self._head):
            if self.is_sealed(skill) and wanted.rstrip("/") in (skill.name, *skill.places):
                return skill
        names = [skill.name for skill in self.skills]
        folders = {posixpath.basename(skill.path): skill.name for skill in self.skills}
        near = [folders[wanted]] if wanted in folders else difflib.get_close_matches(wanted, names)
        hint = f"did you mean {near[0]}?" if near else "`git ork list` shows the skills here"
        raise UnknownSkill(f"there is no skill {wanted}", hint)

    def _exists(self, skill: Skill) -> bool:
        return (self._repo.root / skill.file(ENTRY)).exists()


def skills_in(repo: Repo, tree: Tree) -> list[Skill]:
    paths = repo.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", tree.id)
    return skills_among(repo, paths, partial(_pinned_name, tree))


def skills_among(
    repo: Repo, paths: Iterable[str], pinned_name: Callable[[str], str | None]
) -> list[Skill]:
    """A pin makes a skill too, so that removing SKILL.md does not hide one from the gate."""
    paths = list(paths)
    marked = [path for path in paths if path.endswith((ENTRY, PIN))]
    pinned = {folder for path in marked if (folder := folder_of(path, PIN)) is not None}
    folders = pinned | {folder for path in marked if (folder := folder_of(path, ENTRY)) is not None}
    folders |= single_files.homes_among(paths)
    return [
        Skill(pinned_name(folder) or _folder_name(repo, folder), folder)
        for folder in sorted(folders)
        if folder in pinned
        or Skill("", folder).single_file
        or not _is_sample_of_another(folder, folders)
    ]


def find_in(repo: Repo, tree: Tree, skill: Skill) -> Skill | None:
    """The same skill in another revision, where its folder may lie elsewhere."""
    skills = skills_in(repo, tree)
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
    """Empty for a damaged pin: whoever uses it reports that, and a listing goes on."""
    skill = Skill("", folder)
    with suppress(FileError):
        if pin := read_pin(tree, skill):
            return pin.name
    return "" if tree.entry(skill.file(PIN)) else None


def _folder_name(repo: Repo, folder: str) -> str:
    if file := Skill("", folder).single_file:
        return skill_in_file(file).name
    # Linked work trees have folders of their own, and must agree on a root skill's name.
    home = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
    return name_from(posixpath.basename(folder) or home.name)


def _is_sample_of_another(folder: str, folders: set[str]) -> bool:
    parts = folder.split("/")
    if parts[-2:-1] == [SNAPSHOTS] and "/".join(parts[:-2]) in folders:
        return True
    return EVALS in parts[:-1] or any(
        "/".join(parts[:depth]) in folders and is_sample("/".join(parts[depth:]))
        for depth in range(len(parts) if folder else 0)
    )


def _is_ignored(folder: str, patterns: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(f"{folder}/", f"{pattern.strip('/')}/*") for pattern in patterns)
