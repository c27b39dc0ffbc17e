"""How `promote --no-worse` treats small edits: `python benchmarks/everyday_edits.py RUNS.json`.

RUNS.json has a real skill's recorded runs, as `whole_command.py` describes. A holdout is a random
draw of its cases, and a run a random one of those recorded for the latest version. An edit's loss
or gain flips requirements at random, or with `ruins`, scores whole runs 0.
"""

import json
import random
import sys
from pathlib import Path
from statistics import fmean

from measure import heading, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.simulation import History

SIZES = (7, 12, 24)


def history(recorded, size, rng, *, ruins=False):
    cases = rng.sample(recorded, size)
    mean = fmean(10 * run.count("1") / len(run) for runs in cases for run in runs)

    def side(effect):
        lost, gained = max(-effect, 0) / mean, max(effect, 0) / (10 - mean)

        def score(case):
            run = rng.choice(cases[case])
            met = run.count("1")
            if ruins:
                return 0 if rng.random() < lost else 10 * met / len(run)
            if effect:
                met = sum(rng.random() >= lost if d == "1" else rng.random() < gained for d in run)
            return 10 * met / len(run)

        return score

    return History(side, size)


def main(recorded, edits):
    rng = random.Random(0)

    def single(size, effect, trials, ruins=False):
        return [history(recorded, size, rng, ruins=ruins).edit(effect) for _ in range(trials)]

    def after(size, effects):
        skill = history(recorded, size, rng)
        for effect in effects:
            skill.edit(effect)
        return skill

    def share(results):
        return f"{fmean(passed for passed, _ in results):.1%}"

    heading("Cases", *map(str, SIZES))
    harmless = [single(size, 0, 4 * edits) for size in SIZES]
    row("No effect: passes", *map(share, harmless))
    row("No effect: runs a side", *(round(fmean(n for _, n in each)) for each in harmless))
    row("Loses the margin: passes", *(share(single(size, -0.5, edits)) for size in SIZES))
    row("The same in ruined runs", *(share(single(size, -0.5, edits, True)) for size in SIZES))
    row("Loses twice the margin", *(share(single(size, -1, edits)) for size in SIZES))
    streaks = range(edits // 5)
    drifts = (fmean(after(size, [-0.2] * 20).champion >= -0.7 for _ in streaks) for size in SIZES)
    row("20 that each lose 0.2: ends within 0.7", *(f"{each:.1%}" for each in drifts))
    wins = (fmean(after(size, [0.2] * 5).wins > 0 for _ in streaks) for size in SIZES)
    row("5 that each gain 0.2: a minor version", *(f"{each:.1%}" for each in wins))
    late = [[after(size, [0] * 100).edit(0) for _ in range(edits // 20)] for size in SIZES]
    row(
        "No effect, after 100 such: runs a side",
        *(round(fmean(n for _, n in each)) for each in late),
    )


if __name__ == "__main__":
    runs = json.loads(Path(sys.argv[1]).read_text())["runs"]["latest"]
    main(runs, int(sys.argv[2]) if sys.argv[2:] else 1000)
