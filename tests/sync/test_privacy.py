"""What leaves the machine. Markers are planted, and every object on the remote is searched."""

import itertools
import json
import shutil
import sys
from pathlib import Path

import pytest

from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish
from support.sandbox import Sandbox
from support.skills import PATH, SKILL, calls_made, edit, lose, skill_text, win
from support.team import give_parent, markers_in, release

pytestmark = pytest.mark.slow


@pytest.fixture
def team(hooked_team):
    return hooked_team


def abandon_branch(repo):
    branch = repo.git("branch", "--show-current")
    repo.git("switch", "--discard-changes", "main")
    repo.git("branch", "-D", branch)


def squash_into_main(repo, *changes):
    branch = repo.git("branch", "--show-current")
    repo.git("switch", "main")
    repo.git("merge", "--squash", branch)
    for change in changes:
        repo.git(*change)
    repo.git("commit", "-m", "Title only")
    repo.git("branch", "-D", branch)


def reasons(repo):
    return {record["reason"][5:] for record in repo.json("log") if "MARK-" in record["reason"]}


def test_a_private_branch_sends_its_records_and_nothing_else(team):
    repo = team.first
    release(repo, "first", "open")
    repo.git("push")
    repo.git("switch", "-c", "private")
    release(repo, "text", "released")
    release(repo, "skill", "new", name="plan")
    lose(repo, remark="MARK-draft")
    repo.ork("rollback", "notes", "1.0.0", "-y", "-m", "MARK-back")
    repo.ork("seal", "notes", "--margin", "1", "-m", "MARK-sealed")
    repo.ork("retire", "notes", "-m", "MARK-retired")
    rejection = Record(kind="rejection", skill="plan", reason="MARK-rejected")
    publish(Repo(repo.root), lambda _: [Change(rejection, Skill("plan", "skills/plan"))])
    private = {"released", "new", "back", "sealed", "retired", "rejected"}
    assert reasons(repo) == {"open", *private}
    repo.git("switch", "main")
    repo.commit("Unrelated")

    repo.git("push", "--follow-tags")
    assert sorted(repo.json("sync")["held"]) == ["notes v1.0.2", "plan v1.0.0"]

    assert markers_in(team.remote) == {"first", "open"}
    other = team.member()
    assert [each["id"] for each in other.json("log")] == [each["id"] for each in repo.json("log")]
    assert win(other)["attempt"] == 2
    other.ork("verify")
    other.git("push", "origin", "HEAD:refs/heads/other")
    other.ork("doctor")

    repo.git("push", "origin", "private")
    other.ork("sync")
    assert markers_in(team.remote) == {"first", "open", "text", "skill", *private}
    assert reasons(other) == {"open", *private}


def test_stray_files_reach_no_remote_and_no_teammate(team):
    repo = team.first
    strays = {
        ".env": "TOKEN=MARK-env\n",
        ".DS_Store": "MARK-litter",
        "scripts/deploy": "-----BEGIN OPENSSH PRIVATE KEY-----\nMARK-key\n",
        "evals/.env.local": "MARK-local",
    }
    for folder, name in itertools.product([PATH, "skills/plan", "../draft"], strays):
        repo.write(f"{folder}/{name}", strays[name])
    repo.write(f"{PATH}/more.md", "MARK-untracked")
    win(repo, 7)
    repo.write("../draft/SKILL.md", skill_text(12, remark="MARK-draft\n"))
    repo.ork("promote", "notes", "--from", "../draft")
    repo.ork("seal", "notes", "--margin", "1", "-m", "Stricter")
    release(repo, "released", "why", name="plan")
    edit(repo, 3)
    repo.ork("rollback", "notes", "1.0.0", "--yes")

    repo.git("push", "--tags", "origin", "main")
    assert repo.json("sync")["held"] == []

    assert markers_in(team.remote) == {"untracked", "draft", "released", "why"}
    assert {name: repo.read(f"{PATH}/{name}") for name in strays} == strays


