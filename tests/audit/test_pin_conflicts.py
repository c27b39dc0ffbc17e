"""Two people each make a version. Every printed way out is pasted, and keeps the shared one."""

import json
import shutil

import pytest

from support.fixes import commands_in, only_fix, paste
from support.sandbox import Sandbox
from support.skills import (
    HOLDOUT,
    PATH,
    PIN,
    SKILL,
    add_skill,
    edit,
    fact_cases,
    jsonl,
    skill_text,
    win,
)
from support.team import Team, checks, fully_sealed

pytestmark = pytest.mark.slow

PRACTICE = f"{PATH}/evals/evals.json"
RENAMED = "skills/new name"
MINE = skill_text(9, "1.1.0")


def both_promoted(repo):
    """On main. The other's version is pushed and passes 12 cases; ours is not and passes 9."""
    fully_sealed(repo)
    other = Team(repo).clone()
    win(other, 12)
    other.ork("sync")
    other.git("push")
    shutil.rmtree(other.root)
    repo.ork("init")
    repo.write(PRACTICE, "[]")
    repo.commit("Practice")
    win(repo, 9)
    repo.git("fetch", "--no-tags")


@pytest.fixture
def rivals(prepared):
    team = Team(prepared(both_promoted))
    team.shared = pin_of(team.first, "origin/main")
    return team


def pin_of(repo, revision="HEAD", path=PIN):
    return json.loads(repo.git("show", f"{revision}:{path}"))


def keeps_the_shared_champion(team, fix, cwd=""):
    """Follows the fix with our weaker text, which loses, and then the fix for that."""
    repo = team.first
    take, finish, promote = commands_in(fix)
    paste(repo, take, cwd=cwd)
    repo.write(SKILL, MINE)
    repo.git("add", SKILL)
    paste(repo, finish, cwd=cwd)
    assert "ejected" in paste(repo, promote, code=1, cwd=cwd).stdout
    paste(repo, commands_in(only_fix(repo, "verify"))[-1] + " --yes")
    repo.ork("verify", "--base", "origin/main")
    repo.git("push", "origin", "HEAD:main")
    assert (repo.read(SKILL), repo.status()) == (skill_text(12, "1.1.0"), [])


def resolve_each_stop(repo, fix):
    """A rebase may stop more than once. Other files are left as git merged them."""
    for _ in range(3):
        take, finish, _ = commands_in(fix)
        paste(repo, take)
        others = repo.git("diff", "--name-only", "--diff-filter=U").splitlines()
        assert all(path.endswith(("SKILL.md", "evals.json")) for path in others)
        if SKILL in others and (repo.root / RENAMED).exists():
            repo.git("rm", SKILL)  # git did not see that so short a file had moved
        if paste(repo, f"git add -u && {finish}", code=None).returncode == 0:
            return
        fix = only_fix(repo, "verify")
    pytest.fail(f"this did not end it: {fix}")


TOPIC = "git switch -qc topic; git push -qu origin topic; git branch -qf main origin/main"
COMMIT_AND_PUSH = "git commit -nam merge; git push --no-verify"
MEETINGS = {
    "pull": "git pull --no-rebase",
    "pull --rebase": "git pull --rebase",
    "merge": "git merge origin/main",
    "merge with no upstream": "git branch --unset-upstream; git merge origin/main",
    "merge into a pushed topic": f"{TOPIC}; git merge main",
    "merge of a pushed topic": f"{TOPIC}; git switch -q main; git merge topic",
    "squash into a topic": f"{TOPIC}; git merge --squash main",
    "rebase": f"{TOPIC}; git rebase main",
    "cherry-pick of ours": f"{TOPIC}; git switch -q main; git cherry-pick topic~ topic",
    "cherry-pick of theirs": "git cherry-pick origin/main",
}


