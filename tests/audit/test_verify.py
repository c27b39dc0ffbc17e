import shutil

import pytest

from gitork.ledger.read import Ledger
from gitork.ledger.records import CaseScores, Decision
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, content_change, publish
from gitork.skills.state import SkillState
from support.skills import HOLDOUT, PATH, PIN, SKILL, add_skill, edit, lose, win
from support.team import SEAL_BREAKS, change_pin, checks

BASE = ("--base", "origin/main")


def on_a_branch(team):
    team.first.git("switch", "-c", "topic")
    return team.first


@pytest.mark.slow
def test_a_fresh_shallow_clone_verifies_once_it_fetches(team, isolated_environment):
    win(on_a_branch(team))
    team.push()
    clone = team.clone("--depth=1", "--branch", "topic")
    (isolated_environment / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    assert "pass --fetch" in clone.ork("verify", code=1).stderr
    printed = clone.ork("verify", "--fetch", *BASE).stdout
    assert "notes: promoted v1.1.0" in printed
    assert printed.endswith("Passed: skills 1 = verified 1 + failed 0 + not sealed 0\n")


@pytest.mark.slow
@pytest.mark.parametrize("name", SEAL_BREAKS)
def test_a_broken_seal_is_caught_on_a_branch_and_after_its_merge(team, name):
    repo = on_a_branch(team)
    SEAL_BREAKS[name](repo)
    repo.commit("Sneak", "--no-verify")
    team.push()
    assert "seal" in checks(team.ci(*BASE, "--allow-waivers", branch="topic", code=3))
    repo.git("switch", "main")
    repo.git("merge", "--no-ff", "topic")
    repo.commit("Later")
    repo.git("push", "origin", "main")
    assert "seal" in checks(team.ci(code=3))


@pytest.mark.slow
def test_an_edit_after_promotion_is_caught_with_the_ways_out(team):
    win(team.first)
    edit(team.first, 12, remark="a review edit")
    team.first.commit()
    team.push()
    (finding,) = team.ci(code=1)["findings"]
    assert finding["check"] == "content"
    assert "git ork rollback notes 1.1.0" in finding["fix"]


@pytest.mark.slow
@pytest.mark.parametrize("forgery", ["content", "record", "rejected record", "copy", "name"])
def test_a_forged_or_copied_pin_is_caught(team, forgery):
    repo = team.first
    rejected = lose(repo)
    if forgery == "copy":
        repo.git("restore", SKILL)
        shutil.copytree(repo.root / PATH, repo.root / "skills/copy")
    else:
        record = {"record": "0" * 64, "rejected record": rejected["id"]}.get(forgery)
        fields = {"record": record} if record else {"name": "other"} if forgery == "name" else {}
        change_pin(repo, content=rejected["graded_content"], **fields)
    repo.commit()
    team.push()
    assert "pin" in checks(team.ci(code=None))


@pytest.mark.slow
def test_a_stale_pin_is_caught_with_and_without_a_base_and_the_fix_works(team):
    repo = team.first
    win(repo)
    team.push()
    on_a_branch(team).git("revert", "--no-edit", "HEAD")
    team.push()
    assert checks(team.ci(branch="topic", code=1)) == {"lineage"}
    (finding,) = team.ci(*BASE, branch="topic", code=1)["findings"]
    repo.run("sh", "-c", finding["fix"].split("`")[1])
    repo.commit()
    repo.ork("rollback", "notes", "1.0.0", "-y")
    repo.ork("verify", *BASE)


def by_release(repo):
    repo.ork("release", "notes", "-m", "trust me")


def by_sealing_again(repo):
    repo.write(HOLDOUT, '{"prompt": "p", "checks": [{"type": "not_contains", "value": "fact"}]}')
    repo.ork("seal", "notes", "--evidence", "margin", "-m", "trust me")
    repo.ork("promote", "notes")


def by_retiring_and_sealing(repo):
    repo.ork("retire", "notes", "-m", "trust me")
    repo.commit()
    repo.ork("seal", "notes", "-m", "trust me")


def by_retiring(repo):
    repo.ork("retire", "notes", "-m", "trust me")
    repo.commit()


def by_rolling_forward(repo):
    draft = repo.commit()
    repo.ork("rollback", "notes", draft, "-y", "-m", "trust me")


@pytest.mark.slow
@pytest.mark.parametrize(
    "slip", [by_release, by_sealing_again, by_retiring_and_sealing, by_retiring, by_rolling_forward]
)
def test_a_rejected_edit_gets_in_only_as_a_waiver_that_is_let_in(team, slip):
    lose(on_a_branch(team))
    slip(team.first)
    team.push()
    report = team.ci(*BASE, branch="topic", code=1)
    assert checks(report) == {"waiver"}
    assert {record["reason"] for record in report["waivers"]} == {"trust me"}
    assert team.ci(*BASE, "--allow-waivers", branch="topic")["waivers"] == report["waivers"]


@pytest.mark.slow
def test_deleting_the_pin_does_not_make_the_next_seal_a_first_one(team):
    repo = on_a_branch(team)
    lose(repo)
    (repo.root / PIN).unlink()
    repo.commit()
    assert "needs a reason" in repo.ork("seal", "notes", code=2).stderr
    assert repo.json("seal", "notes", "-m", "why")["version"] == "1.0.0"
    assert checks(repo.json("verify", *BASE, code=1)) == {"content", "waiver"}


@pytest.mark.slow
def test_a_rollback_to_what_the_base_had_is_no_waiver_and_an_old_branch_passes(team):
    team.first.git("branch", "old")
    win(team.first)
    team.push()
    on_a_branch(team).ork("rollback", "notes", "1.0.0", "-y")
    team.first.ork("verify", *BASE)
    team.first.git("switch", "old")
    team.first.ork("verify", *BASE)


@pytest.mark.slow
def test_a_pin_conflict_prints_its_fix_and_the_wrong_resolution_is_caught(team):
    repo = team.first
    repo.git("branch", "topic")
    win(repo, 10)
    team.push()
    repo.git("switch", "topic")
    win(repo, 12)
    repo.git("merge", "main", code=1)
    assert "keep v1.1.0, which origin/main has" in repo.ork("verify", code=1).stderr
    repo.git("checkout", "--ours", ".")
    repo.commit("Merge")
    assert checks(repo.json("verify", *BASE, code=1)) == {"lineage"}
    repo.git("checkout", "main", "--", PIN)
    repo.commit("Take main's pin")
    assert repo.json("promote", "notes")["champion_version"] == "1.1.0"
    repo.ork("verify", *BASE)


@pytest.mark.slow
@pytest.mark.parametrize("lie", ["decision", "summary", "dropped cases"])
def test_a_verdict_is_recomputed_from_its_scores(team, lie):
    lose(team.first, 1)
    repo = Repo(team.first.root)
    rejected, seal = Ledger(repo).records()
    good = [CaseScores(case.id, {"checks": [0]}, {"checks": [10]}) for case in rejected.cases]
    fields = {"id": "", "decision": Decision.PROMOTED, "version": "1.1.0", "replaces": seal.id}
    fields |= {"content": rejected.graded_content}
    fields |= {"decision": {}, "summary": {"cases": good}, "dropped cases": {"cases": good[1:]}}[
        lie
    ]

    def plan(branch):
        state = SkillState(branch, Skill("notes", PATH))
        files = content_change(state, state.working(), seen=state.working())
        return [Change(rejected.model_copy(update=fields), state.skill, files)]

    publish(repo, plan)
    team.push()
    assert checks(team.ci(code=1)) == {"record"}


@pytest.mark.slow
def test_only_verdicts_signed_by_an_allowed_signer_count(team, tmp_path):
    def sign_as(repo, name):
        repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / name)
        settings = {
            "gpg.format": "ssh",
            "user.signingKey": tmp_path / name,
            "commit.gpgSign": "true",
        }
        for key, value in settings.items():
            repo.git("config", key, value)

    sign_as(on_a_branch(team), "developer")
    win(team.first)
    team.push()
    ci = team.clone()
    sign_as(ci, "ci")
    allowed = ci.write(tmp_path / "allowed", f"ci@example.com {ci.read(tmp_path / 'ci.pub')}")
    ci.git("config", "ork.allowedSigners", allowed)
    ci.git("switch", "topic")
    for options in (BASE, ()):
        assert checks(ci.json("verify", "--fetch", *options, code=1)) == {"signature"}

    ci.git("switch", "-c", "regraded", "main")
    assert ci.json("promote", "notes", "--from", "topic")["usage"]["calls"] == 24
    for options in (BASE, ()):
        ci.ork("verify", *options)


