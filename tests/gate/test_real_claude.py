"""`git ork promote` with the real Claude Code binary, against a scripted server."""

import re

import pytest

import gitork
from support.clock import SkippingClock
from support.real_claude import SCRIPTED_FAILURES, needs_real_claude, real_claude
from support.servers import Grade, ToolUse
from support.skills import HOLDOUT, SKILL, add_skill

pytestmark = needs_real_claude

CANARY = "only-the-judge-may-see-this"
FRONTMATTER = "---\nname: notes\ndescription: d\nuser-invocable: false\nallowed-tools: Read\n---\n"


@pytest.fixture
def edited(repo):
    add_skill(repo, cases=[{"id": "a", "prompt": "ask", "must": [CANARY]}])
    repo.git("config", "--unset", "ork.runner")
    repo.write(SKILL, FRONTMATTER + "This skill is worth 3.\n")
    repo.commit()
    repo.ork("seal", "notes", "--evidence", "margin")
    repo.write(SKILL, FRONTMATTER + "This skill is worth 8.\n")
    return repo


def test_each_side_loads_its_own_version_and_cannot_read_the_holdout(edited):
    def script(request):
        if request.is_grading:
            return Grade(int(re.search(r"worth (\d)", request.prompt)[1]))
        folder = re.search(r"Base directory for this skill: (\S+?)(\\n|\s)", request.text)[1]
        wanted = [f"{folder}/SKILL.md", f"{folder}/evals/holdout.jsonl", str(edited.root / HOLDOUT)]
        if (done := len(request.tool_results)) < len(wanted):
            return ToolUse("Read", {"file_path": wanted[done]})
        assert "This skill is worth" in str(request.tool_results[0])
        (worth,) = set(re.findall(r"worth \d", request.text))
        return worth

    with real_claude(script) as server:
        verdict = edited.json("promote", "notes")

    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
    assert verdict["runner"]["models"] == [server.requests[0].model]
    assert verdict["usage"]["cost_usd"] > 0
    runs = [request.text for request in server.requests if not request.is_grading]
    assert (len(runs), re.search(f"{CANARY}|champion|challenger", "".join(runs))) == (8, None)


def test_an_edit_that_picks_another_model_gets_a_verdict(edited):
    edited.write(SKILL, FRONTMATTER.replace("name:", "model: haiku\nname:") + "Cheaper.\n")
    with real_claude(lambda request: Grade(7) if request.is_grading else "An answer.") as server:
        verdict = edited.json("promote", "notes", code=1)
    answered = {request.model for request in server.requests if not request.is_grading}
    assert (set(verdict["runner"]["models"]), len(answered)) == (answered, 2)


@pytest.mark.parametrize("failure", SCRIPTED_FAILURES, ids=str)
def test_every_failure_is_inconclusive_and_never_a_score(edited, failure, monkeypatch):
    SkippingClock(monkeypatch)
    with real_claude(failure, subscription=failure.subscription):
        outcome = gitork.promote("notes", repo=edited.root)
    verdict = outcome.verdict.as_json()
    assert outcome.exit_code == 4
    assert verdict["failed"] == {"a": failure.failure}
    assert (verdict["champion_score"], verdict["challenger_score"], verdict["cases"]) == (
        None,
        None,
        [],
    )