@pytest.mark.parametrize("meeting", MEETINGS)
def test_the_fix_keeps_the_shared_champion_however_the_two_met(rivals, meeting):
    repo = rivals.first
    paste(repo, MEETINGS[meeting], code=1)
    fix = only_fix(repo, "verify")
    assert "keep v1.1.0, which origin/main has" in fix
    if meeting in ("squash into a topic", "cherry-pick of theirs"):  # they leave main unmerged
        paste(repo, commands_in(fix)[0])
        assert pin_of(repo, "") == rivals.shared
        return
    keeps_the_shared_champion(rivals, fix)
    assert repo.read(PRACTICE) == "[]"


def test_a_cherry_pick_onto_a_published_release_keeps_its_champion(rivals):
    paste(rivals.first, f"{TOPIC}; git cherry-pick main", code=1)
    assert "which origin/topic has" in only_fix(rivals.first, "verify")


def test_doctor_prints_a_fix_that_works_from_a_subfolder(rivals):
    paste(rivals.first, MEETINGS["pull"], code=1)
    findings = rivals.first.json("doctor", code=1, cwd="skills")["findings"]
    (fix,) = [each["fix"] for each in findings if each["check"] == "unfinished work"]
    keeps_the_shared_champion(rivals, fix, cwd="skills")
    rivals.ci()


@pytest.mark.parametrize(
    "slip",
    [
        "git pull --no-rebase; git commit -nam merge",
        f"git -c merge.conflictStyle=diff3 pull --no-rebase; {COMMIT_AND_PUSH}",
        "git pull --rebase; git add -A; git rebase --continue",
        f"{TOPIC}; git switch -q main; git merge topic; {COMMIT_AND_PUSH}",
    ],
)
def test_committed_conflict_markers_get_the_same_fix(rivals, slip):
    repo = rivals.first
    paste(repo, slip)
    assert "`git ork doctor`" in repo.ork("promote", "notes", code=None).stderr
    fix = only_fix(repo, "verify")
    assert fix in [each["fix"] for each in repo.json("doctor", code=1)["findings"]]
    keeps_the_shared_champion(rivals, fix)


@pytest.mark.parametrize("mistake", ["git add -A", "git checkout --ours .; git add -A"])
def test_the_hook_refuses_markers_or_the_wrong_side_and_says_how_to_mend_it(rivals, mistake):
    refusal = paste(rivals.first, f"git pull --no-rebase; {mistake}; git commit -m m", code=1)
    keeps_the_shared_champion(rivals, refusal.stderr.rpartition("fix: ")[2])


@pytest.mark.parametrize("slip", ["git pull --no-rebase -X ours", "git pull --rebase -X theirs"])
def test_the_wrong_side_that_no_commit_hook_saw_fails_verify_and_is_not_pushed(rivals, slip):
    repo = rivals.first
    paste(repo, slip)
    repo.write(SKILL, MINE)
    repo.write(PRACTICE, "[ ]")
    repo.commit("Other work is not held up")
    repo.git("checkout", "HEAD^", "--", PRACTICE)
    repo.commit()
    before = rivals.remote.git("for-each-ref")
    refusal = repo.run("git", "push", code=1).stderr
    assert rivals.remote.git("for-each-ref") == before
    fix = only_fix(repo, "verify")
    assert fix in refusal
    keeps_the_shared_champion(rivals, fix)


def test_after_a_squash_the_version_made_on_top_is_kept(team):
    repo = team.first
    repo.git("switch", "-c", "topic")
    win(repo, 7)
    paste(repo, "git switch main && git merge --squash topic && git commit -m Squashed")
    repo.git("switch", "topic")
    win(repo, 12)
    repo.git("merge", "main", code=1)
    assert "keep v1.2.0, which was made on top" in only_fix(repo, "verify")


def test_a_fork_may_give_up_its_champion_for_its_upstreams(rivals, tmp_path):
    repo = rivals.first
    repo.git("remote", "rename", "origin", "upstream")
    repo.git("remote", "add", "origin", Sandbox.create(tmp_path / "fork", "--bare").root)
    repo.git("push", "-u", "origin", "main")
    repo.git("merge", "upstream/main", code=1)
    take, finish, _ = commands_in(only_fix(repo, "verify"))
    paste(repo, f"{take} && git checkout --theirs {SKILL} && git add -A && {finish} && git push")
    assert pin_of(repo, "origin/main") == rivals.shared
    repo.ork("verify")


