"""How well the built-in patterns do: `python benchmarks/patterns.py [OLD NEW]`.

With no arguments, on the labelled corrections. With two folders that hold an old and a new release
of some Python packages, it prints two samples of their changes for you to judge: what each pattern
finds, for precision, and changes drawn at random with what was found in them, for recall.
"""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.evolution.named_patterns import BUILT_IN
from gitork.usage.corrections import changes_to_output
from support.labelled import score

LONGEST_CHANGE = 10
SAMPLES_OF_EACH = 10
SAMPLES_FOR_RECALL = 200


def labelled():
    right, wrong, missed = (counts.total() for counts in score())
    print(f"precision {right} of {right + wrong}, recall {right} of {right + missed}")


def short_changes(old, new):
    """Each with its file and the patterns found in it."""
    for before in sorted(old.rglob("*.py")):
        path = before.relative_to(old).as_posix()
        if (new / path).exists():
            texts = before.read_text(), (new / path).read_text()
            changes = changes_to_output("", *texts).corrections
            shown = {pattern.name: pattern.shown_in(path, changes) for pattern in BUILT_IN}
            for index, change in enumerate(changes):
                if len(change.removed) + len(change.added) <= LONGEST_CHANGE:
                    yield path, change, [name for name, lines in shown.items() if lines[index]]


def show_sample(title, changes, size):
    print(f"==== {title}, of {len(changes)}")
    for path, change, names in random.Random(1).sample(changes, min(size, len(changes))):
        print("==", path, *names)
        for sign, lines in zip("-+", change, strict=True):
            print("".join(f"{sign}{line}\n" for line in lines), end="")


def real(old, new):
    changes = list(short_changes(old, new))
    for name in (pattern.name for pattern in BUILT_IN):
        show_sample(name, [each for each in changes if name in each[2]], SAMPLES_OF_EACH)
    show_sample("any change", changes, SAMPLES_FOR_RECALL)


if __name__ == "__main__":
    real(*map(Path, sys.argv[1:])) if sys.argv[1:] else labelled()
