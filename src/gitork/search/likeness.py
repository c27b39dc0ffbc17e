"""Which failures of different cases are described alike, and so may have one cause."""

import math
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations

from gitork.search.needs import Failure

Key = tuple[int, str]  # a case and one of its requirements

_ALIKE = 0.6  # the cosine of their words, each weighed by its rarity


def alike_failures(failures: Mapping[Key, Failure]) -> dict[Key, list[Key]]:
    words = {
        key: dict.fromkeys((failure.reason or failure.requirement).casefold().split())
        for key, failure in failures.items()
    }
    holders: dict[str, list[Key]] = defaultdict(list)
    for key, its_words in words.items():
        for word in its_words:
            holders[word].append(key)
    sizes: dict[Key, float] = defaultdict(float)
    shared: dict[tuple[Key, Key], float] = defaultdict(float)
    for keys in holders.values():
        # A word of only one case says nothing of the others, and nor does one that most have.
        if len({case for case, _ in keys}) > 1 and 2 * len(keys) <= len(words):
            weight = math.log(len(words) / len(keys)) ** 2
            for key in keys:
                sizes[key] += weight
            for pair in combinations(keys, 2):
                shared[pair] += weight
    alike: dict[Key, list[Key]] = {key: [] for key in words}
    for (one, other), weight in shared.items():
        if one[0] != other[0] and weight >= _ALIKE * math.sqrt(sizes[one] * sizes[other]):
            alike[one].append(other)
            alike[other].append(one)
    return alike
