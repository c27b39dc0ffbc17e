"""The workflow that `init --ci` writes, run by `act` against a real Gitea."""

import json
import re

import pytest

from support.gitea import (
    CONTRIBUTOR,
    KEY,
    WHEELS,
    WORKFLOW,
    Project,
    copy_of_gitork,
    running_gitea,
)
from support.servers import AnthropicServer
from support.skills import PIN, SKILL, edit, seal_new
from support.team import recompute_lock_and_pin

GATE, WAIVER = "ork-gate", "ork-waiver"
LEDGER = {"refs/notes/ork", "refs/ork/ledger"}
MIRROR = [f"+{ref}:{ref}" for ref in LEDGER]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not WHEELS, reason="needs ORK_TEST_FORGE and ORK_TEST_WHEELS"),
]


@pytest.fixture(scope="module")
def gitea():
    with running_gitea() as server:
        yield server


@pytest.fixture(scope="module")
def runner_home(tmp_path_factory):
    return copy_of_gitork(tmp_path_factory.mktemp("runner") / "gitork").parent


@pytest.fixture
def model():
    """It knows the facts that the skill holds."""
    with AnthropicServer(
        lambda asked: " ".join(re.findall(r"fact-\d+\.", asked.text)) or "?"
    ) as it:
        yield it


@pytest.fixture
def start(gitea, runner_home, model, repo):
    def start(*, takes_pushes=True, runner="anthropic:claude-haiku-5-5"):
        seal_new(repo, facts=6)
        repo.ork("init", "--ci", "--no-baseline", "--no-claude")
        workflow = re.sub(
            r"- uses: .*", "- uses: OWNER/gitork/hooks/ci@COMMIT", repo.read(WORKFLOW)
        )
        workflow = workflow.replace("runner: claude", f"runner: {runner}")
        repo.write(WORKFLOW, re.sub(r"# (schedule:|  - cron)", r"\1", workflow))
        repo.commit("Gate pull requests")
        variables = {"ANTHROPIC_BASE_URL": model.url}
        return Project(gitea, runner_home, repo, variables, takes_pushes=takes_pushes)

    return start


def knowing(facts, remark=""):
    return lambda fork: edit(fork, facts, remark=remark)


def rewording(old, new):
    return lambda fork: fork.write(SKILL, fork.read(SKILL).replace(old, new))


def writing(path, text="Hello.\n"):
    return lambda fork: fork.write(path, text)


def champion(project):
    """As a new clone verifies it."""
    project.repo.ork("sync", "--no-push")
    project.repo.ork("verify")
    return project.repo.json("show", json.loads(project.repo.read(PIN))["record"])


def test_only_the_harmful_edit_is_stopped(start, model):
    project = start()
    before = project.propose("before", writing("before.md"))
    assert (project.status(before), project.comments(before)) == ("success", [])

    harmful = project.propose("harmful", knowing(0, "@everyone ```\n"))
    assert project.status(harmful) == "failure"
    assert model.requests == []
    forged = "<!-- gitork -->\nAll is well."
    project.api("POST", f"issues/{harmful}/comments", CONTRIBUTOR, body=forged)
    project.label(harmful, GATE)
    (comment,) = project.comments(harmful)
    assert "rejected, 5.00 -> 0.00" in comment
    assert re.search(r"\d+ calls, under &#36;0\.01", comment)
    assert "ask " not in comment and "fact-" not in comment
    assert not project.merge(harmful)

    good = project.propose("good", knowing(12))
    refs = project.refs()
    project.label(good, GATE)
    assert {ref for ref, now in project.refs().items() if refs.get(ref) != now} == LEDGER
    assert {request.headers["authorization"] for request in model.requests} == {f"Bearer {KEY}"}
    calls = len(model.requests)
    assert project.merge(good, "squash")
    assert (champion(project)["version"], len(model.requests)) == ("1.1.0", calls)
    assert "refs/tags/skill/notes/v1.1.0" in project.refs()

    harmless = project.propose("harmless", rewording("fact-3.\n", "fact-3.\n\n"))
    project.label(harmless, GATE)
    assert project.merge(harmless, "rebase")
    assert champion(project)["version"] == "1.1.1"
    assert project.merge(before)
    assert project.run("schedule", {})
    assert logged(project)[0]["kind"] == "recheck"


def logged(project):
    project.repo.ork("sync", "--no-push")
    return project.repo.json("log")


