"""Choosing and opening the backends: the runner, the judge and the drafter."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitork.backends.model_names import is_model, model_asked_for_by, plain_name
from gitork.backends.prices import Price, is_listed, price_for
from gitork.backends.protocol import (
    Ability,
    Backend,
    Export,
    Reply,
    Spend,
)
from gitork.backends.runners import Delegating
from gitork.backends.spec import open_backend, with_model
from gitork.bakeoff.own_copies import with_own_copies
from gitork.bakeoff.permissions import Permissions
from gitork.bakeoff.sandboxes import Sandboxes
from gitork.bakeoff.skill_models import SkillModels
from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import BackendUsed
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.settings import Settings, user_settings
from gitork.skills.context import InContext
from gitork.skills.layout import Skill
from gitork.skills.seal import Seal
from gitork.skills.state import SkillState
from gitork.text import shell_word

DEFAULT_BACKEND = "claude"
NO_DRAFTER = "none"


@dataclass
class Role:
    """A backend as runner, judge or drafter, and the one model whose answers count."""

    title: str
    backend: Backend
    model: str | None = None
    live_models: list[str] = field(default_factory=list)
    has_moved: bool = False  # away from the model of cached answers that were already used
    has_answered: bool = False  # with `model`, now or from the cache
    skill_models: SkillModels = field(default_factory=SkillModels)
    required_model: str | None = None
    price: Price | None = None
    timeout: float | None = None  # from the user's git config
    expected_cost: float | None = None  # of one call
    dearest_call: float | None = None

    @property
    def is_metered(self) -> bool:
        return Ability.COUNTS_TOKENS in self.backend.abilities

    @property
    def next_cost(self) -> float:
        return (self.expected_cost or 0.0) if self.dearest_call is None else self.dearest_call

    def cost_of(self, spend: Spend) -> float | None:
        if spend.cost_usd is None and self.price:
            return self.price.of(spend)
        return spend.cost_usd

    @property
    def route(self) -> str | None:
        if not (route := self.backend.route):
            return None
        names = " or ".join(sorted(self.skill_models.names))
        return f"{route}; the skill's `model:` chooses {names} instead" if names else str(route)

    def accept_cached(self, reply: Reply) -> bool:
        """Whether a cached reply counts. From then on, only its model's do."""
        if not is_model(reply.model, self.required_model):
            return False
        if reply.skill_model:
            return self.skill_models.accept_cached(reply.skill_model, reply.model)
        self.model, self.has_answered = reply.model, True
        return True

    def note_live(self, reply: Reply) -> list[str]:
        """Gives the models that have answered to the same name now. More than one is a fault."""
        if name := reply.skill_model:
            if (earlier := self.skill_models.live_model(name)) not in (None, reply.model):
                return [str(earlier), reply.model]
            self.has_moved |= self.skill_models.note_live(name, reply.model)
            return [reply.model]
        if reply.model not in self.live_models:
            self.live_models.append(reply.model)
        if len(self.live_models) == 1:
            self.has_moved |= self.model not in (None, reply.model)
            self.model, self.has_answered = reply.model, True
        return self.live_models

    def used(self) -> BackendUsed:
        own = self.live_models or ([self.model] if self.model else [])
        if self.skill_models.names and not self.has_answered:
            own = []  # it was only expected
        chosen = [model for model in self.skill_models.models if model not in own]
        return BackendUsed(
            backend=self.backend.label,
            fingerprint=self.backend.fingerprint,
            models=[*own, *chosen],
            skill_models=chosen,
        )


@dataclass(frozen=True)
class Panel:
    """The runner and the judge of a bake-off. Cases with only checks need no judge."""

    runner: Role
    judge: Role | None
    permissions: Permissions

    @property
    def roles(self) -> list[Role]:
        return [self.runner, self.judge] if self.judge else [self.runner]


def routes_of(roles: Iterable[Role]) -> dict[str, str]:
    """Where each role's calls go, by its title. It is shown before any call, and never recorded."""
    return {role.title: route for role in roles if (route := role.route)}


@dataclass(frozen=True)
class Backends:
    """Specs from the command line. None falls back on the user's git config."""

    runner: str | None = None
    judge: str | None = None
    any_runner: bool = False  # whether it may be another model than the one that a seal requires
    judge_like: str | None = None  # the runner that the default judge follows, if not this one
    _opened: dict[tuple[str, Path], Backend | OrkError] = field(
        default_factory=dict, compare=False, repr=False
    )
    _sandboxes: dict[Path, Sandboxes] = field(default_factory=dict, compare=False, repr=False)

    def sandboxes(self, repo: Repo) -> Sandboxes:
        return self._sandboxes.setdefault(repo.root, Sandboxes(repo))

    def open(self, spec: str, base: Path) -> Backend:
        """Opens a backend once, however many skills use it."""
        if (spec, base) not in self._opened:
            try:
                self._opened[spec, base] = open_backend(spec, base)
            except OrkError as error:
                self._opened[spec, base] = error
        if isinstance(opened := self._opened[spec, base], OrkError):
            raise opened.with_traceback(None)
        return opened


