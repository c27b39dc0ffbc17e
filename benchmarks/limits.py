"""The time and memory of each command on input just under a limit."""

import json
import multiprocessing
import os
import tempfile
from pathlib import Path

from measure import heading, once, row

from gitork.size_limits import CASES, MEGABYTE
from support.prose import prose
from support.sandbox import Sandbox
from support.skills import PATH, add_skill, edit, fact_cases

ANY_VERDICT = (0, 1, 4)
NEARLY_ALL = 126 * MEGABYTE


def text_in_the_skill(repo):
    add_skill(repo, cases=few_cases())
    write_reference(repo, 1)


def japanese_in_the_skill(repo):
    add_skill(repo, cases=few_cases())
    write_reference(repo, 1, "Japanese")


def write_reference(repo, seed, language="English"):
    repo.write(f"{PATH}/reference.txt", prose(NEARLY_ALL, seed, language))


def text_attached_to_every_case(repo):
    add_skill(repo, cases=[case | {"files": ["evals/data.txt"]} for case in few_cases()])
    repo.write(f"{PATH}/evals/data.txt", prose(NEARLY_ALL, 1))


def many_cases(repo):
    text, size = prose(62 * MEGABYTE, 1).decode(), 1150
    cases = fact_cases(CASES)
    for number, case in enumerate(cases):
        case["prompt"] = text[number * size : (number + 1) * size]
    add_skill(repo, cases=cases)


def everything(repo):
    many_cases(repo)
    holdout = repo.read(f"{PATH}/evals/holdout.jsonl")
    attaching = json.dumps({"files": ["evals/data.txt"]})[:-1] + ", "
    repo.write(f"{PATH}/evals/holdout.jsonl", holdout.replace("{", attaching, 1))
    repo.write(f"{PATH}/evals/data.txt", prose(NEARLY_ALL, 3))
    write_reference(repo, 4)


def few_cases():
    return [case | {"prompt": prose(200, 10 + n).decode()} for n, case in enumerate(fact_cases(3))]


INPUTS = {
    "skill": text_in_the_skill,
    "japanese": japanese_in_the_skill,
    "attached": text_attached_to_every_case,
    "cases": many_cases,
    "everything": everything,
}
REWRITTEN = {"skill": "English", "japanese": "Japanese"}  # whose challenger has a new file


def apart(write, *arguments):
    """A command's peak memory starts from its parent's, so large texts are made elsewhere."""
    process = multiprocessing.get_context("fork").Process(target=write, args=arguments)
    process.start()
    process.join()


def limits(*names):
    heading("Input", "Command", "Processor seconds", "MB")
    for name in names or INPUTS:
        with tempfile.TemporaryDirectory() as folder:
            measure(name, Sandbox.create(Path(folder, "repo")))


def processor_seconds():
    times = os.times()
    return times.children_user + times.children_system


def measure(name, repo):
    def cost(command):
        before = processor_seconds()
        spent = once(["git-ork", *command.split()], repo.root, codes=ANY_VERDICT)
        row(name, f"`{command}`", f"{processor_seconds() - before:.0f}", f"{spent.megabytes:.0f}")

    repo.git("config", "core.compression", "0")
    apart(INPUTS[name], repo)
    repo.write(f"{PATH}/evals/evals.json", json.dumps({"evals": fact_cases(2)}))
    repo.commit()
    cost("seal notes")
    if name in REWRITTEN:
        apart(write_reference, repo, 2, REWRITTEN[name])
    edit(repo, 3, remark=prose(2000, 5).decode())
    cost("cases check notes")
    cost("diff notes --json")
    cost("compare notes --html - --yes --max-calls 4")
    cost("promote notes --yes --max-calls 6")
    cost("show notes --html - --holdout-text")
    cost("report --html -")
    cost("verify")
