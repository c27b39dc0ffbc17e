"""How well the built-in patterns do: `python benchmarks/patterns.py [OLD NEW]`.

With no arguments, on the labelled corrections. With two folders that hold an old and a new release
of some Python packages, it prints a sample of what is found in their changes, for you to judge.
"""

import random
import sys
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.evolution.collect.changes import changes_to_output
from support.labelled import patterns_in, score

LONGEST_CHANGE = 10
SAMPLES_OF_EACH = 7


def labelled():
    right, wrong, missed = (counts.total() for counts in score())
    print(f"precision {right} of {right + wrong}, recall {right} of {right + missed}")


def real(old, new):
    found = defaultdict(list)
    for before in sorted(old.rglob("*.py")):
        if (after := new / before.relative_to(old)).exists():
            for change in changes_to_output("", before.read_text(), after.read_text()).corrections:
                if len(change.removed) + len(change.added) <= LONGEST_CHANGE:
                    for name in patterns_in(before.name, change):
                        found[name].append(change)
    for name, changes in sorted(found.items()):
        for change in random.Random(1).sample(changes, min(SAMPLES_OF_EACH, len(changes))):
            print(f"== {name}, one of {len(changes)}")
            for sign, lines in zip("-+", change, strict=True):
                print("".join(f"{sign}{line}\n" for line in lines), end="")


if __name__ == "__main__":
    real(*map(Path, sys.argv[1:])) if sys.argv[1:] else labelled()
