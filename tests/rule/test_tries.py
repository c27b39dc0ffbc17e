from gitork.ledger.records import BackendUsed, Decision, Verdict
from gitork.rule.tries import attempt_number

HOLDOUT = "these cases"


def verdict(contest, decision=Decision.REJECTED, model="m", holdout=HOLDOUT, **fields):
    runner = BackendUsed(backend="b", fingerprint="f", models=[model])
    return Verdict.model_construct(
        contest=contest,
        decision=decision,
        runner=runner,
        holdout_hash=holdout,
        runs_per_case=1,
        **fields,
    )


def attempt_after(*oldest_first):
    return attempt_number(reversed(oldest_first), HOLDOUT, lambda each: each.contest == "this")


def test_verdicts_on_other_cases_neither_count_nor_start_the_count_again():
    assert attempt_after(verdict("a", holdout="other cases")) == 1
    assert attempt_after(verdict("a"), verdict("b", Decision.PROMOTED, holdout="other cases")) == 2


def test_a_replayed_win_buys_no_new_error_budget():
    win = verdict("a", Decision.PROMOTED)
    replay = verdict("a", Decision.PROMOTED, replay_of="its id")
    assert attempt_after(verdict("b"), win) == 1
    assert attempt_after(win, verdict("b"), replay) == 2


def test_a_challenger_counts_once_for_each_model_that_ran_it():
    assert attempt_after(verdict("a"), verdict("a")) == 2
    assert attempt_after(verdict("a"), verdict("a", model="newer")) == 3


def test_a_contest_that_is_resumed_does_not_count_against_itself():
    assert attempt_after(verdict("a"), verdict("this", Decision.INCONCLUSIVE)) == 2


def test_a_harmless_edit_neither_counts_nor_starts_the_count_again():
    step = verdict("b", Decision.PROMOTED, no_worse=True)
    assert attempt_after(step) == 1
    assert attempt_after(verdict("a"), step) == 2
    assert attempt_after(verdict("b"), step) == 1  # it had only missed the margin


def test_tries_carry_over_to_a_holdout_with_more_cases():
    assert attempt_after(verdict("a", holdout="more cases", first_holdout_hash=HOLDOUT)) == 2
