"""Sealed skills whose committed text is not the one that their pin names."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from gitork.errors import FileError, NotFetched
from gitork.findings import Finding
from gitork.gate.committed_edits import committed_edit, last_verdict_on
from gitork.gate.wins import may_be_no_worse
from gitork.ledger.records import Decision, Kind, Record, Verdict
from gitork.repo.git import pathspec
from gitork.repo.objects import Tree
from gitork.skills.content import differs, require_self_contained
from gitork.skills.context import InContext, context_id, context_in, context_of, differing
from gitork.skills.fitness import require_fit_for_a_version
from gitork.skills.layout import ENTRY, PIN, Skill
from gitork.skills.state import SkillState
from gitork.text import shell_word, some

_STANDINGS = {
    Decision.REJECTED: "was rejected",
    Decision.INCONCLUSIVE: "has only an inconclusive verdict",
    Decision.PROMOTED: "passed, but is not pinned yet",
}


@dataclass(frozen=True, eq=False)
class UnpinnedEdit:
    """A committed edit to a sealed skill or to its context, with what the ledger says of it."""

    state: SkillState
    text: InContext
    verdict: Verdict | None

    @property
    def skill(self) -> Skill:
        return self.state.skill

    @property
    def has_passed(self) -> bool:
        is_promoted = self.verdict and self.verdict.decision is Decision.PROMOTED
        return bool(is_promoted) and not self.defect

    @property
    def only_failed_to_win(self) -> bool:
        """Whether a plain promotion rejected it, and it may yet pass as no worse."""
        return self.verdict is not None and may_be_no_worse(self.verdict, self.state.lineage)

    @cached_property
    def defect(self) -> FileError | None:
        """What keeps it from becoming a version, even as a waiver."""
        try:
            require_self_contained(self.text.content, self.skill)
            require_fit_for_a_version(self.state, self.text.content)
        except FileError as error:
            return error
        return None

    def as_waiver(self, reason: str) -> Record:
        """The record that lets exactly this edit in. It makes no version."""
        return Record(
            kind=Kind.APPROVAL,
            skill=self.skill.name,
            path=self.skill.path,
            reason=reason,
            content=self.text.content.id,
            context=context_id(self.text.context, self.state.seal),
            seal=self._champion.seal,
            waiver=True,
        )

    def finding(self) -> Finding:
        skill, name = self.skill, shell_word(self.skill.name)
        if not self.text.content.entry(ENTRY):
            entry = skill.single_file or skill.file(ENTRY)
            fix = (
                f"`{self._rollback()}` puts it back; "
                f"`git ork retire {name} -m REASON` stops gating it"
            )
            return Finding("content", f"{entry}: is missing, but is sealed", fix, skill.name, entry)
        champion, path = f"v{self._champion.version}, its champion,", skill.file(ENTRY)
        standing = _STANDINGS[self.verdict.decision] if self.verdict else "has no verdict"
        waiving = f"`git ork release {name} -m REASON` waives it"
        if differs(self.text.content, self._champion.content):
            problem = f"differs from {champion} and {standing}"
            gating = (
                f"`git ork promote {name}` gates the edit, with --no-worse if it need not be better"
            )
            fixes = [gating, waiving, f"`{self._rollback()}` drops it"]
        else:
            changed = self._changed_context()
            path = changed[0] if changed else path
            files = some(changed) or "a context"
            problem = f"reads {files}, which changed after {champion} and {standing}"
            gating = (
                f"`git ork promote {name} --no-worse` gates the edit, "
                "or `--all` for every skill that reads it"
            )
            fixes = [gating, waiving, *self._restoring(changed)]
        if self.has_passed:
            fixes = [
                f"`git ork promote {name} --no-worse` brings the pin up to date, with no calls",
                "`git ork promote --all --no-worse` also takes every other skill that is edited",
            ]
        elif self.defect:
            mend = self.defect.fix or "mend that"
            fix = f"{mend}; or `{self._rollback()}` drops the edit"
            message = f"{skill.shown_path}: {problem}. {self.defect.message}"
            return Finding("content", message, fix, skill.name, self.defect.path, self.defect.line)
        elif self.verdict and self.verdict.decision is Decision.REJECTED:
            fixes.remove(gating)
            if self.only_failed_to_win:
                fixes.insert(0, f"`git ork promote {name} --no-worse` tries it as no worse")
        message = f"{skill.shown_path}: {problem}"
        return Finding("content", message, "; ".join(fixes), skill.name, path)

    @property
    def _champion(self) -> Record:
        return self.state.lineage[0]

    def _rollback(self) -> str:
        champion = self._champion
        # Two people may have made the same number, and then only the record names the champion.
        numbers = [record.version for record in self.state.versions.minted]
        named = champion.version if numbers.count(champion.version) <= 1 else champion.short_id
        return f"git ork rollback {shell_word(self.skill.name)} {named}"

    def _changed_context(self) -> list[str]:
        with suppress(NotFetched):
            return differing(context_of(self.state, self._champion), self.text.context)
        return []

    def _restoring(self, changed: list[str]) -> list[str]:
        """How to put shared files back, if the commit that pinned the champion has them."""
        repo, pin = self.state.repo, pathspec(self.skill.file(PIN))
        if not (changed and (pinned := repo.text("log", "-1", "--format=%H", "--", pin))):
            return []
        then = context_in(repo.objects.tree(pinned), self.skill, self.state.seal)
        if then.id != context_of(self.state, self._champion).id:
            return []
        paths = " ".join(shell_word(repo.as_typed(path)) for path in changed)
        restore = f"git restore --source={pinned[:12]} -SW -- {paths}"
        return [f"`{restore} && git commit -m 'Undo an edit that was not gated'` drops it"]


def unpinned_edit(state: SkillState, before: Tree | None = None) -> UnpinnedEdit | None:
    """A champion whose record names no context is held only to what has changed since `before`."""
    if not (state.pin and state.current):
        return None
    if not (state.current.context or differs(state.committed, state.pin.content)):
        now, then = (
            context_in(tree, state.skill, state.seal).id
            for tree in (state.branch.tree, state.branch.tree if before is None else before)
        )
        if now == then:
            return None
    text = committed_edit(state)
    return UnpinnedEdit(state, text, last_verdict_on(state, text)) if text else None
