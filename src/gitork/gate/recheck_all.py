"""One `recheck` command: its skills on its runners, recorded together, continued if it stops."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import cast

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import Work
from gitork.errors import INCOMPLETE, INTERRUPTED, NotTried, OrkError
from gitork.files import replace_file
from gitork.gate.all_skills import AllSkills, Expense, Preview, Shard
from gitork.gate.baselines import was_ever_measured
from gitork.gate.recheck import PreparedRecheck, RecheckPlan, Terms, Unmeasured
from gitork.ledger.records import Recheck, Trend
from gitork.reading.json import digest
from gitork.repo.commits import identity
from gitork.secret_text import require_no_secret
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish
from gitork.skills.repo_state import RepoState
from gitork.skills.timeline import rechecks_of

FELL = 1  # the exit code
_CONTINUED_WITHIN = timedelta(hours=12)  # so that a daily job always starts afresh

Measured = Recheck | Unmeasured
_Planned = list[tuple[RecheckPlan, Expense]]  # for each runner


def has_fallen(result: Measured) -> bool:
    return isinstance(result, Recheck) and result.trend is Trend.FELL


def is_unclear(result: Measured) -> bool:
    """Whether it may have fallen, for all that the earlier scores show."""
    return isinstance(result, Recheck) and result.trend in (Trend.FIRST, Trend.UNCLEAR)


@dataclass(frozen=True)
class RecheckOptions:
    """What to recheck. No skills means every sealed one, and no runners the user's usual one."""

    skills: Sequence[str] = ()
    shard: Shard = Shard()  # noqa: RUF009 (it is a tuple)
    runners: Sequence[str] = ()
    judge: str | None = None
    accepting: str | None = None  # the reason
    fresh: bool = False  # whether to pass over an unfinished recheck


@dataclass(frozen=True)
class Rechecked:
    """One skill's result on each runner."""

    results: list[Measured]

    @property
    def exit_code(self) -> int:
        if any(map(has_fallen, self.results)):
            return FELL
        return INCOMPLETE if any(isinstance(each, Unmeasured) for each in self.results) else 0