def test_what_the_users_hooks_refuse_or_rewrite_reaches_no_remote(team):
    repo = team.first
    staged = "$(git diff --cached --name-only --diff-filter=d)"
    hooks = {
        "pre-commit": f"sed -i s/MARK-ugly/MARK-neat/ {staged}; git add {staged}\n"
        f"! grep MARK-scanned {staged}",
        "commit-msg": '! grep -e MARK-typed -e "promoted v" "$1"',
    }
    for name, script in hooks.items():
        repo.write(f".git/hooks/{name}", f"#!/bin/sh\n{script}\n", 0o755)

    def refusal(remark, *command):
        edit(repo, 12, remark=remark)
        return repo.ork(*command, code=2).stderr

    assert "pre-commit hook refused" in refusal("MARK-scanned\n", "promote", "notes")
    assert "pre-commit hook refused" in refusal("MARK-scanned\n", "release", "notes", "-m", "x")
    assert "commit-msg hook refused" in refusal(
        "MARK-text\n", "release", "notes", "-m", "MARK-typed"
    )
    assert "commit-msg hook refused" in refusal("MARK-won\n", "promote", "notes")
    secret = "MARK-reason ghp_" + "a1B2" * 9
    assert "access token" in refusal("MARK-text\n", "release", "notes", "-m", secret)
    release(repo, "ugly", "passed")

    repo.git("push", "--tags", "origin", "main")
    repo.ork("sync")

    assert markers_in(team.remote) == {"neat", "passed"}
    assert [each.get("decision") for each in team.member().json("log")] == [None, "promoted", None]


def test_a_clone_says_which_content_it_lacks(team):
    release(team.first, "text", "why")
    team.first.ork("sync")
    other = team.member()
    assert "[content not in this clone] (its reason is not in this clone)" in " ".join(
        other.ork("history", "notes").stdout.split()
    )
    for command in (["diff", "notes", "1.0.1"], ["rollback", "notes", "1.0.1", "-y"]):
        said = other.ork(*command, code=2).stderr
        assert "the content of notes v1.0.1 is not in this clone" in said
    other.ork("report", "--html", "report.html")

    team.first.git("push")
    assert "MARK-text" in other.ork("diff", "notes", "1.0.1").stdout


def test_a_squash_publishes_only_the_version_that_it_kept(team):
    repo = team.first
    repo.git("switch", "-c", "topic")
    release(repo, "dropped", "oops")
    repo.ork("seal", "notes", "--margin", "2", "-m", "MARK-interim")
    release(repo, "kept", "why")
    repo.ork("seal", "notes", "--margin", "1", "-m", "MARK-sealed")
    squash_into_main(repo, ["mv", PATH, "skills/moved"])
    base = repo.git("rev-parse", "origin/main")
    other = team.member()

    repo.git("push")

    assert markers_in(team.remote) == {"kept", "why", "sealed"}
    assert team.remote.tags() == ["skill/notes/v1.0.0", "skill/notes/v1.0.2"]
    other.git("pull")
    said = other.ork("verify", "--base", base, "--allow-waivers").stdout
    assert ("MARK-why" in said, "its reason is not in this clone" in said) == (True, True)
    for command in (["log"], ["history", "notes"]):
        assert "MARK-why" in other.ork(*command).stdout
    assert "MARK-why" in other.git("log", "notes/ork")
    waivers = team.ci("--base", base, "--allow-waivers")["waivers"]
    assert [each["reason"] for each in waivers] == ["MARK-sealed", "MARK-why", "", ""]


def test_a_champion_that_a_squash_left_out_is_no_dead_end(team):
    repo = team.first
    repo.git("switch", "-c", "topic")
    release(repo, "dropped", "oops")
    edit(repo, 3)
    repo.commit()
    squash_into_main(repo)
    repo.git("push")
    other = team.member()

    said = other.ork("promote", "notes", code=2).stderr
    other.run("sh", "-c", said.split("`")[-2])

    assert win(other)["version"] == "1.1.0"
    other.git("push")
    team.ci()
    assert markers_in(team.remote) == set()


@pytest.fixture(
    params=[["rollback", "plain", "1.0.0", "-y"], ["retire", "notes"]], ids=lambda c: c[0]
)
def step_with_no_pin(request, team):
    """Takes a step on a new branch from main. Its content is public all along."""
    repo = team.first
    release(repo, "open", "open", name="plain")
    release(repo, "more", "more", name="plain")

    def step(branch):
        repo.git("switch", "-c", branch, "main")
        repo.ork(*request.param, "-m", f"MARK-{branch}")

    return step


def test_the_reason_for_work_with_no_pin_waits_for_that_work(team, step_with_no_pin):
    repo = team.first
    step_with_no_pin("private")
    abandon_branch(repo)
    repo.git("push")
    assert markers_in(team.remote) == {"open", "more"}

    step_with_no_pin("topic")
    repo.git("push", "origin", "HEAD")
    assert markers_in(team.remote) == {"open", "more", "topic"}
    assert reasons(team.member()) == {"open", "more", "topic"}


