"""Repositories far larger than usual, built with the product's own code."""

import json
import random
import subprocess
import time

from gitork.gate.seal import Sealing
from gitork.gate.seal_options import SealOptions
from gitork.ledger.messages import commit_message
from gitork.ledger.read import Ledger
from gitork.ref_names import GUARD_REF, LEDGER_REF
from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from gitork.skills.discovery import Catalog
from gitork.skills.publish import publish
from gitork.usage.checkout import find_checkout
from gitork.usage.contents import content_on_disk
from gitork.usage.store import open_store
from support.sandbox import Sandbox
from support.skills import RUNNER, fact_cases, jsonl, lose, skill_text

CORRECTIONS = [
    [],
    [[["    return query.all()"], ["    return query.offset(offset).limit(limit).all()"]]],
    [[["    page = requests.get(url)"], ["    page = httpx.get(url)"]]],
]


def skill_name(number):
    return f"skill-{number:04}"


def build(root, skills, records, others=0):
    """Every skill is sealed. The other records are rejections, of them or of `others` names."""
    sandbox = Sandbox.create(root)
    for name in map(skill_name, range(skills)):
        sandbox.write(f"skills/{name}/SKILL.md", skill_text(2, "1.0.0", f"{name} " * 800))
        sandbox.write(f"skills/{name}/references/guide.md", f"A guide to {name}.\n")
        cases = [case | {"prompt": f"{case['prompt']} of {name}"} for case in fact_cases()]
        sandbox.write(f"skills/{name}/evals/holdout.jsonl", jsonl(cases))
    sandbox.commit()
    sandbox.git("config", "ork.runner", RUNNER)
    repo = Repo(root)
    catalog = Catalog(repo)
    sealings = [
        Sealing(catalog, skill, SealOptions(), "", Committing()) for skill in catalog.skills
    ]
    publish(repo, lambda branch: [change for each in sealings for change in each.plan(branch)])
    lose(sandbox, 0, f"skills/{skill_name(0)}")
    sandbox.git("restore", ".")
    add_copies(sandbox, next(Ledger(repo).records()), records - skills - 1, max(skills, others))
    sandbox.git("gc", "--quiet")
    return sandbox


def add_uses(sandbox, count):
    """Every use has an output, and two in three of them a correction."""
    skills = Catalog(Repo(sandbox.root)).skills
    with open_store(find_checkout(str(sandbox.root))) as store, store.writing():
        contents = [content_on_disk(store, skill) for skill in skills]
        for number in range(count // len(skills)):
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


def add_copies(sandbox, verdict, copies, skills):
    """Through fast-import, since only the result matters here."""
    rng, tip, stream = random.Random(0), Ledger(Repo(sandbox.root)).tip, []
    for number in range(copies):
        name = skill_name(rng.randrange(skills))
        fields = {"skill": name, "path": f"skills/{name}", "contest": f"sha256:{number:064}"}
        record = verdict.model_copy(update=fields).stamped(
            created_at=verdict.created_at, author="Benchmark", head=verdict.head, ledger_tip=tip
        )
        message, data = commit_message(record, detailed=True).encode(), record.to_bytes()
        stream += [
            f"commit {LEDGER_REF}\ncommitter B <b@example.com> now\n".encode(),
            b"data %d\n%b\n" % (len(message), message),
            f"from {tip}\n".encode() if number == 0 else b"",
            b"M 100644 inline record.json\ndata %d\n%b\n" % (len(data), data),
        ]
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, input=b"".join(stream), cwd=sandbox.root, check=True)
    sandbox.git("update-ref", GUARD_REF, LEDGER_REF)
