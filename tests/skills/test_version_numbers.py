"""The number that a version gets, and what becomes of one that its author typed."""

import pytest

from gitork.skills.version_numbers import highest_number, number_after, parse_number
from support.skills import CASES, HOLDOUT, SKILL, calls_made, fact_cases, jsonl, skill_text, win


@pytest.mark.parametrize(
    ("taken", "typed", "bump", "expected"),
    [
        ("1.2.0", "2.0.0", "patch", "2.0.0"),
        ("1.2.0", "2.0", "patch", "2.0.0"),
        ("1.2.0", "v2", "patch", "2.0.0"),
        ("1.9.0", "1.10", "patch", "1.10.0"),
        ("1.2.0", "1.2.1", "minor", "1.2.1"),
        ("1.2.0", "2.0.0+build.5", "patch", "2.0.0"),
        ("1.2.0", "1.2.0", "minor", "1.3.0"),
        ("1.2.0", "1.1.9", "major", "2.0.0"),
        ("1.2.0 3.0.0", "2.0.0", "patch", "3.0.1"),
        ("1.2.0", "latest", "patch", "1.2.1"),
        ("1.2.0", "9" * 5000, "patch", "1.2.1"),
        ("1.2.0", "2.0.0-rc.1", "patch", "2.0.0-rc.1"),
        ("1.2.0", "1.2.0-rc.1", "patch", "1.2.1"),
        ("1.2.0", "2.0.0-not a tag", "patch", "2.0.0"),
        ("1.2.0", "2.0.0-a.lock", "patch", "2.0.0"),
        ("2.0.0-rc.9 2.0.0-rc.10", "2.0.0-rc.9", "minor", "2.0.0-rc.11"),
        ("2.0.0-beta", "2.0.0-beta", "minor", "2.0.0-beta.1"),
        ("2.0.0-beta.3", "2.0.0-rc1", "minor", "2.0.0-rc1"),
        ("2.0.0-rc.1", "2.0.0", "minor", "2.0.0"),
        ("2.0.0-rc.1", "", "patch", "2.0.1"),
    ],
    ids=lambda text: text[:24],
)
def test_the_next_number(taken, typed, bump, expected):
    highest = highest_number(taken.split())
    number = number_after(highest, parse_number(typed), bump)
    assert str(number) == expected
    assert number > highest


@pytest.mark.parametrize("typed", ["2.0.0", "2.0.0-rc.1"])
def test_a_release_keeps_a_typed_number(sealed, typed):
    sealed.write(SKILL, text := skill_text(3, typed))
    assert sealed.json("release", "notes", "-m", "Why")["version"] == typed
    assert (sealed.read(SKILL), sealed.status()) == (text, [])
    assert f"skill/notes/v{typed}" in sealed.tags()
    sealed.ork("verify")


def test_either_version_key_may_have_the_typed_number(sealed):
    sealed.write(SKILL, skill_text(3, "1.0.0").replace("name:", "version: 3.1\nname:"))
    assert sealed.json("release", "notes", "-m", "Why")["version"] == "3.1.0"
    assert sealed.read(SKILL).count("3.1.0") == 2


def test_a_first_seal_keeps_a_number_typed_since_the_last_release(bare):
    bare.ork("release", "notes", "-m", "First")
    bare.write(SKILL, skill_text(3, "4.0.0"))
    bare.write(HOLDOUT, jsonl(fact_cases()))
    bare.commit()
    assert bare.json("seal", "notes")["version"] == "4.0.0"


@pytest.mark.slow
def test_a_win_keeps_a_typed_number_when_it_is_replayed_too(sealed):
    start = sealed.head()
    first, calls = win(sealed), calls_made()

    def replayed(typed):
        sealed.git("reset", "--hard", start)
        sealed.write(SKILL, skill_text(CASES, typed))
        record = sealed.json("promote", "notes")
        assert sealed.read(SKILL) == skill_text(CASES, record["version"])
        return record

    second = replayed("2.0.0")
    assert (second["version"], second["replay_of"]) == ("2.0.0", first["id"])
    sealed.ork("verify", "--base", start)
    assert (replayed("1.1.0"), replayed("2.0.0"), calls_made()) == (first, second, calls)
