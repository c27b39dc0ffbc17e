"""The commands that give a skill the pin, and with it the seal, that it has in another commit."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress

from gitork.errors import FileError
from gitork.repo.git import Repo, pathspec
from gitork.repo.objects import Tree
from gitork.repo.worktree import operation_in_progress, staged_files
from gitork.skills.layout import ENTRY, HOLDOUT, MOCKS, PIN, RUBRIC, SEAL, Skill, folder_of
from gitork.skills.seal import Seal, read_seal
from gitork.text import shell_word


def command_to_take(repo: Repo, revision: str, there: Skill, here: Skill) -> str:
    """One shell line that writes and stages the files. The folder may have moved in between.

    It leaves alone whatever that seal does not cover, such as the practice cases.
    """
    source = repo.objects.tree(repo.text("rev-parse", revision))
    names = _sealed_names(repo, source, there, here)
    paths = {here.file(name): there.file(name) for name in names}  # to each, where it comes from
    left_behind = set(paths.values()) - paths.keys()
    staged = staged_files(repo, [*paths, *left_behind])
    unmerged = _unmerged(repo, staged)
    due = {
        path: origin
        for path, origin in paths.items()
        if path == here.file(PIN) or path in unmerged or staged.get(path) != source.entry(origin)
    }
    written = {path: origin for path, origin in due.items() if source.entry(origin)}
    removed = sorted((due.keys() - written.keys()) | (left_behind & unmerged))
    commands = [f"git rm -qf -- {typed(repo, removed)}"] if removed else []
    if there.path == here.path:
        commands.append(f"git restore --source={revision} -SW -- {typed(repo, written)}")
    else:
        commands += _copying(repo, revision, written)
    return " && ".join(commands)


def command_to_finish(repo: Repo, name: str) -> str:
    """The command that commits a pin which was taken."""
    if operation := operation_in_progress(repo):
        return f"git {operation} --continue"
    return f"git commit -m {shell_word(f'Keep the champion of {name}')}"


def moved_to(repo: Repo, skill: Skill, before: Tree, after: Tree) -> Skill:
    """Where a skill that has no pin to be known by has gone, as far as git can tell."""
    if after.entry(skill.file(ENTRY)) or not before.entry(skill.file(ENTRY)):
        return skill
    telling = (ENTRY, HOLDOUT)
    options = ("-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")
    pathspecs = [f":(glob)**/{name}" for name in telling]
    renames = repo.fields("diff-tree", *options, before.id, after.id, "--", *pathspecs)
    new_paths = dict(zip(renames[1::3], renames[2::3], strict=True))
    for name in telling:
        if (folder := folder_of(new_paths.get(skill.file(name), ""), name)) is not None:
            return Skill(skill.name, folder)
    return skill


def typed(repo: Repo, paths: Iterable[str]) -> str:
    return " ".join(shell_word(repo.as_typed(path)) for path in paths)


def _sealed_names(repo: Repo, source: Tree, there: Skill, here: Skill) -> list[str]:
    seal = Seal()
    with suppress(FileError):
        seal = read_seal(source, there) or seal
    # Under a seal without a rubric or mocks, there must be none.
    # Nor may its folders have other files.
    unwanted = [] if seal.rubric_file else [RUBRIC]
    if MOCKS not in seal.files:
        unwanted.append(MOCKS)
    if seal.folders:
        staged = staged_files(repo, map(here.file, seal.folders))
        unwanted += [posixpath.relpath(path, here.path or ".") for path in staged]
    return [PIN, SEAL, HOLDOUT, *seal.files, *unwanted]


def _unmerged(repo: Repo, paths: Iterable[str]) -> set[str]:
    lines = repo.fields("ls-files", "-z", "--unmerged", "--", *map(pathspec, paths))
    return {line.partition("\t")[2] for line in lines}


def _copying(repo: Repo, revision: str, origins: dict[str, str]) -> list[str]:
    """`git restore` cannot write a file under another path, so the shell does."""
    folders = sorted({posixpath.dirname(path) for path in origins})
    missing = [folder for folder in folders if not (repo.root / folder).is_dir()]
    commands = [f"mkdir -p {typed(repo, missing)}"] if missing else []
    for path, origin in origins.items():
        commands.append(f"git show {shell_word(f'{revision}:{origin}')} > {typed(repo, [path])}")
    return [*commands, f"git add -- {typed(repo, origins)}"]
