from gitork.cases.leaks import HoldoutText


def test_a_quote_in_full_width_letters_is_kept_from_a_drafter():
    holdout = HoldoutText("the heron counts seventeen copper lanterns at dawn", "A skill.")
    assert holdout.is_quoted_in("The ｈｅｒｏｎ counts seventeen ｃｏｐｐｅｒ lanterns")
    assert not holdout.is_quoted_in("The heron counts lanterns of copper, all seventeen")
