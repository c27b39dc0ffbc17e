import json
import shutil
from pathlib import Path

import pytest
import yaml

from gitork.setup import workflow
from gitork.setup.workflow import UNKNOWN_ACTION, WORKFLOW, own_action

ACTION = Path(__file__).parents[2] / "hooks/ci/action.yml"
ACTIONLINT, ZIZMOR = shutil.which("actionlint"), shutil.which("zizmor")
COMMIT = "0123456789abcdef" * 2 + "01234567"


@pytest.fixture
def installed_from(monkeypatch):
    def pretend(origin):
        class Distribution:
            def read_text(self, _):
                return origin and json.dumps(origin)

        monkeypatch.setattr(workflow, "distribution", lambda _: Distribution())

    return pretend


@pytest.fixture
def written(repo):
    repo.ork("init", "--ci")
    pinned = f"example/gitork/hooks/ci@{COMMIT}"
    return repo.write(WORKFLOW, repo.read(WORKFLOW).replace(own_action(), pinned))


def test_init_writes_the_workflow_for_the_main_branch_and_never_over_it(repo):
    repo.git("switch", "--quiet", "--create", "master")
    repo.commit()
    done = repo.ork("init", "--ci")
    assert f"{WORKFLOW}, for you to commit" in done.stdout
    assert "ork/verify" in done.stderr
    events = yaml.safe_load(repo.read(WORKFLOW))[True]  # YAML reads `on` so
    assert events["push"]["branches"] == events["pull_request_target"]["branches"] == ["master"]

    repo.write(WORKFLOW, "mine\n")
    repo.ork("init", "--ci")
    repo.ork("init", "--undo")
    assert repo.read(WORKFLOW) == "mine\n"


def test_only_the_job_that_calls_models_has_a_secret(written):
    jobs = yaml.safe_load(written.read_text())["jobs"]
    assert [name for name, job in jobs.items() if "secrets." in json.dumps(job)] == ["gate"]
    assert jobs["verify"]["permissions"]["contents"] == "read"
    assert jobs["record"]["permissions"]["issues"] == "write"  # or GitHub creates no label


@pytest.mark.parametrize(
    ("url", "action"),
    [
        ("https://github.com/acme/gitork.git", f"acme/gitork/hooks/ci@{COMMIT}"),
        ("https://user:secret@github.com/acme/gitork", f"acme/gitork/hooks/ci@{COMMIT}"),
        ("ssh://git@github.com/acme/our.gitork.git", f"acme/our.gitork/hooks/ci@{COMMIT}"),
        ("https://example.com/github.com/acme/gitork", UNKNOWN_ACTION),
    ],
)
def test_the_action_is_the_one_that_was_installed(installed_from, url, action):
    installed_from({"url": url, "vcs_info": {"commit_id": COMMIT}})
    assert own_action() == action


def test_a_clone_names_the_last_commit_that_github_has(installed_from, repo):
    pushed = repo.commit()
    repo.commit("Not pushed")
    installed_from({"url": repo.root.as_uri(), "dir_info": {}})
    assert own_action() == UNKNOWN_ACTION
    repo.git("remote", "add", "origin", "git@github.com:acme/gitork.git")
    repo.git("update-ref", "refs/remotes/origin/HEAD", pushed)
    assert own_action() == f"acme/gitork/hooks/ci@{pushed}"
    installed_from(None)
    assert own_action() == UNKNOWN_ACTION


@pytest.mark.skipif(not ACTIONLINT, reason="needs actionlint")
def test_actionlint_accepts_the_workflow(repo, written):
    assert repo.run(ACTIONLINT, written).stdout == ""


@pytest.mark.skipif(not ZIZMOR, reason="needs zizmor")
def test_zizmor_accepts_the_workflow_and_the_action(repo, written):
    assert "No findings" in repo.run(ZIZMOR, "--offline", written, ACTION).stdout
