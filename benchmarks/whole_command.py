"""How often `git ork promote` itself, cache and all, promotes an edit.

    python benchmarks/whole_command.py EDITS            simulated scores, and no effect
    python benchmarks/whole_command.py EDITS RUNS.json  the recorded runs of a real skill

A loopback server plays runner and judge. Each champion meets five edits, so four in five find its
runs in the cache. Every edit is made a first try, which is the easiest to win.

RUNS.json has `runs[version][case]`: a list of runs, each with a 1 or a 0 for each requirement.
"""

import json
import os
import random
import re
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sandbox import Sandbox
from support.servers import Grade, OpenAIServer
from support.skills import HOLDOUT, SKILL, jsonl

EDITS_PER_CHAMPION = 5
REPLAYS = [("best", "best"), ("latest", "latest"), ("early", "best")]  # champion, challenger
REPLAYED_CASES = 12


def count_promoted(folder, edits, new_holdout):
    """`new_holdout()` gives cases, and `grade(case, side)` for a run of one by side 0 or 1."""

    def script(request):
        if not request.is_grading:
            return "side=0" if "Champion" in request.system else "side=1"
        case, side = (
            int(re.search(rf"{key}=(\d+)", request.prompt)[1]) for key in ("case", "side")
        )
        return grade(case, side)

    promoted = 0
    with OpenAIServer(script) as server:
        os.environ.update(server.environment)
        for number in range(edits):
            if number % EDITS_PER_CHAMPION == 0:
                cases, grade = new_holdout()
                repo = sealed_repo(folder / "repo", cases)
                head, ledger = repo.head(), repo.git("rev-parse", "notes/ork")
            repo.write(SKILL, f"Edit {number}.")
            verdict = repo.json("promote", "notes", "--runner", "openai:m", code=None)
            assert (verdict["decision"] != "inconclusive", verdict["attempt"]) == (True, 1)
            promoted += verdict["decision"] == "promoted"
            server.requests.clear()
            repo.git("reset", "--hard", head)
            for ref in ("refs/notes/ork", "refs/ork/ledger"):
                repo.git("update-ref", ref, ledger)
    return promoted


def sealed_repo(root, cases):
    shutil.rmtree(root, ignore_errors=True)
    repo = Sandbox.create(root)
    repo.write(SKILL, "Champion.")
    repo.write(HOLDOUT, jsonl(cases))
    repo.commit()
    repo.ork("seal", "notes")
    return repo


def simulated(folder, edits):
    for size in (7, 12, 30, 50):
        rng = random.Random(size)

        def new_holdout(size=size, rng=rng):
            levels = [rng.gauss(6.5, 1) for _ in range(size)]
            cases = [{"prompt": f"case={n}", "expected_output": "right"} for n in range(size)]
            return cases, lambda case, _: Grade(min(10, max(0, round(rng.gauss(levels[case], 1)))))

        print(f"{size} cases: {count_promoted(folder, edits, new_holdout)} of {edits}", flush=True)


def replayed(folder, edits, runs):
    """Each holdout is a random draw of the cases, and each run a random one of those recorded."""
    for versions in REPLAYS:
        rng, sides = random.Random(0), [runs[version] for version in versions]

        def new_holdout(rng=rng, sides=sides):
            cases = [
                {"prompt": f"case={n}", "must": ["is right"] * len(sides[0][n][0])}
                for n in rng.sample(range(len(sides[0])), REPLAYED_CASES)
            ]
            return cases, lambda n, side: Grade(met=[d == "1" for d in rng.choice(sides[side][n])])

        promoted = count_promoted(folder, edits, new_holdout)
        print(f"{' to '.join(versions)}: {promoted} of {edits}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        Path(home, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.com\n")
        os.environ.update(HOME=home, GIT_TEST_FSYNC="0")
        if sys.argv[2:]:
            replayed(
                Path(home), int(sys.argv[1]), json.loads(Path(sys.argv[2]).read_text())["runs"]
            )
        else:
            simulated(Path(home), int(sys.argv[1]))