@pytest.mark.parametrize("meeting", ["pull", "pull --rebase"])
@pytest.mark.parametrize("mover", ["we", "they"])
def test_a_conflict_in_a_folder_that_one_side_renamed(rivals, meeting, mover):
    repo = rivals.first if mover == "we" else rivals.clone()
    repo.git("mv", PATH, RENAMED)
    repo.commit("Rename")
    if mover == "they":
        repo.git("push")
        rivals.first.git("config", "merge.directoryRenames", "true")  # for our practice cases
    repo = rivals.first
    paste(repo, MEETINGS[meeting], code=1)
    resolve_each_stop(repo, only_fix(repo, "verify"))
    assert pin_of(repo, path=f"{RENAMED}/evals/champion.json") == rivals.shared
    assert checks(repo.json("verify", "--base", "origin/main", code=None)) <= {"content"}
    assert not (repo.root / PATH).exists()


def test_a_folder_that_both_sides_renamed_is_left_with_one_pin(team):
    repo = team.first
    paste(repo, f"git switch -c topic && git mv {PATH} skills/theirs && git commit -m Rename")
    paste(repo, f"git switch main && git mv {PATH} skills/ours && git commit -m Rename")
    repo.git("merge", "topic", code=1)
    paste(repo, commands_in(only_fix(repo, "verify"))[0])
    (pin,) = repo.git("ls-files", "--stage", "*/champion.json").splitlines()
    assert pin.endswith(" 0\tskills/ours/evals/champion.json")


def both_went_back(repo):
    """Their pins differ only in the record, so git knows each for the same file after a rename."""
    fully_sealed(repo)
    other = Team(repo).clone()
    for facts, each in enumerate([other, repo], 3):
        edit(each, facts)
        each.ork("release", "notes", "-m", "Try")
        each.ork("rollback", "notes", "1.0.0", "--yes")
    paste(other, f"git mv {PATH} skills/theirs && git commit -m Rename && git push")
    other.ork("sync")
    shutil.rmtree(other.root)


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_both_sides_renamed_the_folder_and_changed_the_pin(prepared, style):
    """git then stages pins that hold markers, and longer ones than usual."""
    repo, pin = Team(prepared(both_went_back)).first, "skills/ours/evals/champion.json"
    paste(repo, f"git mv {PATH} skills/ours && git commit -m Rename")
    repo.git("-c", f"merge.conflictStyle={style}", "pull", "--no-rebase", code=1)
    assert "<<<<<<<< " in repo.git("show", f":2:{pin}")
    paste(repo, commands_in(only_fix(repo, "verify"))[0])
    assert repo.git("ls-files", "*/champion.json") == pin
    assert pin_of(repo, "", pin) == pin_of(repo, "origin/main", pin.replace("ours", "theirs"))


@pytest.mark.parametrize("slip", [":", "sed -i /^=====/d"], ids=["whole", "half removed"])
def test_markers_of_another_length_that_were_committed_after_a_rename(prepared, slip):
    repo, pin = Team(prepared(both_went_back)).first, "skills/theirs/evals/champion.json"
    repo.write(".git/info/attributes", "*.json conflict-marker-size=12\n")
    repo.git("pull", "--no-rebase", code=1)
    shared = pin_of(repo, "origin/main", pin)
    paste(repo, f"{slip} {pin} && git commit -am Merged")
    if slip == ":":  # the label of the side that was pulled still tells them apart
        repo.git("push")
    fix = only_fix(repo, "verify")
    assert fix in repo.ork("doctor", code=1).stdout
    paste(repo, commands_in(fix)[0])
    assert pin_of(repo, "", pin) == shared


