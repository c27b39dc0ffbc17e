"""A skill that crashes has a result. A service that fails has none."""

import pytest

from support.skills import (
    PATH,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    lose,
    once,
    seal_new,
    win,
)


def crash(monkeypatch, *, unless, on="ask 5"):
    """Crashes on these prompts, unless the skill's text passes this test of grep's."""
    test = f'grep {unless} "$ORK_SKILL_DIR/SKILL.md" >/dev/null'
    before_each_run(
        monkeypatch, f'case "$prompt" in {on.replace(" ", "?")}) {test} || exit 1;; esac'
    )


@pytest.mark.slow
def test_a_fix_for_a_crash_wins_and_the_verdict_names_the_crash(repo, monkeypatch):
    seal_new(repo, facts=2, cases=fact_cases(2), options=["--evidence", "margin"])
    crash(monkeypatch, unless="mended", on="ask 1")
    edit(repo, 2, remark="mended")
    done = repo.ork("promote", "notes")
    assert "promoted v1.1.0, 5.00 -> 10.00" in done.stdout
    assert "h1 (champion, error)" in done.stdout
    failure = {"side": "champion", "run": 1, "failure": "error", "scored_zero": True}
    assert [case.get("own_failures") for case in repo.json("show")["cases"]].count([failure]) == 1
    repo.ork("verify")


@pytest.mark.slow
def test_a_new_crash_scores_nothing_once_the_champion_has_got_through_beside_it(
    sealed, monkeypatch
):
    lose(sealed, 1)
    before_each_run(
        monkeypatch, '[ "$prompt" != "ask 1" ] || ! grep -q broken "$ORK_SKILL_DIR"/* || exit 1'
    )
    verdict = lose(sealed, 2, remark="broken")
    assert (verdict["worse"], verdict["failed"]) == (["h1"], {})


@pytest.mark.slow
def test_a_crash_of_both_sides_is_not_hidden_by_the_champions_old_run(sealed, monkeypatch):
    lose(sealed, 1)
    before_each_run(monkeypatch, '[ "$prompt" != "ask 1" ] || exit 1')
    edit(sealed, 2, remark="reworded")
    assert sealed.json("promote", "notes", code=4)["failed"] == {"h1": "error"}


@pytest.mark.slow
def test_a_champion_that_fails_most_cases_gives_no_verdict(sealed, monkeypatch):
    crash(monkeypatch, unless="fact-11", on="*")
    edit(sealed, 12)
    printed = sealed.ork("promote", "notes", "-j", 24, code=4).stdout
    assert "The champion fails most cases" in printed
    assert "git ork release notes -m REASON" in printed
    assert "Run the same command" not in printed


@pytest.mark.slow
def test_retries_do_not_hide_a_challenger_that_crashes_even_across_a_stop(sealed, monkeypatch):
    first_send = 'grep -q fact-11 "$ORK_SKILL_DIR/SKILL.md" && mkdir "$HOME/$prompt" 2>/dev/null'
    before_each_run(monkeypatch, f"if {first_send}; then exit 1; fi")
    edit(sealed, 12)
    sealed.ork("promote", "notes", "--max-calls", 33, code=4)
    verdict = sealed.json("promote", "notes", code=1)
    assert (verdict["rule"], verdict["challenger_score"]) == ("regression", 10)


@pytest.mark.slow
def test_a_timeout_is_never_scored(sealed, monkeypatch):
    slow = '[ "$prompt" != "ask 5" ] || grep -q fact-11 "$ORK_SKILL_DIR/SKILL.md" || exec sleep 60'
    before_each_run(monkeypatch, slow)
    edit(sealed, 12)
    verdict = sealed.json("promote", "notes", "--timeout", 1, "--max-calls", 26, code=4)
    assert (verdict["failed"]["h5"], verdict["delta"]) == ("timeout", None)


