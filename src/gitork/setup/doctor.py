"""What is amiss in this clone, each with the command that mends it. It calls no model."""

import fnmatch
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property

from gitork.audit.pin_conflicts import pin_conflicts
from gitork.audit.unpinned import unpinned_edit
from gitork.backends.declarations import SHELL
from gitork.bakeoff.command_checks import command_checks_in
from gitork.bakeoff.declared_needs import admit_needs, for_runner
from gitork.bakeoff.export import export
from gitork.bakeoff.panel import Backends, Panel, open_panel, routes_of
from gitork.bakeoff.sandboxes import Mode, Sandboxes
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.errors import FileError, OrkError
from gitork.evolution.named_patterns import named_patterns
from gitork.evolution.settings import Thresholds
from gitork.findings import Finding
from gitork.ledger.index import count_new
from gitork.ledger.read import Ledger, fetched_tips
from gitork.ledger.records import Decision, Recheck, Verdict
from gitork.ledger.sources import is_trusted, synced_ref
from gitork.ref_names import DRAFTS, LEDGER_REF
from gitork.repo.commits import identity
from gitork.repo.git import Repo
from gitork.repo.refs import resolve
from gitork.repo.remotes import default_remote, main_remote, push_targets, remote_names
from gitork.repo.settings import ENABLING_KEY, shared_settings, user_settings
from gitork.repo.worktree import staged_files
from gitork.setup.hook_files import Hook, hooks_of
from gitork.setup.init import has_setting, run_by_manager, wanted_settings
from gitork.setup.lefthook import Lefthook, runs_through_lefthook
from gitork.skills.context import committed_context
from gitork.skills.discovery import Catalog
from gitork.skills.layout import PIN, Skill
from gitork.skills.seal import Seal, seal_faults, working_tree
from gitork.skills.state import Branch, SkillState
from gitork.sync.integrity import rewound_here, untagged
from gitork.sync.last_sync import LastSync
from gitork.text import count, shell_word
from gitork.usage.checkout import checkout_of
from gitork.usage.claude_settings import SETTINGS, has_outdated_hooks, lacks_shell_guard
from gitork.usage.faults import FAULT_LOG, read_faults
from gitork.usage.store import open_store

_MOST_FAULTS = 5
_INIT = "run `git ork init`"

Problem = tuple[str, str | None]  # what is wrong, and what mends it


