import json

import pytest

from support.sandbox import Sandbox
from support.skills import PATH, SKILL, calls_made, edit, lose, seal_new, skill_text, win


def shared_refs(repo):
    return repo.git("for-each-ref", "refs/notes/ork", "refs/tags", "refs/ork/versions")


@pytest.mark.slow
def test_a_fresh_clone_can_promote_without_init_or_sync(team):
    lose(team.first)
    team.first.ork("sync")
    clone = team.clone("--depth=1")
    assert win(clone)["attempt"] == 2
    assert clone.ork("sync").stdout.splitlines() == [
        "Not sent until their work is pushed: notes v1.1.0.",
        "Synced: records 3 = received 0 + sent 1 + already shared 2",
    ]


@pytest.mark.slow
def test_the_first_to_push_a_number_keeps_its_tag(team):
    late, early = team.first, team.clone()
    losing, winning = win(late, 11), win(early, 12)
    team.push(early)
    late.git("push", "origin", "HEAD:refs/heads/late")

    assert f"+{losing['id'][:12]}" in late.ork("sync").stderr
    early.ork("sync")

    yielded = f"1.1.0+{losing['id'][:12]}"
    assert shared_refs(late) == shared_refs(early) == shared_refs(team.remote)
    assert winning["id"] in late.git("log", "-1", "skill/notes/v1.1.0")
    assert losing["id"] in early.git("log", "-1", f"skill/notes/v{yielded}")
    steps = {step["label"]: step["on_this_branch"] for step in late.json("history", "notes")}
    assert steps == {yielded: True, "1.1.0": False, "1.0.0": True}
    for clone in (late, early):
        clone.ork("verify")
    assert early.json("rollback", "notes", yielded, "-y")["waiver"]
    assert early.read(SKILL) == skill_text(11, "1.1.0")


@pytest.mark.slow
def test_four_clones_promoting_and_syncing_at_once_converge(team):
    clones = [team.clone() for _ in range(4)]
    script = "git ork promote notes --from .git/bad.md; git ork sync && "
    script += "git ork promote notes && git push -q origin HEAD:refs/heads/$$ && git ork sync"
    running = []
    for number, clone in enumerate(clones):
        clone.write(".git/bad.md", skill_text(0, remark=str(number)))
        edit(clone, 12, remark=str(number))
        running.append(clone.start_shell(script))
    for process in running:
        assert (process.communicate()[1].count("error"), process.returncode) == (0, 0)
    for clone in clones:
        clone.ork("sync")
        assert shared_refs(clone) == shared_refs(team.remote)
        assert (len(clone.json("log")), len(clone.tags())) == (9, 5)
        clone.ork("verify")
    team.remote.git("fsck", "--strict")


def squash(repo):
    repo.git("merge", "--squash", "topic")
    repo.git("commit", "-m", "Title only")


def rebase(repo):
    repo.git("rebase", "main", "topic")
    repo.git("switch", "main")
    repo.git("merge", "topic")


def cherry_pick(repo):
    repo.git("cherry-pick", "topic")


def amend(repo):
    cherry_pick(repo)
    repo.git("commit", "--amend", "-m", "Reworded")


def rename(repo):
    squash(repo)
    repo.git("mv", PATH, "skills/renamed")
    repo.commit("Rename")


@pytest.mark.slow
@pytest.mark.parametrize("land", [squash, rebase, cherry_pick, amend, rename])
def test_everything_holds_after_history_is_rewritten_and_pruned(team, land):
    repo = team.first
    repo.git("switch", "-c", "topic")
    verdict = win(repo)
    repo.git("switch", "main")
    repo.commit("Meanwhile")
    land(repo)
    repo.git("branch", "-D", "topic")
    repo.git("fetch", "--prune", "--prune-tags")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    repo.git("notes", "--ref=ork", "prune")
    assert repo.tags() == ["skill/notes/v1.0.0"]

    repo.ork("verify", "--base", "origin/main")
    steps = [(step["label"], step["on_this_branch"]) for step in repo.json("history", "notes")]
    assert steps == [("1.1.0", True), ("1.0.0", True)]
    team.push()
    assert repo.tags() == team.remote.tags() == ["skill/notes/v1.0.0", "skill/notes/v1.1.0"]
    assert repo.git("log", "--notes=ork", "--format=%N").count(verdict["id"][:12]) == 1
    team.ci()
    for clone in (team.clone(), repo):
        clone.ork("rollback", "notes", "1.0.0", "-y")
        path = "skills/renamed/SKILL.md" if land is rename else SKILL
        assert clone.read(path) == skill_text(2, "1.0.0")


