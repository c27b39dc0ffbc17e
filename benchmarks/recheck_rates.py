"""How often `recheck` is wrong: `python benchmarks/recheck_rates.py RUNS.json [TRIALS]`.

RUNS.json has a real skill's recorded runs, as README.md describes. A holdout is 12 of its cases,
and a fall makes met requirements fail at random. Every tenth trial also has a fall.
"""

import json
import random
import sys
from pathlib import Path
from statistics import fmean

from measure import heading, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.ledger.records import Trend
from support.rechecks import (
    after_a_narrow_win,
    after_a_recheck,
    after_one_run,
    pass_or_fail,
    rechecked,
)

CASES, SKILLS, FALL = 12, 50, 1.5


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


ROWS = [
    ("Real", real_runs, "a recheck", after_a_recheck),
    ("Real", real_runs, "a narrow win", after_a_narrow_win),
    ("Real", real_runs, "one run a case", after_one_run),
    ("Pass or fail, real", one_real_requirement, "a recheck", after_a_recheck),
    ("Pass or fail, real", one_real_requirement, "a narrow win", after_a_narrow_win),
    ("Pass or fail, real", one_real_requirement, "one run a case", after_one_run),
    ("Pass or fail, all at 80%", always_flaky, "a recheck", after_a_recheck),
    ("Pass or fail, all at 80%", always_flaky, "one run a case", after_one_run),
]


def cells(world, baseline_of, recorded, trials):
    rng = random.Random(f"{world.__name__} {baseline_of.__name__}")
    unchanged, fallen, alone = [], [], []
    for trial in range(trials):
        skill = world(rng, recorded)
        baseline = baseline_of(skill, CASES)
        unchanged.append(rechecked(skill(0), CASES, baseline, SKILLS))
        if trial % 10 == 0:
            fallen.append(rechecked(skill(FALL), CASES, baseline, SKILLS))
            alone.append(rechecked(skill(FALL), CASES, baseline, 1))

    def share_fell(results):
        return fmean(each.trend is Trend.FELL for each in results)

    alarms = share_fell(unchanged)
    return (
        f"{1 - (1 - alarms) ** SKILLS:.1%} ({round(alarms * trials)} of {trials:,} skills)",
        f"{share_fell(fallen):.1%}",
        f"{share_fell(alone):.1%}",
        f"{fmean(each.runs for each in unchanged):.1f}",
    )


if __name__ == "__main__":
    recorded = json.loads(Path(sys.argv[1]).read_text())["runs"]["latest"]
    trials = int(sys.argv[2]) if sys.argv[2:] else 6000
    heading("Runs", "Baseline", "Any false alarm", "Fall found", "Found alone", "Runs a case")
    for name, world, baseline, baseline_of in ROWS:
        row(name, baseline, *cells(world, baseline_of, recorded, trials))
