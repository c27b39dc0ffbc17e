"""What calls are likely to cost, before any is made."""

from collections.abc import Sequence
from statistics import fmean

from gitork.backends.prices import price_key
from gitork.backends.protocol import Ability, File, Reply, Spend
from gitork.bakeoff.calls import Limits
from gitork.bakeoff.panel import Role
from gitork.bakeoff.side import Side
from gitork.bakeoff.trials import Trial, TrialRunner
from gitork.errors import OrkError
from gitork.text import shell_word

_BYTES_A_TOKEN = 4
_ANSWER_TOKENS = 600
_GRADE_TOKENS = 200
_JUDGE_PROMPT_TOKENS = 400
_AGENT_PROMPT_TOKENS = 8000  # an agent's own instructions and tools, sent on every turn
_TURNS_WITH_TOOLS = 4


def expect_costs(trial_runner: TrialRunner, sides: Sequence[Side], limits: Limits) -> None:
    """Tells each role what a call should cost: what cached ones did, or else a guess by size."""
    case_set, panel = trial_runner.case_set, trial_runner.panel
    trials = [Trial(position, 0, side) for position in range(len(case_set.cases)) for side in sides]
    tasks = map(case_set.task, case_set.cases)
    task = fmean(len(each.prompt.encode()) / _BYTES_A_TOKEN + _tokens(each.files) for each in tasks)
    skill = fmean(_tokens(side.export.files) for side in sides)
    turns = _TURNS_WITH_TOOLS if case_set.seal.tools else 1
    run = _guess(panel.runner, task + skill, _ANSWER_TOKENS, turns)
    _expect(panel.runner, list(map(trial_runner.cached_run, trials)), run, limits)
    if judge := panel.judge:
        grade = _guess(judge, task + _JUDGE_PROMPT_TOKENS + _ANSWER_TOKENS, _GRADE_TOKENS, 1)
        _expect(judge, list(map(trial_runner.cached_grade, trials)), grade, limits)


def mean_call_cost(trial_runner: TrialRunner) -> float | None:
    """None if a model has no price, or if no model is called."""
    cases, panel = trial_runner.case_set.cases, trial_runner.panel
    runs = sum(case.is_run + (case.should_trigger is not None) for case in cases)
    calls = [panel.runner] * runs + [panel.judge or panel.runner] * sum(c.is_judged for c in cases)
    costs = [role.expected_cost for role in calls if role.is_metered]
    return None if not costs or None in costs else sum(filter(None, costs)) / len(calls)


def _expect(role: Role, cached: Sequence[Reply | None], guess: Spend, limits: Limits) -> None:
    known = [cost for each in cached if each and (cost := role.cost_of(each.spend)) is not None]
    role.expected_cost = fmean(known) if known else role.cost_of(guess)
    is_blind = role.is_metered and not (role.price or Ability.COUNTS_COST in role.backend.abilities)
    if is_blind and limits.max_cost is not None:
        raise OrkError(
            f"--max-cost needs the price of {role.backend.label}",
            f"give its dollars for a million tokens in and out: "
            f"`git config {shell_word(price_key(role.backend))} 2/10`",
        )


def _guess(role: Role, read: float, written: int, turns: int) -> Spend:
    own = _AGENT_PROMPT_TOKENS if Ability.USES_TOOLS in role.backend.abilities else 0
    return Spend(round(read + own) * turns, written * turns)


def _tokens(files: Sequence[File]) -> float:
    return sum(len(file.data) for file in files if b"\0" not in file.data) / _BYTES_A_TOKEN
