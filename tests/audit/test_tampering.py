import shutil
from pathlib import Path

import pytest

from support.skills import lose, once, win
from support.team import Team, checks, fully_sealed

LEDGER, GUARD, TAG = "refs/notes/ork", "refs/ork/ledger", "refs/tags/skill/notes/v1.1.0"


def four_records(repo):
    """A seal, a rejection, a win and another rejection."""
    fully_sealed(repo)
    team = Team(repo)
    lose(repo)
    win(repo)
    lose(repo, 5)
    repo.git("restore", ".")
    team.push()


@pytest.fixture
def team(prepared):
    return Team(prepared(four_records))


def set_ledger(remote, commit):
    for ref in (LEDGER, GUARD):
        remote.git("update-ref", ref, commit)


def recommit(remote, commits, parent, tree=None):
    for commit in commits:
        message = remote.git("log", "-1", "--format=%B", commit)
        parent = remote.git(
            "commit-tree", tree or f"{commit}^{{tree}}", "-p", parent, input=message
        )
    return parent


def truncated(remote):
    set_ledger(remote, remote.git("rev-parse", f"{LEDGER}~2"))


def tail_dropped(remote):
    remote.git("update-ref", LEDGER, f"{LEDGER}^")


def middle_dropped(remote):
    set_ledger(remote, recommit(remote, [f"{LEDGER}^", LEDGER], f"{LEDGER}~3"))


def record_edited(remote):
    text = remote.git("show", f"{LEDGER}:record.json").replace("rejected", "inconclusive")
    blob = remote.git("hash-object", "-w", "--stdin", input=text)
    tree = remote.git("mktree", input=f"100644 blob {blob}\trecord.json\n")
    set_ledger(remote, recommit(remote, [LEDGER], f"{LEDGER}^", tree))


def deleted(remote):
    for ref in (LEDGER, GUARD):
        remote.git("update-ref", "-d", ref)


def tag_moved(remote):
    remote.git("update-ref", TAG, "refs/tags/skill/notes/v1.0.0")


@pytest.mark.slow
@pytest.mark.parametrize(
    "tamper", [truncated, tail_dropped, middle_dropped, record_edited, deleted, tag_moved]
)
def test_tampering_on_the_remote_is_caught_and_can_be_mended(team, tamper):
    records = team.first.json("log")
    tamper(team.remote)

    assert checks(team.ci(code=1)) & {"ledger", "tag"}
    assert "--mend" in team.first.ork("sync", code=1).stderr
    assert team.first.json("log") == records

    team.first.ork("sync", "--mend")
    team.ci()
    fresh = team.clone()
    fresh.ork("sync")
    assert sorted(map(str, fresh.json("log"))) == sorted(map(str, records))


@pytest.mark.slow
@pytest.mark.slow
def test_mending_keeps_a_record_that_reaches_the_remote_meanwhile(team):
    other = team.clone()
    other.ork("sync")
    theirs = lose(other, 4)["id"]
    record_edited(team.remote)
    # This runs after sync has read the remote, and before git looks at it for the push.
    meanwhile = once(f"git -C '{other.root}' ork sync --mend </dev/null")
    team.first.git("config", "remote.origin.receivepack", f"{meanwhile}; git receive-pack")

    team.first.ork("sync", "--mend")

    assert theirs in team.remote.git("log", LEDGER)
    assert team.first.json("show")["id"] == theirs


def test_mending_keeps_what_it_overwrote(team):
    record_edited(team.remote)
    forged = team.remote.git("rev-parse", LEDGER)
    team.first.ork("sync", "--mend")
    kept = team.first.git("for-each-ref", "--format=%(objectname)", "refs/ork/local/mended")
    assert kept == forged


def test_a_clone_without_the_true_ledger_cannot_mend(team):
    record_edited(team.remote)
    before = team.remote.git("for-each-ref")
    assert "was altered" in team.clone().ork("sync", "--mend", code=1).stderr
    assert team.remote.git("for-each-ref") == before


def test_looking_at_a_rewound_remote_does_not_make_it_trusted(team):
    truncated(team.remote)
    team.first.ork("verify", "--fetch", code=1)
    assert "rewound" in team.first.ork("sync", code=1).stderr


def test_a_finding_never_shows_a_url_that_may_hold_a_password(team, tmp_path):
    tail_dropped(team.remote)
    url = team.remote.root.rename(tmp_path / "me:hunter2@remote.git").as_posix()
    printed = team.first.ork("sync", url, code=1).stderr
    assert ("the ledger on the remote was rewound" in printed, "hunter2" in printed) == (
        True,
        False,
    )


def test_a_record_that_is_filed_under_another_skill_is_caught(team):
    repo = team.first
    message = repo.git("log", "-1", "--format=%B", LEDGER)
    message = message.replace("Ork-Skill: notes", "Ork-Skill: other")
    refiled = repo.git("commit-tree", f"{LEDGER}^{{tree}}", "-p", f"{LEDGER}^", input=message)
    set_ledger(repo, refiled)
    assert "was altered" in repo.ork("verify", code=1).stderr


def test_git_replace_hides_nothing_and_is_reported(team):
    team.remote.git("replace", "--graft", LEDGER, f"{LEDGER}~3")
    assert checks(team.ci(code=1)) == {"ledger"}
    team.first.git("replace", "--graft", LEDGER, f"{LEDGER}~3")
    assert team.first.git("rev-list", "--count", LEDGER) == "2"
    assert len(team.first.json("log")) == 4
    assert "git replace -d" in team.first.ork("verify", code=1).stderr


@pytest.mark.parametrize("tamper", [tail_dropped, tag_moved])
def test_tampering_in_a_clone_is_caught_and_sync_mends_it(team, tamper):
    tamper(team.first)
    assert "git ork sync" in team.first.ork("verify", code=1).stderr
    team.first.ork("sync")
    team.first.ork("verify")


@pytest.mark.slow
def test_the_pre_receive_hook_keeps_the_ledger_append_only(team):
    shutil.copy(Path(__file__).parents[2] / "hooks/git/pre-receive", team.remote.root / "hooks")
    repo = team.first
    hidden = repo.git("rev-parse", LEDGER)
    for refspec in (
        f"+{LEDGER}^:{LEDGER}",
        f":{LEDGER}",
        f":{GUARD}",
        f"+HEAD:{TAG}",
        f":{TAG}",
        f"{LEDGER}^:refs/replace/{hidden}",
    ):
        assert "gitork: " in repo.run("git", "push", "origin", refspec, code=1).stderr
    lose(repo, 4)
    assert repo.json("sync")["sent"] == 1
