"""The base of a pull request, and what the pull request brings to it."""

from dataclasses import dataclass, replace

from gitork.errors import FileError, OrkError
from gitork.findings import Finding
from gitork.repo.git import Repo
from gitork.repo.merges import merged_tree
from gitork.repo.objects import Tree
from gitork.repo.refs import merge_base, resolve
from gitork.skills.content import differs
from gitork.skills.context import committed_context, context_in
from gitork.skills.layout import PIN, SEAL, Skill
from gitork.skills.state import Branch, SkillState
from gitork.text import shell_word


@dataclass(frozen=True)
class Base:
    """The revision that HEAD is to be merged into."""

    name: str  # as the user gave it
    commit: str
    start: str  # the commit that HEAD's changes are measured from
    before: Tree  # that commit's
    merged: Branch  # HEAD with the tree that a merge would give; if they conflict, with its own
    has_head: bool  # then there is no pull request, and all that is wrong counts

    @classmethod
    def of(cls, branch: Branch, name: str) -> "Base":
        repo, head = branch.repo, branch.head.commit
        commit = _commit_of(repo, name)
        start = merge_base(repo, commit, head) or commit
        has_head = start == head
        is_behind = start != commit and not has_head
        if is_behind and (merged := merged_tree(repo, commit, head)) is not None:
            branch, start = replace(branch, tree=merged), commit
        return cls(name, commit, start, repo.objects.tree(start), branch, has_head)

    def is_edited(self, skill: Skill) -> bool:
        """Whether the pull request changes this sealed skill's text, its context or its pin."""
        if self.has_head or self.changes(skill.file(PIN), skill.file(SEAL)):
            return True
        state = SkillState(self.merged, skill)
        try:
            if differs(state.committed, state.content_in(self.before).id):
                return True
            return committed_context(state).id != context_in(self.before, skill, state.seal).id
        except FileError:  # its lock is damaged, and was so on the base
            return self.changes(*skill.places)

    def already_had(self, finding: Finding, skills: list[Skill]) -> bool:
        """Whether a fault in a seal, a pin or its records was there before the pull request."""
        if finding.check not in ("seal", "pin", "record", "signature"):
            return False
        named = [skill for skill in skills if skill.name == finding.skill]
        if not named or (finding.path and self.changes(finding.path)):
            return False
        return not any(map(self.is_edited, named))

    def with_merge_first(self, finding: Finding, skills: list[Skill]) -> Finding:
        """A fix acts on HEAD's files, so it must wait for a merge that would change them."""
        repo, merged = self.merged.repo, self.merged.tree
        own = repo.objects.tree(self.merged.head.commit)
        paths = [place for each in skills if each.name == finding.skill for place in each.places]
        paths += filter(None, [finding.path])
        is_in_files = finding.check in ("seal", "pin", "content", "lineage")
        if not is_in_files or all(own.entry(path) == merged.entry(path) for path in paths):
            return finding
        base = shell_word(self.name if resolve(repo, self.name) else f"origin/{self.name}")
        return finding._replace(
            fix=f"run `git merge {base}` first. Then {finding.fix or 'mend it'}"
        )

    def changes(self, *paths: str) -> bool:
        """Whether the pull request changes anything at or under these paths."""
        return any(self.before.entry(path) != self.merged.tree.entry(path) for path in paths)


def _commit_of(repo: Repo, base: str) -> str:
    commit = resolve(repo, f"{base}^{{commit}}") or resolve(repo, f"origin/{base}^{{commit}}")
    if not commit:
        raise OrkError(f"the base {base} is not in this clone", "pass --fetch")
    return commit
