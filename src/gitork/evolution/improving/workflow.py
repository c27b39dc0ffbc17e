"""Improving a skill: search on the practice cases, confirm on fresh runs, write the work tree."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from gitork.backends.protocol import NO_MODEL, Reply
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.cache import CallCache
from gitork.bakeoff.calls import Caller, Halted
from gitork.bakeoff.cost import expect_costs, mean_call_cost
from gitork.bakeoff.panel import Backends, Role, open_drafter, require_neutral, routes_of
from gitork.bakeoff.permissions import tool_warnings
from gitork.bakeoff.pool import Work
from gitork.bakeoff.run import BakeOff
from gitork.errors import OrkError
from gitork.evolution.evolve import SkillEditor
from gitork.evolution.improving.drafts import SearchDrafts
from gitork.evolution.improving.material import ENOUGH_CASES, Material
from gitork.evolution.improving.result import (
    Finding,
    Improved,
    ImprovementPlan,
    KeptEdit,
    MendedFailure,
)
from gitork.evolution.improving.runs import SearchRuns
from gitork.gate.compare import comparison_of
from gitork.gate.on_disk import SkillOnDisk
from gitork.ledger.records import Decision
from gitork.reading.json import digest
from gitork.repo.objects import Tree
from gitork.repo.worktree import write_unstaged
from gitork.rule.scores import Ruling
from gitork.search import confirmation
from gitork.search.edits import Edit, Files
from gitork.search.loop import search
from gitork.search.needs import Found, Mended, RunsWanted
from gitork.skills.backups import back_up
from gitork.skills.content import files_in_place, in_place
from gitork.skills.context import InContext
from gitork.skills.diff import patch_in_context
from gitork.skills.repo_state import RepoState
from gitork.skills.seal import require_intact
from gitork.skills.untracked import left_out_of
from gitork.text import count, shell_word

DEFAULT_RUNS = 300


@dataclass(frozen=True)
class ImproveOptions:
    """What to search for, and with what."""

    runs: int = DEFAULT_RUNS  # the search's budget
    shrink: bool = False
    drafter: str | None = None
    fresh: bool = False  # whether to pass over cached runs and drafts
    memory: Path | None = None  # the folder that holds the lessons
    to_promote: bool = False  # whether the result is to be tried on the holdout


class Stage(NamedTuple):
    """How far the search or the confirmation is, in runs."""

    name: str
    done: int
    total: int


class Improvement:
    """An `improve`, with everything checked that can be before a call is made."""

    def __init__(
        self,
        repo_state: RepoState,
        wanted: str,
        options: ImproveOptions,
        backends: Backends,
        budget: Budget,
    ) -> None:
        on_disk = SkillOnDisk(repo_state, wanted)
        self._repo, self._state, self.skill = on_disk.repo, on_disk.state, on_disk.skill
        self._tree = on_disk.tree
        if options.to_promote:
            self._require_sealed()
        self._options, self.material = options, Material(on_disk)
        material = self.material
        cases_run = sum(case.is_run for case in material.practice.cases)
        # To a few cases, nearly all of a skill looks needless.
        self._prunes = options.shrink or cases_run >= ENOUGH_CASES
        if options.shrink and not cases_run:
            problem = "no practice case runs the skill, so none can show what text it needs"
            raise OrkError(problem, material.how_to_get_cases)
        drafter = None if options.shrink else self._drafter(backends)
        conditions = on_disk.conditions(material.practice, backends, budget, fresh=options.fresh)
        self._conditions, self._runs = conditions, SearchRuns(conditions, material, options.runs)
        self._before = conditions.side("work tree", material.content, context=material.context)
        expect_costs(conditions, (self._before, self._before))
        self._evidence: list[str] = []
        self._drafts: SearchDrafts | None = None
        since = conditions.started_at if options.fresh else 0.0
        self._cache = CallCache.read(self._repo, digest(["drafts", material.content.id]), since)
        if drafter:
            self._evidence = SkillEditor(self._repo, wanted, options.memory).evidence()
            self._drafts = SearchDrafts(drafter, budget, self._cache, material, self._evidence)
        self._require_neutral()
        self.on_progress: Callable[[Stage], None] = lambda _: None

    def run(self) -> Work[Improved]:
        name = self._name_of_search()
        try:
            found = yield from self._search()
        except (Halted, KeyboardInterrupt) as stop:
            return self._stopped(was_interrupted=isinstance(stop, KeyboardInterrupt))
        if found.files == self.material.files:
            return self._ended("nothing found", self._why_nothing(found), found)
        content = self.material.content_with(found.files)
        ruling, result = yield from self._confirm(found, content, name)
        if not ruling:
            return result
        if ruling.decision is not Decision.PROMOTED:
            return replace(result, finding="not confirmed", reason=confirmation.why_not(ruling))
        return self._write(result, content)

    @property
    def callers(self) -> list[Caller]:
        return [each.caller for each in (self._runs, self._drafts) if each]

    @property
    def roles(self) -> list[Role]:
        return [role for caller in self.callers for role in caller.roles]

    @property
    def is_sealed(self) -> bool:
        return self._state.pin is not None

    @property
    def has_few_cases(self) -> bool:
        return len(self.material.practice.cases) < ENOUGH_CASES

    @property
    def warnings(self) -> list[str]:
        material = self.material
        warnings = [
            *(f"skipped {fault}" for fault in material.skipped),
            *left_out_of(self._repo, self.skill, None),
            *self._conditions.warnings(self._before),
            *tool_warnings(self._conditions.case_set),
        ]
        if material.held_out:
            warnings.append(
                f"left out {count(material.held_out, 'case')} that the holdout has too, or nearly"
            )
        if self._evidence:
            warnings.append("the drafter is sent what use has shown; --dry-run prints that")
        if self.has_few_cases:
            cases = count(len(material.practice.cases), "practice case")
            warnings.append(
                f"what is found on {cases} may not hold on others. "
                f"For more: {material.how_to_get_cases}"
            )
        return warnings

    def _require_sealed(self) -> None:
        """For a result that is to be promoted, so that it is not searched for in vain."""
        if not self.is_sealed:
            fix = f"run `git ork seal {shell_word(self.skill.name)}` first, or leave out --promote"
            raise OrkError(f"{self.skill.name} has no seal to be promoted under", fix)
        require_intact(self._tree, self.skill)

    def plan(self) -> ImprovementPlan:
        panel, practice = self._conditions.panel, self.material.practice
        cases, shrink = practice.cases, self._options.shrink
        return ImprovementPlan(
            skill=self.skill.name,
            shrink=shrink,
            takes_text_out=self._prunes,
            cases=len(cases),
            budget=self._options.runs,
            confirmation_runs=confirmation.most_runs(len(cases), practice.policy, shrink=shrink),
            calls_per_run=fmean(
                case.is_run + case.is_judged + (case.should_trigger is not None) for case in cases
            ),
            runner=panel.runner.backend.label,
            judge=panel.judge.backend.label if panel.judge else None,
            drafter=self._drafts.role.backend.label if self._drafts else None,
            evidence=self._evidence,
            cost_per_call=mean_call_cost(self._conditions),
            routes=routes_of(self.roles),
        )

    def _name_of_search(self) -> str:
        """The same for a search that resumes, and new with --fresh. It names the confirmation."""
        if not (began := self._cache.get("began")):
            self._cache.put("began", began := Reply(str(self._conditions.started_at), NO_MODEL))
        return began.text

    def _search(self) -> Work[Found]:
        """Answers the search's needs until it ends."""
        material, drafts, budget = self.material, self._drafts, self._options.runs
        searching = search(
            material.files,
            len(material.practice.cases),
            budget,
            mends=drafts is not None,
            prunes=self._prunes,
            is_allowed=lambda edit: not drafts or drafts.is_allowed(edit),
        )
        self._runs.on_progress = lambda done: self.on_progress(Stage("searching", done, budget))
        answer: object = None
        while True:
            try:
                need = searching.send(answer)
            except StopIteration as finished:
                found: Found = finished.value
                return found
            if isinstance(need, RunsWanted):
                answer = yield from self._runs.make(need)
            elif drafts:
                answer = yield from drafts.make(need)

    def _confirm(
        self, found: Found, content: Tree, name: str
    ) -> Work[tuple[Ruling | None, Improved]]:
        """Runs the result beside the work tree. No run of the search counts."""
        material, practice = self.material, self.material.practice
        before = self._conditions.side("work tree", material.content, name, material.context)
        after = self._conditions.side("the result", content, name, material.context)
        bake_off = BakeOff(self._conditions, before, after)
        bake_off.on_progress = lambda now: self.on_progress(
            Stage("confirming", now.done, now.total)
        )
        rule = confirmation.confirm_no_worse if self._options.shrink else confirmation.confirm_gain
        ruling = yield from bake_off.run(partial(rule, len(practice.cases), practice.policy))
        sides = (InContext(each, material.context) for each in (material.content, content))
        patch = patch_in_context(self._repo, *sides)
        scores, runs = (
            (ruling.paired.cases, ruling.paired.runs) if ruling else (None, bake_off.runs)
        )
        compared = comparison_of(bake_off, scores, runs or 1, patch, material.skipped)
        result = self._ended("incomplete", compared.reason, found)
        return ruling, replace(
            result,
            confirmation=compared,
            interrupted=compared.interrupted,
            needs_mending=compared.needs_mending,
            failures=result.failures + compared.failures,
        )

    def _write(self, result: Improved, content: Tree) -> Improved:
        """Writes the files that differ. It builds on an uncommitted edit, and backs that up."""
        repo, skill, objects = self._repo, self.skill, self._repo.objects
        before, now = in_place(self.material.content, skill), in_place(self._state.working(), skill)
        after = files_in_place(content, skill)
        files = {path: entry for path, entry in after.items() if entry != before.entry(path)}
        if any(now.entry(path) != before.entry(path) for path in files):
            restore = back_up(repo, objects.tree().edited(files), "an improvement")
            reason = "It was confirmed, but the skill has been edited since the search began."
            return replace(result, finding="not written", reason=reason, restore=restore)
        committed = self._state.branch.tree
        own = {path: now.entry(path) for path in files if now.entry(path) != committed.entry(path)}
        if own:
            restore = back_up(repo, objects.tree().edited(own), "the skill before improve")
            result = replace(result, restore=restore)
        write_unstaged(repo, files)
        if self._options.shrink:
            reason = "On fresh runs of the practice cases it is no worse."
            return replace(result, finding="shrunk", reason=reason, written=sorted(files))
        reason = "On fresh runs of the practice cases it is better, beyond run-to-run noise."
        return replace(result, finding="improved", reason=reason, written=sorted(files))

    def _drafter(self, backends: Backends) -> Role:
        if drafter := open_drafter(self._repo, self._options.drafter, backends.runner):
            return drafter
        fix = "name a model with --drafter or `git config ork.drafter claude`; --shrink needs none"
        raise OrkError("there is no drafter to write edits", fix)

    def _require_neutral(self) -> None:
        """No backend may name a file that is edited, since every draft would get that one."""
        material = self.material
        edited = material.content_with({path: f"{text}\n" for path, text in material.files.items()})
        sides = (InContext(each, material.context) for each in (material.content, edited))
        require_neutral(self._conditions.panel, self._state, *sides)

    def _why_nothing(self, found: Found) -> str:
        if found.why_stopped:
            return found.why_stopped
        if self._options.shrink:
            return "No text was shown to be needless."
        if not found.drafts:
            return "No requirement was seen to keep failing."
        return "No edit was seen to mend a failure."

    def _stopped(self, *, was_interrupted: bool) -> Improved:
        reasons = [caller.halt_reason for caller in self.callers if caller.halt_reason]
        reason = "It was interrupted." if was_interrupted else reasons[0]
        needs_mending = any(
            each.has_given_up or each.caller.needs_mending
            for each in (self._runs, self._drafts)
            if each
        )
        result = self._ended("incomplete", reason)
        return replace(result, interrupted=was_interrupted, needs_mending=needs_mending)

    def _ended(self, finding: Finding, reason: str, found: Found | None = None) -> Improved:
        drafts, files = self._drafts, self.material.files
        return Improved(
            skill=self.skill.name,
            finding=finding,
            reason=reason,
            cases=len(self.material.practice.cases),
            budget=self._options.runs,
            runs=self._runs.made,
            usage=self._runs.caller.totals,
            drafter_usage=drafts.caller.totals if drafts else None,
            drafts=found.drafts if found else 0,
            edits_tried=found.edits_tried if found else 0,
            edits_dropped=dict(drafts.dropped) if drafts else {},
            kept=[self._described(*each) for each in found.kept.items()] if found else [],
            bytes_before=_size(files),
            bytes_after=_size(found.files if found else files),
            failures=[*(drafts.failures if drafts else ()), *self._runs.failures],
        )

    def _described(self, edit: Edit, mended: Mended | None) -> KeptEdit:
        failure = None
        if mended:
            case, requirement, reason, _ = mended.failure
            case_id = self.material.practice.cases[case].id
            failure = MendedFailure(case_id, requirement, reason, mended.without, mended.with_it)
        return KeptEdit(self.skill.file(edit.path), edit.old, edit.new, failure)


def _size(files: Files) -> int:
    return sum(len(text.encode()) for text in files.values())
