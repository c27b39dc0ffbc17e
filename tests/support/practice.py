"""The skill of `support.skills`, with practice cases."""

import json

from support.skills import PATH, RUNNER, SKILL, fact_cases, seal_new, skill_text

PRACTICE = f"{PATH}/evals/evals.json"


def practice_cases(count=8):
    return [
        case | {"id": f"p{n}", "prompt": f"try {n}"} for n, case in enumerate(fact_cases(count))
    ]


def write_practice(repo, cases):
    return repo.write(PRACTICE, json.dumps({"skill_name": "notes", "evals": cases}, indent=2))


def bare_skill(repo):
    repo.write(SKILL, skill_text(2, "1.0.0"))
    repo.git("config", "ork.runner", RUNNER)
    repo.commit("Add a skill")


def practised_skill(repo):
    """Sealed at v1.0.0, which passes 2 of its 8 practice cases."""
    write_practice(repo, practice_cases())
    seal_new(repo)
