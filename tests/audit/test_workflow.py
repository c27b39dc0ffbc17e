import os
import shutil
from pathlib import Path

import pytest
import yaml

from support.skills import edit

WORKFLOW = Path(__file__).parents[2] / "hooks/ci/ork-verify.yml"
ACTIONLINT = shutil.which("actionlint")


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint")
def test_actionlint_accepts_the_workflow(repo):
    assert repo.run(ACTIONLINT, WORKFLOW).stdout == ""


@pytest.mark.slow
def test_the_workflows_script_lets_a_waiver_in_only_with_the_label(team):
    base = team.first.head()
    edit(team.first, 0)
    team.first.ork("release", "notes", "-m", "typo")
    team.push()
    script = yaml.safe_load(WORKFLOW.read_text())["jobs"]["verify"]["steps"][-1]["run"]
    for variables, code in [((base, "false"), 1), ((base, "true"), 0), (("0" * 40, "true"), 0)]:
        env = os.environ | dict(zip(("BASE", "WAIVE"), variables, strict=True))
        team.clone("--depth=1").run("bash", "-e", "-c", script, env=env, code=code)
