"""The search in a small world: a case needs some topics, and a line may teach or spoil one."""

from random import Random

import pytest

from gitork.ledger.records import CaseScores, Decision
from gitork.rule.scores import Policy
from gitork.search.confirmation import confirm_gain
from gitork.search.loop import search
from gitork.search.needs import Graded, Mark, RunsWanted
from support.simulation import follow

CASES, TOPICS = 12, 6


class World:
    def __init__(self, rates=(0.2, 0.9), seed=0, helps=True, one_score=False):
        self.rates, self.helps, self.one_score = rates, helps, one_score
        self.dice, self.batches = Random(seed), []

    def run(self, case, files):
        text, marks = files["a"], []
        for topic in (case % TOPICS, (case + 1) % TOPICS, (case + 3) % TOPICS):
            is_taught = f"Teach {topic}." in text and f"Spoil {topic}." not in text
            met = self.dice.random() < self.rates[is_taught]
            marks.append(Mark(str(topic), float(met), "" if met else f"{topic} "))
        score = sum(mark.score for mark in marks) / len(marks)
        reasons = "".join(mark.reason for mark in marks)
        return Graded(score, [Mark("all", score, reasons)] if self.one_score else marks)

    def draft(self, text, failures):
        topics = sorted({topic for each in failures for topic in each.reason.split()})
        lines = [f"Teach {t}." for t in topics if self.helps and f"Teach {t}." not in text][:2]
        lines += [f"Pad {self.dice.random()}.", "Spoil 0."]
        return {"a": text + "".join(f"{line}\n" for line in lines if line not in text)}

    def answer(self, need):
        if isinstance(need, RunsWanted):
            self.batches.append(len(need.runs))
            return [self.run(*run) for run in need.runs]
        return [self.draft(need.files["a"], failures) for failures in need.failures]

    def search(self, text="Teach 0.\n", budget=200, **options):
        return follow(search({"a": text}, CASES, budget, **options), self.answer)


def lines(found):
    return sorted(found.files["a"].splitlines())


EVERY_TOPIC = [f"Teach {topic}." for topic in range(TOPICS)]


def test_it_keeps_what_mends_and_nothing_else():
    found = World((0, 1)).search(budget=300)
    assert lines(found) == EVERY_TOPIC
    for edit, mended in found.kept.items():
        assert edit.new == f"Teach {mended.failure.requirement}."


@pytest.mark.parametrize("rates", [(0.2, 0.9), (0.02, 0.7), (0.5, 0.99)])
def test_it_finds_every_fix_whatever_the_pass_rates(rates):
    found = World(rates).search(budget=300, prunes=False)
    others = set(lines(found)) - set(EVERY_TOPIC)
    assert set(EVERY_TOPIC) <= set(lines(found))
    assert len(others) < (found.edits_tried - TOPICS) / 4


def test_one_score_a_case_is_enough():
    assert set(EVERY_TOPIC) <= set(lines(World(one_score=True).search(budget=300)))


@pytest.mark.parametrize("options", [{}, {"mends": False}])
@pytest.mark.parametrize("one_score", [False, True])
@pytest.mark.parametrize("budget", [1, 7, 9, 41, 64])
def test_the_budget_is_never_exceeded(budget, one_score, options):
    world = World(one_score=one_score)
    assert world.search(budget=budget, **options).runs == sum(world.batches) <= budget


def test_the_same_answers_give_the_same_search_in_full_batches():
    first, second = World(), World()
    assert first.search(budget=96).files == second.search(budget=96).files
    assert first.batches == second.batches
    assert sum(first.batches) / len(first.batches) > 7


def test_runs_that_do_not_depend_on_each_other_are_asked_for_together():
    world = World(one_score=True)
    world.search("Teach 0.\nPad.\n", budget=150, mends=False)
    assert world.batches == [CASES, 64, 64, 10]


def test_a_drafter_that_never_helps_changes_nothing():
    assert World((0, 1), helps=False).search("Teach 0.\nPad.\n").kept == {}


def test_refused_edits_are_never_run():
    found = World((0, 1)).search(is_allowed=lambda _: False)
    assert (found.kept, found.edits_tried) == ({}, 0)
    assert "no usable edit" in found.why_stopped


def test_it_stops_when_no_edit_moves_any_score():
    found = World((0, 0)).search()
    assert (found.runs < 50, "same score" in found.why_stopped) == (True, True)


def test_runs_that_could_not_be_graded_are_passed_over():
    world = World((0, 1))
    run = world.run
    world.run = lambda case, files: run(case, files) if case else None
    assert lines(world.search()) == EVERY_TOPIC
    world.run = lambda *_: None
    assert world.search().kept == world.search(mends=False).kept == {}


@pytest.mark.parametrize("rates", [(0, 1), (0.2, 0.9)])
def test_shrinking_leaves_what_is_needed(rates):
    text = "".join(f"Pad {n}.\nPad {n} again.\n{line}\n" for n, line in enumerate(EVERY_TOPIC))
    assert lines(World(rates).search(text, budget=300, mends=False)) == EVERY_TOPIC


def test_mending_goes_on_to_take_out_what_nothing_needs():
    assert lines(World((0, 1)).search("Pad.\nTeach 0.\n")) == EVERY_TOPIC


def test_mending_spares_a_skill_that_its_cases_hardly_cover():
    text = "Ask before deleting.\nNever push.\nTeach 0.\n"
    assert World((0, 1)).search(text).files["a"].startswith(text)


@pytest.mark.parametrize("score", [0, 0.5, 1])
def test_a_judge_that_always_says_the_same_shrinks_nothing(score):
    world = World()
    world.run = lambda *_: Graded(score, [Mark("all", score)])
    found = world.search("Teach 0.\nTeach 1.\n", mends=False)
    assert (found.kept, found.runs < 50, "Check the judge" in found.why_stopped) == ({}, True, True)


@pytest.mark.parametrize("cases", [30, 200])
def test_padding_is_not_blamed_for_what_many_cases_need(cases):
    text = "".join(f"Pad {n}.\n{line}\n" for n, line in enumerate(EVERY_TOPIC))
    found = follow(search({"a": text}, cases, 150, mends=False), World((0, 1)).answer)
    assert lines(found) == EVERY_TOPIC


@pytest.mark.parametrize(("gain", "fewest", "most"), [(0, 0, 1), (1.2, 19, 20)])
def test_the_confirmation_passes_gains_and_not_luck(gain, fewest, most):
    dice = Random(0)

    def is_confirmed():
        runs = [
            [[round(dice.gauss(m, 2)) for _ in range(8)] for m in (4, 4 + gain)] for _ in range(20)
        ]

        def scores(need):
            return [
                CaseScores(id="c", champion={"q": a[: need.runs]}, challenger={"q": b[: need.runs]})
                for a, b in runs
            ]

        ruling = follow(confirm_gain(20, Policy(0.5, {"q": 1}, min_pass=9)), scores)
        return ruling.decision is Decision.PROMOTED

    assert fewest <= sum(is_confirmed() for _ in range(20)) <= most
