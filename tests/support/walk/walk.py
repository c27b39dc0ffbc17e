"""Three people take random steps in their clones of one remote.

An assertion stops the walk as soon as a record, a file or an edit is lost, private text reaches the
remote, a plain `sync` fails, a command shows a traceback, or a fix that `verify` prints does not
mend. A seed fixes every choice. Ids hold the time, so where their order matters, two runs can part.
"""

import itertools
import random
from collections import Counter

from support.skills import RUNNER
from support.team import Team
from support.walk import git_steps, gitork_steps
from support.walk.member import Member
from support.walk.mending import verify_and_mend
from support.walk.watch import Watch, records_in, require_no_marker

_WEIGHTS = gitork_steps.WEIGHTS | git_steps.WEIGHTS


class Walk:
    """The team, its dice, and a count of what has happened."""

    def __init__(self, repo, seed):
        self.dice = random.Random(seed)
        self.counts = Counter()
        self.remote_was_touched = False
        self._numbers = itertools.count()
        first = Member(repo.root, self)
        _seal_two_skills(first)
        self._team = Team(first)
        self.remote = self._team.remote
        self.members = [first, *(Member(self._team.clone().root, self) for _ in range(2))]
        self._watch = Watch(self.remote)
        for member in self.members:
            assert member.succeeds("git ork init && git ork sync")
            self._watch.require_records_kept(member)

    def word(self):
        """A word that has not been used yet."""
        return f"word-{next(self._numbers)}x"

    def marker(self):
        """A new word that must never reach the remote."""
        return f"MARK-{next(self._numbers)}x"

    def take(self, steps):
        for number in range(1, steps + 1):
            member = self.dice.choice(self.members)
            (step,) = self.dice.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
            print(f"\n== Step {number}: {step.__name__}")
            self.take_step(member, step)

    def take_step(self, member, step):
        if step in git_steps.WEIGHTS:
            member.commit_work()
        step(member)
        if member.chance(0.1):
            verify_and_mend(member)
        self._watch.require_records_kept(member)
        if self.remote_was_touched:
            self._watch.require_records_kept(self.remote)
            self._watch.require_no_new_leak()
            self.remote_was_touched = False

    def finish(self):
        """Once all have synced, all have every record and the remote's tags, and CI passes."""
        print("\n== The end")
        for member in [*self.members, *self.members[:-1]]:
            assert member.succeeds("git ork sync"), "a plain sync fails"
        require_no_marker(self.remote.every_object())
        records, tags = self._watch.all_records, _tags_in(self.remote)
        for repo in [*self.members, self.remote]:
            assert records <= records_in(repo), f"records were lost in {repo.root.name}"
            assert tags <= _tags_in(repo), f"{repo.root.name} lacks a tag of the remote's"
            repo.git("fsck", "--no-dangling")
        ci = Member(self._team.clone("--depth=1").root, self)
        assert ci.succeeds("git ork verify --fetch"), "main fails in a fresh clone"
        self.counts["records"] = len(records)
        print("Counts:", dict(sorted(self.counts.items())))


def _seal_two_skills(member):
    member.git("config", "ork.runner", RUNNER)
    paths = [member.write_skill(name) for name in ("notes", "plans")]
    member.commit()
    for path in paths:
        assert member.succeeds(f"git ork seal {path} {gitork_steps.SEAL_OPTIONS}")


def _tags_in(repo):
    return set(repo.git("for-each-ref", "refs/tags", "refs/ork/versions").splitlines())
