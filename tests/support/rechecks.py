"""Rechecks: simulated ones, decided by the product's own rule, and skills for real ones.

A simulated skill is a function: `skill(fall)` gives its runs on a model where it scores that much
less, as `run(case)`.
"""

from typing import NamedTuple

from gitork.ledger.records import CaseScores, Trend
from gitork.rule import recheck
from gitork.rule.recheck import Baseline
from support.simulation import POLICY, Bench, follow, is_win, side_at
from support.skills import before_each_run, seal_new


class Found(NamedTuple):
    trend: Trend
    runs: int  # of each case
    baseline: Baseline  # for the next one


def rechecked(run, cases, baseline, among=50, policy=POLICY):
    made = [[] for _ in range(cases)]

    def meet(need):
        for case in need.cases:
            made[case] += [run(case) for _ in range(need.runs - len(made[case]))]
        return [CaseScores(f"c{case}", {"quality": made[case]}, {}) for case in need.cases]

    ruling = follow(recheck.deliberate(cases, policy, baseline, among), meet)
    if ruling.is_baseline:
        baseline = Baseline(ruling.scores, is_recheck=True, is_on_these_models=True)
    return Found(ruling.trend, len(made[0]), baseline)


def after_a_recheck(skill, cases):
    return rechecked(skill(0), cases, None).baseline


def after_one_run(skill, cases):
    """As a rejected challenger leaves it."""
    run = skill(0)
    return Baseline({f"c{case}": [run(case)] for case in range(cases)}, is_on_these_models=True)


def after_a_narrow_win(skill, cases):
    """The edit gained just the margin, so it needed luck to win."""
    while not is_win(ruling := Bench(skill(POLICY.margin), skill(0), cases).ruling()):
        pass
    return _side(ruling, "challenger", may_be_lucky=True)


def sides_of_a_no_worse_step(skill, cases):
    while not is_win(ruling := Bench(skill(0), skill(0), cases).no_worse_ruling()):
        pass
    return [_side(ruling, "champion"), _side(ruling, "challenger")]


def _side(ruling, name, may_be_lucky=False):
    scores = {case.id: getattr(case, name)["quality"] for case in ruling.paired.cases}
    return Baseline(scores, is_on_these_models=True, may_be_lucky=may_be_lucky)


def whole_scores(rng, cases, noise=1.0):
    levels = [rng.gauss(6.5, 1) for _ in range(cases)]
    return lambda fall: side_at(rng, levels, noise, -fall)


def pass_or_fail(rng, chances):
    """A fall makes each pass less likely by the same factor."""

    def skill(fall):
        kept = 1 - fall / 10 * len(chances) / sum(chances)
        return lambda case: 10 * (rng.random() < chances[case] * kept)

    return skill


# Real rechecks: each case checks for ten facts, so a skill with n of them scores n.

RECHECK_CASES = 6


def graded_cases(count=RECHECK_CASES):
    checks = [{"type": "contains", "value": f"fact-{n}."} for n in range(10)]
    return [{"id": f"h{n}", "prompt": f"ask {n}", "checks": checks} for n in range(count)]


def scoring_eight(repo):
    seal_new(repo, facts=8, cases=graded_cases())


def with_a_baseline(repo):
    scoring_eight(repo)
    repo.ork("recheck", "notes")


def two_skills(repo):
    scoring_eight(repo)
    seal_new(repo, "skills/other", facts=7, cases=graded_cases())


def model_forgets(monkeypatch, facts):
    """The runner drops so many of a skill's facts, and nothing shows that it has changed."""
    dropped = "".join(f" -e fact-{n}\\\\." for n in range(facts))
    before_each_run(monkeypatch, f'exec grep -vx -e ""{dropped} "$ORK_SKILL_DIR/SKILL.md"')
