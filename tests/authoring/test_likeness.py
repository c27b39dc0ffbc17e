import random

from gitork.authoring.likeness import Lookalikes
from gitork.cases.case import Case


def test_the_search_finds_what_comparing_every_pair_finds():
    rng = random.Random(0)
    prompts = [set(rng.sample("abcdefghijklmn", rng.randint(1, 13))) for _ in range(300)]
    cases = [Case(prompt=" ".join(words), must=("m",)) for words in prompts]
    lookalikes = Lookalikes(cases)
    for case, own in zip(cases, prompts, strict=True):
        near = [
            n for n, other in enumerate(prompts) if 5 * len(own & other) >= 4 * len(own | other)
        ]
        assert list(lookalikes.like(case)) == near