def test_a_squash_that_keeps_the_message_sends_only_its_own_reason(team, step_with_no_pin):
    repo = team.first
    step_with_no_pin("topic")
    step_with_no_pin("private")
    repo.git("switch", "main")
    repo.git("merge", "--squash", "topic")
    repo.git("commit", "--no-edit")
    repo.git("push")
    assert reasons(team.member()) == {"open", "more", "topic"}
    assert "private" not in markers_in(team.remote)


def test_a_commit_that_makes_the_same_change_sends_no_private_reason(team, step_with_no_pin):
    repo = team.first
    step_with_no_pin("topic")
    step_with_no_pin("private")
    repo.git("switch", "topic")
    squash_into_main(repo)
    repo.git("push")
    assert markers_in(team.remote) == {"open", "more"}


def test_a_squashed_release_with_no_pin_sends_its_reason_unless_another_had_that_content(team):
    repo = team.first
    repo.git("switch", "-c", "topic")
    release(repo, "alone", "sent", name="plain")
    release(repo, "twice", "held", name="other")
    repo.git("switch", "-c", "private", "main")
    release(repo, "draft", "private", name="other")
    release(repo, "twice", "private", name="other")
    repo.git("switch", "topic")
    squash_into_main(repo)
    repo.git("push")
    assert markers_in(team.remote) == {"alone", "sent", "twice"}


def test_the_reason_for_a_step_that_commits_nothing_waits_for_its_branch(team):
    repo = team.first
    repo.write("skills/plain/SKILL.md", skill_text(1))
    repo.commit()
    repo.git("switch", "-c", "private")
    head = repo.commit("Unrelated")
    repo.ork("release", "plain", "-m", "MARK-private")
    assert repo.head() == head
    repo.git("push", "origin", "main")
    assert "private" not in markers_in(team.remote)
    repo.git("push", "origin", "private")
    assert "private" in markers_in(team.remote)


def test_what_one_remote_has_does_not_follow_the_ledger_to_another(team, tmp_path):
    repo, public = team.first, Sandbox.create(tmp_path / "public.git", "--bare")
    repo.git("remote", "add", "public", public.root)
    repo.git("push", "public", "main")
    repo.ork("sync", "public")
    repo.git("switch", "-c", "internal")
    release(repo, "text", "why")
    repo.git("push", "origin", "internal")
    repo.git("switch", "main")

    repo.git("push", "public", "main")
    refused = repo.run("git", "push", "public", "refs/notes/*", code=1)

    assert "refs/notes/ork-reasons" in refused.stderr
    assert public.git("rev-parse", "notes/ork") == repo.git("rev-parse", "notes/ork")
    assert (markers_in(team.remote), markers_in(public)) == ({"text", "why"}, set())


def test_each_push_url_is_judged_by_its_own_branches(team, tmp_path):
    repo, second = team.first, Sandbox.create(tmp_path / "second.git", "--bare")
    release(repo, "text", "why")
    repo.git("push", "--no-verify", "origin", "HEAD:refs/heads/internal")
    for remote in (team.remote, second):
        repo.git("remote", "set-url", "--add", "--push", "origin", remote.root.as_uri())
    repo.ork("sync")
    assert (len(team.remote.tags()), markers_in(second)) == (2, set())
    assert second.git("rev-parse", "notes/ork") == repo.git("rev-parse", "notes/ork")


@pytest.mark.parametrize("undo", ["deleted on the server", "overwritten by this push"])
def test_a_branch_that_the_remote_no_longer_has_publishes_nothing(team, undo):
    repo = team.first
    repo.git("switch", "-c", "mistake")
    release(repo, "text", "why")
    repo.git("push", "--no-verify", "origin", "mistake")
    if undo == "deleted on the server":
        team.remote.git("branch", "-D", "mistake")
        repo.git("push", "origin", "main")
    else:
        repo.git("push", "--force", "origin", "main:mistake")
    team.remote.git("gc", "--prune=now")
    assert markers_in(team.remote) == set()


def test_a_push_that_git_will_refuse_for_being_behind_sends_no_version(team):
    other = team.clone()
    other.commit("Meanwhile")
    other.git("push")
    release(team.first, "text", "why")
    team.first.git("push", code=1)
    assert markers_in(team.remote) == set()
    team.first.git("pull", "--rebase")
    team.first.git("push")
    assert (reasons(team.member()), len(team.remote.tags())) == ({"why"}, 2)


def test_a_tag_that_git_will_refuse_to_move_sends_no_version(team):
    repo = team.first
    team.remote.git("tag", "latest", "main")
    release(repo, "text", "why")
    repo.git("tag", "latest")
    assert "already exists" in repo.run("git", "push", "origin", "latest", code=1).stderr
    assert markers_in(team.remote) == set()


