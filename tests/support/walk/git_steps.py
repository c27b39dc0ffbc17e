"""The steps in which a member uses plain git. Each starts from a clean work tree."""

from support.fixes import commands_in
from support.walk import gitork_steps
from support.walk.member import PRIVATE
from support.walk.mending import settle, verify_and_mend

_PULL = "git pull -q --no-rebase --no-edit origin main"


def start_branch(member):
    prefix = PRIVATE if member.is_private else "topic/"
    _switch(member, prefix + member.walk.word(), "-c")


def start_private_branch(member):
    _switch(member, PRIVATE + member.walk.word(), "-c")
    _stay_apart(member)
    member.dice.choice([gitork_steps.promote, gitork_steps.release, gitork_steps.seal])(member)


def _stay_apart(member):
    """Without a commit of its own, a private branch would be a public one under another name."""
    if member.is_private:
        member.do(f"git commit -q --allow-empty -m {member.words()}")


def switch_branch(member):
    name = "main" if member.chance(0.5) else member.dice.choice(member.branches())
    _switch(member, name.removeprefix("origin/"))


def leave_private_branch(member):
    """Half of them are deleted, after which only gitork's refs hold their work."""
    if member.is_private:
        name = member.branch()
        _switch(member, "main")
        if member.chance(0.5):
            member.do(f"git branch -qD {name}")


def _switch(member, name, option=""):
    assert member.succeeds(f"git switch -q {option} {name}")
    member.is_private = name.startswith(PRIVATE)


def rename(member):
    member.do(f"git mv {member.any_skill()} skills/{member.walk.word()}")
    verify_and_mend(member)


def merge(member):
    _rewrite(member, f"git merge -q --no-edit {member.any_branch_to_take_from()}", "merge")


def pull(member):
    _rewrite(member, _PULL, "merge")


def squash(member):
    other = member.any_branch_to_take_from()
    _rewrite(member, f"git merge -q --squash {other} && git commit -qm Squashed", None)


def rebase(member):
    _rewrite(member, "git fetch -q; git rebase -q origin/main", "rebase")


def cherry_pick(member):
    _rewrite(member, f"git cherry-pick {member.any_branch_to_take_from()}", "cherry-pick")


def revert(member):
    commit = f"HEAD~{member.dice.choice([0, 0, 1, 2])}"
    if member.git("rev-parse", "--verify", "--quiet", f"{commit}^", code=None):
        _rewrite(member, f"git revert --no-edit {commit}", "revert")


def _rewrite(member, command, operation):
    settle(member, command, operation)
    verify_and_mend(member)


def amend(member):
    if _has_unpushed_commit(member):
        member.edit_skill(member.any_skill())
        member.do("git commit -qa --amend --no-edit")
        verify_and_mend(member)


def reset(member):
    if _has_unpushed_commit(member):
        member.do(f"git reset -q {member.dice.choice(['--hard', '--soft', '--mixed'])} HEAD~1")
        member.commit_work()
        _stay_apart(member)
        verify_and_mend(member)


def _has_unpushed_commit(member):
    return member.git("rev-list", "-1", "origin/main..HEAD")


def fetch(member):
    member.do("git fetch -q --prune --prune-tags")


def collect_garbage(member):
    member.do("git reflog expire --expire=now --all && git gc -q --prune=now")
    member.walk.remote.git("gc", "--quiet", "--prune=now")


def push(member):
    leave_private_branch(member)
    options = member.dice.choice(["", "", "--tags", "--follow-tags"])
    if member.branch() == "main":
        settle(member, _PULL, "merge")
    else:
        options += " --force"
    verify_and_mend(member)
    command = f"git push -q {options} origin HEAD"
    done = member.do(command)
    if "would publish unpublished" in done.stderr:
        member.walk.counts["fixes for a stopped push"] += 1
        member.do(commands_in(done.stderr)[0])
        done = member.do(command)
    if "fix: push again" in done.stderr:
        member.walk.counts["fixes for an outdated push"] += 1
        done = member.do(command)
    member.walk.counts[f"push exits {done.returncode}"] += 1
    is_behind = "(non-fast-forward)" in done.stderr  # since the pull was given up
    assert done.returncode == 0 or is_behind, f"a push fails: {done.stderr}"


WEIGHTS = {
    start_branch: 3,
    start_private_branch: 3,
    switch_branch: 4,
    leave_private_branch: 2,
    rename: 2,
    merge: 4,
    pull: 4,
    squash: 3,
    rebase: 3,
    cherry_pick: 3,
    revert: 3,
    amend: 2,
    reset: 2,
    fetch: 3,
    collect_garbage: 1,
    push: 11,
}
