import random

from gitork.ledger.records import CaseScores
from gitork.rule.merged_gain import keeps_the_gain
from support.simulation import POLICY, side_at


def against(champion, scores):
    return [
        CaseScores(f"c{case}", {"quality": [old]}, {"quality": [new]})
        for case, (old, new) in enumerate(zip(champion, scores, strict=True))
    ]


def test_an_edit_keeps_a_sure_gain_unless_it_gives_part_of_it_back():
    champion, won = [0] * 12, [10] * 8 + [0] * 4
    for passed, is_kept in [(8, True), (9, True), (7, False), (0, False)]:
        edit = against(champion, [10] * passed + [0] * (12 - passed))
        assert keeps_the_gain(edit, against(champion, won), POLICY) is is_kept
    lenient_judge = against([2] * 12, [10] * 8 + [2] * 4)
    assert not keeps_the_gain(lenient_judge, against(champion, won), POLICY)


def test_a_loss_of_the_margin_is_seldom_taken_for_noise():
    rng, levels = random.Random(0), [5.5] * 7

    def gaining(effect):
        sides = side_at(rng, levels), side_at(rng, levels, effect=effect)
        return against(*([side(case) for case in range(7)] for side in sides))

    assert sum(keeps_the_gain(gaining(1), gaining(1.5), POLICY) for _ in range(300)) <= 30