@pytest.mark.slow
def test_shards_on_many_machines_are_joined_by_sync_and_applied_with_no_calls(team):
    repo = team.first
    for name in "ab":
        seal_new(repo, f"skills/{name}")
    for path in (PATH, "skills/a", "skills/b"):
        edit(repo, 12, path)
    repo.commit("Edit three skills")
    team.push()
    shares = []
    for shard in ("1/2", "2/2"):
        machine = team.clone("--depth=1")
        shares.append(
            [each["skill"] for each in machine.json("promote", "--all", "--shard", shard)]
        )
        machine.ork("sync")
    assert (shares, calls_made()) == ([["a", "notes"], ["b"]], 72)
    last = team.clone()
    last.ork("sync")
    assert len(last.json("promote", "--all")) == 3
    assert calls_made() == 72
    last.ork("verify", "--base", "origin/main")


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--tags"], ["refs/notes/ork"]])
def test_the_pre_push_hook_sends_the_records_with_the_branch(team, options):
    repo = team.first
    repo.ork("init")
    win(repo)
    repo.git("push", "origin", "main", *options)
    assert shared_refs(repo) == shared_refs(team.remote)
    team.ci()


@pytest.mark.slow
def test_fetching_never_costs_an_unpushed_record(team):
    other = team.clone()
    lose(other, 1)
    other.ork("sync")
    team.first.ork("init")
    lose(team.first)
    team.first.git("fetch", "--prune", "--force")
    assert team.first.git("rev-list", "--count", "notes/ork") == "2"
    messages = json.dumps(team.first.json("doctor", code=1))
    assert ("1 record not sent" in messages, "1 record from other clones" in messages) == (
        True,
        True,
    )
    team.first.ork("sync")
    assert len(team.first.json("log")) == 3
    team.first.ork("doctor")


@pytest.mark.slow
def test_only_records_and_versions_leave_the_clone(team):
    repo = team.first
    repo.git("tag", "skill/notes/my-own")
    win(repo)
    draft = lose(repo, remark="private")["graded_content"]
    repo.ork("rollback", "notes", "1.0.0", "-y")
    repo.ork("sync")
    assert team.remote.git("for-each-ref", "refs/ork/local", "refs/tags/skill/notes/my-own") == ""
    for unshared in (draft, repo.head()):
        team.remote.git("cat-file", "-e", unshared, code=1)


@pytest.mark.slow
def test_a_refused_push_says_why_and_loses_nothing(team):
    team.remote.write("hooks/pre-receive", "#!/bin/sh\necho read-only today\nexit 1\n", 0o755)
    win(team.first)
    assert "read-only today" in team.first.ork("sync", code=2).stderr
    assert len(team.first.json("log")) == 2


@pytest.mark.slow
def test_a_shallow_fetch_is_not_taken_for_tampering(team):
    late = team.clone()
    late.ork("init")
    late.ork("sync")
    win(team.first)
    lose(team.first)
    team.push()
    tip = team.remote.git("rev-parse", "notes/ork")
    for command in (["sync", "--mend"], ["log"]):
        late.git("fetch", "--depth=1")
        late.ork(*command)
        assert (len(late.json("log")), team.remote.git("rev-parse", "notes/ork")) == (3, tip)


@pytest.mark.slow
def test_joining_two_ledgers_keeps_the_notes_of_both(team):
    clones = [team.clone(), team.first]
    for clone, facts in zip(clones, (11, 12), strict=True):
        win(clone, facts)
        clone.ork("sync")
    noted = team.remote.git("notes", "--ref=ork", "list").split()
    assert [clone.head() in noted for clone in clones] == [True, True]


@pytest.mark.slow
def test_a_commit_that_arrives_before_its_record_gets_its_note_later(team):
    verdict = win(team.first)
    team.first.git("commit", "--amend", "-m", "Reworded")
    team.first.git("push", "origin", "main")
    other = team.clone()
    assert other.json("sync")["notes_attached"] == 0
    team.first.git("push", "origin", "refs/notes/ork", "refs/ork/ledger")
    other.ork("sync")
    assert verdict["id"][:12] in other.git("log", "-1", "--notes=ork", "--format=%N")


