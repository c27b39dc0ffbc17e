"""One person of the team, at work in their clone."""

import json
import re
import textwrap

from support.fixes import paste
from support.sandbox import Sandbox
from support.skills import edit, jsonl, skill_text

PRIVATE = "private/"  # such a branch is never pushed, and nothing is taken from it
MOST_FACTS = 8


class Member(Sandbox):
    """Prints each command that acts, so that a failed walk shows how it came about."""

    def __init__(self, root, walk):
        super().__init__(root)
        self.walk = walk
        self.dice = walk.dice
        self.name = self.root.name
        self.is_private = False  # whether a private branch is checked out

    def do(self, command):
        """Types a command line. It may fail, but not with a traceback."""
        print(f"{self.name}$ {command}")
        done = paste(self, command, code=None)
        print(textwrap.indent(done.stdout + done.stderr, "    "), end="")
        assert "Traceback" not in done.stdout, done.stdout
        if re.search(r"\b(push|sync)\b", command):
            self.walk.remote_was_touched = True
        return done

    def succeeds(self, command):
        return self.do(command).returncode == 0

    def ork(self, *arguments, **options):
        """Through the walk's own fork server, so that no second one has to start."""
        return self.run("git-ork", *arguments, **options)

    def json(self, *arguments):
        """What a gitork command answers, or None if it has only an error to give."""
        return json.loads(self.ork(*arguments, "--json", code=None).stdout or "null")

    def chance(self, share):
        return self.dice.random() < share

    def words(self):
        """Something new to write. On a private branch, it is a marker."""
        return self.walk.marker() if self.is_private else self.walk.word()

    def branch(self):
        return self.git("branch", "--show-current")

    def branches(self):
        """Its own, and the remote's."""
        refs = self.git(
            "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes"
        )
        return [name for name in refs.split() if name != "origin/HEAD"]

    def any_branch_to_take_from(self):
        public = [name for name in self.branches() if not name.startswith(PRIVATE)]
        return self.dice.choice(public)

    def any_skill(self):
        """The folder of one. Without any, it writes one."""
        found = sorted(file.parent.name for file in self.root.glob("skills/*/SKILL.md"))
        return f"skills/{self.dice.choice(found)}" if found else self.write_skill("spare")

    def write_skill(self, name):
        path = f"skills/{name}"
        self.write(f"{path}/SKILL.md", skill_text(1, "1.0.0", f"{self.words()}\n"))
        self.write_holdout(path)
        return path

    def edit_skill(self, path, gain=0, words=None):
        facts = self.read(f"{path}/SKILL.md").count("fact-") + gain
        edit(self, max(facts, 0) % (MOST_FACTS + 1), path, f"{words or self.words()}\n")
        reference = f"{path}/reference{self.dice.randrange(2)}.md"
        if self.chance(0.25):
            self.write(reference, f"{words or self.words()}\n")
        elif self.chance(0.1):
            (self.root / reference).unlink(missing_ok=True)

    def write_holdout(self, path):
        self.write(f"{path}/evals/holdout.jsonl", jsonl([self.new_case(), self.new_case()]))

    def new_case(self):
        """Each fact that a skill holds passes one more of its checks."""
        checks = [{"type": "contains", "value": f"fact-{n}."} for n in range(MOST_FACTS)]
        return {"id": self.walk.word(), "prompt": f"ask {self.words()}", "checks": checks}

    def commit_work(self):
        """Leaves the work tree clean. Work that the hook refuses is given up."""
        if self.status() and not self.succeeds("git add -A && git commit -qm Work"):
            self.discard_work()

    def discard_work(self):
        self.do("git reset -q --hard && git clean -fdq")