def test_a_push_url_that_will_refuse_the_branch_gets_no_version(team, tmp_path):
    repo, ahead = team.first, team.remote.clone(tmp_path / "ahead.git", "--bare")
    later = ahead.git("commit-tree", "-p", "main", "-m", "Meanwhile", "main^{tree}")
    ahead.git("update-ref", "refs/heads/main", later)
    for remote in (team.remote, ahead):
        repo.git("remote", "set-url", "--add", "--push", "origin", remote.root.as_uri())
    release(repo, "text", "why")
    repo.git("push", code=1)
    assert (len(team.remote.tags()), markers_in(ahead)) == (2, set())


def test_content_that_the_host_refuses_does_not_get_in_under_another_ref(team):
    """The host scans branches and tags, which are all that its users know of."""
    scan = "! git grep MARK-key $(awk '/ refs.(heads|tags)/ {print $2}') main --"
    team.remote.write("hooks/pre-receive", f"#!/bin/sh\n{scan}\n", 0o755)
    release(team.first, "key", "why")
    team.first.git("push", code=1)
    assert "key" not in markers_in(team.remote)
    assert team.remote.git("rev-parse", "notes/ork") == team.first.git("rev-parse", "notes/ork")


def test_pushing_tags_or_a_mirror_is_stopped_with_a_fix_that_works(team, tmp_path):
    repo, mirror = team.first, Sandbox.create(tmp_path / "mirror.git", "--bare")
    repo.git("tag", "v9")
    repo.git("switch", "-c", "private")
    release(repo, "text", "why")
    lose(repo, remark="MARK-draft")
    abandon_branch(repo)

    for remote in ("origin", mirror.root):
        assert "git push --all" in repo.run("git", "push", "--mirror", remote, code=1).stderr
        said = repo.run("git", "push", "--tags", remote, code=1).stderr
    repo.run("sh", "-c", said.split("`")[1])
    repo.git("push", "--all")
    repo.git("push", "--tags")

    assert (markers_in(team.remote), markers_in(mirror)) == (set(), set())
    assert team.remote.tags() == repo.tags() == ["skill/notes/v1.0.0", "v9"]
    assert "tag" not in repo.ork("doctor", code=None).stdout


def test_a_verdict_whose_clone_sent_only_the_ledger_is_applied_elsewhere(team):
    repo = team.first
    edit(repo, 12)
    repo.commit("A challenger")
    repo.git("push")
    machine = team.clone("--depth=1")
    won, calls = machine.json("promote", "notes"), calls_made()
    machine.ork("sync")
    assert team.remote.tags() == ["skill/notes/v1.0.0"]

    repo.ork("sync")
    assert (repo.json("promote", "notes")["id"], calls_made()) == (won["id"], calls)
    repo.git("push")

    assert team.remote.git("show", f"skill/notes/v1.1.0:{SKILL}") + "\n" == skill_text(12, "1.1.0")
    team.ci()


def test_an_unpublished_version_does_not_keep_its_number_from_a_published_one(team):
    other = team.member()
    private = win(team.first, 11)
    team.first.ork("sync")
    public = win(other, 12)
    other.git("push")
    labels = {step["label"]: step["id"] for step in other.json("history", "notes")}
    assert (labels["1.1.0"], labels[f"1.1.0+{private['id'][:12]}"]) == (public["id"], private["id"])
    assert public["id"] in team.remote.git("show", "skill/notes/v1.1.0")


def test_an_imported_snapshot_travels_once_it_is_committed_and_pushed(team):
    repo = team.first
    repo.write("skills/old/SKILL.md", "Now")
    repo.write("skills/old/versions/0.1.0/SKILL.md", "MARK-committed")
    repo.commit()
    repo.write("skills/old/versions/0.2.0/SKILL.md", "MARK-untracked")
    repo.ork("import")
    repo.git("push")
    assert (markers_in(team.remote), len(team.remote.tags())) == ({"committed"}, 2)


def test_a_version_that_0_1_0_gave_a_private_parent_goes_without_it(team):
    repo = team.first
    repo.git("switch", "-c", "topic")
    release(repo, "dropped", "oops")
    kept = release(repo, "kept", "why")
    give_parent(repo, kept, "skill/notes/v1.0.1")
    squash_into_main(repo)
    repo.run("git", "push", "origin", "main", "skill/notes/v1.0.2", code=1)

    repo.git("push")

    assert markers_in(team.remote) == {"kept", "why"}
    assert team.remote.git("rev-list", "--count", "skill/notes/v1.0.2") == "1"
    team.ci()