def test_a_shallow_clone_attaches_no_note_where_its_history_is_cut(team):
    team.first.commit("Unrelated")
    team.push()
    assert team.clone("--depth=1").json("sync")["notes_attached"] == 0


@pytest.mark.slow
def test_the_hook_sends_nothing_on_a_dry_run_a_refused_push_or_to_a_mirror(team, tmp_path):
    repo, before = team.first, shared_refs(team.remote)
    policy = "#!/bin/sh\nif grep -e secret -e refs/notes; then exit 1; fi\n"
    repo.write(".git/hooks/pre-push", policy, 0o755)
    repo.ork("init")
    win(repo)
    mirror = Sandbox.create(tmp_path / "mirror.git", "--bare")
    repo.git("remote", "add", "mirror", mirror.root)
    repo.git("push", "--dry-run")
    repo.git("push", "-qn")
    repo.git("push", "origin", "main:secret", code=1)
    repo.git("push", "mirror", "main")
    assert (shared_refs(team.remote), shared_refs(mirror)) == (before, "")
    repo.git("push")
    lose(repo)
    repo.git("push")  # the branch is up to date, and the rejection still goes
    assert shared_refs(team.remote) == shared_refs(repo)


@pytest.mark.slow
def test_a_fork(team, tmp_path):
    fork = team.remote.clone(tmp_path / "fork.git", "--bare")
    contributor = team.clone()
    contributor.ork("init")
    contributor.ork("sync")
    contributor.git("remote", "rename", "origin", "upstream")
    contributor.git("remote", "add", "origin", fork.root)
    mine = win(contributor, 12)
    contributor.git("push", "origin", "main")
    theirs = win(team.first, 11)
    team.push()

    for arguments in (["--no-push", "upstream"], ["origin"]) * 2:
        contributor.ork("sync", *arguments)
        assert theirs["id"] in contributor.git("log", "-1", "skill/notes/v1.1.0")
    team.first.ork("sync", "--no-push", fork.root)
    team.first.ork("sync")
    assert mine["id"] in team.remote.git("log", "notes/ork")
    assert theirs["id"] in team.remote.git("log", "-1", "skill/notes/v1.1.0")
    contributor.ork("init", "--undo")
    assert "notes/ork" not in contributor.git("config", "--local", "--list")


@pytest.mark.slow
def test_a_stranger_s_records_are_taken_only_when_their_fork_is_named(team, tmp_path):
    """Otherwise reviewing a pull request would carry its made-up verdict into the base's ledger."""
    repo, stranger = team.first, team.clone()
    fork = team.remote.clone(tmp_path / "fork.git", "--bare")
    won = win(stranger)
    stranger.git("push", fork.root, "main")
    stranger.ork("sync", fork.root)
    repo.git("remote", "add", "fork", fork.root)
    repo.ork("init")
    repo.git("fetch", "--no-tags", "fork")
    repo.git("switch", "-c", "review", "fork/main")

    assert "is not in this clone" in repo.ork("history", "notes", code=2).stderr
    assert "the ledger has no record" in repo.ork("verify", code=1).stderr
    repo.commit("A mend by the reviewer")
    said = [repo.run("git", "push", "fork", "HEAD:main").stderr]
    said += [repo.ork(*command, code=2).stderr for command in (["sync"], ["verify", "--fetch"])]
    assert all("run `git ork sync fork`" in each for each in said)
    assert won["id"] not in repo.git("log", "notes/ork")
    assert "run `git ork sync origin`" in repo.ork("doctor", code=1).stdout

    repo.ork("sync", "fork")
    repo.ork("verify", "--fetch")


@pytest.mark.slow
def test_records_that_a_pull_brought_are_used(team):
    team.first.write("skills/plain/SKILL.md", "one")
    team.first.ork("release", "plain", "-m", "first")
    team.push()
    other = team.clone()
    other.ork("init")
    other.ork("sync")
    team.first.write("skills/plain/SKILL.md", "two")
    team.first.ork("release", "plain", "-m", "second")
    win(team.first)
    team.push()
    other.git("pull")
    other.ork("verify")
    other.write("skills/plain/SKILL.md", "three")
    assert other.json("release", "plain", "-m", "third")["version"] == "1.0.2"
