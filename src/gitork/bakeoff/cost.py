"""What a bake-off's calls are likely to cost, before any is made."""

from collections.abc import Sequence
from math import ceil
from statistics import fmean

from gitork.backends.prices import BYTES_A_TOKEN, likely_spend
from gitork.backends.protocol import Reply, Spend
from gitork.backends.quoting import text_bytes
from gitork.bakeoff.conditions import Conditions, Side
from gitork.bakeoff.panel import Role
from gitork.bakeoff.trials import Trial, TrialRunner

_ANSWER_TOKENS = 600
_GRADE_TOKENS = 200
_JUDGE_PROMPT_TOKENS = 400
_TURNS_WITH_TOOLS = 4


def expect_costs(conditions: Conditions, sides: tuple[Side, Side]) -> None:
    """Tells each role what a call should cost: what cached ones did, or else a guess by size."""
    case_set, panel, trial_runner = (
        conditions.case_set,
        conditions.panel,
        TrialRunner(conditions, sides),
    )
    trials = [Trial(position, 0, side) for position in range(len(case_set.cases)) for side in sides]
    task_bytes = fmean(case_set.task_bytes())
    skill_bytes = fmean(text_bytes(side.export.files) for side in sides)
    has_tools = case_set.seal.tools or any(case.mock_tools for case in case_set.cases)
    later = fmean(len(case.later_messages) + len(case.scripted_answers) for case in case_set.cases)
    turns = (_TURNS_WITH_TOOLS if has_tools else 1) + ceil(later)
    run = likely_spend(panel.runner.backend, task_bytes + skill_bytes, _ANSWER_TOKENS, turns)
    _expect(panel.runner, list(map(trial_runner.cached_run, trials)), run)
    if judge := panel.judge:
        read_bytes = task_bytes + (_JUDGE_PROMPT_TOKENS + _ANSWER_TOKENS) * BYTES_A_TOKEN
        grade = likely_spend(judge.backend, read_bytes, _GRADE_TOKENS)
        _expect(judge, list(map(trial_runner.cached_grade, trials)), grade)


def mean_call_cost(conditions: Conditions) -> float | None:
    """The expected dollars for a call. None if a model has no price, or if no model is called."""
    cases, panel = conditions.case_set.cases, conditions.panel
    runs = sum(case.is_run + (case.should_trigger is not None) for case in cases)
    calls = [panel.runner] * runs + [panel.judge or panel.runner] * sum(c.is_judged for c in cases)
    costs = [role.expected_cost for role in calls if role.is_metered]
    return None if not costs or None in costs else sum(filter(None, costs)) / len(calls)


def _expect(role: Role, cached: Sequence[Reply | None], guess: Spend) -> None:
    known = [cost for each in cached if each and (cost := role.cost_of(each.spend)) is not None]
    role.expected_cost = fmean(known) if known else role.cost_of(guess)
