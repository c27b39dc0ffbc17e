"""Every kind of input at a large size and at ten times that. Cost should grow tenfold at most."""

import sys
import tempfile
from pathlib import Path

import protocols
from bake_offs import cases, sealed_repo, skill
from measure import heading, model_server, once, row

from support.sandbox import Sandbox
from support.skills import HOLDOUT, PATH, SKILL, jsonl
from support.team import Team

ORK = ("git", "ork")


def api(call):
    return (sys.executable, "-c", f"import gitork; gitork.{call}")


def the_cycle(repo):
    """Yields each command when the repository is ready for it."""
    repo.write(SKILL, skill(2))
    for words in ("list", "report", "diff notes", "promote notes --dry-run", "promote notes"):
        yield (*ORK, *words.split())
    for words in ("history notes", "log", "show", "verify", "rollback notes 1.0.0 -y"):
        yield (*ORK, *words.split())
    repo.write(SKILL, skill(3))
    yield api("promote('notes')")
    yield api("log()")
    repo.write(SKILL, skill(3, "a typo"))
    repo.git("add", SKILL)
    for words in ("verify --staged", "release notes -m typo", "init", "sync", "doctor"):
        yield (*ORK, *words.split())


def many_files(count):
    repo = sealed_repo(12)
    for number in range(count):
        repo.write(f"src/{number % 97}/{number % 31}/file{number}.py", f"{number % 500}\n")
    repo.commit()
    repo.git("gc", "--quiet")
    yield repo
    yield from the_cycle(repo)


def many_tags(count):
    """Versions of 100 skills, which `release --all` makes."""
    repo = sealed_repo(12)
    for version in range(count // 100):
        for number in range(100):
            repo.write(f"skills/s{number}/SKILL.md", f"{number} {version}")
        repo.ork("release", "--all", "-m", "more")
    repo.git("gc", "--quiet")
    Team(repo)
    yield repo
    yield from the_cycle(repo)


def large_skill(kilobytes):
    repo = sealed_repo(12)
    for number in range(100):
        repo.write(f"{PATH}/references/{number}.md", protocols.prose(kilobytes * 10 // 7))
    repo.write(
        f"{PATH}/evals/evals.json", "[" + jsonl(cases(5, 1)).strip().replace("\n", ",") + "]"
    )
    repo.ork("release", "notes", "-m", "references")
    yield repo
    yield (*ORK, "seal", "notes", "-m", "again", "--margin", "0.4")
    yield from the_cycle(repo)
    yield (*ORK, "compare", "notes", "1.0.1")
    yield api("compare('notes', '1.1.0')")


def many_cases(count):
    repo = sealed_repo(12)
    wordy = [each | {"must": protocols.prose(30)} for each in cases(count)]
    repo.write(HOLDOUT, jsonl(wordy))
    yield repo
    yield (*ORK, "seal", "notes", "-m", "more")
    yield (*ORK, "cases", "check", "notes")
    yield from the_cycle(repo)
    yield (*ORK, "show", "notes", "1.1.0", "--html", ".git/page.html")
    rows = "".join(f"{protocols.prose(12)},{protocols.prose(8)}\n" for _ in range(count))
    yield (*ORK, "cases", "import", "notes", repo.write(".git/a.csv", f"prompt,expected\n{rows}"))


def many_memories(count):
    repo = Sandbox.create(Path(tempfile.mkdtemp(), "repo"))
    protocols.write_memories(repo.root / "memory", count)
    yield repo
    for words in (["list"], ["queue"], ["similar", "twin"], ["bump", "m1"]):
        yield (*ORK, "learn", *words, "--memory-dir=memory")


INPUTS = {
    "files": (many_files, 10_000),
    "tags": (many_tags, 1_000),
    "kB in a skill": (large_skill, 500),
    "cases": (many_cases, 500),
    "memories": (many_memories, 1_000),
}


def costs(scenario, size):
    steps = scenario(size)
    repo = next(steps)
    return {_title(words): once(words, repo.root, codes=(0, 1)) for words in steps}


def _title(words):
    if words[0] == sys.executable:
        return words[-1].partition("; ")[2]
    return " ".join(Path(word).name if isinstance(word, Path) else word for word in words[2:])


def growth(*names):
    heading("Input", "Command", "Seconds", "At 10 times", "MB", "At 10 times")
    for name in names or INPUTS:
        scenario, size = INPUTS[name]
        with model_server(0):
            small, large = costs(scenario, size), costs(scenario, 10 * size)
        for title in small:
            seconds = (f"{each[title].seconds:.2f}" for each in (small, large))
            memory = (round(each[title].megabytes) for each in (small, large))
            row(f"{size:,} {name}", f"`{title}`", *seconds, *memory)
