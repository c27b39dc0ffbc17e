"""The search: mend what keeps failing, and take out what does not earn its place."""

from collections.abc import Callable
from statistics import fmean

from gitork.search.climbing import climb
from gitork.search.edits import Edit, Files
from gitork.search.experiment import BATCH, Experiment, Probe
from gitork.search.mending import Mending
from gitork.search.needs import Found, Mended, Searching
from gitork.search.pruning import prune_by_requirement, prune_on_average

_FIRST_RUNS = 2 * BATCH
_RUNS_TO_SEE_PASSES = 40
_HARDLY_EVER = 0.3
_PASSES_TO_PRUNE = 4  # over the cases: what must be left of the budget after mending
_MOST_TO_TRIM = 0.5  # of the skill's text, unless it is to shrink


def search(
    files: Files,
    cases: int,
    budget: int,
    *,
    mends: bool = True,
    prunes: bool = True,
    is_allowed: Callable[[Edit], bool] = lambda _: True,
) -> Searching[Found]:
    """Asks for at most `budget` runs. A search that `mends` prunes only once it has mended."""
    experiment = Experiment(files, cases, budget, is_allowed)
    first_cases = experiment.least_recent(min(_FIRST_RUNS, cases))
    yield from experiment.run([Probe(case, frozenset()) for case in first_cases])
    kept: dict[Edit, Mended | None] = {}
    if mends:
        kept |= yield from _mend(experiment)
    if not mends:
        kept |= dict.fromkeys((yield from _shrink(experiment)))
    elif prunes and kept and experiment.runs_left >= _PASSES_TO_PRUNE * cases:
        kept |= dict.fromkeys((yield from _trim(experiment, frozenset(kept))))
    return Found(
        experiment.text.files(kept),
        {edit: kept[edit] for edit in experiment.text.that_matter(list(kept))},
        experiment.runs,
        experiment.drafts,
        len(experiment.edits),
        experiment.why_stopped,
    )


def _mend(experiment: Experiment) -> Searching[dict[Edit, Mended]]:
    if not _has_graded_scores(experiment):
        mending = Mending(experiment)
        yield from mending.go_on(until=_RUNS_TO_SEE_PASSES)
        if not (_has_graded_scores(experiment) or _is_all_or_nothing(experiment)):
            yield from mending.go_on(until=experiment.budget)
            return mending.result()
    return (yield from climb(experiment))


def _shrink(experiment: Experiment) -> Searching[list[Edit]]:
    """Takes out all that is needless, unless the cases cannot tell the skill from an empty one."""
    removals = yield from _prune(experiment, frozenset())
    if experiment.scores_never_move or experiment.text.share_taken_out(removals) == 1:
        experiment.why_stopped = (
            "No case was seen to need any of the skill. Check the judge and the cases."
        )
        return []
    return removals


def _trim(experiment: Experiment, kept: frozenset[Edit]) -> Searching[list[Edit]]:
    """If most of a skill looks needless, it is likelier that the cases do not cover it."""
    removals = yield from _prune(experiment, kept)
    return removals if experiment.text.share_taken_out(removals) <= _MOST_TO_TRIM else []


def _prune(experiment: Experiment, kept: frozenset[Edit]) -> Searching[list[Edit]]:
    prune = prune_on_average if _has_graded_scores(experiment) else prune_by_requirement
    return prune(experiment, kept)


def _has_graded_scores(experiment: Experiment) -> bool:
    """Whether most marks are scores rather than passes and failures. A score may be 0 or 1 too."""
    runs = [each.graded.marks for each in experiment.observations]
    between = sum(0 < mark.score < 1 for marks in runs for mark in marks)
    return 2 * between > sum(map(len, runs)) or (between > 1 and _has_one_mark(experiment))


def _has_one_mark(experiment: Experiment) -> bool:
    runs = experiment.observations
    return 2 * sum(len(each.graded.marks) == 1 for each in runs) > len(runs)


def _is_all_or_nothing(experiment: Experiment) -> bool:
    """Whether cases have one verdict, and so seldom pass that one good edit would not show."""
    scores = (each.graded.score for each in experiment.observations)
    return _has_one_mark(experiment) and fmean(scores) < _HARDLY_EVER
