"""Clones that share a real bare remote."""

import itertools
import json
import re
import shutil

from gitork.ledger.sources import synced_ref
from gitork.repo.git import Repo
from gitork.skills.seal import Seal, holdout_hash
from support.sandbox import Sandbox
from support.skills import HOLDOUT, LOCK, PATH, PIN, RUNNER, fact_cases, jsonl, seal_new, skill_text

RUBRIC = f"{PATH}/evals/rubric.json"
ATTACHED = f"{PATH}/data/入力.txt"


def fully_sealed(repo):
    """With every kind of file that a seal can cover."""
    cases = fact_cases()
    cases[0]["files"] = ["data/入力.txt"]
    repo.write(ATTACHED, "attached\n")
    repo.write(RUBRIC, '{"dimensions": [{"name": "checks", "weight": 1}]}\n')
    seal_new(repo, cases=cases)


def pushed(repo):
    fully_sealed(repo)
    Team(repo)


def recompute_lock(repo):
    repo.write(HOLDOUT, jsonl(fact_cases(3)))
    lock = json.loads(repo.read(LOCK)) | {"hash": holdout_hash(repo.read(HOLDOUT).encode()), "n": 3}
    repo.write(LOCK, json.dumps(lock))


def recompute_lock_and_pin(repo):
    recompute_lock(repo)
    change_pin(repo, seal=Seal.model_validate_json(repo.read(LOCK)).digest)


def change_pin(repo, **fields):
    repo.write(PIN, json.dumps(json.loads(repo.read(PIN)) | fields))


def _replacing(path, old, new):
    return lambda repo: repo.write(path, repo.read(path).replace(old, new))


def _deleting(path):
    return lambda repo: (repo.root / path).unlink()


SEAL_BREAKS = {
    "holdout edited": _replacing(HOLDOUT, "ask 1", "ask one"),
    "rubric edited": _replacing(RUBRIC, "1", "2"),
    "case file edited": _replacing(ATTACHED, "attached", "easier"),
    "threshold edited": _replacing(LOCK, '"margin": 0.5', '"margin": 0.1'),
    "holdout deleted": _deleting(HOLDOUT),
    "rubric deleted": _deleting(RUBRIC),
    "case file deleted": _deleting(ATTACHED),
    "lock deleted": _deleting(LOCK),
    "pin deleted": _deleting(PIN),
    "evals deleted": lambda repo: shutil.rmtree(repo.root / PATH / "evals"),
    "lock recomputed": recompute_lock,
    "lock and pin recomputed": recompute_lock_and_pin,
}


class Team:
    def __init__(self, first):
        """Pushes `first`, with its records, to a new remote, unless it was copied with one."""
        self.first = first
        self._folder = first.root.parent
        self._numbers = itertools.count()
        self.remote = Sandbox(self._folder / "remote.git")
        if self.remote.root.exists():
            self._use_copied_remote()
        else:
            self._create_remote()

    def _create_remote(self):
        Sandbox.create(self.remote.root, "--bare")
        self.remote.git("config", "uploadpack.allowFilter", "true")
        self.first.git("remote", "add", "origin", self.remote.root.as_uri())
        self.first.git("push", "--quiet", "-u", "origin", "main")
        self.first.ork("sync")

    def _use_copied_remote(self):
        """A clone remembers what it last saw on a remote by URL, so that memory moves too."""
        old = synced_ref(Repo(self.first.root), "origin")
        self.first.git("remote", "set-url", "origin", self.remote.root.as_uri())
        new = synced_ref(Repo(self.first.root), "origin")
        if self.first.git("for-each-ref", old):
            self.first.git("update-ref", "--stdin", input=f"create {new} {old}\ndelete {old}\n")

    def clone(self, *options):
        clone = self.remote.clone(self._folder / f"clone{next(self._numbers)}", *options)
        clone.git("config", "ork.runner", RUNNER)
        return clone

    def push(self, repo=None):
        repo = repo or self.first
        repo.git("push", "--quiet", "--force", "origin", "HEAD")
        repo.ork("sync")

    def member(self, *options):
        """A clone with gitork's hooks and the ledger."""
        clone = self.clone(*options)
        clone.ork("init")
        clone.ork("sync")
        return clone

    def ci(self, *options, branch="main", code=0):
        """What `verify` says in a fresh depth-1 clone."""
        clone = self.clone("--depth=1", "--branch", branch)
        return clone.json("verify", "--fetch", *options, code=code)


def markers_in(repo):
    """Every MARK-word in any object that a repository has, whether or not a ref reaches it."""
    everything = repo.run("git", "cat-file", "--batch-all-objects", "--batch").stdout
    return set(re.findall(r"MARK-([a-z]+)", everything))


def release(repo, content, reason, name="notes"):
    """Makes a version whose text and reason hold these markers."""
    repo.write(f"skills/{name}/SKILL.md", skill_text(2, remark=f"MARK-{content}\n"))
    return repo.json("release", name, "-m", f"MARK-{reason}")


def give_parent(repo, record, parent):
    """Makes a version's commit as 0.1.0 did: on top of the version that it replaced."""
    kept, tag = f"refs/ork/versions/{record['id']}", f"skill/notes/v{record['version']}"
    message = repo.git("log", "-1", "--format=%B", kept)
    commit = repo.git("commit-tree", f"{kept}^{{tree}}", "-p", f"{parent}^{{}}", input=message)
    repo.git("update-ref", kept, commit)
    repo.git("tag", "--force", "-m", message, tag, commit)


def hooked(repo):
    pushed(repo)
    repo.ork("init")


def checks(report):
    return {finding["check"] for finding in report["findings"]}
