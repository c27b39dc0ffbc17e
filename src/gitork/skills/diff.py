"""How two contents of one skill differ: those that a user names, or those of a record."""

import tempfile
from typing import NamedTuple

from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, Rule, Verdict
from gitork.repo.git import Repo, as_text
from gitork.repo.objects import Tree
from gitork.size_limits import MEGABYTE, SHOWN_PATCH_BYTES, TEXT_FILE_BYTES
from gitork.skills.content import in_place
from gitork.skills.context import InContext, context_of
from gitork.skills.context_edits import edit_on_disk
from gitork.skills.history import known_skill
from gitork.skills.sources import content_from
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import version_content

# git needs a hundred bytes for each line that it compares. It calls a larger file binary.
_WITHOUT_HUGE_FILES = ("-c", "core.bigFileThreshold=16m")


class ComparedTrees(NamedTuple):
    """The two sides of a diff."""

    old: Tree
    new: Tree

    def as_json(self, repo: Repo) -> dict[str, object]:
        changes = repo.fields("diff-tree", "-r", "-z", "--name-status", self.old.id, self.new.id)
        pairs = zip(changes[::2], changes[1::2], strict=True)
        return {
            "files": [{"path": path, "status": status} for status, path in pairs],
            "patch": _patch(repo, self.old, self.new, TEXT_FILE_BYTES),
        }


def patch_between(repo: Repo, old: Tree, new: Tree) -> str:
    """As much of the patch as a page can show."""
    return _patch(repo, old, new, SHOWN_PATCH_BYTES, *_WITHOUT_HUGE_FILES)


def _patch(repo: Repo, old: Tree, new: Tree, most_bytes: int, *settings: str) -> str:
    with tempfile.NamedTemporaryFile() as file:
        options = ("-r", "--patch", f"--output={file.name}")
        repo.run(*settings, "-c", "core.quotePath=false", "diff-tree", *options, old.id, new.id)
        data = file.read(most_bytes)
        if file.read(1):
            cut = f"\\ The patch is cut here, at the limit of {most_bytes // MEGABYTE} MB."
            data = data[: data.rfind(b"\n") + 1] + cut.encode()
    return as_text(data).rstrip("\n")


def patch_in_context(repo: Repo, old: InContext, new: InContext) -> str:
    """The changes to the content, and then those to the context."""
    pairs = [(old.content, new.content), (old.context, new.context)]
    return "\n".join(patch_between(repo, a, b) for a, b in pairs if a.id != b.id)


def patch_of(ledger: Ledger, record: Record, *, holdout_text: bool = False) -> str | None:
    """What the record changed or tried. None where this clone lacks a side, or must not show it."""
    if isinstance(record, Verdict):
        if record.rule is Rule.LEAK and not holdout_text:
            return None
        contents = [record.champion_content, record.graded_content]
        contexts = [record.ran_against.context, record.context]
    elif record.content and (before := ledger.get(record.replaces)) and before.content:
        contents = [before.content, record.content]
        contexts = [before.context, record.context]
    else:
        return ""
    objects = ledger.repo.objects
    # What a win graded differs from its version in the number, and so has another id.
    is_erased = any(each in ledger.erased for each in (record.content, *contents))
    if is_erased or not all(map(objects.has, contents)):
        return None
    if not all(context and objects.has(context) for context in contexts):
        contexts = [None, None]
    old, new = (
        InContext(objects.tree(content), objects.tree(context) if context else objects.tree())
        for content, context in zip(contents, contexts, strict=True)
    )
    return patch_in_context(ledger.repo, old, new)


def compared_trees(repo: Repo, name: str, old: str | None, new: str | None) -> ComparedTrees:
    """The two contents that `git ork diff` shows.

    Both lie at the skill's present path, so that a move does not show as a change. An edit to
    the champion is shown with any edit to its context.
    """
    branch = Branch.read(repo)
    state = SkillState(branch, known_skill(branch.ledger, name))
    if old:
        before = content_from(state, old)
    else:
        before = version_content(repo, state.current) if state.current else state.committed
    after = content_from(state, new) if new else state.working()
    if old or new or not state.current:
        return ComparedTrees(*(in_place(content, state.skill) for content in (before, after)))
    champion = InContext(before, context_of(state, state.current))
    edit = InContext(after, edit_on_disk(state).context)
    return ComparedTrees(champion.in_place(state.skill), edit.in_place(state.skill))
