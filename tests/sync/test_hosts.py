"""Hosts with rules of their own, and trouble that must not stop a push."""

import pytest

from support.skills import lose, win
from support.team import markers_in, release

pytestmark = pytest.mark.slow


@pytest.fixture
def team(hooked_team):
    return hooked_team


def set_rule(team, script):
    return team.remote.write("hooks/pre-receive", f"#!/bin/sh\n{script}\n", 0o755)


def shared_refs(repo):
    return repo.git(
        "for-each-ref", "refs/notes", "refs/tags", "refs/ork/ledger", "refs/ork/versions"
    )


def test_a_host_without_atomic_pushes(team):
    team.remote.git("config", "receive.advertiseAtomic", "false")
    clones = [team.first, team.member(), team.member()]
    for clone, word in zip(clones, ("one", "two", "three"), strict=True):
        release(clone, word, f"because{word}")
    pushes = [clone.start_shell("git push -q origin HEAD:refs/heads/$$") for clone in clones]
    for push in pushes:
        said = push.communicate()[1]
        assert (push.returncode, "warning" in said) == (0, False), said
    for clone in clones:
        clone.ork("sync")
    for clone in clones:
        clone.ork("sync")
        assert shared_refs(clone) == shared_refs(team.remote)
    tagged = team.remote.git("rev-list", "--no-walk", "--tags").split()
    assert (len(tagged), len(markers_in(team.remote))) == (4, 6)
    team.ci()


def test_a_winner_that_a_rival_had_already_renamed(team):
    """Without atomic pushes, a rival can send its tags between the winner's record and tag."""
    winner, rival = team.first, team.member()
    release(winner, "one", "why")
    release(rival, "two", "why")
    rule = team.remote.write("hooks/update", '#!/bin/sh\n[ "${1##*/}" != v1.0.1 ]\n', 0o755)
    winner.git("push", "-q", "origin", "HEAD:refs/heads/one")
    rival.git("fetch", "-q")
    rival.git("push", "-q", "origin", "HEAD:refs/heads/two")
    rule.unlink()
    winner.git("push", "-q", "--no-verify", "origin", "skill/notes/v1.0.1")

    for clone in (rival, winner):
        clone.git("fetch", "-q")
        clone.ork("sync")
        assert shared_refs(clone) == shared_refs(team.remote)
    assert len(team.remote.tags()) == 4  # the winner has two
    rival.ork("rollback", "notes", "1.0.1", "-y")
    assert "MARK-one" in rival.read("skills/notes/SKILL.md")
    team.ci(branch="one")


@pytest.mark.parametrize("refused", ["refs/tags/", "-e refs/tags/ -e refs/ork/"])
def test_a_host_with_a_rule_against_tags(team, refused):
    repo = team.first
    rule = set_rule(team, f"if grep -q {refused}; then echo only admins; exit 1; fi")
    release(repo, "text", "why")
    assert "only admins" in repo.run("git", "push").stderr
    repo.commit("Unrelated")
    assert "only admins" not in repo.run("git", "push").stderr
    team.ci()

    other = team.clone()
    assert win(other)["version"] == "1.1.0"
    other.ork("rollback", "notes", "1.0.1", "-y")
    other.ork("sync")
    assert "skill/notes/v1.0.1" in other.tags()
    rule.unlink()
    repo.ork("sync")
    assert team.remote.tags() == ["skill/notes/v1.0.0", "skill/notes/v1.0.1"]


def test_a_host_with_a_limit_on_the_refs_in_a_push(team):
    repo = team.first
    set_rule(team, "[ $(grep -c .) -le 2 ]")
    for number in range(7):
        repo.write(f"skills/s{number}/SKILL.md", str(number))
    repo.ork("release", "--all", "-m", "baseline")
    assert "warning" not in repo.run("git", "push").stderr
    assert (shared_refs(repo), len(repo.tags())) == (shared_refs(team.remote), 8)
    assert repo.git("for-each-ref", "refs/ork/local/outbox", "refs/ork/local/reasons") == ""


def refuse_the_ledger(team):
    set_rule(team, "! grep -q refs/notes/")


def delete_the_ledger(team):
    team.remote.git("update-ref", "-d", "refs/notes/ork")