class Rechecks(AllSkills[_Planned, Rechecked]):
    """Each skill's recheck on each runner."""

    endings = ("held", "fell", "unclear", "unmeasured")
    omissions = ()
    reads_work_tree = False

    def __init__(self, repo_state: RepoState, options: RecheckOptions, budget: Budget) -> None:
        repo, catalog = repo_state.repo, repo_state.catalog
        identity(repo)  # a missing identity should show before the calls, not after them
        require_no_secret(options.accepting or "")
        named = set(map(catalog.find, options.skills))
        wanted = named or set(catalog.sealed)
        skills = options.shard.share_of(wanted)
        self.runners: list[str | None] = list(dict.fromkeys(options.runners)) or [None]
        # A budget that always runs out then reaches every skill in turn.
        turn = partial(_last_rechecks, repo_state, len(self.runners))
        super().__init__(repo_state, sorted(skills, key=turn))
        self.title = "skills" if named else "sealed skills"
        # One judge grades for all the runners, or their scores could not be compared.
        models = (each for each in options.runners if not each.startswith("command:"))
        backends = Backends(None, options.judge, any_runner=True, judge_like=next(models, None))
        self._backends = [replace(backends, runner=runner) for runner in self.runners]
        self._budget, self._judge = budget, options.judge
        self._results: dict[Skill, list[Measured]] = {}
        command = digest([skills, self.runners, options.judge, bool(options.accepting)])
        self._start_file = repo.state_dir / "cache" / "rechecks" / command[-16:]
        self.continues = None if options.fresh else self._unfinished_start()
        started_at = (self.continues or datetime.now(UTC)).isoformat(timespec="microseconds")
        # A skill that was never measured cannot raise an alarm, so it takes none of that budget.
        measured = sum(was_ever_measured(repo_state.skill(skill)) for skill in wanted)
        self._terms = Terms(started_at, max(measured, 1) * len(self.runners), options.accepting)

    def preview(self, skill: Skill) -> Preview[_Planned]:
        prepared, plans = self._prepare(skill), []
        for each in prepared:
            plan = each.plan()
            calls, steps = plan.calls, {"one full pass": plan.calls.one_pass}
            expense = Expense(each.panel.roles, calls.fewest, calls.most, plan.cost_per_call, steps)
            plans.append((plan, expense))
        return Preview(plans, warnings=prepared[0].warnings)

    @property
    def plans(self) -> list[RecheckPlan]:
        return [plan for skill in sorted(self.previews) for plan, _ in self.previews[skill].plan]

    @property
    def expenses(self) -> list[list[Expense]]:
        """Each skill's, for each runner."""
        by_skill = ([expense for _, expense in each.plan] for each in self.previews.values())
        return list(map(list, zip(*by_skill, strict=True)))

    def run(self, on_end: Callable[[Skill, Rechecked | OrkError], None]) -> None:
        # Written first, so that even a command that is killed can be continued.
        replace_file(self._start_file, self._terms.started_at)
        try:
            super().run(on_end)
        finally:
            self._record()
        if not self.can_continue:
            self._start_file.unlink(missing_ok=True)

    def work_on(self, skill: Skill) -> Work[Rechecked]:
        most_calls = [plan.calls.most for plan, _ in self.previews[skill].plan]
        prepared, results = self._prepare(skill), list[Measured]()
        for column, each in enumerate(prepared):
            if recorded := each.recorded:
                results.append(recorded)
            elif any(other.was_interrupted for other in prepared):
                results.append(each.unmeasured("It was interrupted."))
            else:
                try:
                    results.append((yield from each.run(sum(most_calls[column:]))))
                except NotTried as error:  # another runner may still be answering
                    results.append(each.unmeasured(error.message))
        self._results[skill] = results
        return Rechecked(results)

    def ending_of(self, result: Rechecked) -> str:
        if not result.exit_code and any(map(is_unclear, result.results)):
            return "unclear"
        return {0: "held", FELL: "fell", INCOMPLETE: "unmeasured"}[result.exit_code]

    @property
    def rows(self) -> list[list[Measured]]:
        """Each skill's result on each runner."""
        return [self._results[skill] for skill in sorted(self._results)]

    @property
    def unmeasured(self) -> list[Unmeasured]:
        return [each for row in self.rows for each in row if isinstance(each, Unmeasured)]

    def fallen(self) -> dict[tuple[str | None, str | None], list[str]]:
        """The skills that fell, by the `--runner` and `--judge` that would measure them alike."""
        skills: dict[tuple[str | None, str | None], list[str]] = {}
        for row in self.rows:
            by_runner = dict(zip(self.runners, row, strict=True))
            specs = {result.runner.spec_key: spec for spec, result in by_runner.items()}
            for runner, result in by_runner.items():
                if isinstance(result, Recheck) and has_fallen(result):
                    followed = specs.get(result.judge.spec_key) if result.judge else None
                    judge = self._judge or (followed if followed != runner else None)
                    skills.setdefault((runner, judge), []).append(result.skill)
        return skills

    @property
    def can_continue(self) -> bool:
        """Whether the same command should go on from here the next time.

        A broken champion's failures are cached as results, so only a new start can differ.
        """
        is_cut_short = any(isinstance(error, NotTried) for error in self.errors.values())
        return is_cut_short or not all(each.champion_is_broken for each in self.unmeasured)

    @property
    def exit_code(self) -> int:
        """A fall is certain whatever became of the other skills, so their codes do not hide it."""
        any_fell = any(has_fallen(each) for row in self.rows for each in row)
        return FELL if any_fell and super().exit_code != INTERRUPTED else super().exit_code

    def _record(self) -> None:
        """Puts the new records in the ledger, in one transaction."""
        new = {
            (skill, column): Change(result, skill)
            for skill in sorted(self._results)
            for column, result in enumerate(self._results[skill])
            if isinstance(result, Recheck) and not result.id
        }
        published = publish(self.repo_state.repo, lambda _: list(new.values()))
        for (skill, column), record in zip(new, published.records, strict=True):
            self._results[skill][column] = cast(Recheck, record)

    def _prepare(self, skill: Skill) -> list[PreparedRecheck]:
        state = self.repo_state.skill(skill)
        return [PreparedRecheck(state, each, self._budget, self._terms) for each in self._backends]

    def _unfinished_start(self) -> datetime | None:
        with suppress(OSError, ValueError, TypeError):
            started_at = datetime.fromisoformat(self._start_file.read_text())
            if timedelta() <= datetime.now(UTC) - started_at < _CONTINUED_WITHIN:
                return started_at
        return None


def _last_rechecks(repo_state: RepoState, runners: int, skill: Skill) -> tuple[str, str]:
    """When the skill was last rechecked on that many runners, and when on any."""
    rechecks = rechecks_of(repo_state.skill(skill).ledger, skill.name)
    starts = Counter(each.started_at for each in rechecks)
    whole = (start for start, records in starts.items() if records >= runners)
    return max(whole, default=""), max(starts, default="")
