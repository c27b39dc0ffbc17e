"""`promote`, `compare`, `improve`, `recheck` and `log`. They never print, ask or fetch."""

import warnings
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from gitork.bakeoff.budget import Budget, Limits
from gitork.bakeoff.panel import Backends
from gitork.bakeoff.pool import run_alone
from gitork.bakeoff.transcripts import Run, Transcript
from gitork.errors import INTERRUPTED, OrkError, SealBroken
from gitork.evolution.improving.result import Improved
from gitork.evolution.improving.workflow import DEFAULT_RUNS, Improvement, ImproveOptions
from gitork.gate import promote as promotion
from gitork.gate.applying import Outcome
from gitork.gate.compare import Compared, CompareOptions, PreparedComparison
from gitork.gate.prepare import replay_or_prepare
from gitork.gate.recheck import Unmeasured
from gitork.gate.recheck_all import RecheckOptions, Rechecks
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Recheck, Record, Verdict
from gitork.repo.git import Repo
from gitork.rule.gain import MOST_RUNS
from gitork.skills.committing import Committing
from gitork.skills.history import newest_records
from gitork.skills.journal import complete_interrupted_work
from gitork.skills.repo_state import RepoState
from gitork.skills.version_numbers import Bump
from gitork.text import printable

__all__ = [
    "Compared",
    "Decision",
    "Improved",
    "OrkError",
    "Outcome",
    "Recheck",
    "Record",
    "Run",
    "SealBroken",
    "Transcript",
    "Unmeasured",
    "Verdict",
    "compare",
    "improve",
    "log",
    "promote",
    "recheck",
]

Place = str | PathLike[str]


def promote(
    skill: str,
    *,
    source: str | None = None,
    no_worse: bool = False,
    fresh: bool = False,
    runner: str | None = None,
    judge: str | None = None,
    jobs: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    timeout: float | None = None,
    bump: Bump | None = None,
    commit: bool = True,
    verify: bool = True,
    repo: Place | None = None,
) -> Outcome:
    """Runs the skill's edit against its champion. A rejection is a result and raises nothing."""
    if bump not in (None, *get_args(Bump)):
        raise ValueError(f"bump should be one of {', '.join(get_args(Bump))}")
    budget = _budget(jobs, max_calls, max_cost, timeout)
    contest = replay_or_prepare(
        RepoState(_open(repo)),
        skill,
        source,
        Backends(runner, judge),
        budget,
        Committing(commit, verify),
        no_worse=no_worse,
        fresh=fresh,
    )
    _warn(contest.warnings + contest.notes)
    outcome = run_alone(promotion.promote(contest, bump))
    if outcome.interrupted:
        raise KeyboardInterrupt
    return outcome


def compare(
    skill: str,
    a: str | None = None,
    b: str | None = None,
    *,
    runs: int = 1,
    cases: Sequence[str] = (),
    fresh: bool = False,
    runner: str | None = None,
    judge: str | None = None,
    jobs: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    timeout: float | None = None,
    repo: Place | None = None,
) -> Compared:
    """Runs `b` against `a` on the practice cases: by default, the work tree and the champion."""
    if not 1 <= runs <= MOST_RUNS:
        raise ValueError(f"runs should be from 1 to {MOST_RUNS}")
    options = CompareOptions(a, b, runs, [cases] if isinstance(cases, str) else cases, fresh)
    budget = _budget(jobs, max_calls, max_cost, timeout)
    prepared = PreparedComparison(
        RepoState(_open(repo)), skill, options, Backends(runner, judge), budget
    )
    _warn(prepared.warnings)
    compared = run_alone(prepared.run())
    if compared.interrupted:
        raise KeyboardInterrupt
    return compared


def improve(
    skill: str,
    *,
    budget: int = DEFAULT_RUNS,
    shrink: bool = False,
    fresh: bool = False,
    runner: str | None = None,
    judge: str | None = None,
    drafter: str | None = None,
    jobs: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    timeout: float | None = None,
    repo: Place | None = None,
) -> Improved:
    """Searches for a better skill in `budget` runs, and writes it if fresh runs confirm it."""
    if budget < 1:
        raise ValueError("budget should be at least 1")
    improvement = Improvement(
        RepoState(_open(repo)),
        skill,
        ImproveOptions(budget, shrink, drafter, fresh),
        Backends(runner, judge),
        _budget(jobs, max_calls, max_cost, timeout),
    )
    _warn(improvement.warnings)
    improved = run_alone(improvement.run())
    if improved.interrupted:
        raise KeyboardInterrupt
    return improved


def recheck(
    *skills: str,
    runners: Sequence[str] = (),
    judge: str | None = None,
    accept: str | None = None,
    fresh: bool = False,
    jobs: int | None = None,
    max_calls: int | None = None,
    max_cost: float | None = None,
    timeout: float | None = None,
    repo: Place | None = None,
) -> list[Recheck | Unmeasured]:
    """Runs these skills' champions afresh, or all. A fall is a result and raises nothing."""
    if accept is not None and not (accept := printable(accept).strip()):
        raise ValueError("accept should be the reason for accepting the scores")
    specs = [runners] if isinstance(runners, str) else runners
    options = RecheckOptions(skills, runners=specs, judge=judge, accepting=accept, fresh=fresh)
    budget = _budget(jobs, max_calls, max_cost, timeout)
    rechecks = Rechecks(RepoState(_open(repo)), options, budget)
    rechecks.preview_each(lambda *_: None)
    _warn([warning for each in rechecks.previews.values() for warning in each.warnings])
    if not rechecks.errors:
        rechecks.run(lambda *_: None)
    if rechecks.exit_code == INTERRUPTED:
        raise KeyboardInterrupt
    for error in rechecks.errors.values():
        raise error
    return [result for row in rechecks.rows for result in row]


def log(
    skill: str | None = None, *, limit: int | None = None, repo: Place | None = None
) -> list[Record]:
    """The ledger's records, or one skill's, newest first."""
    return newest_records(Ledger(_open(repo)), skill, limit)


def _open(place: Place | None) -> Repo:
    repo = Repo(None if place is None else Path(place).absolute())
    _warn(complete_interrupted_work(repo))
    return repo


def _budget(
    jobs: int | None, max_calls: int | None, max_cost: float | None, timeout: float | None
) -> Budget:
    if (
        (jobs is not None and jobs < 1)
        or not all((each or 0) >= 0 for each in (max_calls, max_cost))
        or (timeout is not None and not timeout > 0)
    ):
        raise ValueError("jobs and timeout should be above 0, and a budget not below it")
    return Budget(Limits(jobs, max_calls, timeout, max_cost))


def _warn(messages: list[str]) -> None:
    for message in messages:
        warnings.warn(message, stacklevel=3)
