"""What `improve` gains in a simulated world, beside the real GEPA optimiser.

python benchmarks/improve.py WORLD.py [FIRST_SEED-LAST_SEED] [ROW...]

It needs `pip install gepa==0.1.4`. The README describes the world's file.
"""

import random
import runpy
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from types import SimpleNamespace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.ledger.records import CaseScores, Decision
from gitork.rule.scores import Policy
from gitork.search.confirmation import confirm_gain, confirm_no_worse
from gitork.search.loop import search
from gitork.search.needs import Graded, Mark, RunsWanted
from support.simulation import follow

CASES, BUDGET, PADDING = 30, 300, 15
POLICY = Policy(margin=0.5, weights={"quality": 1})
# A row is a variant of the world, then any of: a budget, `score` for one score a run, `shrink`.
ROWS = ["noisy-150", "noisy", "noisy-score", "clean", "careful", "sloppy", "flawed", "shaky"]
ROWS += ["binary", "mature", "useless", "noisy-shrink", "noisy-score-shrink"]


@dataclass
class Try:
    """One search in one world."""

    found: float  # the true gain, in points of 10
    lines: int  # added
    drafts: int
    is_confirmed: bool = True
    confirmation_runs: int = 0
    useless_removed: float = 0.0


def gain_and_lines(world, start, skill):
    gain = 10 * (world.quality(skill) - world.quality(start))
    return gain, len(skill.splitlines()) - len(start.splitlines())


def improve(world, fenced, start, budget, *, has_one_score=False, shrink=False):
    def graded(case, files):
        run = world.run(files["SKILL.md"], world.cases[case])
        marks = [Mark(str(at), float(not fault), fault) for at, fault in enumerate(run.faults)]
        return Graded(run.score, [Mark("all", run.score, run.feedback)] if has_one_score else marks)

    def drafted(files, failures):
        reasons = "\n".join(failure.reason for failure in failures)
        return {"SKILL.md": fenced(world.write(f"```\n{files['SKILL.md']}```\n{reasons}")) + "\n"}

    def answer(need):
        if isinstance(need, RunsWanted):
            return [graded(*run) for run in need.runs]
        return [drafted(need.files, failures) for failures in need.failures]

    found = follow(search({"SKILL.md": f"{start}\n"}, CASES, budget, mends=not shrink), answer)
    assert world.rollouts == found.runs <= budget
    skill = found.files["SKILL.md"].strip()
    is_confirmed = skill != start and confirmed(world, start, skill, shrink=shrink)
    fresh_runs = world.rollouts - found.runs
    return skill, Try(*gain_and_lines(world, start, skill), found.drafts, is_confirmed, fresh_runs)


def confirmed(world, start, skill, *, shrink):
    scores = {text: {case: [] for case in world.cases} for text in (start, skill)}

    def runs_of(text, case, runs):
        made = scores[text][case]
        made += [round(10 * world.run(text, case).score, 1) for _ in range(runs - len(made))]
        return {"quality": list(made)}

    def answer(need):
        return [
            CaseScores(
                id=case,
                champion=runs_of(start, case, need.runs),
                challenger=runs_of(skill, case, need.runs),
            )
            for case in world.cases
        ]

    rule = confirm_no_worse if shrink else confirm_gain
    return follow(rule(CASES, POLICY), answer).decision is Decision.PROMOTED


def shrink_padded(world, fenced, seed, budget, has_one_score):
    """Useless lines are those of the padding, and those of the first skill that change nothing."""
    dice = random.Random(seed)
    own = world.start.splitlines()
    padding = [f"- Follow guideline {dice.getrandbits(48):012x}." for _ in range(PADDING)]
    useless = padding + [line for line in own if is_idle(world, line)]
    start = "\n".join(dice.sample(own + padding, len(own) + PADDING))
    skill, result = improve(world, fenced, start, budget, has_one_score=has_one_score, shrink=True)
    result.useless_removed = fmean(line not in skill for line in useless)
    return result


def is_idle(world, line):
    return world.quality(line) == world.quality("")


def optimise_with_gepa(world, seed, budget):
    """At the best of the settings that were tried: whole batches, the best parent, no run twice."""
    import gepa

    runs, rounds = {}, []

    def evaluate(batch, candidate, capture_traces=False):
        rounds.append(batch)
        for case in batch:
            if (candidate["skill"], case) not in runs:
                runs[candidate["skill"], case] = world.run(candidate["skill"], case)
        made = [runs[candidate["skill"], case] for case in batch]
        scores = [run.score for run in made]
        return gepa.EvaluationBatch(made, scores, made if capture_traces else None)

    def feedback(_candidate, batch, _components):
        return {"skill": [{"Feedback": run.feedback} for run in batch.trajectories]}

    result = gepa.optimize(
        {"skill": world.start},
        world.cases,
        adapter=SimpleNamespace(
            evaluate=evaluate, make_reflective_dataset=feedback, propose_new_texts=None
        ),
        reflection_lm=world.write,
        reflection_minibatch_size=CASES,
        candidate_selection_strategy="current_best",
        stop_callbacks=lambda _: world.rollouts >= budget or len(rounds) > budget,
        logger=SimpleNamespace(log=lambda *_: None),
        seed=seed,
    )
    return Try(*gain_and_lines(world, world.start, result.best_candidate["skill"]), world.writes)


def mean_and_error(values):
    values = list(values)
    return f"{fmean(values):.2f} ± {1.96 * stdev(values) / len(values) ** 0.5:.2f}"


def measure(module, row, seeds):
    variant, *options = row.split("-")
    budget = next((int(option) for option in options if option.isdigit()), BUDGET)
    ours, theirs = [], []
    for seed in seeds:
        world, same = (module["World"](seed, CASES, module["VARIANTS"][variant]) for _ in range(2))
        one_score = "score" in options
        if "shrink" in options:
            ours.append(shrink_padded(world, module["fenced"], seed, budget, one_score))
            continue
        ours.append(
            improve(world, module["fenced"], world.start, budget, has_one_score=one_score)[1]
        )
        theirs.append(optimise_with_gepa(same, seed, budget))
    cells = [
        f"found {mean_and_error(each.found for each in ours)}",
        f"written {mean_and_error(each.found * each.is_confirmed for each in ours)}",
        f"confirmed {sum(each.is_confirmed for each in ours)} of {len(ours)}",
        f"in {fmean(each.confirmation_runs for each in ours):.0f} runs",
        f"lines {fmean(each.lines for each in ours):+.1f}",
    ]
    if theirs:
        leads = (a.found - b.found for a, b in zip(ours, theirs, strict=True))
        cells += [
            f"drafts {fmean(each.drafts for each in ours):.0f}",
            f"GEPA {mean_and_error(each.found for each in theirs)}",
            f"lines {fmean(each.lines for each in theirs):+.1f}",
            f"drafts {fmean(each.drafts for each in theirs):.0f}",
            f"lead {mean_and_error(leads)}",
        ]
    else:
        cells += [
            f"useless lines removed {fmean(each.useless_removed for each in ours):.0%}",
            f"as written {fmean(each.useless_removed * each.is_confirmed for each in ours):.0%}",
        ]
    print(f"{row}: {' | '.join(cells)}", flush=True)


if __name__ == "__main__":
    path, *arguments = sys.argv[1:]
    first, _, last = (arguments[0] if arguments else "0-59").partition("-")
    for row in arguments[1:] or ROWS:
        measure(runpy.run_path(path), row, range(int(first), int(last) + 1))