def test_github_gets_annotations_and_a_summary_in_which_text_stays_text(
    team, tmp_path, monkeypatch
):
    repo = on_a_branch(team)
    edit(repo, 0)
    repo.ork("release", "notes", "-m", "100% | <img src=x>\n::error::spoof")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary.md"))
    done = repo.ork("verify", *BASE, code=1)
    (command,) = [
        line for line in (done.stdout + done.stderr).splitlines() if line.startswith("::")
    ]
    assert command.startswith(f"::error title=gitork waiver,file={SKILL}::")
    assert "100%25" in command
    summary = (tmp_path / "summary.md").read_text()
    assert ("released v1.0.1" in summary, "<img" in summary, "% |" in summary) == (
        True,
        False,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("origin", ["another branch", "a squashed branch", "main"])
def test_a_rollback_is_a_waiver_unless_the_base_had_that_version(repo, origin):
    add_skill(repo, facts=0)
    repo.commit()
    if origin == "a squashed branch":
        repo.ork("seal", "notes")
    repo.git("switch", "-c", "work")
    edit(repo, 1)
    version = repo.json("release", "notes", "-m", "an experiment")["version"]
    if origin == "a squashed branch":
        repo.ork("rollback", "notes", "1.0.0", "-y")
    repo.git("switch", "main")
    if origin != "another branch":
        repo.git("merge", "--squash", "work")
        repo.commit()
    if origin != "a squashed branch":
        edit(repo, 5)
        repo.commit()
        repo.ork("seal", "notes")
    repo.ork("rollback", "notes", version, "-y")
    report = repo.json("verify", "--base", "HEAD^", code=None)
    assert checks(report) == (set() if origin == "main" else {"waiver"})


def test_moving_a_sealed_skill_aside_for_an_ungated_one_is_a_waiver(sealed):
    sealed.git("mv", PATH, "skills/old")
    sealed.write(SKILL, "a rewrite")
    sealed.commit()
    assert checks(sealed.json("verify", "--base", "HEAD^", code=1)) == {"waiver"}
    sealed.ork("verify", "--base", "HEAD^", "--allow-waivers")


def test_a_shallow_clone_cannot_pass_by_seeing_nothing(team):
    SEAL_BREAKS["evals deleted"](team.first)
    team.first.commit()
    team.push()
    team.remote.git("symbolic-ref", "HEAD", "refs/heads/gone")
    clone = team.clone("--depth=1", "--branch", "main")
    assert "pass --fetch" in clone.ork("verify", code=1).stderr
    clone.ork("verify", "--fetch", code=3)