def test_the_seal_of_the_kept_side_comes_with_its_pin(rivals):
    repo = rivals.first
    shared = repo.read(HOLDOUT)
    repo.write(HOLDOUT, shared + jsonl(fact_cases(13)[12:]))
    repo.ork("seal", "notes", "-m", "One more")
    paste(repo, MEETINGS["pull"], code=1)
    fix = only_fix(repo, "verify")
    assert "sealed again" in fix
    keeps_the_shared_champion(rivals, fix)
    assert repo.read(HOLDOUT) == shared


def test_a_pin_that_one_side_retired_stays(rivals):
    rivals.first.ork("retire", "notes", "-m", "Done")
    paste(rivals.first, MEETINGS["pull"], code=1)
    keeps_the_shared_champion(rivals, only_fix(rivals.first, "verify"))


def test_a_renamed_branch_takes_a_newer_seal_of_its_base(team):
    repo = team.first
    repo.ork("init")
    paste(repo, f"git switch -c topic && git mv {PATH} skills/new && git commit -m Rename")
    win(repo, 12, "skills/new")
    repo.git("switch", "main")
    case = fact_cases(13)[12] | {"files": ["more/added.txt"]}
    repo.write(f"{PATH}/more/added.txt", "added")
    repo.write(HOLDOUT, repo.read(HOLDOUT) + jsonl([case]))
    repo.ork("seal", "notes", "-m", "One more")
    repo.git("push")
    repo.git("switch", "topic")
    for command in commands_in(only_fix(repo, "verify", "--base", "origin/main")):
        paste(repo, command)
    repo.git("push", "origin", "topic")
    team.ci("--base", "origin/main", branch="topic")


def test_a_pin_lost_in_a_rename_is_put_back_in_the_new_folder(team):
    repo = team.first
    repo.ork("init")
    slip = f"git mv {PATH} skills/new && git rm -qf skills/new/evals/champion.json"
    refusal = paste(repo, f"{slip} && git commit -m Rename", code=1).stderr
    repo.commit("Rename", "--no-verify")
    assert "skills/new/evals/champion.json: deleted" in refusal
    paste(repo, commands_in(only_fix(repo, "verify"))[0])
    repo.commit()
    repo.ork("verify")
    assert not (repo.root / PATH).exists()


def sealed_by_another(repo):
    """The remote has the folder sealed as notes, and `first` has not sealed it yet."""
    add_skill(repo)
    repo.commit()
    team = Team(repo)
    other = team.clone()
    other.ork("seal", "notes")
    team.push(other)
    shutil.rmtree(other.root)
    repo.ork("init")


@pytest.mark.parametrize("how", ["--name", "renamed"])
@pytest.mark.parametrize("meeting", ["pull", "pull --rebase", "none", "the wrong side"])
def test_one_folder_sealed_under_two_names(prepared, how, meeting):
    repo = Team(prepared(sealed_by_another)).first
    path = PATH if how == "--name" else "skills/mine"
    if how == "renamed":
        paste(repo, f"git mv {PATH} {path} && git commit -m Rename")
    repo.ork("seal", path, "--name", "mine")
    repo.git("fetch")
    if meeting == "the wrong side":
        paste(repo, "git pull --no-rebase; git checkout HEAD -- skills/*/evals; git commit -nm m")
    elif meeting != "none":
        paste(repo, MEETINGS[meeting], code=1)
    base = ("--base", "origin/main")
    resolve_each_stop(repo, only_fix(repo, "verify", *(base if meeting == "none" else ())))
    assert [(each["name"], each["path"]) for each in repo.json("list")] == [("notes", path)]
    repo.ork("verify")
    repo.ork("verify", *base)
    assert repo.status() == []


def test_a_new_name_is_no_way_around_a_deleted_pin(team):
    repo = team.first
    paste(repo, f"git switch -c topic && git rm -q {PIN} && git commit -m Unpin")
    repo.ork("seal", PATH, "--name", "other")
    assert checks(repo.json("verify", code=3)) == {"seal"}
    assert checks(repo.json("verify", "--base", "main", "--allow-waivers", code=1)) == {"lineage"}
    paste(repo, commands_in(only_fix(repo, "verify"))[0])
    repo.commit()
    repo.ork("verify")
