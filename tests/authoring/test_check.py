import random
from itertools import combinations

import pytest

from gitork.authoring.calibration import DECOY
from gitork.authoring.likeness import Lookalikes
from gitork.cases.case import Case
from gitork.rule.power import detectable_gain
from support.practice import write_practice
from support.servers import Grade, OpenAIServer
from support.simulation import POLICY, share_promoted
from support.skills import HOLDOUT, before_each_run, calls_made, edit, fact_cases, jsonl, lose

LONG = "Write the release notes for the new billing page and thank the two testers"


def cases(**prompts):
    return [{"id": name, "prompt": prompt, "must": "x"} for name, prompt in prompts.items()]


def test_duplicates_and_overlap_are_named_without_their_text(bare):
    bare.write(HOLDOUT, jsonl(cases(a="Say hi", b="Say  hi ", c=LONG, d="請求書を要約して")))
    write_practice(bare, [*cases(p=f"{LONG} kindly", q="請求書を要約して", r="Other"), {"id": 1}])
    edit(bare, 2, remark=LONG)
    found = bare.json("cases", "check", "notes", code=1)
    assert found["problems"] == [
        "holdout case b asks the same as holdout case a",
        "practice case q asks the same as holdout case d",
    ]
    skipped, near, leaked = found["warnings"]
    assert "has no prompt" in skipped
    assert near == "practice case p asks nearly the same as holdout case c"
    assert "SKILL.md holds a long passage of holdout case c" in leaked
    assert "billing" not in bare.ork("cases", "check", "notes", code=1).stdout
    assert calls_made() == 0


def test_a_holdout_prompt_shows_even_in_a_practice_case_that_cannot_be_graded(bare):
    bare.write(HOLDOUT, jsonl(cases(a="Say hi")))
    write_practice(bare, [{"id": "p", "prompt": "Say hi"}])
    found = bare.json("cases", "check", "notes", code=1)
    assert found["problems"] == ["practice case p asks the same as holdout case a"]


def test_trigger_cases_of_one_kind_are_warned_of(bare):
    bare.write(HOLDOUT, jsonl([{"prompt": "Take notes", "should_trigger": True}]))
    (warning,) = bare.json("cases", "check", "notes")["warnings"]
    assert "always triggers will win" in warning


def test_the_index_finds_every_pair_that_comparing_all_would():
    rng = random.Random(0)
    words = [set(rng.sample(range(12), rng.randint(1, 11))) for _ in range(120)]
    index, found = Lookalikes(), []
    for later, each in enumerate(words):
        case = Case(prompt=" ".join(map(str, each)), must=["x"])
        found += [(earlier, later) for earlier in index.like(case)]
        index.add(case)
    pairs = combinations(enumerate(words), 2)
    expected = {(i, j) for (i, a), (j, b) in pairs if len(a & b) >= 0.8 * len(a | b)}
    assert set(found) == expected != set()


@pytest.mark.slow
@pytest.mark.parametrize(("size", "noise"), [(4, 1.0), (7, 1.5), (30, 1.5)])
def test_the_gate_promotes_the_detectable_gain_about_four_times_in_five(size, noise):
    assert 0.68 < share_promoted(size, detectable_gain(size, noise, POLICY), noise, 200) < 0.9


@pytest.mark.slow
def test_calibration_without_a_judge_pays_for_the_champion_once(sealed):
    before = sealed.json("log")
    found = sealed.json("cases", "check", "notes", "--calibrate")["calibration"]
    assert (found["noise"], found["no_skill_score"], found["has_room"]) == (0, 0, True)
    assert found["champion_score"] == found["repeat_score"] == pytest.approx(10 * 2 / 12)
    assert (found["detectable_gain"], found["judge_tells_apart"]) == (0.5, None)
    assert calls_made() == found["usage"]["calls"] == 36
    assert (sealed.json("log"), sealed.status()) == (before, [])
    assert (
        lose(sealed, 2, remark="reworded")["usage"].items() >= {"calls": 12, "cached": 12}.items()
    )


def test_a_holdout_that_the_champion_aces_has_no_room(bare):
    bare.write(HOLDOUT, jsonl(fact_cases(2)))
    said = bare.ork("cases", "check", "notes", "--calibrate", code=1).stdout
    assert "add harder cases" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("good", "nonsense", "tells_apart", "has_room", "code"),
    [(7, 0, True, True, 0), (10, 10, False, None, 1), (0, 0, None, True, 0)],
)
def test_a_judge_is_tried_on_nonsense(
    bare, monkeypatch, good, nonsense, tells_apart, has_room, code
):
    def script(request):
        return Grade(nonsense if DECOY in request.prompt else good) if request.is_grading else "Hi."

    bare.write(HOLDOUT, jsonl(cases(a="one", b="two", c="three")))
    with OpenAIServer(script) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        options = ("--calibrate", "--runner", "openai:m")
        found = bare.json("cases", "check", "notes", *options, code=code)["calibration"]
    assert (found["judge_tells_apart"], found["has_room"]) == (tells_apart, has_room)
    runs = [request for request in server.requests if not request.is_grading]
    assert sorted("fact-" in run.system for run in runs) == [False] * 3 + [True] * 6
    assert len(server.requests) == 21


@pytest.mark.slow
def test_a_runner_that_cannot_do_without_the_skill_is_no_fault(sealed, monkeypatch):
    before_each_run(monkeypatch, 'grep -q fact "$ORK_SKILL_DIR/SKILL.md" || exit 1')
    assert "cannot be run" in sealed.ork("cases", "check", "notes", "--calibrate").stdout


def test_one_budget_covers_the_whole_calibration(sealed):
    options = ("--calibrate", "--max-calls", "30")
    found = sealed.json("cases", "check", "notes", *options, code=4)["calibration"]
    assert (calls_made(), found["noise"], found["no_skill_score"]) == (30, 0, None)
