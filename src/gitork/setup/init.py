"""`init`: hooks and git settings for one clone, and their removal."""

import re
import shutil
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gitork.files import replace_file
from gitork.protocols.decisions.chain import rebuild_chain
from gitork.protocols.decisions.layout import CHAIN
from gitork.protocols.installing import install_protocols, store_language
from gitork.reading.json import Stored, read_model
from gitork.ref_names import LEDGER_REF, TRACKING
from gitork.repo.git import Repo
from gitork.repo.remotes import remote_names
from gitork.repo.settings import ENABLING_KEY
from gitork.setup import lefthook
from gitork.setup.hook_files import Hook, hooks_of
from gitork.setup.workflow import WORKFLOW, own_action, write_workflow
from gitork.translation import Language, tr
from gitork.usage.claude_settings import SETTINGS, remove_hooks

_FRAMEWORK_CONFIG = ".pre-commit-config.yaml"


@dataclass(frozen=True)
class InitStep:
    """One thing that `init` saw to, and whether it had to change anything."""

    what: str
    changed: bool
    updated: bool = False  # it was there, in an earlier form


class _Added(Stored):
    """The settings that init added, as against equal ones that the user already had."""

    format: Literal["ork-init/1"] = "ork-init/1"
    settings: list[tuple[str, str]]


def claude_hooks() -> str:
    return tr("Claude Code hooks in {path}", path=SETTINGS)


def to_commit(what: str) -> str:
    return tr("{what}, for you to commit", what=what)


def wanted_settings(repo: Repo) -> list[tuple[str, str]]:
    # Patterns, because a literal name warns, or fails every fetch, until the ref exists. And into
    # a namespace of our own, because a fetch into refs/notes overwrites or prunes unpushed records.
    refspecs = [
        (f"remote.{name}.fetch", f"+{LEDGER_REF}*:{TRACKING}/{name}/notes/ork*")
        for name in remote_names(repo)
    ]
    return [("notes.displayRef", f"{LEDGER_REF}*"), *refspecs]


def has_setting(repo: Repo, key: str, value: str) -> bool:
    return repo.attempt("config", "--fixed-value", "--get-all", key, value).returncode == 0


def run_by_manager(repo: Repo, hook: Hook) -> str | None:
    """The hook manager whose own configuration has this hook run gitork, if there is one."""
    if lefthook.runs_through_lefthook(hook):
        return "lefthook"
    config = repo.root / _FRAMEWORK_CONFIG
    if hook.name != "pre-commit" or hook.path.suffix != ".legacy" or not config.is_file():
        return None
    is_listed = re.search(rb"^[^#\n]*\bid:\s*['\"]?ork-verify", config.read_bytes(), re.MULTILINE)
    return _FRAMEWORK_CONFIG if is_listed else None


def set_up(repo: Repo) -> list[InitStep]:
    """Installs this clone's hooks and git settings, or brings them up to date."""
    added, hooks = _added(repo), hooks_of(repo)
    steps = _set_up_lefthook(repo, hooks) + [_set_up_hook(repo, hook) for hook in hooks]
    program = shutil.which("git-ork")
    folder = str(Path(program).absolute().parent) if program else sysconfig.get_path("scripts")
    repo.run("config", "--local", ENABLING_KEY, folder)
    for key, value in wanted_settings(repo):
        if is_new := not has_setting(repo, key, value):
            added.append((key, value))
            replace_file(_memo(repo), _Added(settings=added).to_bytes())
            repo.run("config", "--local", "--add", key, value)
        steps.append(InitStep(f"{key} = {value}", is_new))
    if rebuild_chain(repo):
        steps.append(InitStep(tr("the chain of decisions in {ref}", ref=CHAIN), True))
    return steps


def _set_up_lefthook(repo: Repo, hooks: list[Hook]) -> list[InitStep]:
    steps = []
    for config in lefthook.in_every_work_tree(repo):
        was_there, is_due = config.is_installed, not config.is_up_to_date(hooks)
        if is_due:
            config.install(hooks)
        steps.append(InitStep(_lefthook_step(repo, config), is_due, was_there and is_due))
    return steps


def _set_up_hook(repo: Repo, hook: Hook) -> InitStep:
    if manager := run_by_manager(repo, hook):
        return InitStep(
            tr("{hook} hook, through {manager}", hook=hook.name, manager=manager), False
        )
    was_there = hook.is_installed
    changed = hook.install()
    return InitStep(_hook_step(repo, hook, changed=changed), changed, was_there and changed)


def add_team_files(repo: Repo, language: Language | None, *, protocols: bool) -> list[InitStep]:
    """Writes the tracked files, which the user commits and `undo` leaves."""
    files = [store_language(repo, language)] if language else []
    files += install_protocols(repo) if protocols else []
    return [InitStep(to_commit(path) if written else path, written) for path, written in files]


def add_workflow(repo: Repo) -> InitStep:
    written = write_workflow(repo, own_action())
    return InitStep(to_commit(WORKFLOW) if written else WORKFLOW, written)


def undo(repo: Repo) -> list[InitStep]:
    """Removes the hooks and settings that `set_up` added. Records, versions and commits stay."""
    hooks = hooks_of(repo)
    steps = [InitStep(_hook_step(repo, hook), True) for hook in hooks if hook.remove()]
    for config in reversed(lefthook.in_every_work_tree(repo)):
        if config.is_installed:
            config.remove(hooks)
            steps.append(InitStep(_lefthook_step(repo, config), True))
    repo.attempt("config", "--local", "--unset", ENABLING_KEY)
    for added_key, value in _added(repo):
        keys = [added_key]
        if added_key.startswith("remote."):  # it may have been renamed since
            keys = [f"remote.{name}.fetch" for name in remote_names(repo)]
        for key in keys:
            if not repo.attempt(
                "config", "--local", "--fixed-value", "--unset", key, value
            ).returncode:
                steps.append(InitStep(f"{key} = {value}", True))
    _memo(repo).unlink(missing_ok=True)
    if remove_hooks(repo):
        steps.append(InitStep(claude_hooks(), True))
    return steps


def _memo(repo: Repo) -> Path:
    return repo.state_dir / "init.json"


def _added(repo: Repo) -> list[tuple[str, str]]:
    path = _memo(repo)
    return read_model(_Added, path.read_bytes(), str(path)).settings if path.exists() else []


def _hook_step(repo: Repo, hook: Hook, *, changed: bool = False) -> str:
    what = tr("{hook} hook in {path}", hook=hook.name, path=_shown(repo, hook.path))
    is_shared = hook.path.is_relative_to(repo.root) and not hook.path.is_relative_to(repo.git_dir)
    return to_commit(what) if changed and is_shared else what


def _lefthook_step(repo: Repo, config: lefthook.Lefthook) -> str:
    return tr("lefthook's rc in {path}", path=_shown(repo, config.path))


def _shown(repo: Repo, path: Path) -> Path:
    return path.relative_to(repo.root) if path.is_relative_to(repo.root) else path
