"""What an earlier release stored still opens. The bundles are never remade."""

import hashlib
import json
import re
from pathlib import Path

import pytest

from support.sandbox import Sandbox

BUNDLES = sorted(Path(__file__).parents[1].glob("fixtures/stored/*.bundle"))
NOTES = "skills/notes/SKILL.md"


def facts(count):
    return "".join(f"fact-{number}.\n" for number in range(1, count + 1))


@pytest.fixture(params=BUNDLES, ids=lambda bundle: bundle.stem)
def stored(request, tmp_path):
    Sandbox(tmp_path).git("clone", "--mirror", request.param, "remote.git")
    clone = Sandbox(tmp_path / "remote.git").clone(tmp_path / "clone")
    clone.git("config", "ork.runner", "command:cat $ORK_SKILL_DIR/SKILL.md")
    clone.ork("sync")
    return clone


def test_the_first_release_is_kept():
    assert BUNDLES[0].stem == "0.1.0"


def test_every_record_reads_as_it_was_written(stored):
    records = stored.json("log")
    assert sorted(record.get("decision", record["kind"]) for record in records) == sorted(
        ["seal"] * 4
        + ["promoted"] * 3
        + ["rejected", "release"] * 2
        + ["inconclusive", "rollback", "retire", "rejection"]
    )
    assert stored.git("rev-list", "--merges", "notes/ork")
    commits = stored.git("rev-list", "--no-merges", "notes/ork").split()
    texts = [stored.run("git", "show", f"{commit}:record.json").stdout for commit in commits]
    written = {hashlib.sha256(text.encode()).hexdigest(): json.loads(text) for text in texts}
    assert len(written) == len(records)
    for record in records:
        assert written[record["id"]].items() <= record.items()
        assert record["skill"] in stored.ork("show", record["id"]).stdout


def test_it_verifies_and_keeps_its_histories(stored):
    assert stored.json("verify")["skills"]["verified"] == 2
    first = stored.git("rev-list", "--max-parents=0", "HEAD")
    assert stored.json("verify", "--base", first, "--allow-waivers")["waivers"]
    versions = [step["version"] for step in stored.json("history", "notes")]
    assert list(dict.fromkeys(versions)) == ["1.2.0", "1.2.1", "1.1.0", "1.0.0"]
    assert stored.json("history", "議事録")[0]["reason"] == "最初の版"
    assert "DEC-0002" in stored.ork("decision", "show", "DEC-0001").stdout
    stored.ork("decision", "check")


@pytest.mark.slow
def test_work_goes_on_from_it(stored):
    base, pin = stored.head(), json.loads(stored.read("skills/notes/evals/champion.json"))
    stored.write(NOTES, facts(14))
    won = stored.json("promote", "notes")
    assert (won["replaces"], won["version"], won["attempt"]) == (pin["record"], "1.3.0", 2)
    before = stored.git("log", "-1", "--format=%(trailers:key=Ork-Record)", "skill/notes/v1.2.0")
    assert before.replace("Record", "Replaces") in stored.git("log", "skill/notes/v1.3.0")
    stored.ork("rollback", "notes", "1.0.0", "--yes")
    stored.ork("rollback", "reviewer", "1.0.0", "--yes")
    assert stored.read(NOTES) == stored.read(".claude/agents/reviewer.md") == facts(2)
    stored.ork("verify", "--base", base)
    assert stored.json("sync")["sent"] == 3


def test_it_names_no_machine_and_no_person(stored):
    everything = stored.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert set(re.findall(r"<(\S+@\S+)>", everything)) == {"fixture@example.invalid"}
    assert not re.findall(r"/(?:tmp|home|opt|usr|root|Users|var|work)/", everything)