@pytest.mark.slow
def test_compare_scores_a_crash_too_and_shows_why(practised, monkeypatch):
    crash(monkeypatch, unless="fact-3", on="try 1")
    edit(practised, 4)
    compared = practised.json("compare", "notes")
    [run] = compared["cases"][1]["a"]
    assert (run["score"], run["failure"], compared["a_score"]) == (0, "error: exit 1", 1.25)
    before = calls_made()
    assert practised.json("compare", "notes", "--case", "p1")["delta"] == 10
    assert calls_made() == before


@pytest.mark.slow
def test_stopping_and_going_on_does_not_draw_a_crash_again(repo, monkeypatch):
    seal_new(repo, facts=0, cases=fact_cases(2), options=["--evidence", "margin"])
    edit(repo, 2, remark="broken")
    before_each_run(monkeypatch, '! grep -q broken "$ORK_SKILL_DIR/SKILL.md"  || exit 1')
    repo.ork("promote", "notes", "-j", 1, "--max-calls", 7, code=4)
    monkeypatch.delenv("BEFORE_RUN")
    verdict = repo.json("promote", "notes")
    assert (verdict["challenger_score"], verdict["usage"]["calls"]) == (5, 2)


@pytest.mark.slow
def test_an_outage_that_outlasts_the_retries_is_not_scored(repo, monkeypatch):
    seal_new(repo, facts=1, cases=fact_cases(1), options=["--evidence", "margin"])
    edit(repo, 1, remark="reworded")
    before_each_run(monkeypatch, 'case $(($(wc -l <"$HOME/calls"))) in 2|3|4) exit 22;; esac')
    verdict = repo.json("promote", "notes", "-j", 1, code=1)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (10, 10)


@pytest.mark.slow
def test_a_rate_limit_that_lets_only_the_other_side_through_is_not_scored(repo, monkeypatch):
    seal_new(repo, facts=1, cases=fact_cases(1), options=["--evidence", "margin"])
    edit(repo, 1, remark="reworded")
    before_each_run(monkeypatch, 'case $(($(wc -l <"$HOME/calls"))) in 1|5) ;; *) exit 22;; esac')
    assert repo.json("promote", "notes", "-j", 1, code=4)["failed"] == {"h0": "error"}
    monkeypatch.delenv("BEFORE_RUN")
    verdict = repo.json("promote", "notes", code=1)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (10, 10)


@pytest.mark.slow
def test_no_crash_is_scored_once_the_other_side_has_failed_by_chance(repo, monkeypatch):
    seal_new(repo, facts=1, cases=fact_cases(1), options=["--evidence", "margin"])
    edit(repo, 1, remark="reworded")
    challenger_fails = '! grep -q reworded "$ORK_SKILL_DIR/SKILL.md" || exit 22'
    before_each_run(monkeypatch, f"{challenger_fails}; {once('exit 22')}")
    assert repo.json("promote", "notes", code=4)["failed"] == {"h0": "error"}


@pytest.mark.slow
def test_a_short_outage_while_the_challenger_runs_alone_is_not_held_against_it(sealed, monkeypatch):
    lose(sealed, 1)
    outage = f'[ $(wc -l <"$HOME/calls") -gt {calls_made() + 8} ] || exit 22'
    before_each_run(monkeypatch, outage)
    assert win(sealed, 12, PATH, "-j", 8)["decision"] == "promoted"


@pytest.mark.slow
def test_a_crash_while_screening_is_named_though_its_run_is_replaced(sealed, monkeypatch):
    lose(sealed, 1)
    sends = f'$(($(wc -l <"$HOME/calls") - {calls_made()}))'  # the champion has the 4th and 6th
    before_each_run(monkeypatch, f"case {sends} in 1|2|3|5) exit 1;; esac")
    cases = win(sealed, 12, PATH, "-j", 1)["cases"]
    failures = [each for case in cases for each in case.get("own_failures", ())]
    assert [(each["side"], each["scored_zero"]) for each in failures] == [("challenger", False)]
