"""What a runner gets to see of a skill: its content and context, and never a holdout."""

import io
import posixpath
import re
from collections.abc import Iterator
from urllib.parse import unquote

from gitork.backends.claude_plugin import plugin_root
from gitork.backends.protocol import Export, File
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import read_checked_out
from gitork.size_limits import MEGABYTE, TEXT_FILE_BYTES, require_size
from gitork.skills.content import files_in_place, follow_links, masked, with_frontmatter
from gitork.skills.layout import ENTRY, Skill, folder_of
from gitork.text import some

# Other tools keep their cases beside SKILL.md, and a holdout is often imported from them.
_CASE_LISTS = ("test-cases.json", "evals.json")
_LINK = re.compile(r"\]\(<?(?![a-z][\w+.-]*:|[/#$])([^\s()#>]+\.\w+)")
_PATH = re.compile(
    r"(?<![\w/.}-])((?:\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}|\.\.|references|scripts|assets)"
    r"(?:/[\w.-]+)+\.\w+)"
)


def export(repo: Repo, skill: Skill, content: Tree, context: Tree) -> Export:
    """The files of a run. The version is masked, since cached runs stand for any version."""
    if main := content.entry(follow_links(content, ENTRY) or ENTRY):
        require_size(repo.objects.size(main.id), TEXT_FILE_BYTES, skill.file(ENTRY))
    invocable = with_frontmatter(masked(content), [("user-invocable",)], "true")
    without_cases = invocable.edited(dict.fromkeys(filter(invocable.entry, _CASE_LISTS)))
    entries = _without_case_lists(context) | files_in_place(without_cases, skill)
    # A root skill has no folder of its own, and an agent needs one to name it by.
    shift = "" if skill.path else f"skills/{skill.name}"
    if skill.single_file:
        shift = "project"
    files = [
        _file(posixpath.join(shift, path), data, entries[path])
        for path, data in read_checked_out(repo, entries).items()
    ]
    folder, entry = posixpath.split(posixpath.join(shift, skill.file(ENTRY)))
    return Export(skill.name, folder, tuple(files), entry, skill.kind)


def _without_case_lists(context: Tree) -> dict[str, Entry]:
    """A context has no `evals/`, but another skill in it may keep cases beside its SKILL.md."""
    files = context.files()
    folders = [folder for path in files if (folder := folder_of(path, ENTRY)) is not None]
    lists = {posixpath.join(folder, name) for folder in folders for name in _CASE_LISTS}
    return {path: entry for path, entry in files.items() if path not in lists}


def reference_warnings(*exports: Export) -> list[str]:
    missing = dict.fromkeys(path for each in exports for path in _unresolved_references(each))
    if not missing:
        return []
    return [
        f"{exports[0].entry} refers to files that runs will not have: {some(list(missing))}. "
        "Seal paths outside the skill with --context."
    ]


def _unresolved_references(exported: Export) -> list[str]:
    """Files that SKILL.md points to and that a run will not find."""
    files = {file.path: file for file in exported.files}
    missing, root = [], posixpath.relpath(plugin_root(exported), exported.folder)
    for reference in dict.fromkeys(_references(files[exported.entry_path].data)):
        path = reference.replace("${CLAUDE_SKILL_DIR}", ".").replace("${CLAUDE_PLUGIN_ROOT}", root)
        if posixpath.normpath(f"{exported.folder}/{unquote(path)}") not in files:
            missing.append(reference)
    return missing


def _references(data: bytes) -> Iterator[str]:
    file = io.BytesIO(data)
    while lines := file.readlines(MEGABYTE):  # so that a huge file is never decoded whole
        text = b"".join(lines).decode(errors="replace")
        yield from _LINK.findall(text) + _PATH.findall(text)


def _file(path: str, data: bytes, entry: Entry) -> File:
    if entry.is_symlink:
        return File(path, data, "symlink")
    return File(path, data, "executable" if entry.is_executable else "plain")
