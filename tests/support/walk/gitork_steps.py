"""The steps in which a member works on a skill."""

from support.forked import KILLED
from support.skills import jsonl
from support.walk.bystanders import run_among_bystanders

SEAL_OPTIONS = "--evidence margin --allow-no-worse"  # one run a case keeps a bake-off cheap


def add_skill(member):
    """There are few names, so that two people sometimes pick the same one."""
    name = f"new{member.dice.randrange(3)}"
    if not (member.root / "skills" / name).exists():
        member.write_skill(name)
        member.commit_work()


def edit(member):
    member.edit_skill(member.any_skill())
    if member.chance(0.5):
        member.commit_work()


def seal(member):
    path = member.any_skill()
    member.write_holdout(path)
    _seal(member, f"{path} {SEAL_OPTIONS} -m {member.words()}")


def add_case(member):
    path = member.any_skill()
    holdout = member.root / path / "evals/holdout.jsonl"
    if holdout.exists():
        holdout.write_text(holdout.read_text() + jsonl([member.new_case()]))
        _seal(member, f"{path} {SEAL_OPTIONS}")


def _seal(member, arguments):
    if run_among_bystanders(member, f"seal {arguments}").returncode:
        member.discard_work()


def promote(member):
    path = member.any_skill()
    member.edit_skill(path, member.dice.choice([1, 1, 1, -1]))
    run_among_bystanders(member, f"promote {path}")


def promote_no_worse(member):
    path = member.any_skill()
    member.edit_skill(path, member.dice.choice([0, 0, 1, -1]))
    run_among_bystanders(member, f"promote {path} --no-worse")


def try_private_draft(member):
    """A draft that loses and is thrown away stays private, on whichever branch."""
    member.commit_work()
    path = member.any_skill()
    member.edit_skill(path, words=member.walk.marker())
    before = member.head()
    run_among_bystanders(member, f"promote {path}")
    member.do(f"git reset -q --hard {before} && git clean -fdq")  # it may have won after all


def release(member):
    path = member.any_skill()
    member.edit_skill(path, member.dice.choice([0, -2]))
    run_among_bystanders(member, f"release {path} -m {member.words()}")


def rollback(member):
    path = member.any_skill()
    if not (versions := member.json("history", path)) or not isinstance(versions, list):
        return
    version = member.dice.choice(versions)
    if _holds_marker(member, version) and not member.is_private:
        return  # that would be publishing it on purpose
    if member.chance(0.4):
        member.edit_skill(path)
    run_among_bystanders(member, f"rollback {path} {version['label']} -y -m {member.words()}")


def _holds_marker(member, version):
    return member.git("grep", "-l", "MARK-", version["content"], code=None)


def retire(member):
    run_among_bystanders(member, f"retire {member.any_skill()} -m {member.words()}")


def sync(member):
    done = run_among_bystanders(member, "sync")
    assert done.returncode in (0, KILLED), f"a plain sync fails: {done.stdout}{done.stderr}"


def work_over_a_stash(member):
    member.edit_skill(member.any_skill())
    member.do("git stash -uq")
    member.dice.choice([promote, release, sync])(member)
    member.commit_work()
    if not member.succeeds("git stash pop -q"):
        member.discard_work()
        member.do("git stash drop -q")


WEIGHTS = {
    add_skill: 1,
    edit: 2,
    seal: 3,
    add_case: 2,
    promote: 8,
    promote_no_worse: 3,
    try_private_draft: 1,
    release: 4,
    rollback: 4,
    retire: 1,
    sync: 5,
    work_over_a_stash: 2,
}
