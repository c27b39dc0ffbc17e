"""A repository's life with gitork, from `init` on, with a few skills and with very many."""

import json
import tempfile
from pathlib import Path

from measure import heading, once, row
from protocols import prose

from support.drafter import DRAFTER
from support.sandbox import Sandbox
from support.skills import RUNNER, edit, fact_cases, jsonl, skill_text

SIZES = (10, 1_000)
CASES = 7


def unadopted(skills):
    """Every skill has practice cases and reads one shared file. The first has a holdout too."""
    repo = Sandbox.create(Path(tempfile.mkdtemp(), "repo"))
    for number in range(skills):
        text = skill_text(2, "1.0.0", f"{prose(900)}\n").replace("notes", f"s{number}")
        cases = [case | {"prompt": prose(25)} for case in fact_cases(CASES)]
        repo.write(f"skills/s{number}/SKILL.md", text)
        repo.write(f"skills/s{number}/references/guide.md", prose(300))
        repo.write(f"skills/s{number}/evals/evals.json", json.dumps({"evals": cases}))
    repo.write("skills/s0/evals/holdout.jsonl", jsonl(fact_cases()))
    repo.write("shared/style.md", prose(200))
    repo.commit()
    remote = Sandbox.create(repo.root.with_name("remote.git"), "--bare")
    repo.git("remote", "add", "origin", remote.root.as_uri())
    repo.git("push", "--quiet", "--set-upstream", "origin", "main")
    repo.git("config", "ork.runner", RUNNER)
    repo.git("config", "ork.drafter", DRAFTER)
    return repo


def its_life(repo):
    """Yields each git command, with a note, when the repository is ready for it."""
    yield "ork doctor", "before adoption"
    yield "ork init", ""
    yield "ork cases check --all", ""
    yield "ork seal --all --context shared", ""
    yield "push", "of every first version"
    yield "ork doctor", ""
    yield "ork seal --all", "with nothing new"
    repo.git("switch", "--quiet", "--create", "topic")
    yield "ork improve s0 --budget 64 --yes", ""
    yield "ork compare s0", ""
    yield "ork promote s0", ""
    edit(repo, 2, "skills/s1", "A typo is mended.\n")
    yield "ork promote --all --no-worse", "with one skill edited"
    yield "ork recheck s2", ""
    yield "ork recheck --all --dry-run", ""
    edit(repo, 2, "skills/s3", "A key.\n")
    yield "ork release s3 -m why", ""
    yield "ork rollback s3 1.0.0 --yes", ""
    yield "ork verify --base main --allow-waivers", ""
    yield "push origin topic", "of three versions"
    repo.write("README.md", "Unrelated.\n")
    repo.git("add", "README.md")
    yield "commit -m Unrelated", "with the hooks"
    yield "push origin topic", "of that commit"
    yield "ork report", ""
    yield "ork report --html .git/report.html", ""
    yield "ork retire s3 --erase 1.0.1 -m why --yes", ""
    repo.write("shared/style.md", prose(200))
    yield "ork promote --all --no-worse --dry-run", "with the shared file edited"


def cost_of(repo, words, note):
    code = 1 if note == "before adoption" else 0
    return once(["git", *words.split()], repo.root, codes=[code])


def adoption(*sizes):
    sizes = [int(size) for size in sizes] or SIZES
    columns = []
    for size in sizes:
        repo = unadopted(size)
        columns.append({step: cost_of(repo, *step) for step in its_life(repo)})
    heading("Command", *(f"{size:,} skills, seconds" for size in sizes))
    for words, note in columns[0]:
        cells = (f"{column[words, note].seconds:.1f}" for column in columns)
        row(f"`git {words}` {note}", *cells)