def refuse_to_be_read(team):
    team.first.git("config", "remote.origin.uploadpack", "false")


@pytest.mark.parametrize("trouble", [refuse_the_ledger, delete_the_ledger, refuse_to_be_read])
def test_trouble_stops_only_the_push_of_a_version(team, trouble):
    repo = team.first
    lose(repo)
    repo.commit("An edit")
    trouble(team)
    assert "the records were not synced" in repo.run("git", "push").stderr
    win(repo)
    assert "--no-verify" in repo.run("git", "push", code=1).stderr
    assert team.remote.git("rev-parse", "main") == repo.git("rev-parse", "HEAD^")


@pytest.mark.parametrize("refs", ["--tags", "--tags --force", "+refs/notes/ork"])
def test_a_push_that_would_replace_a_teammates_tag_or_records_works_the_second_time(team, refs):
    late = team.member()
    win(late, 11)
    first = win(team.first)
    team.first.git("push")
    before = team.remote.git("for-each-ref")
    push = ("git", "push", "origin", *refs.split(), "HEAD:refs/heads/late")
    assert "fix: push again" in late.run(*push, code=1).stderr
    assert team.remote.git("for-each-ref") == before
    late.run(*push)
    assert first["id"] in team.remote.git("log", "-1", "skill/notes/v1.1.0")
    assert first["id"] in team.remote.git("log", "notes/ork")
    assert late.git("for-each-ref", "refs/tags") == team.remote.git("for-each-ref", "refs/tags")
    late.ork("sync")
    assert shared_refs(late) == shared_refs(team.remote)


def test_a_teammates_tag_on_origin_stays_when_there_is_an_upstream_too(team, tmp_path):
    upstream, late = team.remote.clone(tmp_path / "upstream.git", "--mirror"), team.member()
    late.git("remote", "add", "upstream", upstream.root)
    late.ork("sync", "--no-push", "upstream")
    second = release(late, "late", "why")
    first = release(team.first, "first", "why")
    team.first.git("push")
    push = ("git", "push", "--force", "--tags", "origin", "HEAD:refs/heads/late")
    assert "fix: push again" in late.run(*push, code=1).stderr
    late.run(*push)
    late.ork("sync", "--no-push", "upstream")
    for repo in (team.remote, late):
        assert first["id"] in repo.git("log", "-1", "skill/notes/v1.0.1")
        assert second["id"] in repo.git("log", "-1", f"skill/notes/v1.0.1+{second['id'][:12]}")


def test_a_push_that_prunes_spares_what_this_clone_has_yet_to_fetch(team):
    late = team.member()
    release(team.first, "text", "why")
    team.first.git("push")
    before = shared_refs(team.remote)
    push = ("git", "push", "--prune", "origin", "refs/tags/*", "refs/ork/versions/*")
    assert "fix: push again" in late.run(*push, code=1).stderr
    late.run(*push)
    assert shared_refs(team.remote) == before
    late.git("push", "origin", ":skill/notes/v1.0.1")  # on purpose


def test_a_forced_push_is_stopped_if_this_clone_cannot_catch_up(team, tmp_path):
    second = team.remote.clone(tmp_path / "second.git", "--mirror")
    teammate = team.member()
    lose(teammate)
    teammate.ork("sync", second.root)
    theirs = second.git("rev-parse", "notes/ork")
    push = ("git", "push", second.root, "+refs/notes/ork")
    assert "never synced" in team.first.run(*push, code=1).stderr
    assert second.git("rev-parse", "notes/ork") == theirs


def test_a_clone_that_has_no_record_yet_prunes_none(team):
    early = team.clone("--no-tags")
    early.ork("init")
    before = shared_refs(team.remote)
    push = ("git", "push", "--prune", "origin", "refs/heads/*", "refs/notes/*")
    assert "fix: push again" in early.run(*push, code=1).stderr
    assert shared_refs(team.remote) == before


def test_a_moved_tag_stops_no_push(team):
    team.remote.git("update-ref", "refs/tags/skill/notes/v1.0.0", "main")
    win(team.first)
    assert "was moved on the remote" in team.first.run("git", "push").stderr