class _Clone:
    """What several checks need of the clone, each part read once."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.repo)

    @cached_property
    def branch(self) -> Branch:
        return Branch.read(self.repo)

    @cached_property
    def sealed(self) -> list[SkillState]:
        return [SkillState(self.branch, skill) for skill in self.catalog.sealed]

    @cached_property
    def committed_faults(self) -> dict[Skill, list[FileError]]:
        return {each.skill: seal_faults(self.branch.tree, each.skill) for each in self.sealed}

    @cached_property
    def holdouts(self) -> list[tuple[SkillState, CaseSet]]:
        """Those whose seals are intact."""
        return [
            (each, load_holdout(self.repo, self.branch.tree, each.skill, each.seal))
            for each in self.sealed
            if each.seal and not self.committed_faults[each.skill]
        ]


def examine(repo: Repo) -> dict[str, list[Finding]]:
    """By the name of the check. One that cannot run says so, and the others go on."""
    results: dict[str, list[Finding]] = {}
    clone = _Clone(repo)
    for name, check in CHECKS.items():
        findings = results[name] = []
        try:
            for message, fix in check(clone):
                findings.append(Finding(name, message, fix))
        except OrkError as error:
            findings.append(Finding.of(name, error))
    return results


def usual_routes(repo: Repo) -> dict[str, str]:
    """Where calls go when no option or seal names a model. The backend check says why none can."""
    for with_judge in (True, False):
        with suppress(OrkError):
            return routes_of(open_panel(repo, Backends(), with_judge=with_judge).roles)
    return {}


def _identity(clone: _Clone) -> Iterator[Problem]:
    identity(clone.repo)
    yield from ()


def _backend(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    if not (clone.sealed or user_settings(repo).get("ork.runner")):
        return
    holdouts, backends = clone.holdouts, Backends()

    @cache
    def panel_for(runner_model: str | None, judge_model: str | None, with_judge: bool) -> Panel:
        seal = Seal(runner_model=runner_model, judge_model=judge_model)
        return open_panel(repo, backends, with_judge=with_judge, seal=seal)

    # What would stop every skill is said once.
    plain = [h for _, h in holdouts if not (h.seal.runner_model or h.seal.judge_model)]
    if plain or not holdouts:
        panel_for(None, None, any(holdout.needs_judge for holdout in plain))
    for state, holdout in holdouts:
        try:
            seal = holdout.seal
            panel = panel_for(seal.runner_model, seal.judge_model, holdout.needs_judge)
            cases = for_runner(holdout, panel.runner.backend)
            runner = panel.permissions.grant(state.skill, cases, panel.runner.backend).runner
            committed = export(repo, state.skill, state.committed, committed_context(state))
            admit_needs(state, cases, runner, "skill", committed)
        except OrkError as error:
            yield f"{state.skill.name}: {error.message}", error.fix


def _sandbox(clone: _Clone) -> Iterator[Problem]:
    """That none works is a problem only where something would run in it."""
    sandboxes = Sandboxes(clone.repo)
    is_wanted = sandboxes.mode is Mode.REQUIRED or any(
        SHELL in holdout.tools or command_checks_in(holdout.cases) for _, holdout in clone.holdouts
    )
    if is_wanted and sandboxes.mode is not Mode.OFF:
        found = sandboxes.proven(has_network=False)
        if isinstance(found, OrkError):
            without = "To do without, run `git config ork.sandbox off`"
            yield found.message, f"{found.fix}. {without}"


def _hooks(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    folder = user_settings(repo).get(ENABLING_KEY.lower())
    hooks, lefthook = hooks_of(repo), Lefthook(repo, repo.root)
    yield from dict.fromkeys(filter(None, (_hook_problem(repo, hook, folder) for hook in hooks)))
    if lefthook.is_used and not lefthook.is_installed:
        yield "lefthook will drop gitork when it next writes the hooks", _INIT
    elif lefthook.is_used and not lefthook.is_up_to_date(hooks):
        yield "the script that lefthook loads for gitork is out of date", _INIT
    if has_outdated_hooks(repo):
        yield f"the Claude Code hooks in {SETTINGS} fail for teammates without gitork", _INIT
    elif lacks_shell_guard(repo):
        yield f"the Claude Code hooks in {SETTINGS} let shell commands read holdouts", _INIT
    if folder and not (shutil.which("git-ork") or shutil.which("git-ork", path=folder)):
        yield "the hooks cannot find git-ork", _INIT


def _hook_problem(repo: Repo, hook: Hook, folder: str | None) -> Problem | None:
    # Only the pre-commit framework, which brings its own gitork, does without the folder.
    if run_by_manager(repo, hook) and (folder or not runs_through_lefthook(hook)):
        return None
    if not (hook.is_installed and folder):
        return f"the {hook.name} hook is not installed", _INIT
    if not hook.is_up_to_date:
        return f"the {hook.name} hook is from another version of gitork", _INIT
    return None


def _refspecs(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    for key, value in wanted_settings(repo):
        if not has_setting(repo, key, value):
            yield f"{key} lacks {value}", _INIT
    settings = user_settings(repo)
    for key in (
        f"remote.{name}.{verb}" for name in remote_names(repo) for verb in ("fetch", "push")
    ):
        for refspec in settings.all(key):
            overwrites = key.endswith("fetch") or refspec.startswith("+")
            if overwrites and fnmatch.fnmatchcase(
                LEDGER_REF, refspec.lstrip("+").rpartition(":")[2]
            ):
                setting = f"{shell_word(key)} {shell_word(refspec)}"
                fix = f"run `git config --fixed-value --unset {setting}`"
                yield f"{key} = {refspec} can overwrite the ledger", fix


def _ledger(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    ledger = Ledger(repo)
    for finding in rewound_here(ledger):
        yield finding.message, finding.fix
    fetched = fetched_tips(repo)
    remote, sync = default_remote(repo), "run `git ork sync`"
    if remote and not is_trusted(repo, remote):  # as on the branch of a contributor's fork
        remote = main_remote(repo) or remote
        sync = f"run `git ork sync {shell_word(remote)}`"
    if target := remote and push_targets(repo, remote)[0]:
        shared = filter(None, [resolve(repo, synced_ref(repo, target)), *fetched])
        if unsent := count_new(repo, ledger.tips, beyond=shared):
            yield f"{count(unsent, 'record')} not sent to {remote}", sync
    unknown = sum(each.pin.record not in ledger for each in clone.sealed if each.pin)
    if missing := max(unknown, count_new(repo, fetched, beyond=ledger.tips)):
        fix = f"{sync}; if one is still missing, `git ork verify --fetch` says what to do"
        yield f"{count(missing, 'record')} from other clones not taken in", fix
    if pruned := len(untagged(ledger) - set(LastSync.read(repo, target).without_content)):
        yield f"{count(pruned, 'version tag')} missing", sync


def _unfinished_work(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    conflicts = pin_conflicts(repo)
    for finding in conflicts:
        yield finding.message, finding.fix
    if conflicts or not resolve(repo, "HEAD"):
        return
    branch, skills = clone.branch, clone.catalog.skills
    sealed = {each.skill: each for each in clone.sealed}
    staged = staged_files(repo, [skill.file(PIN) for skill in skills])
    for skill in skills:
        if staged.get(skill.file(PIN)) != branch.tree.entry(skill.file(PIN)):
            yield f"a change to {skill.name}'s pin is staged but not committed", "run `git commit`"
        elif skill in sealed:
            yield from _unapplied_verdict(sealed[skill])


def _unapplied_verdict(state: SkillState) -> Iterator[Problem]:
    name = state.skill.name
    with suppress(OrkError):  # the checks of the ledger and the seals report it
        if (edit := unpinned_edit(state)) and edit.has_passed:
            fix = edit.finding().fix or ""
            yield f"the committed edit to {name} has passed, but its pin lags", fix
            return
    last = next(
        (each for each in state.ledger.records(name) if not isinstance(each, Recheck)), None
    )
    if not isinstance(last, Verdict) or last.version or last.decision is Decision.REJECTED:
        return
    # Only the clone that held it has its draft. Any other may be CI's, on an open pull request.
    if resolve(state.repo, f"{DRAFTS}/{last.id}"):
        is_unfinished = last.decision is Decision.INCONCLUSIVE
        what = "is unfinished" if is_unfinished else "was won but not applied"
        option = " --no-worse" if last.no_worse else ""
        fix = f"run `git ork promote {shell_word(name)}{option}`"
        yield f"the last bake-off of {name} {what}", fix


def _seals(clone: _Clone) -> Iterator[Problem]:
    if not (seals := {each.skill: each.seal for each in clone.sealed}):
        return
    working = working_tree(clone.repo, clone.branch.tree, seals)
    for skill, faults in clone.committed_faults.items():
        for fault in faults or seal_faults(working, skill):
            yield fault.message, fault.fix


def _usage(clone: _Clone) -> Iterator[Problem]:
    repo = clone.repo
    checkout = checkout_of(repo)
    if faults := read_faults(checkout):
        for fault in faults[-_MOST_FAULTS:]:
            yield f"a hook failed at {fault}", None
        log = checkout.state_file(FAULT_LOG)
        yield f"{count(len(faults), 'fault')} logged", f"read, then `rm {shell_word(log)}`"
    with open_store(checkout, create=False):
        settings = shared_settings(repo)
        Thresholds.read(settings)
        named_patterns(settings)


CHECKS: dict[str, Callable[[_Clone], Iterator[Problem]]] = {
    "identity": _identity,
    "backend": _backend,
    "sandbox": _sandbox,
    "hooks": _hooks,
    "refspecs": _refspecs,
    "ledger": _ledger,
    "seals": _seals,
    "unfinished work": _unfinished_work,
    "usage": _usage,
}
