"""What an earlier release stored still opens. The bundles are never remade."""

import hashlib
import json
import re
import tomllib
from collections import Counter
from pathlib import Path

import pytest

from support.sandbox import Sandbox

STORED = Path(__file__).parents[1] / "fixtures/stored"
NOTES = "skills/notes/SKILL.md"

FIRST = Counter(seal=4, promoted=3, rejected=2, release=2) + Counter(
    ["inconclusive", "rollback", "retire", "rejection"]
)
RECORDS = {
    "0.1.0": FIRST,
    "0.2.0": FIRST
    + Counter(seal=3, promoted=2, recheck=2, release=1, rollback=1, erasure=1, approval=1),
}
SEALED_SKILLS = {"0.1.0": 2, "0.2.0": 3}


def facts(count):
    return "".join(f"fact-{number}.\n" for number in range(1, count + 1))


@pytest.fixture(params=RECORDS)
def release(request):
    return request.param


@pytest.fixture
def stored(release, tmp_path):
    Sandbox(tmp_path).git("clone", "--mirror", STORED / f"{release}.bundle", "remote.git")
    clone = Sandbox(tmp_path / "remote.git").clone(tmp_path / "clone")
    clone.git("config", "ork.runner", "command:cat $ORK_SKILL_DIR/SKILL.md")
    clone.ork("sync")
    return clone


def test_every_release_has_its_bundle():
    releases = re.findall(r"(?m)^## (\d\S*)", (STORED.parents[1] / "CHANGELOG.md").read_text())
    assert {bundle.stem for bundle in STORED.glob("*.bundle")} == set(releases) == RECORDS.keys()


def test_the_package_and_its_plugin_have_the_newest_releases_number():
    root = STORED.parents[1]
    package = tomllib.loads((root / "pyproject.toml").read_text())["project"]
    plugin = json.loads((root / "hooks/claude-code/.claude-plugin/plugin.json").read_text())
    assert package["version"] == plugin["version"] == list(RECORDS)[-1]


def test_every_record_reads_as_it_was_written(stored, release):
    records = stored.json("log")
    assert Counter(each.get("decision", each["kind"]) for each in records) == RECORDS[release]
    assert stored.git("rev-list", "--merges", "notes/ork")
    commits = stored.git("rev-list", "--grep=^Ork-Record: ", "notes/ork").split()
    texts = [stored.run("git", "show", f"{commit}:record.json").stdout for commit in commits]
    written = {hashlib.sha256(text.encode()).hexdigest(): json.loads(text) for text in texts}
    assert len(written) == len(records)
    for record in records:
        as_written = written[record["id"]]
        if as_written.get("reason_id"):  # a typed reason is kept apart, and filled in
            assert as_written.pop("reason") == ""
        assert as_written.items() <= record.items()
        assert record["skill"] in stored.ork("show", record["id"]).stdout


def test_it_verifies_and_keeps_its_histories(stored, release):
    assert stored.json("verify")["skills"]["verified"] == SEALED_SKILLS[release]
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


@pytest.mark.parametrize("release", ["0.2.0"])
def test_its_context_erasure_and_reasons_are_kept(stored):
    reasons = {record["reason"] for record in stored.json("log", "guide")}
    assert {"It reads the style", "This model will do", "It was made in error"} <= reasons
    assert "was erased" in stored.ork("rollback", "guide", "1.1.1", "--yes", code=2).stderr
    stored.write("shared/style.md", "Be long.\n")
    stored.commit("Edit the context")
    assert "shared/style.md" in stored.ork("verify", code=1).stderr


def test_it_names_no_machine_and_no_person(stored):
    everything = stored.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    assert set(re.findall(r"<(\S+@\S+)>", everything)) == {"fixture@example.invalid"}
    assert not re.findall(r"/(?:tmp|home|opt|usr|root|Users|var|work)/", everything)
