"""Old runs may reject a challenger. Only runs made side by side may promote one."""

import json
import os
from pathlib import Path

import pytest

from support.servers import Grade, OpenAIServer
from support.skills import (
    PATH,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    lose,
    seal_new,
    win,
)

KNOWS_ALL = 'echo "fact-${prompt#ask }. fact-${prompt#try }."'


@pytest.mark.slow
def test_an_edit_with_no_effect_does_not_win_because_the_runner_got_better(sealed, monkeypatch):
    lose(sealed, 2, remark="reworded")
    before_each_run(monkeypatch, KNOWS_ALL)
    verdict = lose(sealed, 2, remark="reworded again")
    assert (verdict["champion_score"], verdict["delta"], verdict["old_runs"]) == (10, 0, None)


@pytest.mark.slow
def test_a_win_runs_both_sides_in_turn_though_the_champion_is_cached(sealed, monkeypatch):
    lose(sealed, 1)
    log = 'echo "$prompt $(grep -c fact "$ORK_SKILL_DIR/SKILL.md")" >> "$HOME/order"'
    before_each_run(monkeypatch, log)
    assert win(sealed, 12, PATH, "-j", 1)["old_runs"] is None
    runs = [line.split()[1:] for line in Path(os.environ["HOME"], "order").read_text().splitlines()]
    pairs = list(zip(runs[-24::2], runs[-23::2], strict=True))
    assert all(first[0] == second[0] for first, second in pairs)
    assert len({first[0] for first, _ in pairs}) == 12
    assert sorted(first[1] for first, _ in pairs) == ["12"] * 6 + ["2"] * 6  # who went first
    sealed.ork("verify")


@pytest.mark.slow
def test_half_a_pair_is_not_kept_for_another_day(repo, monkeypatch):
    seal_new(repo, facts=0, cases=fact_cases(2), options=["--evidence", "margin"])
    edit(repo, 0, remark="reworded")
    repo.ork("promote", "notes", "-j", 1, "--max-calls", 3, code=4)  # the champion's half is made
    before_each_run(monkeypatch, KNOWS_ALL)
    verdict = repo.json("promote", "notes", code=1)
    assert (verdict["delta"], verdict["usage"]["calls"], verdict["usage"]["cached"]) == (0, 2, 2)


@pytest.mark.slow
def test_a_pair_with_one_grade_keeps_its_runs_and_is_graded_again(repo, monkeypatch):
    cases = [{"prompt": "ask", "must": ["is right"]}]
    seal_new(repo, cases=cases, options=["--evidence", "margin"])
    edit(repo, 2, remark="reworded")
    command = ("promote", "notes", "--judge", "openai:m")
    with OpenAIServer(lambda request: Grade(met=[False])) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        repo.ork(*command, "--max-calls", 3, code=4)
        server.script = lambda request: Grade(met=[True])
        verdict = repo.json(*command, code=1)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (10, 10)
    assert (calls_made(), len(server.requests)) == (2, 3)


@pytest.mark.slow
def test_a_rejection_on_old_runs_says_so_and_gives_way_to_fresh_ones(sealed, monkeypatch):
    before_each_run(monkeypatch, KNOWS_ALL)
    lose(sealed, 1)
    monkeypatch.delenv("BEFORE_RUN")  # the runner gets worse, so a real gain looks like a loss
    edit(sealed, 9)
    printed = sealed.ork("promote", "notes", code=1).stdout
    assert "from the cache, the oldest under a minute old" in printed
    assert "add --fresh to the same command" in printed
    assert "held before" in sealed.ork("promote", "notes", code=1).stdout
    won = sealed.json("promote", "notes", "--fresh")
    assert (won["attempt"], won["challenger_score"], won["old_runs"]) == (2, 7.5, None)
    sealed.git("reset", "--hard", "HEAD^")
    assert win(sealed, 9) == won


def test_fresh_does_not_buy_a_second_draw_of_the_same_pairs(sealed):
    first = lose(sealed, 1)
    assert sealed.json("promote", "notes", "--fresh", code=1) == first
    assert calls_made() == 24


@pytest.mark.slow
def test_compare_says_how_old_its_runs_are_and_fresh_replaces_them(practised, monkeypatch):
    edit(practised, 4)
    assert practised.json("compare", "notes")["old_runs"] is None
    for file in (practised.root / ".git/ork/cache/v1").iterdir():
        lines = [json.loads(line) for line in file.read_text().split("\n") if line]
        aged = [json.dumps(line | {"made_at": line["made_at"] - 3 * 86400}) for line in lines]
        file.write_text("\n".join(aged))
    before_each_run(monkeypatch, KNOWS_ALL)
    printed = practised.ork("compare", "notes").stdout
    assert "16 from the cache, the oldest 3 days old" in printed and "--fresh" in printed
    fresh = practised.json("compare", "notes", "--fresh")
    assert (fresh["a_score"], fresh["old_runs"], fresh["usage"]["calls"]) == (10, None, 16)
    assert practised.json("compare", "notes")["a_score"] == 10


@pytest.mark.slow
def test_runs_that_were_cached_without_a_time_still_screen(sealed):
    lose(sealed, 1)
    for file in (sealed.root / ".git/ork/cache/v1").iterdir():
        lines = [json.loads(line) for line in file.read_text().split("\n") if line]
        file.write_text(
            "\n".join(json.dumps({k: each[k] for k in ("key", "reply")}) for each in lines)
        )
    verdict = lose(sealed, 2, remark="reworded")
    assert (verdict["usage"]["calls"], verdict["old_runs"]) == (12, {"count": 12, "oldest": None})


@pytest.mark.slow
def test_a_verdicts_page_shows_the_outputs_that_it_scored(sealed, monkeypatch):
    before_each_run(monkeypatch, "echo monday")
    first = lose(sealed, 1)
    before_each_run(monkeypatch, "echo tuesday")
    win(sealed)
    page = sealed.ork("show", first["id"], "--html", "-", "--holdout-text").stdout
    assert (page.count("monday"), page.count("tuesday")) == (24, 0)


@pytest.mark.slow
def test_halves_from_two_stopped_bake_offs_are_no_pair(repo, monkeypatch):
    seal_new(repo, facts=0, cases=fact_cases(1), options=["--evidence", "margin"])
    edit(repo, 0, remark="reworded")
    for side, script in ((1, KNOWS_ALL), (0, ":")):
        is_mine = f'[ "$(grep -c reworded "$ORK_SKILL_DIR/SKILL.md")" = {side} ]'
        before_each_run(monkeypatch, f"{is_mine} || exec sleep 60; {script}")
        repo.ork("promote", "notes", "--timeout", 1, "--max-calls", 2, code=4)
    monkeypatch.delenv("BEFORE_RUN")
    assert repo.json("promote", "notes", code=1)["usage"]["calls"] == 2


@pytest.mark.slow
def test_two_processes_hold_one_contest_once(sealed):
    edit(sealed, 1)
    running = [sealed.start_forked("promote", "notes", "--json") for _ in range(2)]
    first, second = (json.loads(process.communicate()[0]) for process in running)
    assert (first, calls_made()) == (second, 24)


@pytest.mark.slow
def test_fresh_finishes_on_a_small_budget(repo):
    seal_new(repo, facts=20, cases=fact_cases(20))
    edit(repo, [n for n in range(20) if n % 4])
    codes = [
        repo.ork("promote", "notes", "--fresh", "--max-calls", 10, code=None).returncode
        for _ in range(5)
    ]
    assert codes[0] == 4 and codes[-1] == 1
