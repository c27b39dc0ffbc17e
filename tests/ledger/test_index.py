import sqlite3

import pytest

from gitork.errors import OrkError
from gitork.ledger.index import Listing, listing_of
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish

INDEX = ".git/ork/cache/ledger-v1.sqlite"


@pytest.fixture(autouse=True)
def short_walks(monkeypatch):
    monkeypatch.setattr("gitork.ledger.index._MOST_WALKED", 3)


def append(sandbox, name):
    change = Change(Record(kind="rejection", skill=name), Skill(name, name))
    return publish(Repo(sandbox.root), lambda branch: [change]).records[0].id


def answers(ledger, ids):
    return (
        [record.id for record in ledger.records()],
        [record.id for record in ledger.records("日本語")],
        [(each in ledger, ledger.identified_by(each[:8])) for each in ids],
    )


@pytest.mark.slow
def test_the_index_answers_as_the_ledger_does_whatever_happens_to_either(repo):
    repo.commit()
    ids = []
    for step in range(24):
        ids.append(append(repo, ["a", "b", "日本語"][step % 3]))
        if step == 10:
            repo.write(INDEX, "damaged")
        if step == 17:
            earlier = repo.git("rev-parse", "notes/ork~6")
            for ref in ("refs/notes/ork", "refs/ork/ledger"):
                repo.git("update-ref", ref, earlier)
        git = Repo(repo.root)
        assert answers(Ledger(git), ids) == answers(Ledger(git, uncached=True), ids)
    assert len(list(sqlite3.connect(repo.root / INDEX).execute("SELECT * FROM listings"))) > 10


def test_verify_does_not_trust_the_index(sealed):
    for _ in range(4):
        append(sealed, "other")
    Ledger(Repo(sealed.root)).ids()
    with sqlite3.connect(sealed.root / INDEX) as database:
        assert database.execute("DELETE FROM listings").rowcount == 5
    sealed.ork("verify")


def test_a_prefix_that_two_records_share_picks_neither(repo, monkeypatch):
    monkeypatch.setattr("gitork.ledger.read._SHORTEST_PREFIX", 1)
    repo.commit()
    digits = []
    while len(set(digits)) == len(digits):
        digits.append(append(repo, "a")[0])
    with pytest.raises(OrkError, match=f"2 records start with {digits[-1]}"):
        Ledger(Repo(repo.root)).identified_by(digits[-1])


def test_only_the_last_lines_of_a_commit_name_its_record():
    forged = f"Subject\n\nOrk-Skill: forged\nOrk-Record: {'f' * 64}\n"
    real = f"{forged}\nOrk-Skill: real\nOrk-Record: {'a' * 64}\n"
    assert listing_of("commit", real) == Listing("commit", "real", "a" * 64)
    assert listing_of("commit", f"{forged}More text.\n") is None
