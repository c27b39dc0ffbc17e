"""Model calls, and a bake-off's time and memory beside promptfoo and inspect-ai."""

import json
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from measure import heading, median, model_server, once, row

from support.sandbox import Sandbox
from support.simulation import CAMPAIGN
from support.skills import HOLDOUT, SKILL, jsonl

GUIDANCE = "Write clearly, and say why as well as what. " * 200  # the median skill is about 9 kB

INSPECT_TASKS = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, json_dataset
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate, system_message

def side(name):
    cases = json_dataset("cases.jsonl", FieldSpec(input="prompt", target="must"))
    return Task(cases, solver=[system_message(f"{name}.md"), generate()], scorer=model_graded_qa())

@task
def champion():
    return side("champion")

@task
def challenger():
    return side("challenger")
"""


def skill(effect, remark=""):
    return f"effect={effect:.2f} {remark}\n{GUIDANCE}"


def cases(count, seed=0):
    return [{"prompt": f"ask {seed}-{n}.", "must": "is right"} for n in range(count)]


def sealed_repo(count, seed=0):
    repo = Sandbox.create(Path(tempfile.mkdtemp(), "repo"))
    repo.write(SKILL, skill(0))
    repo.write(HOLDOUT, jsonl(cases(count, seed)))
    repo.commit()
    repo.ork("seal", "notes")
    repo.git("config", "ork.runner", "openai:m")
    return repo


def ten_edits(seed, options, latency):
    repo, champion = sealed_repo(50, seed), 0
    with model_server(latency) as calls:
        for number, effect in enumerate(CAMPAIGN):
            repo.write(SKILL, skill(champion + effect, f"edit {number}"))
            code = repo.ork("promote", "notes", *options, code=None).returncode
            assert code in (0, 1)
            champion += effect * (code == 0)
        return calls()


def calls():
    heading("Ten edits on 50 cases", "Seeds", "Mean calls", "Standard error")
    for title, count, seeds in [
        ("`promote -j 1`", lambda seed: ten_edits(seed, ["-j", 1], 0), 15),
        ("`promote` on its defaults, 20 ms a call", lambda seed: ten_edits(seed, [], 0.02), 15),
    ]:
        counts = list(map(count, range(seeds)))
        mean, error = statistics.mean(counts), statistics.stdev(counts) / seeds**0.5
        row(title, seeds, round(mean), round(error))


def gitork(count, jobs):
    repo = sealed_repo(count)
    repo.write(SKILL, skill(2))
    return once(["git", "ork", "promote", "notes", *(["-j", jobs] if jobs else [])], repo.root)


def peer_folder(count):
    folder = Path(tempfile.mkdtemp())
    (folder / "cases.jsonl").write_text(jsonl(cases(count)))
    for name, effect in (("champion", 0), ("challenger", 2)):
        (folder / f"{name}.md").write_text(skill(effect))
        chat = [{"role": "system", "content": skill(effect)}, {"role": "user", "content": "{{q}}"}]
        (folder / f"{name}.json").write_text(json.dumps(chat))
    return folder


def promptfoo(count, jobs):
    tests = [{"vars": {"q": case["prompt"]}} for case in cases(count)]
    return run_promptfoo(peer_folder(count), tests, ["-j", jobs] if jobs else [])


def run_promptfoo(folder, tests, options):
    config = {"apiBaseUrl": os.environ["OPENAI_BASE_URL"], "apiKey": "dummy"}
    provider = {"id": "openai:chat:m", "config": config}
    rubric = {"type": "llm-rubric", "value": "is right", "provider": provider}
    suite = {
        "prompts": ["file://champion.json", "file://challenger.json"],
        "providers": [provider],
        "defaultTest": {"assert": [rubric]},
        "tests": tests,
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(suite))
    os.environ.update(PROMPTFOO_DISABLE_TELEMETRY="1", PROMPTFOO_DISABLE_UPDATE="1")
    return once(["promptfoo", "eval", "--no-cache", *options], folder, codes=(0, 100))


def inspect(count, jobs):
    options = ["--max-connections", jobs] if jobs else []
    return run_inspect(peer_folder(count), INSPECT_TASKS, options)


def run_inspect(folder, tasks, options):
    (folder / "tasks.py").write_text(tasks)
    os.environ.update(MOCK_BASE_URL=os.environ["OPENAI_BASE_URL"], MOCK_API_KEY="dummy")
    return once(["inspect", "eval", "tasks.py", "--model", "openai-api/mock/m", *options], folder)


def peers(rounds=3):
    tools = [gitork, *(tool for tool in (promptfoo, inspect) if shutil.which(tool.__name__))]
    heading("A winning bake-off", "Tool", "Seconds", "MB", "Calls")
    works = [
        ("500 cases, no latency, 16 in flight", 500, 0, 16),
        ("50 cases, 200 ms a call, defaults", 50, 0.2, None),
    ]
    for title, count, latency, jobs in works:
        for tool in tools:
            with model_server(latency) as made:
                cost = median(lambda: tool(count, jobs), rounds)  # noqa: B023 (called at once)
                row(
                    title,
                    tool.__name__,
                    f"{cost.seconds:.1f}",
                    round(cost.megabytes),
                    made() // rounds,
                )
