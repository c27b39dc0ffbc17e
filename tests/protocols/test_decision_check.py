import os
import time

import pytest

from gitork.protocols.decisions.links import links_in
from support.decisions import (
    TABLE,
    chain,
    decide,
    findings,
    handwritten,
    lineage,
    replace_in,
    supersede,
)

FIRST = "decisions/DEC-0001-use-sqlite.md"
OLD = "SUPERSEDED"


@pytest.mark.parametrize(
    ("records", "rule"),
    [
        ({"1-a": handwritten(1), "1-b": handwritten(1)}, "repeated_id"),
        ({"1-a": handwritten(2)}, "wrong_id"),
        ({"1-a": handwritten(1, supersedes="DEC-0009")}, "dangling_link"),
        ({"1-a": handwritten(1, OLD, "DEC-0001")}, "circular_link"),
        (
            {"1-a": handwritten(1, OLD, "DEC-0002"), "2-b": handwritten(2, OLD, "DEC-0001")},
            "circular_link",
        ),
        ({"1-a": handwritten(1, OLD)}, "wrong_status"),
        ({"1-a": handwritten(1), "2-b": handwritten(2, supersedes="DEC-0001")}, "wrong_status"),
        (
            {
                "1-a": handwritten(1, OLD),
                "2-b": handwritten(2, supersedes="1"),
                "3-c": handwritten(3, supersedes="1"),
            },
            "two_successors",
        ),
        ({"1-a": handwritten(1).encode("shift_jis")}, "unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_fault_fails_check_and_verify(repo, records, rule):
    for name, text in records.items():
        repo.write(f"decisions/DEC-000{name}.md", text)
    repo.commit()
    assert set(findings(repo, "--fix", code=1)) == {(rule, True)}
    repo.commit()
    assert {each["check"] for each in repo.json("verify", code=1)["findings"]} == {"decision"}


@pytest.mark.parametrize(
    ("line", "ids"),
    [
        ("- supersedes: なし(DEC-0001 は関連)", []),
        ("- supersedes: none (see DEC-0001)", []),
        ("- **Supersedes**: `DEC-0001`, DEC-0002 and dec-3; see DEC-0009", [1, 2, 3]),
        ("- supersedes：ＤＥＣ－０００１（保存先）、DEC-0002", [1, 2]),
        ("supersedes: [DEC-0004](DEC-0004-x.md)", [4]),
        ("supersedes: [0016, 0017]", [16, 17]),
        ("supersedes:\n  - DEC-0005\n  - DEC-0006\n- see DEC-0007", [5, 6]),
        ("This supersedes DEC-0001 in spirit", []),
    ],
)
def test_links_as_people_write_them(line, ids):
    assert [link.id for link in links_in(line, "DEC")] == [f"DEC-{n:04}" for n in ids]


def test_gaps_and_proposals_are_warnings_and_a_stale_table_is_mended(repo):
    repo.write("decisions/DEC-0001-a.md", handwritten(1, WHY=None))
    repo.write("decisions/DEC-0002-b.md", handwritten(2, "PROPOSAL", "DEC-0001"))
    assert ("stale_table", True) in findings(repo, code=1)
    assert findings(repo, "--fix", code=0) == [("gap", False)] * 2
    repo.commit()
    assert repo.ork("verify").stderr == ""  # on the main branch they are history
    replace_in(repo, "decisions/DEC-0002-b.md", "SQLite", "Postgres")
    repo.git("switch", "-qc", "topic")
    repo.write("decisions/DEC-0003-c.md", handwritten(3, WHY=None))
    assert findings(repo, "--fix", code=0) == [("gap", False)]
    repo.commit()
    assert "DEC-0003-c.md: the record has no WHY" in repo.ork("verify").stderr


@pytest.mark.slow
def test_a_rewrite_fails_until_it_is_undone_or_amended(decided):
    replace_in(decided, FIRST, "one file", "one folder")
    assert findings(decided, code=1) == [("rewritten", True)]
    decided.commit("Slip it in")
    decided.commit("Bury it")
    assert "rewritten" in decided.ork("verify", code=1).stderr
    decided.ork("decision", "amend", "-m", "wrong word")
    assert "wrong word" in decided.read(FIRST)
    assert (findings(decided, code=0), decided.status()) == ([], [])
    replace_in(decided, FIRST, "# Use SQLite", "# Use SQLite 3")
    assert findings(decided, code=1) == [("rewritten", True)]
    decided.ork("decision", "amend", "DEC-0001", "-m", "version")
    assert "| Use SQLite 3 |" in decided.read(TABLE)
    supersede(decided, "DEC-0001", "Use Postgres")
    assert findings(decided, code=0) == []


def test_formatting_and_a_new_file_name_are_no_rewrite(decided):
    text = decided.read(FIRST).replace("\n", "\r\n\r\n").replace("- super", "* super")
    (decided.root / FIRST).unlink()
    decided.write("decisions/DEC-0001-storage.md", "\ufeff" + text.rstrip())
    assert findings(decided, "--fix", code=0) == []


def test_a_record_cannot_be_turned_into_a_proposal_or_deleted(decided):
    replace_in(decided, FIRST, "ACTIVE", "PROPOSAL")
    assert ("wrong_status", True) in findings(decided, "--fix", code=1)
    decided.git("rm", "-rqf", "decisions")
    decided.commit()
    found = decided.json("verify", code=1)["findings"]
    assert [each["message"].partition(": ")[2][:20] for each in found] == [
        "DEC-0001 was deleted",
        "DEC-0002 was deleted",
    ]
    decided.run("sh", "-c", found[0]["fix"].split("`")[1])
    assert findings(decided, "--fix", code=1) == [("deleted", True)]


def fast_forward(repo):
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--ff-only", "topic")


@pytest.mark.slow
def test_a_draft_may_change_until_it_reaches_main_even_by_fast_forward(decided, tmp_path):
    decided.git("switch", "-qc", "topic")
    path = supersede(decided, "DEC-0002", "Draft")["path"]
    trailers = decided.git("log", "-1", "--format=%(trailers)")
    assert trailers == "Supersedes: DEC-0002\nDrafted-on: topic"
    for old, new in (("no upkeep", "some upkeep"), ("some upkeep", "little upkeep")):
        replace_in(decided, path, old, new)
        decided.commit("After review")
    fast_forward(decided)
    assert findings(decided, code=0) == []
    clone = decided.clone(tmp_path / "clone")
    assert findings(clone, code=0) == []
    for each in (decided, clone):
        replace_in(each, path, "little upkeep", "no upkeep")
        assert findings(each, code=1) == [("rewritten", True)]
        each.commit()
        assert findings(each, code=1) == [("rewritten", True)]


@pytest.mark.slow
@pytest.mark.parametrize("sign", ["author", "time", "decision", "base"])
def test_a_fresh_clone_sees_signs_that_a_draft_had_landed(decided, tmp_path, sign):
    decided.git("switch", "-qc", "topic")
    path = decide(decided, "Draft")["path"]
    fast_forward(decided)
    base = ["--base", decided.head()] * (sign == "base")
    if sign == "decision":
        decide(decided, "On main")
    replace_in(decided, path, "no upkeep", "much upkeep")
    options = {
        "author": ["--author=Other <other@example.com>"],
        "time": [f"--date=@{int(time.time()) + 15 * 24 * 3600} +0000"],
    }
    decided.commit("Rewrite", *options.get(sign, []))
    assert findings(decided.clone(tmp_path / "clone"), *base, code=1) == [("rewritten", True)]


@pytest.mark.slow
def test_a_handwritten_draft_is_a_warning_where_it_was_merged(decided, tmp_path):
    decided.git("switch", "-qc", "topic")
    for text in ("One", "Two"):
        decided.write("decisions/DEC-0003-a.md", handwritten(3, decision=text))
        decided.ork("decision", "check", "--fix")
        decided.commit()
    fast_forward(decided)
    decided.git("update-ref", "refs/remotes/origin/main", "HEAD")  # as a first push leaves it
    assert findings(decided, code=0) == [("edited_draft", False)]
    decided.ork("decision", "amend", "-m", "review")
    assert findings(decided.clone(tmp_path / "clone"), code=0) == []


def test_a_pull_that_brings_a_record_and_its_rewrite_hides_nothing(decided, tmp_path):
    clone = decided.clone(tmp_path / "clone")
    replace_in(decided, decide(decided, "On main")["path"], "no upkeep", "much upkeep")
    decided.commit()
    clone.git("pull", "-q", "--ff-only")
    assert findings(clone, code=1) == [("rewritten", True)]


def test_a_fresh_clone_tells_a_rebased_draft_from_a_rewrite(decided, tmp_path):
    decided.git("switch", "-qc", "topic")
    path = decide(decided, "Draft")["path"]
    replace_in(decided, path, "no upkeep", "little upkeep")
    decided.commit("After review")
    later = os.environ | {"GIT_COMMITTER_DATE": f"@{int(time.time()) + 600} +0000"}
    decided.git("rebase", "--force-rebase", "main", env=later)
    decided.git("switch", "-qC", "main")
    assert findings(decided.clone(tmp_path / "first"), code=0) == []
    replace_in(decided, path, "little upkeep", "much upkeep")
    decided.commit()
    decided.commit()
    assert findings(decided.clone(tmp_path / "second"), code=1) == [("rewritten", True)]


def test_a_branch_behind_main_has_deleted_nothing_and_ci_sees_a_rewrite(decided, tmp_path):
    decided.git("branch", "topic")
    decide(decided, "Later")
    decided.git("switch", "-q", "topic")
    assert findings(decided, code=0) == []
    replace_in(decided, FIRST, "one file", "the cloud")
    decided.commit()
    ci = decided.clone(tmp_path / "ci", "--depth=1", "--branch=topic")
    assert "DEC-0001 was rewritten" in ci.ork("verify", "--fetch", "--base", "main", code=1).stderr


@pytest.mark.slow
def test_the_hook_blocks_only_what_the_commit_brings(decided):
    replace_in(decided, FIRST, "one file", "the cloud")
    decided.write("decisions/DEC-0003-a.md", handwritten(3, supersedes="DEC-0009"))
    decided.commit("Old faults")
    decided.ork("init")
    replace_in(decided, TABLE, "# Decisions", "# Our decisions")
    decided.commit("Inherits them")
    decided.write("decisions/DEC-0004-b.md", handwritten(4))
    decided.git("add", ".")
    assert "stale" in decided.run("git", "commit", "-m", "x", code=1).stderr
    decided.ork("decision", "check", "--fix", code=1)
    decided.commit("Brings none")
    replace_in(decided, FIRST, "the cloud", "the attic")
    decided.ork("verify", "--staged")
    refused = decided.run("git", "commit", "-am", "x", code=1).stderr
    assert "rewritten" in refused and "dangling" not in refused


def collide(repo):
    """Both branches make DEC-0003, and each builds on its own."""
    start = repo.head()
    decide(repo, "Theirs")
    theirs = repo.head()
    repo.git("reset", "-q", "--hard", start)
    repo.git("switch", "-qc", "topic")
    decide(repo, "Ours")
    supersede(repo, "DEC-0003", "Ours again")
    repo.git("branch", "-f", "main", theirs)


def assert_mended(repo):
    listed = {each["summary"]: each["id"] for each in repo.json("decision", "list")}
    assert (listed["Theirs"], listed["Ours"]) == ("DEC-0003", "DEC-0005")
    assert lineage(repo, "DEC-0004") == ["DEC-0004", "DEC-0005"]
    assert (findings(repo, code=0), repo.status()) == ([], [])


@pytest.mark.slow
def test_renumber_mends_a_collision_in_the_middle_of_a_merge(decided):
    collide(decided)
    decided.ork("init")
    decided.git("merge", "main", code=1)
    assert "Staged only" in decided.ork("decision", "renumber").stderr
    decided.git("commit", "--no-edit")
    assert_mended(decided)


@pytest.mark.slow
def test_renumber_mends_it_before_the_merge(decided):
    collide(decided)
    assert findings(decided, code=0) == [("repeated_id", False)]
    decided.ork("decision", "renumber", "DEC-0003")
    assert "DEC-0003" not in chain(decided)
    decided.git("merge", "main", code=1)
    decided.ork("decision", "check", "--fix")
    decided.commit()
    assert_mended(decided)


@pytest.mark.slow
def test_renumber_mends_it_after_both_reached_main(decided):
    collide(decided)
    decided.git("switch", "-q", "main")
    decided.git("merge", "topic", code=1)
    assert ("repeated_id", True) in findings(decided, "--fix", code=1)
    decided.commit()
    decided.ork("decision", "renumber")
    assert_mended(decided)
    decided.ork("decision", "amend", "-m", "nothing", code=2)


def test_a_later_record_settles_two_successors(repo):
    for number, text in enumerate(
        [handwritten(1, OLD), handwritten(2, supersedes="1"), handwritten(3, supersedes="1")], 1
    ):
        repo.write(f"decisions/DEC-000{number}-x.md", text)
    repo.commit()
    supersede(repo, "DEC-0002,DEC-0003", "Both")
    assert findings(repo, code=0) == []
