"""How often the decision rule is wrong: `python benchmarks/error_rates.py`."""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.simulation import share_promoted

SETTINGS = [(7, 1.0), (7, 1.5), (12, 1.0), (12, 1.5), (30, 1.0), (30, 1.5), (50, 1.0), (50, 1.5)]
TRIALS = 20_000
STREAKS = 4_000


def row(setting):
    cases, noise = setting
    shares = [
        share_promoted(cases, 0, noise, TRIALS),
        share_promoted(cases, 0, noise, STREAKS, tries=20),
        share_promoted(cases, 1, noise, TRIALS),
    ]
    return f"| {cases} | {noise} | " + " | ".join(f"{share:.2%}" for share in shares) + " |"


if __name__ == "__main__":
    print("| Cases | Noise | No effect | Any of 20 with no effect | True gain of 1.0 |")
    print("|---|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, SETTINGS):
            print(line, flush=True)
