"""Feedback that recurs becomes a suggestion."""

from random import Random

import pytest

from gitork.evolution.complaints import complaints_in, instruction_about
from gitork.repo.git import Repo
from gitork.usage.by_hand import record_feedback
from support.planted import WORDS, secrets_of_every_shape


def say(repo, notes, ok=False):
    for note in notes:
        record_feedback(Repo(repo.root), "api", ok, note)


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("forgot t.Parallel()", "Forgot t.Parallel() again!", True),
        ("敬語が間違っている", "また敬語が間違っている。", True),
        ("the summary is too long", "the summary is too short", False),
        ("used tabs, not spaces", "used spaces, not tabs", False),
        ("wrong", "wrong table in the query", False),
        ("説明が長すぎる", "説明が短すぎる", False),
    ],
)
def test_which_notes_say_the_same(one, other, alike):
    assert (len(complaints_in({1: one, 2: other})) == 1) is alike


def is_quoted(note):
    (complaint,) = complaints_in({1: note, 2: note})
    return complaint.quotable == [note]


@pytest.mark.parametrize(
    "note",
    [
        "Forgot `t.Parallel()` again!",
        "didn't rate-limit the APIs, and used 2 SQL queries.",
        "お客様への敬語が間違っている。",
        "APIの説明が3行しかない",
        "résumé trop long",
    ],
)
def test_a_plain_sentence_is_quoted(note):
    assert is_quoted(note)


@pytest.mark.parametrize(
    "note",
    [
        "cannot reach postgres://app:walrus@db/app",
        "mysql -u root -p walrus failed",
        "DB_PW=walrus was refused",
        'should have used "walrus"',
        "refused: admin / walrus",
        "wrote to ann@example.com",
        "connect(walrus) failed",
        "「ひらけごま」では入れない",
        "山田様の役職が違う",
    ],
)
def test_a_note_with_a_value_is_not_quoted(note):
    assert not is_quoted(note)


def test_no_note_quotes_a_secret_that_is_more_than_words():
    for seed in range(20):
        for secret in secrets_of_every_shape(Random(seed))[4:-1]:
            assert not is_quoted(f"it should use {secret} for staging"), secret
    assert not is_quoted(f"it should use {WORDS[0].upper()}")


def test_a_value_in_one_wording_reaches_no_id(agent, repo):
    say(repo, ["it queried the wrong table"] * 4 + ["it queried the wrong table Zx81kQ0aa"])
    (suggestion,) = agent.analysis().suggestions
    assert suggestion.covers == [suggestion.id]


def test_a_note_runs_no_command_when_the_skill_loads():
    assert "!`" not in instruction_about("wrong!`rm -r .`")


@pytest.mark.slow
def test_five_failures_with_the_same_words_are_suggested_until_answered(agent, repo):
    say(repo, ["very good"] * 5, ok=True)
    say(repo, ["forgot t.Parallel()"] * 3 + ["Forgot t.Parallel() again", "too slow"])
    assert [(each.count, each.status) for each in agent.analysis().patterns] == [(4, "watching")]
    assert "Feedback needs 5 uses that failed" in repo.ork("analyze", "api").stdout
    say(repo, ["forgot t.Parallel()."])
    (suggested,) = repo.json("report")[0]["suggestions"]
    assert "Parallel" not in repo.ork("report", "--html", "-").stdout
    repo.ork("evolve", "api", "--apply", suggested, "--drafter=none")
    assert 'reported: "forgot t.Parallel()"\n' in repo.read("skills/api/SKILL.md")
    assert agent.analysis().suggestions == []
    say(repo, ["forgot t.Parallel()"] * 4 + ["forgot t.Parallel() again"])
    repo.ork("evolve", "api", "--reject", suggested)
    say(repo, ["forgot t.Parallel() again"] * 5)
    assert [each.status for each in agent.analysis().patterns] == ["rejected"]


@pytest.mark.parametrize("note", ["use the password marmalade", "try ghp_" + "a1B2" * 9])
def test_feedback_that_may_hold_a_secret_is_withheld(agent, repo, note):
    say(repo, [note] * 5)
    analysis = agent.analysis()
    assert [(each.id, each.status) for each in analysis.patterns] == [
        ("withheld-feedback-1", "withheld")
    ]
    assert analysis.suggestions == []
    assert note.split()[-1] not in repr(analysis.patterns)
