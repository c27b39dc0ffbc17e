"""How fast the hook and the reports are: `python benchmarks/usage.py [SKILLS] [USES]`.

Every use has an output, and two in three of them a correction. Each skill has two versions.
"""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from gitork.evolution.collect.checkout import find_checkout
from gitork.evolution.collect.contents import content_on_disk
from gitork.evolution.collect.faults import read_faults
from gitork.evolution.collect.store import open_store
from gitork.skills.layout import Skill
from support.agent import OUTPUT, PAGINATED, SKILL, Agent
from support.sandbox import Sandbox

ROUNDS = 21
CORRECTIONS = [
    [],
    [[["    return query.all()"], ["    return query.offset(offset).limit(limit).all()"]]],
    [[["    page = requests.get(url)"], ["    page = httpx.get(url)"]]],
]


def add_uses(repo, skills, each):
    with open_store(find_checkout(str(repo.root))) as store, store.writing():
        contents = [content_on_disk(store, skill) for skill in skills]
        for number in range(each):
            corrections = CORRECTIONS[number % 3]
            for skill, content in zip(skills, contents, strict=True):
                use = store.run(
                    """INSERT INTO uses (skill, content, at, outcome, kept, edits)
                    VALUES (?, ?, ?, ?, 1, ?)""",
                    *(skill.name, content, time.time(), number % 10 > 0, len(corrections)),
                )
                store.run(
                    "INSERT INTO outputs VALUES (NULL, ?, ?, 'out.py', 12, 0, ?)",
                    *(use, time.time(), json.dumps(corrections)),
                )


def build(root, skill_count, use_count):
    repo = Sandbox.create(root)
    repo.git("config", "user.name", "Benchmark")
    repo.git("config", "user.email", "benchmark@example.com")
    repo.commit()
    skills = [Skill(f"s{number}", f"skills/s{number}") for number in range(skill_count)]
    for version in ("first", "second"):
        for skill in skills:
            repo.write(skill.file("SKILL.md"), f"{SKILL}{skill.name}, {version}\n")
        repo.ork("release", "--all", "-m", version)
        add_uses(repo, skills, use_count // skill_count // 2)
    for number in range(200):
        Agent(repo).produce(f"out/{number}.py", skill=skills[number % skill_count].name)
    return repo


def processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def seconds(repo, *command, stdin=""):
    """On the clock, and of processor time, which other work on the machine disturbs less."""
    start, used = time.perf_counter(), processor_time()
    subprocess.run(command, cwd=repo.root, input=stdin.encode(), capture_output=True, check=True)
    return time.perf_counter() - start, processor_time() - used


def one_round(repo, number):
    agent, file = Agent(repo), str(repo.root / f"new/{number}.py")
    skill = {"tool_name": "Skill", "tool_input": {"skill": "s0"}, "tool_use_id": str(number)}

    def hook(event, **fields):
        return seconds(repo, "git", "ork", "hook", stdin=agent.payload(event, **fields))

    yield "python -c pass", seconds(repo, sys.executable, "-c", "pass")
    yield "hook: start", hook("SessionStart")
    yield "hook: guard", hook("PreToolUse", tool_name="Read", tool_input={"file_path": file})
    yield "hook: use", hook("PreToolUse", **skill)
    repo.write(file, OUTPUT)
    yield "hook: write", hook("PostToolUse", tool_name="Write", tool_input={"file_path": file})
    yield "hook: stop", hook("Stop")
    yield "hook: prompt", hook("UserPromptSubmit")
    repo.write(file, PAGINATED)
    yield "hook: prompt that finds an edit", hook("UserPromptSubmit")
    if number % 4 == 0:
        for command in ("verify --staged", "report", "analyze s0", "history s0"):
            yield command, seconds(repo, "git", "ork", *command.split())


def main(skill_count=100, use_count=100_000):
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        repo = build(Path(scratch, "repo"), skill_count, use_count)
        times = {"report, with every use new to it": [seconds(repo, "git", "ork", "report")]}
        for number in range(ROUNDS):
            for name, taken in one_round(repo, number):
                times.setdefault(name, []).append(taken)
        assert not read_faults(find_checkout(str(repo.root)))
    show(times)


def show(times):
    bare = statistics.median(used for _, used in times["python -c pass"])
    print("| Work | Clock | Processor | Times a bare start |\n|---|---|---|---|")
    for name, taken in times.items():
        clock, used = map(statistics.median, zip(*taken, strict=True))
        print(f"| {name} | {clock * 1000:.0f} ms | {used * 1000:.0f} ms | {used / bare:.1f} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
