"""One `improve --promote` with real models: `python benchmarks/real_improve.py RUNNER DRAFTER`.

The skill sorts support tickets. Its cases are model-labelled, and have only checks, so no judge.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

SKILL = """\
---
name: triage
description: Sorts support tickets.
---
You sort support tickets. The teams are billing, login and shipping.
Say in one short sentence which team should take the ticket.
"""
TICKETS = {
    "billing": [
        "I was charged twice this month.",
        "Please refund my last payment.",
        "My invoice has the wrong VAT number.",
        "Why did the price of my plan go up?",
        "My card was declined.",
        "I need a receipt for March.",
        "Stop charging me, I cancelled.",
        "The discount was not taken off my total.",
    ],
    "login": [
        "I forgot my password.",
        "The sign-in code never arrives.",
        "My account is locked.",
        "It says that my user name is unknown.",
        "I lost the phone with my authenticator.",
        "The reset link has expired.",
        "I get signed out every minute.",
        "Signing in with Google shows an error.",
    ],
    "shipping": [
        "My parcel has not arrived.",
        "The box came crushed.",
        "Tracking has shown nothing for a week.",
        "Can you deliver to another address?",
        "The courier left it with a stranger.",
        "When will my order be sent?",
        "Half of my order is missing from the box.",
        "Do you deliver on Saturdays?",
    ],
}


def cases(start):
    """Every second ticket. The reply must name its team and no other, in the form `Team: name`."""
    return [
        {
            "id": f"{team}-{number}",
            "prompt": f"Ticket: {tickets[number]}",
            "checks": [
                {"type": "regex", "value": f"(?i){team}"},
                {
                    "type": "regex",
                    "value": rf"(?is)^(?!.*({'|'.join(sorted({*TICKETS} - {team}))}))",
                },
                {"type": "contains", "value": "Team:"},
            ],
        }
        for team, tickets in TICKETS.items()
        for number in range(start, len(tickets), 2)
    ]


def main(runner, drafter, root):
    def git(*words, check=True):
        subprocess.run(["git", *words], cwd=root, check=check)

    (evals := root / "triage/evals").mkdir(parents=True)
    (root / "triage/SKILL.md").write_text(SKILL)
    (evals / "evals.json").write_text(json.dumps({"evals": cases(0)}))
    (evals / "holdout.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases(1)))
    git("init", "--quiet")
    git("config", "user.name", "Benchmark")
    git("config", "user.email", "benchmark@example.com")
    git("add", ".")
    git("commit", "--quiet", "-m", "Add a skill")
    git("ork", "seal", "triage")
    backends = ("--runner", runner, "--drafter", drafter, "--jobs=1", "--timeout=900")
    git("ork", "improve", "triage", "--budget=60", "--promote", "--yes", *backends, check=False)
    git("--no-pager", "diff", "skill/triage/v1.0.0", "--", "triage/SKILL.md")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(*sys.argv[1:], Path(folder))
