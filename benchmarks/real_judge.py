"""How well a real model judges: `python benchmarks/real_judge.py JUDGE [GIT-ORK]`.

It has `git ork compare` grade the answers in fixtures/judging, whose requirements are labelled.
GIT-ORK is another install's program, to measure how that one asks its judge.
"""

import json
import subprocess
import sys
import tempfile
from itertools import combinations
from pathlib import Path
from statistics import fmean

CASES = json.loads((Path(__file__).parents[1] / "fixtures/judging/answers.json").read_text())[
    "cases"
]
ANSWER = "import json, sys; print(json.load(open(sys.argv[1]))[sys.stdin.read()])"


def graded(judge, program, root):
    """For each case, each of its answers' labels with the run that the judge graded."""

    def run(*command):
        done = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True)
        assert done.returncode in (0, 4), command
        return done.stdout

    run("git", "init", "--quiet")
    (root / "skill/evals").mkdir(parents=True)
    practice = [{"prompt": case["prompt"], "must": case["must"]} for case in CASES]
    (root / "skill/evals/evals.json").write_text(json.dumps(practice))
    (root / "skill/SKILL.md").write_text("Gives a stored answer.\n")
    for number in range(4):
        answers = {case["prompt"]: case["answers"][number]["text"] for case in CASES}
        (root / "skill/answers.json").write_text(json.dumps(answers))
        run("git", "add", ".")
        run("git", "-c", "user.name=b", "-c", "user.email=b@example.com", "commit", "-qm", "Answer")
    runner = f"command:{sys.executable} -c '{ANSWER}' $ORK_SKILL_DIR/answers.json"
    options = ("--runner", runner, "--judge", judge, "-j", "1", "--yes", "--json")
    first, second = (
        json.loads(run(program, "compare", "skill", *sides, *options))["cases"]
        for sides in (("HEAD~3", "HEAD~2"), ("HEAD~1", "HEAD"))
    )
    return [
        list(zip((answer["met"] for answer in case["answers"]), runs, strict=True))
        for case, early, late in zip(CASES, first, second, strict=True)
        for runs in [early["a"] + early["b"] + late["a"] + late["b"]]
    ]


def report(cases):
    runs = [each for case in cases for each in case]
    print(f"Graded {sum(run['score'] is not None for _, run in runs)} of {len(runs)} answers.")
    answers = [pair for label, run in runs for pair in zip(label, run.get("met", ()), strict=False)]
    for digit, name in (("1", "met"), ("0", "missed")):
        if said := [met for label, met in answers if label == digit]:
            print(f"Requirements {name}, judged so: {said.count(digit == '1')} of {len(said)}")
    for met in (4, 3, 2, 0):
        scores = [run["score"] for label, run in runs if label.count("1") == met]
        print(f"Mean score with {met} of 4 met: {fmean(s for s in scores if s is not None):.1f}")
    # Each case lists its answers from best to worst.
    gaps = [
        better["score"] - worse["score"]
        for case in cases
        for (_, better), (_, worse) in combinations(case, 2)
        if None not in (better["score"], worse["score"])
    ]
    right, wrong = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    print(f"Pairs of answers: {right} in order, {len(gaps) - right - wrong} tied, {wrong} reversed")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        program = sys.argv[2] if sys.argv[2:] else Path(sys.executable).with_name("git-ork")
        report(graded(sys.argv[1], program, Path(folder)))
