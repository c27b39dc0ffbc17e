"""A skill whose score a test can set: it earns a case for each fact that its SKILL.md holds."""

import json
import os
import shlex
import time
from pathlib import Path

PROGRAMS = Path(__file__).parent / "programs"
RUNNER = "command:" + shlex.join(["sh", str(PROGRAMS / "runner.sh")])

PATH = "skills/notes"
SKILL = f"{PATH}/SKILL.md"
HOLDOUT = f"{PATH}/evals/holdout.jsonl"
LOCK = f"{PATH}/evals/holdout.lock.json"
PIN = f"{PATH}/evals/champion.json"
CASES = 12


def skill_text(facts, version=None, remark=""):
    """`facts` is how many, or which."""
    numbers = range(facts) if isinstance(facts, int) else facts
    versioned = f'metadata:\n  version: "{version}"\n' if version else ""
    body = "".join(f"fact-{number}.\n" for number in numbers)
    return f"---\nname: notes\ndescription: Knows things.\n{versioned}---\n{body}{remark}"


def jsonl(cases):
    return "".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)


def fact_cases(count=CASES):
    return [
        {
            "id": f"h{n}",
            "prompt": f"ask {n}",
            "checks": [{"type": "contains", "value": f"fact-{n}."}],
        }
        for n in range(count)
    ]


def inside(folder, name):
    return f"{folder}/{name}" if folder else name


def add_skill(repo, path=PATH, facts=2, cases=None):
    repo.write(inside(path, "SKILL.md"), skill_text(facts, "1.0.0"))
    repo.write(inside(path, "evals/holdout.jsonl"), jsonl(cases or fact_cases()))
    repo.git("config", "ork.runner", RUNNER)


def seal_new(repo, path=PATH, facts=2, cases=None, options=()):
    add_skill(repo, path, facts, cases)
    repo.commit("Add a skill")
    return repo.json("seal", path or ".", *options)


def edit(repo, facts, path=PATH, remark=""):
    """Keeps the frontmatter, as a person editing the body does."""
    file = inside(path, "SKILL.md")
    frontmatter = repo.read(file).rpartition("---\n")[0]
    repo.write(
        file, frontmatter + "---\n" + skill_text(facts, remark=remark).rpartition("---\n")[2]
    )


def win(repo, facts=CASES, path=PATH, *options):
    edit(repo, facts, path)
    return repo.json("promote", path or ".", *options)


def lose(repo, facts=0, path=PATH, remark=""):
    edit(repo, facts, path, remark)
    return repo.json("promote", path or ".", code=1)


def calls_made():
    log = Path(os.environ["HOME"], "calls")
    return len(log.read_text().splitlines()) if log.exists() else 0


def before_each_run(monkeypatch, script):
    """Shell code for the runner, which has `$prompt`. It is no part of the runner's identity."""
    monkeypatch.setenv("BEFORE_RUN", script)


def once(script):
    return f'if mkdir "$HOME/once" 2>/dev/null; then {script}; fi >/dev/null'


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
