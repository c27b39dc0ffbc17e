"""Built copies of skills: the same name and content as another, without its cases."""

import glob

from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.settings import SHARED_FILE
from gitork.repo.worktree import snapshot
from gitork.skills.content import content_in
from gitork.skills.discovery import Catalog
from gitork.skills.layout import EVALS, Skill
from gitork.skills.recognition import IGNORE_SETTING, source_rank
from gitork.skills.state import Branch


def likeliest_source(namesakes: list[Skill], working: Tree) -> Skill:
    return min(
        namesakes,
        key=lambda skill: source_rank(skill, has_cases=bool(working.entry(skill.file(EVALS)))),
    )


def built_copies(repo: Repo) -> list[str]:
    """The widest folders that hold only copies."""
    catalog = Catalog(repo)
    shared = [
        skill
        for skill in catalog.skills
        if len(catalog.named(skill.name)) > 1 and not skill.single_file
    ]
    if not shared:
        return []
    working = snapshot(repo, Branch.read(repo).tree, [p for skill in shared for p in skill.places])
    copies = set()
    for skill in shared:
        source = likeliest_source(catalog.named(skill.name), working)
        is_same = content_in(working, skill).id == content_in(working, source).id
        if skill != source and is_same and not working.entry(skill.file(EVALS)):
            copies.add(skill)
    taken = {folder for skill in set(catalog.skills) - copies for folder in _folders(skill)}
    free = ([folder for folder in _folders(copy) if folder not in taken] for copy in copies)
    # Not above its own parent, where a new skill of another kind might appear.
    return sorted({folders[-2:][0] for folders in free if folders})


def ignore(repo: Repo, folders: list[str]) -> None:
    for folder in folders:
        repo.run("config", "--file", SHARED_FILE, "--add", IGNORE_SETTING, glob.escape(folder))


def _folders(skill: Skill) -> list[str]:
    parts = skill.path.split("/")
    return ["/".join(parts[: depth + 1]) for depth in range(len(parts))]