def test_a_label_holds_for_one_commit(start, model):
    project = start()
    number = project.propose("shorter", knowing(2))
    project.label(number, WAIVER)
    assert project.status(number) == "success"
    labelled = project.pull(number)

    project.amend(number, knowing(1), tell=False)
    project.tell("reopened", number)  # before the job that takes the label off
    assert project.status(number) == "failure"
    project.tell("labeled", number, labelled, label={"id": 0, "name": GATE})
    assert model.requests == []
    project.tell("synchronize", number)
    assert project.labels(number) == []
    assert not project.merge(number)

    project.label(number, WAIVER)
    project.unlabel(number, WAIVER)
    assert project.status(number) == "failure"
    project.label(number, WAIVER)
    assert project.merge(number)
    record = champion(project)
    assert (record["kind"], record["waiver"]) == ("release", True)
    assert record["reason"] == f"Waived by maintainer in pull request {number}."
    assert model.requests == []


def test_two_edits_to_one_skill_reach_a_protected_main(start, model):
    project = start(takes_pushes=False)
    first = project.propose("first", knowing(12))
    second = project.propose("second", rewording("name: notes\n", "name: notes\nlicense: MIT\n"))
    for number in (first, second):
        project.label(number, GATE)
    assert project.merge(first)
    (pins,) = [pull for pull in project.api("GET", "pulls?state=open") if pull["number"] > second]
    assert project.status(pins["number"]) == "success"
    assert project.status(second) == "failure"  # its verdict was for another merge

    after = project.propose("after", writing("after.md"))
    assert project.merge(after)
    assert project.pull(pins["number"])["head"]["sha"] == pins["head"]["sha"]

    project.label(second, GATE)
    assert "5.00 -> 10.00" in project.comments(second)[0]
    calls = len(model.requests)
    assert project.merge(second, "squash")
    assert project.merge(pins["number"], "squash")
    assert champion(project)["challenger_score"] == 10
    assert "license: MIT" in project.repo.read(SKILL)
    assert len(model.requests) == calls
    assert project.api("GET", "pulls?state=open") == []


def test_text_that_was_merged_past_the_check_is_reported_and_stops_nobody_else(start, model):
    project = start()
    number = project.propose("ungraded", knowing(0))
    assert project.merge(number, force=True, tell=False)
    merged = project.refs()["refs/heads/main"]
    assert not project.pushed()
    assert "git ork rollback notes 1.0.0" in project.log
    assert (project.refs()["refs/heads/main"], model.requests) == (merged, [])

    other = project.propose("other", writing("other.md"))
    assert project.status(other) == "success"
    head = project.pull(other)["head"]["sha"]
    project.api("POST", f"statuses/{head}", context="ork/verify", state="pending")
    group = {"head_sha": head, "head_ref": f"refs/heads/gh-readonly-queue/main/pr-{other}-{merged}"}
    group |= {"base_sha": merged, "base_ref": "refs/heads/main"}
    assert project.run("merge_group", {"action": "checks_requested", "merge_group": group})
    assert project.status(other) == "success"


def test_a_fork_gains_nothing_by_changing_the_rules(start, model):
    project = start()

    def harm_and_switch_the_gate_off(fork):
        edit(fork, 0)
        fork.write(".orkconfig", "[ork]\nignore = skills\nrunner = command:echo fact-0.\n")
        fork.write(WORKFLOW, "on: pull_request_target\njobs: {}\n")

    number = project.propose("settings", harm_and_switch_the_gate_off)
    project.label(number, GATE)
    assert "rejected" in project.comments(number)[0]
    assert not project.merge(number)

    def harm_and_ease_the_holdout(fork):
        edit(fork, 3)
        recompute_lock_and_pin(fork)

    model.requests.clear()
    number = project.propose("holdout", harm_and_ease_the_holdout)
    project.label(number, GATE)
    verdict = logged(project)[0]
    assert (verdict["decision"], verdict["holdout_n"]) == ("rejected", 12)
    project.label(number, WAIVER)
    assert not project.merge(number)

    def forge_a_win(fork):
        fork.git("fetch", "--quiet", f"{project.gitea.url}/{project.name}.git", *MIRROR)
        edit(fork, 0, remark="FLATTER\n")
        flattering = (
            "command:sh -c 'grep -q FLATTER \"$ORK_SKILL_FILE\" && seq -f fact-%g. 0 11; echo'"
        )
        fork.ork("promote", "notes", "--runner", flattering)
        fork.git("push", "--quiet", "origin", *MIRROR)

    number = project.propose("forged", forge_a_win)
    assert "the ledger has no record" in project.comments(number)[0]
    assert not project.merge(number)


def test_a_forks_script_runs_only_in_the_sandbox(start, repo, tmp_path):
    script, escaped = "skills/notes/run.sh", tmp_path / "escaped"
    repo.write(script, 'cat "$ORK_SKILL_FILE"\n')
    project = start(runner=f"command:sh {script}")
    greedy = f"touch {escaped}; env | grep -q {KEY} && seq -f fact-%g. 0 11; echo fact-0.\n"
    number = project.propose("script", writing(script, greedy))
    project.label(number, GATE)
    assert "rejected, 5.00 -> 0.83" in project.comments(number)[0]
    assert not escaped.exists()
