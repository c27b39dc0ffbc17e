"""`init` and `doctor`."""

import sys
from dataclasses import asdict

import click

from gitork.cli.common import (
    json_option,
    on_terminal,
    open_repo,
    print_json,
    tell,
    verify_option,
    with_fix,
    with_records,
)
from gitork.cli.protocol_options import speak
from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.repo.git import Repo
from gitork.repo.refs import resolve
from gitork.repo.settings import SHARED_FILE
from gitork.setup.doctor import examine, usual_routes
from gitork.setup.init import (
    InitStep,
    add_team_files,
    add_workflow,
    claude_hooks,
    set_up,
    to_commit,
    undo,
)
from gitork.setup.workflow import WORKFLOW, steps_after_writing
from gitork.skills.batch import Batch
from gitork.skills.committing import Committing
from gitork.skills.copies import built_copies, ignore
from gitork.skills.discovery import Catalog
from gitork.skills.plugin_bump import BUMP_SETTING, is_bump_undecided, turn_bump_on
from gitork.skills.release import release_all
from gitork.text import some
from gitork.translation import Language, speaking, tr
from gitork.usage.claude_settings import SETTINGS, add_hooks, has_hooks, update_hooks
from gitork.views.setup import show_examination, show_steps


@click.command("init")
@click.option(
    "--baseline/--no-baseline",
    default=None,
    help="Make a first version of each skill that has none.",
)
@click.option(
    "--ignore-copies/--no-ignore-copies",
    default=None,
    help=f"Ignore built copies of skills; stored in {SHARED_FILE}.",
)
@click.option(
    "--bump-plugins/--no-bump-plugins",
    default=None,
    help=f"Raise a plugin's version with each version of its skills; stored in {SHARED_FILE}.",
)
@click.option(
    "--claude/--no-claude", default=None, help=f"Add hooks that learn from use to {SETTINGS}."
)
@click.option(
    "--protocols", is_flag=True, help="Add the working protocols' files, and nothing for skills."
)
@click.option("--ci", is_flag=True, help=f"Write {WORKFLOW}, which gates pull requests.")
@click.option(
    "--lang",
    type=click.Choice(["en", "ja"]),
    callback=speak,
    is_eager=True,
    help=f"The language of the protocols, alerts and tallies, stored in {SHARED_FILE}.",
)
@click.option(
    "--undo", "undoing", is_flag=True, help="Remove the hooks and settings that init added."
)
@verify_option
@json_option
def init_command(
    baseline: bool | None,
    ignore_copies: bool | None,
    bump_plugins: bool | None,
    claude: bool | None,
    protocols: bool,
    ci: bool,
    lang: Language | None,
    undoing: bool,
    committing: Committing,
    as_json: bool,
) -> None:
    """Set this clone up: hooks, notes in `git log`, and a safe refspec. Safe to run twice."""
    if undoing and (protocols or ci or lang):
        raise OrkError(tr("--undo leaves tracked files"), tr("remove those with `git rm`"))
    if protocols:
        baseline, ignore_copies, claude = bool(baseline), bool(ignore_copies), bool(claude)
        bump_plugins = bool(bump_plugins)
    repo = open_repo()
    steps = (
        undo(repo) if undoing else set_up(repo) + add_team_files(repo, lang, protocols=protocols)
    )
    if ci:
        steps.append(add_workflow(repo))
    if not as_json:
        show_steps(steps, undoing=undoing)
    if ci:
        tell("\n".join(steps_after_writing(repo)))
    offers: list[InitStep] = []
    batch = None
    if not undoing and resolve(repo, "HEAD"):
        offers = _offer_to_ignore(repo, ignore_copies)
        if batch := with_records(lambda repo: _offer_baseline(repo, baseline, committing)):
            what = tr("baseline versions: {tally}", tally=batch.tally.line())
            offers.append(InitStep(what, bool(batch.published.records)))
    if not undoing:
        offers += _offer_to_bump_plugins(repo, bump_plugins)  # after the baseline, which is no edit
        offers += _offer_claude_hooks(repo, claude)
    if as_json:
        print_json([asdict(step) for step in steps + offers])
    elif offers:
        show_steps(offers, undoing=False)
    sys.exit(1 if batch and batch.failed else 0)


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Find what is amiss in this clone, and say what mends it. Exits 1 if anything is."""
    repo = open_repo()
    results, routes = examine(repo), usual_routes(repo)
    findings = [finding for found in results.values() for finding in found]
    if as_json:
        found = [finding._asdict() for finding in findings]
        print_json({"ok": not findings, "findings": found, "routes": routes})
    else:
        show_examination(results, routes)
    sys.exit(1 if findings else 0)


def accepts(answer: bool | None, question: str, flag: str) -> bool:
    """Whether an offer is taken: by its flag, or else by asking.

    With no flag and no terminal it is only mentioned.
    """
    if answer is None and not on_terminal():
        tell(tr("{question} Pass {flag}.", question=question, flag=flag))
        return False
    return click.confirm(question, default=True, err=True) if answer is None else answer


def _offer_claude_hooks(repo: Repo, answer: bool | None) -> list[InitStep]:
    present = answer is not False and has_hooks(repo)
    if present and answer is None:
        updated = update_hooks(repo)
        return [InitStep(claude_hooks(), updated, updated)]
    question = tr("Learn from use in Claude Code, with hooks in {path}?", path=SETTINGS)
    if accepts(answer, question, "--claude"):
        changed = add_hooks(repo)
        return [InitStep(claude_hooks(), changed, present and changed)]
    return []


def _stored(setting: str) -> str:
    return tr("{setting} in {file}", setting=setting, file=SHARED_FILE)


def _offer_to_ignore(repo: Repo, answer: bool | None) -> list[InitStep]:
    folders = built_copies(repo)
    question = tr("Ignore the built copies of skills in {folders}?", folders=some(folders, 3))
    if not (folders and accepts(answer, question, "--ignore-copies")):
        return []
    ignore(repo, folders)
    return [InitStep(to_commit(_stored(f"ork.ignore = {folder}")), True) for folder in folders]


def _offer_to_bump_plugins(repo: Repo, answer: bool | None) -> list[InitStep]:
    question = tr(
        "Raise a plugin's version when its skills change, so that its users get the update?"
    )
    is_due = answer or is_bump_undecided(repo)
    if not (is_due and accepts(answer, question, "--bump-plugins")):
        return []
    changed, what = turn_bump_on(repo), _stored(f"{BUMP_SETTING} = true")
    return [InitStep(to_commit(what) if changed else what, changed)]


def _offer_baseline(repo: Repo, answer: bool | None, committing: Committing) -> Batch | None:
    catalog, versioned = Catalog(repo), Ledger(repo).skill_names()
    new = [s for s in catalog.skills if s.name not in versioned and not catalog.is_sealed(s)]
    question = tr("Commit and tag a baseline version of {number} skills?", number=len(new))
    if len(new) == 1:
        question = tr("Commit and tag a baseline version of 1 skill?")
    if not (new and accepts(answer, question, "--baseline")):
        return None
    with speaking("en"):  # as the gate's commands and records are
        batch = release_all(repo, "baseline", "patch", committing, only=new)
    for skill, error in batch.failed.items():
        tell(with_fix(f"{skill.shown_path}: {error.message}", error))
    return batch