@pytest.fixture
def bare_path(tmp_path, monkeypatch):
    """A PATH with what git and its hooks need, and no `ps`."""
    (tmp_path / "bin").mkdir()
    for program in ("git", "git-upload-pack", "git-receive-pack", "sh", "env", "cat"):
        if found := shutil.which(program):
            (tmp_path / "bin" / program).symlink_to(found)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{Path(sys.executable).parent}")


def test_a_dry_run_sends_nothing_whatever_is_on_the_path(team, bare_path, real_starts):
    repo, before = team.first, team.remote.git("for-each-ref")
    release(repo, "text", "why")
    repo.git("config", "alias.try", "push --dry-run")
    for command in (["push", "--dry-run"], ["push", "-qn"], ["try"], ["-C", ".", "push", "--dr"]):
        repo.git(*command)
    assert team.remote.git("for-each-ref") == before
    repo.git("push")
    assert len(team.remote.tags()) == 2


def test_where_a_dry_run_cannot_be_told_nothing_is_sent(team):
    repo, before = team.first, team.remote.git("for-each-ref")
    release(repo, "text", "why")
    line = f"refs/heads/main {repo.head()} refs/heads/main {repo.git('rev-parse', '@{u}')}\n"
    said = repo.ork("sync", "--pre-push", "origin", input=line).stderr
    assert ("may be a dry run" in said, team.remote.git("for-each-ref")) == (True, before)


@pytest.mark.skipif(not Path("/bin/ps").exists(), reason="needs ps")
def test_a_dry_run_is_told_without_proc_as_on_macos(team, bare_path):
    repo = team.first
    probe = "from gitork.sync import dry_run as d; d._PROCESSES /= 'none'; print(d.is_dry_run())"
    repo.write(".git/hooks/pre-push", f'#!/bin/sh\n"{sys.executable}" -c "{probe}" >&2\n', 0o755)
    said = [repo.run("git", "push", "-q", *options).stderr for options in (["-n"], [])]
    assert said == ["True\n", "False\n"]


def test_a_push_with_nothing_to_send_loads_nothing_slow(team, monkeypatch, real_starts):
    repo = team.first
    repo.git("switch", "-c", "private")
    release(repo, "text", "why")
    repo.git("switch", "main")
    repo.git("push")
    repo.write("unrelated.txt", "")
    repo.commit()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    imports = repo.run("git", "push").stderr

    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert ("click" in loaded, loaded & {"pydantic", "pygit2", "rich"}) == (True, set())
    repo.git("push", "origin", "private")
    assert len(team.remote.tags()) == 2


def test_a_partial_clone_gets_the_reasons_that_a_fetch_left_out(team):
    other = team.member("--filter=blob:none")
    release(team.first, "text", "why")
    team.first.git("commit", "--amend", "-m", "Reworded")
    team.first.git("push")
    other.git("fetch")
    assert reasons(other) == {"why"}


def test_a_maintainer_carries_a_fork_s_reason_over_once_it_is_merged(team, tmp_path):
    fork = team.remote.clone(tmp_path / "fork.git", "--bare")
    contributor = fork.clone(tmp_path / "contributor")
    contributor.ork("init")
    contributor.git("remote", "add", "upstream", team.remote.root)
    release(contributor, "text", "why")
    contributor.git("push")
    repo = team.first
    repo.ork("sync", "--no-push", fork.root)
    repo.git("gc", "--prune=now")
    repo.ork("sync")
    assert (reasons(repo), markers_in(team.remote)) == ({"why"}, set())

    repo.git("fetch", fork.root, "main:topic")
    repo.git("switch", "topic")
    squash_into_main(repo)
    repo.git("push")

    assert (reasons(team.member()), len(team.remote.tags())) == ({"why"}, 2)


def test_a_push_that_the_pre_commit_framework_refuses_sends_nothing(team):
    repo = team.first
    scan = {"id": "scan", "name": "scan", "language": "pygrep", "entry": "(MARK)-key"}
    config = {"repos": [{"repo": "local", "hooks": [scan | {"stages": ["pre-push"]}]}]}
    repo.write(".pre-commit-config.yaml", json.dumps(config))
    repo.commit()
    repo.run("pre-commit", "install", "-t", "pre-push")
    release(repo, "key", "pasted")

    assert "MARK-key" in repo.run("git", "push", code=1).stdout
    assert markers_in(team.remote) == set()

    repo.git("reset", "--hard", "HEAD^")
    release(repo, "clean", "why")
    repo.git("push")
    assert (markers_in(team.remote), len(team.remote.tags())) == ({"clean", "why"}, 2)
