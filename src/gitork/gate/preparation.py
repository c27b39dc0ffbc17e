"""Setting up a contest: everything that can be checked before a call is made."""

from gitork.errors import OrkError
from gitork.formats import digest
from gitork.gate.bakeoff import BakeOff
from gitork.gate.calls import Limits
from gitork.gate.command_checks import program_hashes
from gitork.gate.contest import Contest
from gitork.gate.export import context_in, unresolved_references
from gitork.gate.footprint import size_of
from gitork.gate.holdout import load_holdout
from gitork.gate.leak import find_leak
from gitork.gate.panel import Backends, expect_latest_models, open_panel, require_neutral
from gitork.gate.seal import require_intact, working_tree
from gitork.gate.stage import Stage
from gitork.gate.trials import Examiner, Panel, Side
from gitork.repo.commits import identity
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.content import masked, require_self_contained
from gitork.skills.discovery import Catalog
from gitork.skills.layout import HOLDOUT
from gitork.skills.publish import content_change
from gitork.skills.release import require_own_name
from gitork.skills.sources import content_from
from gitork.skills.standing import Branch, Standing
from gitork.skills.versions import version_content
from gitork.text import shell_word, some


class NoChange(OrkError):
    pass


def prepare(
    repo: Repo,
    name: str,
    source: str | Tree | None,
    backends: Backends,
    limits: Limits,
    *,
    no_worse: bool = False,
) -> Contest:
    catalog = Catalog(repo)
    standing = Standing(Branch.read(repo), catalog.find(name))
    if standing.pin:
        require_own_name(standing, catalog)
    require_no_operation_in_progress(repo)
    identity(repo)  # a missing identity should show before the calls, not after them
    return prepare_for(standing, source, backends, limits, no_worse=no_worse)


def prepare_for(
    standing: Standing,
    source: str | Tree | None,
    backends: Backends,
    limits: Limits,
    *,
    no_worse: bool = False,
) -> Contest:
    branch, skill, repo = standing.branch, standing.skill, standing.branch.repo
    standing.require_in_place()
    require_intact(branch.tree, skill)
    working = working_tree(repo, branch.tree, {skill: standing.lock})
    require_intact(working, skill)
    if not (standing.pin and standing.lock and standing.current):
        first = "" if working.entry(skill.file(HOLDOUT)) else f"write {skill.file(HOLDOUT)} and "
        fix = f"{first}run `git ork seal {shell_word(skill.name)}`"
        raise OrkError(f"{skill.name} has no sealed holdout", fix)
    holdout = load_holdout(repo, branch.tree, skill, standing.lock)
    champion = version_content(repo, standing.current)
    if isinstance(source, Tree):
        challenger = source
    else:
        challenger = content_from(standing, source) if source else standing.content_in(working)
    replaceable = standing.committed if source else challenger
    require_self_contained(challenger, skill)
    if masked(challenger).id == masked(champion).id:
        what = source if isinstance(source, str) else skill.name
        raise NoChange(
            f"{what} does not differ from the champion, v{standing.pin.version}",
            "edit the skill, or name a draft with --from",
        )
    # Whatever would stop a win from being applied should stop it before it is paid for.
    content_change(standing, challenger, seen=replaceable)
    standing.versions.commit(standing.current)

    own_files = (repo.root / (skill.single_file or skill.path), champion)
    panel = open_panel(
        repo, backends, with_judge=holdout.needs_judge, own_files=own_files, lock=holdout.lock
    )
    expect_latest_models(panel, branch.ledger, skill)
    if no_worse:
        _require_a_possible_saving(standing, panel, champion, challenger)
    examiner = Examiner(holdout, panel)
    require_neutral(panel, standing, champion, challenger)
    context = context_in(branch.tree, skill, standing.lock)
    stage = Stage(repo, skill, context, standing.pin.seal)
    old, new = stage.side("champion", champion), stage.side("challenger", challenger)
    same_everywhere = [standing.pin.seal, context.id, masked(champion).id, masked(challenger).id]
    terms = [no_worse, program_hashes(holdout.cases)]
    return Contest(
        standing=standing,
        champion=standing.current,
        challenger=challenger,
        replaceable=replaceable,
        holdout=holdout,
        panel=panel,
        examiner=examiner,
        sides=(old, new),
        no_worse=no_worse,
        bake_off=BakeOff(examiner, old, new, limits),
        key=digest([*same_everywhere, terms, *(role.backend.fingerprint for role in panel.roles)]),
        leak=find_leak(holdout, new.export.files, known=old.export.files),
        warnings=reference_warnings(old, new) + _additions(standing, challenger),
    )


def _require_a_possible_saving(
    standing: Standing, panel: Panel, champion: Tree, challenger: Tree
) -> None:
    name = standing.skill.name
    if not (standing.lock and standing.lock.no_worse):
        fix = f"run `git ork seal {shell_word(name)} --allow-no-worse -m REASON`"
        raise OrkError(f"the seal of {name} does not allow --no-worse", fix)
    if size_of(challenger) >= size_of(champion) and not panel.runner.is_metered:
        raise OrkError(
            "--no-worse is for a shorter or cheaper edit; this one is not shorter, and the runner "
            "reports no tokens",
            "shorten it, or promote it without --no-worse",
        )


def _additions(standing: Standing, challenger: Tree) -> list[str]:
    added = sorted(challenger.files().keys() - standing.committed.files().keys())
    return [f"note: a win also commits these new files: {some(added)}"] if added else []


def reference_warnings(*sides: Side) -> list[str]:
    missing = dict.fromkeys(path for side in sides for path in unresolved_references(side.export))
    if not missing:
        return []
    return [
        f"warning: {sides[0].export.entry} refers to files that runs will not have: "
        f"{some(list(missing))}. Seal paths outside the skill with --context."
    ]
