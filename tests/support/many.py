"""Several small skills, for the commands that take `--all`."""

import json
import re

from support.practice import practice_cases
from support.skills import RUNNER, edit, fact_cases, jsonl, skill_text

NAMES = ["a", "b", "c", "d", "e"]
CASES = 3
CALLS = 2 * CASES  # of one pass, which is all that their seals ask for


def add_skills(repo, names):
    """A prompt ends in its skill's name. No skill passes any case."""

    def own(cases, name):
        return [case | {"prompt": f"{case['prompt']} of {name}"} for case in cases]

    for name in names:
        repo.write(f"skills/{name}/SKILL.md", skill_text(0, "1.0.0"))
        repo.write(f"skills/{name}/evals/holdout.jsonl", jsonl(own(fact_cases(CASES), name)))
        practice = {"evals": own(practice_cases(CASES), name)}
        repo.write(f"skills/{name}/evals/evals.json", json.dumps(practice))
    repo.git("config", "ork.runner", RUNNER)
    repo.commit()


def edited_skills(repo):
    """Five sealed skills, each with an edit that wins."""
    add_skills(repo, NAMES)
    for name in NAMES:
        repo.ork("seal", name, "--evidence", "margin")
    for name in NAMES:
        edit(repo, CASES, f"skills/{name}")


def skill_of(prompt):
    return re.search(r"\d of (\w+)", prompt)[1]


def by_skill(results, field="decision"):
    return {each["skill"]: each[field] for each in results}
