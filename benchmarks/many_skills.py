"""`promote --all` on many small skills, beside promptfoo and inspect-ai."""

import json
import os
import shutil
import tempfile
from pathlib import Path

from bake_offs import cases, run_inspect, run_promptfoo, skill
from measure import heading, model_server, once, row

from support.sandbox import Sandbox
from support.skills import jsonl

SKILLS, CASES, LATENCY = 30, 7, 1.0
EFFECTS = {"champion": -1.5, "challenger": 1.5}
RUNS = 2  # seven cases cannot win on fewer, so the peers make as many

# All skills in one task, so that the peer has one pool of calls and starts only once.
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import model_graded_qa

@task
def skills():
    return Task(json_dataset("samples.jsonl"), scorer=model_graded_qa())
"""


def text(number, side):
    return skill(EFFECTS[side], f"skill {number}")


def gitork():
    repo = Sandbox.create(Path(tempfile.mkdtemp(), "repo"))
    for number in range(SKILLS):
        repo.write(f"skills/s{number}/SKILL.md", text(number, "champion"))
        repo.write(f"skills/s{number}/evals/holdout.jsonl", jsonl(cases(CASES, number)))
    repo.commit()
    for number in range(SKILLS):
        repo.ork("seal", f"s{number}")
    for number in range(SKILLS):
        repo.write(f"skills/s{number}/SKILL.md", text(number, "challenger"))
    return once(["git", "ork", "promote", "--all", "--runner", "openai:m"], repo.root)


def promptfoo():
    folder = Path(tempfile.mkdtemp())
    for side in EFFECTS:
        chat = [
            {"role": "system", "content": f"{{{{{side}}}}}"},
            {"role": "user", "content": "{{q}}"},
        ]
        (folder / f"{side}.json").write_text(json.dumps(chat))
    tests = [
        {"vars": {"q": case["prompt"]} | {side: text(number, side) for side in EFFECTS}}
        for number in range(SKILLS)
        for case in cases(CASES, number)
    ]
    return run_promptfoo(folder, tests, ["--repeat", RUNS])


def inspect():
    folder = Path(tempfile.mkdtemp())
    samples = [
        {
            "input": [
                {"role": "system", "content": text(number, side)},
                {"role": "user", "content": case["prompt"]},
            ],
            "target": case["must"],
        }
        for number in range(SKILLS)
        for case in cases(CASES, number)
        for side in EFFECTS
    ]
    (folder / "samples.jsonl").write_text(jsonl(samples))
    return run_inspect(folder, INSPECT_TASK, ["--epochs", RUNS])


def many_skills(*names):
    """Runs each tool once, or only those that are named."""
    tools = [gitork, *(tool for tool in (promptfoo, inspect) if shutil.which(tool.__name__))]
    heading(
        "Tool", "Seconds", "Times the floor", "Processor", "MB", "Calls", "Most in flight", "Load"
    )
    for tool in tools:
        if tool.__name__ in names or not names:
            with model_server(LATENCY) as served:
                cost, calls = tool(), served()
                floor = calls * LATENCY / served("most_in_flight")
                row(
                    tool.__name__,
                    f"{cost.seconds:.1f}",
                    f"{cost.seconds / floor:.2f}",
                    f"{cost.processor_seconds:.1f}",
                    round(cost.megabytes),
                    calls,
                    served("most_in_flight"),
                    f"{os.getloadavg()[0]:.1f}",
                )
