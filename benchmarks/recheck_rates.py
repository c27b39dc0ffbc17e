"""How often `recheck` is wrong: `python benchmarks/recheck_rates.py RUNS.json [TRIALS]`.

RUNS.json has a real skill's recorded runs, as README.md describes. A holdout is 12 of its cases,
and a fall makes met requirements fail at random. Every tenth trial also has a fall.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from measure import heading, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.ledger.records import Trend
from gitork.rule.recheck import pooled
from support.rechecks import (
    after_a_narrow_win,
    after_a_recheck,
    after_one_run,
    pass_or_fail,
    rechecked,
    sides_of_a_no_worse_step,
)
from support.simulation import POLICY

CASES, SKILLS, FEW, FALL = 12, 50, 10, 1.5


def real_runs(rng, recorded):
    cases = rng.sample(recorded, CASES)
    mean = fmean(fmean(10 * run.count("1") / len(run) for run in runs) for runs in cases)

    def skill(fall):
        def score(case):
            run = rng.choice(cases[case])
            return 10 * sum(d == "1" and rng.random() >= fall / mean for d in run) / len(run)

        return score

    return skill


def one_real_requirement(rng, recorded):
    """Each case passes as often as one of its requirements was met."""
    answers = (rng.choice(list(zip(*runs, strict=True))) for runs in rng.sample(recorded, CASES))
    return pass_or_fail(rng, [each.count("1") / len(each) for each in answers])


def always_flaky(rng, recorded):
    return pass_or_fail(rng, [0.8] * CASES)


WORLDS = {
    "Real": real_runs,
    "Pass or fail, real": one_real_requirement,
    "Pass or fail, all at 80%": always_flaky,
}


def baselines_of(skill, with_promotions):
    """Promotions take most of the time, so rows share them."""
    found = {"a recheck": after_a_recheck(skill, CASES)}
    if with_promotions:
        win, sides = after_a_narrow_win(skill, CASES), sides_of_a_no_worse_step(skill, CASES)
        step, both = pooled(sides, POLICY.margin), pooled([win, *sides], POLICY.margin)
        found |= {"a no-worse step": step, "a narrow win, then a step": both, "a narrow win": win}
    return found | {"one run a case": after_one_run(skill, CASES)}


def rows(name, recorded, trials):
    rng, world = random.Random(name), WORLDS[name]
    unchanged, fallen, among_few = (defaultdict(list) for _ in range(3))
    for trial in range(trials):
        skill = world(rng, recorded)
        for title, baseline in baselines_of(skill, world is not always_flaky).items():
            unchanged[title].append(rechecked(skill(0), CASES, baseline, SKILLS)[:2])
            if trial % 10 == 0:
                fallen[title].append(rechecked(skill(FALL), CASES, baseline, SKILLS)[:2])
                among_few[title].append(rechecked(skill(FALL), CASES, baseline, FEW)[:2])
    for title, steady in unchanged.items():
        alarms = share(steady, Trend.FELL)
        row(
            name,
            title,
            f"{1 - (1 - alarms) ** SKILLS:.1%} ({round(alarms * trials)})",
            f"{share(steady, Trend.UNCLEAR):.0%}",
            f"{fmean(runs for _, runs in steady):.1f}",
            f"{share(fallen[title], Trend.FELL):.0%}",
            f"{share(among_few[title], Trend.FELL):.0%}",
            f"{share(fallen[title], Trend.STEADY):.0%}",
        )


def share(results, wanted):
    return fmean(trend is wanted for trend, _ in results)


if __name__ == "__main__":
    recorded = json.loads(Path(sys.argv[1]).read_text())["runs"]["latest"]
    trials = int(sys.argv[2]) if sys.argv[2:] else 3000
    if_unchanged = (f"Any false alarm in {SKILLS} (alarms)", "Unclear", "Runs a case")
    if_fallen = (f"Fall found among {SKILLS}", f"Among {FEW}", "Fall called steady")
    heading("Runs", "Baseline", *if_unchanged, *if_fallen)
    for name in WORLDS:
        rows(name, recorded, trials)
