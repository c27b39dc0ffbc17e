import json
import subprocess
import sys

import pytest

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record, parse_record
from gitork.repo.git import Repo
from support.skills import lose, win

WRITERS = """
from multiprocessing import get_context
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish

def write(writer):
    for number in range(5):
        record = Record(kind="rejection", skill="s", reason=f"{writer}-{number}")
        publish(Repo(), lambda branch: [Change(record, Skill("s", "s"))])

writers = [get_context("fork").Process(target=write, args=[number]) for number in range(6)]
for writer in writers:
    writer.start()
for writer in writers:
    writer.join()
assert [writer.exitcode for writer in writers] == [0] * 6
"""
NOTES = 'for n in $(seq 60); do git notes --ref=ork add -f -m "$n" HEAD 2>/dev/null; done; true'


@pytest.mark.slow
def test_writers_racing_each_other_and_git_notes_lose_nothing(repo):
    repo.commit()
    commands = [[sys.executable, "-c", WRITERS], ["sh", "-c", NOTES]]
    running = [subprocess.Popen(words, cwd=repo.root) for words in commands]
    assert [process.wait() for process in running] == [0, 0]
    reasons = sorted(record.reason for record in Ledger(Repo(repo.root)).records())
    assert reasons == [f"{writer}-{number}" for writer in range(6) for number in range(5)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "mishap",
    [
        ["notes", "--ref=ork", "remove", "HEAD"],
        ["update-ref", "refs/notes/ork", "refs/notes/ork^"],
        ["update-ref", "-d", "refs/notes/ork"],
    ],
)
def test_records_survive_what_happens_to_the_notes_ref(sealed, mishap):
    win(sealed)
    sealed.git(*mishap)
    sealed.git("gc", "--prune=now")
    lose(sealed)
    assert len(sealed.json("log")) == sealed.git("log", "notes/ork").count("Ork-Record:") == 3
    sealed.ork("verify")


def test_keys_and_kinds_from_a_later_version_are_kept_and_a_later_format_is_named():
    fields = {"format": "ork-record/1", "kind": "new", "skill": "s", "more": [1]}
    assert parse_record(json.dumps(fields).encode()).as_json().items() >= fields.items()
    with pytest.raises(OrkError, match="unknown format ork-record/2"):
        parse_record(json.dumps(fields | {"format": "ork-record/2"}).encode())


STAMP = {"created_at": "now", "author": "Test", "head": "0" * 40, "ledger_tip": None}


@pytest.mark.parametrize(
    "fields", [{"kind": "relase"}, {"kind": "release", "verison": "1"}], ids=["kind", "field"]
)
def test_a_new_record_with_a_typo_never_gets_an_id(fields):
    with pytest.raises(ValueError, match=r"relase|verison"):
        Record(skill="s", **fields).stamped(**STAMP)


def test_a_typo_is_refused_in_a_change_to_a_verdict_and_in_its_parts(sealed):
    identity = lose(sealed)["id"]
    verdict = Ledger(Repo(sealed.root))[identity]
    for values in ({"detla": 1}, {"delta": "much"}, {"usage": {"cals": 1}}):
        with pytest.raises(ValueError, match=r"detla|delta|cals"):
            verdict.with_values(**values).stamped(**STAMP)


def test_a_replay_keeps_the_keys_that_a_later_release_gave_its_verdict(sealed):
    later = parse_record(json.dumps(lose(sealed) | {"more": 1}).encode())
    assert later.with_values(replay_of=later.id).stamped(**STAMP).as_json()["more"] == 1