def open_panel(
    repo: Repo,
    backends: Backends,
    *,
    with_judge: bool,
    own_files: tuple[Path, Tree] | None = None,
    seal: Seal | None = None,
) -> Panel:
    """Opens the runner and the judge. With a seal, only the models that it requires are accepted.

    `own_files` is the skill's place and the content that a runner may name files of.
    """
    settings = user_settings(repo)

    def chosen(given: str | None, key: str) -> tuple[str, Path] | None:
        """Paths in a spec start where it was typed, or at the root if it is a setting."""
        if given:
            return given, Path.cwd()
        return (spec, repo.root) if (spec := settings.get(key)) else None

    default = (DEFAULT_BACKEND, repo.root)
    runner = chosen(backends.runner, "ork.runner") or default
    judge, seal = chosen(backends.judge, "ork.judge"), seal or Seal()
    runner_model = None if backends.any_runner else seal.runner_model
    if runner_model or ":" not in runner[0]:
        runner = (with_model(runner[0], seal.runner_model, "runner"), runner[1])
    if not judge:
        spec, base = (backends.judge_like, Path.cwd()) if backends.judge_like else runner
        if spec.startswith("command:"):
            spec, base = default
        judge = (spec.partition(":")[0] if seal.judge_model else spec, base)
    if own_files:
        runner = (with_own_copies(*runner, *own_files), runner[1])

    def role(title: str, spec: str, base: Path, required: str | None) -> Role:
        backend = backends.open(with_model(spec, required, title), base)
        if required and isinstance(backend, Delegating):
            backend = backend.on_one_model()
        return _role(title, backend, settings, required)

    running = role("runner", *runner, runner_model)
    judging = role("judge", *judge, seal.judge_model) if with_judge else None
    return Panel(running, judging, Permissions.of_user(backends.sandboxes(repo)))


def open_drafter(repo: Repo, drafter: str | None, runner: str | None) -> Role | None:
    """What writes edits and cases: the one that the user named, or else the runner if it can."""
    settings, backend = user_settings(repo), None
    if spec := drafter or settings.get("ork.drafter"):
        if spec != NO_DRAFTER:
            backend = open_backend(spec, Path.cwd() if drafter else repo.root)
    else:
        runner = runner or settings.get("ork.runner") or DEFAULT_BACKEND
        if not runner.startswith("command:"):  # a program that runs cases cannot draft
            with suppress(OrkError):
                backend = open_backend(runner, repo.root)
    return _role("drafter", backend, settings) if backend else None


def _role(title: str, backend: Backend, settings: Settings, required: str | None = None) -> Role:
    price, timeout = price_for(backend, settings), _timeout(settings)
    return Role(title, backend, required_model=required, price=price, timeout=timeout)


def _timeout(settings: Settings) -> float | None:
    if (written := settings.get("ork.timeout")) is None:
        return None
    with suppress(ValueError):
        if (seconds := float(written)) > 0:
            return seconds
    fix = "give it in seconds: `git config ork.timeout 3600`"
    raise OrkError(f"ork.timeout is '{written}', which is no number above 0", fix)


def admit_skills_model(runner: Role, skill: Skill, side: str, export: Export) -> None:
    """Notes the model that a side asks for, and refuses one that the seal plainly rules out."""
    obeys = Ability.LETS_SKILL_CHOOSE_MODEL in runner.backend.abilities
    if not (obeys and (name := model_asked_for_by(export))):
        return
    if (required := runner.required_model) and _names_another_model(name, required):
        lift = f"git ork seal {shell_word(skill.name)} --runner-model '' -m 'Let it choose'"
        raise OrkError(
            f"the seal requires {required} as the runner, and the {side} has `model: {name}`",
            f"to let the skill choose its model, run `{lift}`",
        )
    runner.skill_models.names.add(name)


def _names_another_model(asked: str, required: str) -> bool:
    """In a skill, any of Claude's names means that model, even one that we have no price for."""
    names = (asked, required)
    are_known = all(is_listed(name) or plain_name(name).startswith("claude-") for name in names)
    return are_known and not (is_model(asked, required) or is_model(required, asked))


def expect_latest_models(panel: Panel, ledger: Ledger, skill: Skill) -> None:
    """Once another model has been seen behind a backend, the old one's results stop counting."""
    for role in panel.roles:
        uses = (
            getattr(record, role.title)
            for record in ledger.verdicts(skill.name)
            if record.usage.calls
        )
        mine = (use for use in uses if use and use.fingerprint == role.backend.fingerprint)
        role.model = next((use.own_models[0] for use in mine if len(use.own_models) == 1), None)


def require_neutral(panel: Panel, state: SkillState, *sides: InContext) -> None:
    """Refuses a command that names an edited file, since both sides would get the one copy."""
    root, skill = state.repo.root, state.skill
    for file in (file for role in panel.roles for file in role.backend.named_files):
        if file.resolve().is_relative_to(root):
            path = file.resolve().relative_to(root).as_posix()
            old, new = (side.in_place(skill) for side in sides)
            if old.entry(path) != new.entry(path):
                inner = posixpath.relpath(path, skill.path or ".")
                own = "$ORK_SKILL_FILE" if skill.single_file else f"$ORK_SKILL_DIR/{inner}"
                raise OrkError(
                    f"both sides would use the one {path} in the command",
                    f"write '{own}' in the runner, which is each side's own",
                )
