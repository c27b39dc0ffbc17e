"""Everyday commands on a large repository, and appending to a long ledger."""

import itertools
import os
import sys
import tempfile
import time
from pathlib import Path

import large_repo
from measure import Cost, heading, median, once, row

from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish
from support.agent import OUTPUT, PAGINATED, Agent
from support.team import Team

ROUNDS = 11


def commands():
    repo = large_repo.build(Path(tempfile.mkdtemp(), "repo"), skills=1000, records=10_000)
    large_repo.add_uses(repo, 100_000)
    Team(repo)
    repo.write("unrelated.txt", "staged")
    repo.git("add", "unrelated.txt")
    bare = median(lambda: once([sys.executable, "-c", "pass"], repo.root), 3 * ROUNDS).seconds
    heading("1,000 skills, 10,000 records, 100,000 uses", "ms", "Bare starts", "Target")
    row("`python -c pass`", f"{bare * 1000:.1f}", 1, "")

    def show(title, target, measurement):
        measurement()  # so that caches are warm
        seconds = median(measurement, ROUNDS).seconds
        row(title, round(seconds * 1000), f"{seconds / bare:.1f}", target)

    name = large_repo.skill_name(3)
    for title, measurement in _hooks(repo, name).items():
        show(f"`hook`: {title}", 3, measurement)
    os.environ.update(
        _GIT_ORK_COMPLETE="bash_complete", COMP_WORDS="git-ork promote s", COMP_CWORD="2"
    )
    show("completing a skill", 8, lambda: once(["git-ork"], repo.root))
    del os.environ["_GIT_ORK_COMPLETE"]
    targets = {"-h": 8, "verify --staged": 8, "list": 40, "report": 40, f"history {name}": 40}
    for words, target in (targets | {"log -n 20": 40, "verify": 150, "sync": 150}).items():
        show(f"`{words}`", target, lambda w=words: once(["git", "ork", *w.split()], repo.root))


def _hooks(repo, name):
    agent, numbers = Agent(repo), itertools.count()

    def hook(event, **fields):
        return once(["git", "ork", "hook"], repo.root, agent.payload(event, **fields))

    def use():
        tool = {"tool_name": "Skill", "tool_input": {"skill": name}}
        return hook("PreToolUse", tool_use_id=str(next(numbers)), **tool)

    def write(path="out/same.py"):
        use()
        file = str(repo.write(path, f"{OUTPUT}# {next(numbers)}\n"))
        return hook("PostToolUse", tool_name="Write", tool_input={"file_path": file})

    def correction():
        write(path := f"out/{next(numbers)}.py")
        hook("Stop")
        repo.write(path, PAGINATED)
        return hook("UserPromptSubmit")

    start = {"the agent starts": lambda: hook("SessionStart")}
    return start | {
        "a use": use,
        "a file written": write,
        "a prompt that finds an edit": correction,
    }


def appending():
    heading("Records in the ledger", "Appending one, ms", "`git ork release`, ms")
    for records in (100, 100_000):
        repo = large_repo.build(
            Path(tempfile.mkdtemp(), "repo"), 10, records, others=records // 100
        )
        Ledger(Repo(repo.root)).ids()
        name, numbers = large_repo.skill_name(0), itertools.count()

        def append(root=repo.root, name=name):
            change = Change(Record(kind="rejection", skill=name), Skill(name, f"skills/{name}"))
            start = time.perf_counter()
            publish(Repo(root), lambda branch: [change])
            return Cost(time.perf_counter() - start, 0)

        def release(repo=repo, name=name, numbers=numbers):
            file = f"skills/{name}/SKILL.md"
            repo.write(file, f"{repo.read(file)}{next(numbers)}\n")
            return once(["git", "ork", "release", name, "-m", "why"], repo.root)

        costs = (median(each, 2 * ROUNDS).seconds for each in (append, release))
        row(f"{records:,}", *(round(seconds * 1000) for seconds in costs))
