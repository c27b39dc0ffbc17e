"""How often the decision rule is wrong, and how many calls it takes, in simulation."""

import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import heading, row

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.simulation import (
    COARSE_SHAPES,
    SHAPES,
    campaign_calls,
    share_promoted,
    share_stopped_early,
)

SETTINGS = [(7, 1.0), (7, 1.5), (12, 1.0), (12, 1.5), (30, 1.0), (30, 1.5), (50, 1.0), (50, 1.5)]
TRIALS = 10_000
STREAKS = 1_000
EDITS_OF_A_SHAPE = 4_000
CAMPAIGNS = 4_000


def promotions(setting):
    cases, noise = setting
    shares = [
        share_promoted(cases, 0, noise, TRIALS),
        share_promoted(cases, 0, noise, STREAKS, tries=20),
        share_promoted(cases, 1, noise, TRIALS),
        share_promoted(cases, 1, noise, TRIALS, cached=True),
    ]
    return cases, noise, *(f"{share:.1%}" for share in shares)


def early_stops(shape):
    shares = (share_stopped_early(shape, EDITS_OF_A_SHAPE, cached) for cached in (False, True))
    return shape, *(f"{share:.1%}" for share in shares)


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        heading("Cases", "Noise", "No effect", "Any of 20 with no effect", "Gain of 1.0", "Cached")
        for cells in pool.map(promotions, SETTINGS):
            row(*cells)
        heading("A gain of twice the margin on 50 cases", "Stopped early", "Cached")
        for cells in pool.map(early_stops, [*SHAPES, *COARSE_SHAPES]):
            row(*cells)
        calls = list(pool.map(campaign_calls, range(CAMPAIGNS), chunksize=100))
    error = statistics.stdev(calls) / CAMPAIGNS**0.5
    print(f"\nTen edits: {statistics.fmean(calls):.0f} calls, with a standard error of {error:.0f}")
