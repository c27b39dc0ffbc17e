"""`git log ork/decisions/ID`: who it names, and the hooks that keep it up to date."""

import os

import pytest

from support.decisions import chain, decide, handwritten, lineage, supersede


def test_the_chain_names_who_decided_and_is_written_once(repo, tmp_path):
    repo.write("decisions/DEC-0001-a.md", handwritten(1, "SUPERSEDED", date=None))
    repo.commit("Decide", "--author=Ann <ann@example.com>", "--date=2020-01-05T10:00+09:00")
    repo.git("mv", "decisions/DEC-0001-a.md", "decisions/DEC-0001-renamed.md")
    named = handwritten(2, supersedes="1").replace("\n", "\ndecided_by: Bo <bo@example.com>\n", 1)
    repo.write("decisions/DEC-0002-b.md", named)
    repo.commit()
    assert "chain" in repo.ork("init").stdout
    assert "chain" not in repo.ork("init").stdout
    who = ("log", "--format=%an %ae %as", "ork/decisions/DEC-0002")
    assert repo.git(*who) == "Bo bo@example.com 2026-05-01\nAnn ann@example.com 2020-01-05"
    built = chain(repo)
    repo.git("update-ref", "-d", "refs/ork/decisions/DEC-0001")
    repo.ork("decision", "list")
    assert chain(repo) == built
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    shallow.ork("decision", "list")
    assert "\ngitork " in shallow.git(*who)  # rather than whoever made the last commit
    shallow.git("fetch", "--unshallow")
    shallow.ork("decision", "list")
    assert chain(shallow) == built


@pytest.mark.slow
def test_hooks_keep_the_chain_and_start_gitork_only_when_decisions_change(decided, tmp_path):
    clone = decided.clone(tmp_path / "clone")
    clone.ork("init")
    supersede(decided, "DEC-0001", "Use Postgres")
    clone.git("pull", "-q", "--ff-only")
    assert lineage(clone, "DEC-0003") == ["DEC-0003", "DEC-0001"]
    assert clone.git("log", "-1", "--format=%an %ae", "ork/decisions/DEC-0003") == decided.git(
        "log", "-1", "--format=%an %ae"
    )
    clone.git("switch", "-qc", "topic", "HEAD^")
    assert "DEC-0003" not in chain(clone)
    clone.write("decisions/DEC-0009-mine.md", handwritten(9))
    clone.commit("Mine", "--no-verify")
    assert "DEC-0009" in chain(clone)
    decide(decided, "Later")
    clone.git("pull", "-q", "--rebase", "origin", "main")
    assert {"DEC-0004", "DEC-0009"} < chain(clone).keys()

    spy = clone.write(
        tmp_path / "spy/git-ork", f"#!/bin/sh\necho >>'{tmp_path}/ran'; exit 9", 0o755
    )
    env = os.environ | {"PATH": f"{spy.parent}:{os.environ['PATH']}"}
    del env["GIT_EXEC_PATH"]  # which has the tests' own git-ork
    decided.write("app.txt", "changed\n")
    decided.commit()
    steps = (
        "git switch -qc other && git pull -q --no-rebase --no-edit origin main && git switch -q -"
    )
    clone.run("sh", "-c", f"{steps} && git commit -qnm x --allow-empty", env=env)
    assert not (tmp_path / "ran").exists()
    done = clone.run("git", "switch", "-q", "main", env=env)  # a gitork that fails stops nothing
    assert ((tmp_path / "ran").read_text(), done.stderr) == ("\n", "")
