"""Claude Code as its hooks see it: the events that it sends, in its order."""

import json
from itertools import count

from gitork.evolution.analysis import analyze
from gitork.repo.git import Repo
from gitork.usage.checkout import find_checkout
from gitork.usage.faults import read_faults
from gitork.usage.hook import answer

SKILL = "---\nname: api\ndescription: Writes endpoints.\n---\n\nWrite the endpoint.\n"
OUTPUT = "def list_users(db):\n    query = db.select(User)\n    return query.all()\n"
PAGINATED = OUTPUT.replace("query.all()", "query.offset(offset).limit(limit).all()")
REWRITTEN = "class Accounts:\n    pass\n"

_ids = count()


class Agent:
    def __init__(self, repo, session="session"):
        self.repo, self.session, self.prompt_id = repo, session, None

    def payload(self, event, **fields):
        common = {"session_id": self.session, "cwd": str(self.repo.root), "hook_event_name": event}
        return json.dumps({**common, "prompt_id": self.prompt_id, **fields})

    def send(self, event, **fields):
        reply = answer(self.payload(event, **fields).encode())
        assert read_faults(find_checkout(str(self.repo.root))) == []
        return json.loads(reply) if reply else None

    def start(self):
        return self.send("SessionStart", source="startup")

    def prompt(self):
        self.prompt_id = f"prompt-{next(_ids)}"
        self.send("UserPromptSubmit", prompt="Go on.")

    def type(self, name):
        self.prompt()
        self.send("UserPromptExpansion", command_name=name)

    def load(self, name, events=("PreToolUse", "PostToolUse"), **fields):
        call = {"tool_name": "Skill", "tool_input": {"skill": name}, "tool_use_id": next(_ids) + 1}
        for event in events:
            self.send(event, **call, **fields)

    def write(self, path, text, **fields):
        file = str(self.repo.write(path, text))
        self.send("PostToolUse", tool_name="Write", tool_input={"file_path": file}, **fields)

    def edit(self, path, old, new):
        before = self.repo.read(path)
        file = str(self.repo.write(path, before.replace(old, new)))
        self.send(
            "PostToolUse",
            tool_name="Edit",
            tool_input={"file_path": file, "old_string": old, "new_string": new},
            tool_response={"originalFile": before},
        )

    def stop(self):
        self.send("Stop")

    def produce(self, path="out.py", text=OUTPUT, skill="api"):
        """One whole turn under a skill."""
        self.prompt()
        self.load(skill)
        self.write(path, text)
        self.stop()

    def uses(self, times, corrected_to=None, text=OUTPUT, skill="api"):
        """Each is followed by a person's edit, if one is given."""
        for _ in range(times):
            path = f"out/{next(_ids)}.py"
            self.produce(path, text, skill)
            if corrected_to is not None:
                self.repo.write(path, corrected_to)
        self.prompt()

    def analysis(self, skill="api"):
        return analyze(Repo(self.repo.root), skill)

    def figures(self, skill="api"):
        return self.analysis(skill).figures
