"""How often the betting test of `--no-worse` is wrong: `python benchmarks/no_worse_rates.py`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.simulation import BETTING, noisy, one_flaky_case, rarely_ruined, share_no_worse

SETTINGS = [
    (noisy, 12, 1.0),
    (noisy, 30, 1.5),
    (rarely_ruined, 12, 0),
    (rarely_ruined, 50, 0),
    (one_flaky_case, 12, 0),
]
TRIALS = 1_000
STREAKS = 200

if __name__ == "__main__":
    print("| Runs | Cases | Loss of the margin | Any of 20 such | No loss |")
    print("|---|---|---|---|---|")
    for world, cases, noise in SETTINGS:
        shares = [
            share_no_worse(world, cases, 0.5, noise, TRIALS, policy=BETTING),
            share_no_worse(world, cases, 0.5, noise, STREAKS, tries=20, policy=BETTING),
            share_no_worse(world, cases, 0, noise, TRIALS, policy=BETTING),
        ]
        name = world.__name__.replace("_", " ") + (f" ({noise})" if noise else "")
        print(f"| {name} | {cases} | " + " | ".join(f"{s:.2%}" for s in shares) + " |", flush=True)
