"""How often `git ork promote` itself, cache and all, promotes an edit that has no effect.

    python benchmarks/whole_command.py [EDITS_PER_SIZE]

Runs and grades come from a loopback server with the score model of `error_rates.py`. Each champion
meets five edits from its cache, and every edit is made a first try, which is the easiest to win.
"""

import json
import os
import random
import re
import sys
import tempfile
from pathlib import Path

from click.testing import CliRunner

from gitork.cli.main import ork

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.sandbox import Sandbox
from support.servers import Grade, OpenAIServer
from support.skills import SKILL, seal_new

EDITS_PER_CHAMPION = 5


def count_promoted(root, cases, edits):
    rng, levels = random.Random(cases), []

    def script(request):
        if not request.is_grading:
            return "The same words every time."
        level = levels[int(re.search(r"ask (\d+)", request.prompt)[1])]
        return Grade(min(10, max(0, round(rng.gauss(level, 1.0)))))

    repo = Sandbox.create(root)
    seal_new(repo, cases=[{"prompt": f"ask {n}", "must": "is right"} for n in range(cases)])
    os.chdir(root)
    head, ledger, promoted = repo.head(), repo.git("rev-parse", "notes/ork"), 0
    with OpenAIServer(script) as server:
        os.environ.update(server.environment)
        for number in range(edits):
            if number % EDITS_PER_CHAMPION == 0:
                levels[:] = [rng.gauss(6.5, 1) for _ in range(cases)]
                repo.run("rm", "-rf", ".git/ork/cache")
            repo.write(SKILL, f"Reworded {number}.")
            done = CliRunner().invoke(ork, ["promote", "notes", "--runner", "openai:m", "--json"])
            assert (done.exit_code in (0, 1), json.loads(done.stdout)["attempt"]) == (True, 1)
            promoted += done.exit_code == 0
            server.requests.clear()
            repo.git("reset", "--hard", head)
            for ref in ("refs/notes/ork", "refs/ork/ledger"):
                repo.git("update-ref", ref, ledger)
    return promoted


if __name__ == "__main__":
    edits = int(sys.argv[1]) if sys.argv[1:] else 500
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = b@example.com\n")
        os.environ["HOME"] = folder
        os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        for cases in (7, 12, 30, 50):
            promoted = count_promoted(Path(folder, str(cases)), cases, edits)
            print(f"{cases} cases: {promoted} of {edits} promoted", flush=True)
