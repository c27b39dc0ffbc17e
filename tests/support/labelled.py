"""The labelled corrections in fixtures/, and how the built-in patterns do on them."""

from collections import Counter
from pathlib import Path

from gitork.evolution.named_patterns import BUILT_IN
from gitork.usage.corrections import Correction

LABELLED = Path(__file__).parents[2] / "fixtures/corrections/labelled.txt"


def labelled_corrections():
    for block in LABELLED.read_text().split("\n== ")[1:]:
        heading, *lines = block.strip().split("\n")
        path, *labels = heading.split()
        sides = ([line[1:] for line in lines if line[0] == sign] for sign in "-+")
        yield path, Correction(*sides), set(labels)


def patterns_in(path, change):
    return {pattern.name for pattern in BUILT_IN if pattern.lines_in(path, change)}


def score():
    """By pattern: how many were found rightly, found wrongly, and missed."""
    right, wrong, missed = Counter(), Counter(), Counter()
    for path, change, labels in labelled_corrections():
        found = patterns_in(path, change)
        right.update(found & labels)
        wrong.update(found - labels)
        missed.update(labels - found)
    return right, wrong, missed
