"""How corrections to Japanese prose are found: `python benchmarks/japanese.py [SET]...`.

A set is the name of a file in fixtures/corrections. It prints each kind that is missed, and each
phrase that is quoted but not listed as right, for you to judge.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.japanese import FOLDER, kinds_in


def measure(name):
    kinds = kinds_in(name)
    findable = [kind for kind in kinds if kind.right]
    missed = [kind for kind in findable if not kind.is_found()]
    unlisted = [phrase for kind in kinds for phrase in kind.unlisted()]
    print(f"{name}: found {len(findable) - len(missed)} of {len(findable)}")
    for kind in missed:
        print("  missed", kind.right[0])
    for phrase in unlisted:
        print("  not listed", phrase)


if __name__ == "__main__":
    for name in sys.argv[1:] or sorted(path.name for path in FOLDER.glob("japanese*.txt")):
        measure(name)
