"""`seal --all`: adopting every skill that has cases, in one commit."""

from dataclasses import replace

from gitork.bakeoff.panel import Backends
from gitork.gate.seal import Sealing, name_what_is_added
from gitork.gate.seal_options import SealOptions
from gitork.ledger.records import Kind
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import require_no_operation_in_progress, require_not_ignored
from gitork.skills.batch import Batch, NothingToDo, require_original
from gitork.skills.committing import Committing
from gitork.skills.discovery import Catalog
from gitork.skills.layout import HOLDOUT, PRACTICE
from gitork.skills.publish import Change, publish
from gitork.skills.seal import working_tree
from gitork.skills.state import Branch, SkillState
from gitork.text import shell_word, some


def seal_all(repo: Repo, options: SealOptions, reason: str, committing: Committing) -> Batch:
    """A skill with only practice cases gets an open seal. One skill's error stops no other."""
    catalog = Catalog(repo)
    require_no_operation_in_progress(repo)
    batch = Batch(len(catalog.skills), "sealed")
    rewrites: dict[str, Entry] = {}
    warned: dict[str, list[str]] = {}  # the skills' names, by the warning
    backends = Backends()

    def changes_of(state: SkillState, working: Tree) -> list[Change]:
        skill = state.skill
        _require_wanted(state, working)
        require_original(state, working, catalog, "seal")
        sealing = Sealing(
            catalog,
            skill,
            options,
            reason.strip(),
            committing,
            is_one_of_all=True,
            backends=backends,
            rewrites=rewrites,
        )
        changes = sealing.changes(state.branch, working)
        for warning in sealing.warnings:
            warned.setdefault(warning, []).append(skill.name)
        if not changes:
            raise NothingToDo("is already sealed like this")
        return changes

    def plan(branch: Branch) -> list[Change]:
        batch.start_again()
        warned.clear()
        working = working_tree(repo, branch.tree, dict.fromkeys(catalog.skills))
        changes: list[Change] = []
        for skill in catalog.skills:
            with batch.accounting_for(skill):
                changes += changes_of(SkillState(branch, skill), working)
        name_what_is_added(repo, committing, changes)
        return changes

    published = publish(repo, plan, committing, rewrites.update)
    warnings = [f"warning: {some(names)}: {warning}" for warning, names in warned.items()]
    batch.published = replace(published, remarks=published.remarks + warnings)
    return batch


def _require_wanted(state: SkillState, working: Tree) -> None:
    skill, name = state.skill, shell_word(state.skill.name)
    if state.pin:
        return
    files = [skill.file(HOLDOUT), skill.file(PRACTICE)]
    if not any(map(working.entry, files)):
        require_not_ignored(state.repo, files)
        fix = f"run `git ork cases draft {name}` or `git ork cases import {name} FILE`"
        raise NothingToDo("has no cases", fix)
    if any(record.kind == Kind.RETIRE for record in state.lineage):
        raise NothingToDo("was retired", f"to gate it again, run `git ork seal {name} -m REASON`")
