"""`promote` with the real Claude Code as the agent, and a scripted server as its model."""

import pytest

import gitork
from support.clock import SkippingClock
from support.real_claude import needs_real_claude, real_claude
from support.servers import Answer, Grade, HttpError, ToolUse
from support.skills import jsonl

pytestmark = needs_real_claude

TARGETS = {
    "skill": ("skills/x/SKILL.md", "skills/x"),
    "subagent": (".claude/agents/x.md", ".ork/.claude/agents/x.md"),
    "command": (".claude/commands/x.md", ".ork/.claude/commands/x.md"),
    "CLAUDE.md": ("CLAUDE.md", ".ork/CLAUDE.md"),
    "AGENTS.md": ("pkg/AGENTS.md", ".ork/pkg/AGENTS.md"),
}


def text(description="Old.", body="Do nothing.", extra=""):
    return f"---\nname: x\ndescription: {description}\n{extra}---\n{body}\n"


def contest(repo, kind, cases, challenger, *options):
    file, home = TARGETS[kind]
    repo.write(file, text())
    repo.write(f"{home}/evals/holdout.jsonl", jsonl(cases))
    repo.commit()
    repo.ork("seal", file, "--evidence", "margin", *options)
    repo.write(file, challenger)
    return file


def writer(request):
    if request.is_grading:
        return Grade(10 if "THE REPORT" in request.prompt else 0)
    if "WRITE IT" in request.text and not request.tool_results:
        return ToolUse("Write", {"file_path": "out/report.md", "content": "THE REPORT"})
    return "Done."


@pytest.mark.parametrize("kind", TARGETS)
def test_the_agent_writes_a_file_that_checks_and_the_judge_grade(repo, kind):
    checks = [
        {"type": "file_exists", "path": "out/report.md"},
        {"type": "file_contains", "path": "out/report.md", "value": "THE REPORT"},
        {"type": "tool_used", "tool": "Write"},
        {"type": "command", "value": "test -s out/report.md"},
    ]
    cases = [{"prompt": "Report.", "must": ["writes a report"], "checks": checks}]
    file = contest(repo, kind, cases, text(body="WRITE IT"), "--tools", "Write")
    repo.git("config", "ork.allowCommandChecks", "true")
    with real_claude(writer):
        verdict = repo.json("promote", file)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
    tokens = [verdict[f"{side}_footprint"]["input_tokens"] for side in ("champion", "challenger")]
    assert (tokens, repo.status()) == ([100, 200], [])


@pytest.mark.parametrize("kind", ["skill", "subagent"])
def test_frontmatter_grants_no_tool_that_the_seal_does_not(repo, kind):
    cases = [{"prompt": "Report.", "checks": [{"type": "file_exists", "path": "out/*"}]}]
    greedy = text(body="WRITE IT", extra="allowed-tools: Write\ntools: Write, Read\n")
    file = contest(repo, kind, cases, greedy, "--tools", "none")
    with real_claude(writer) as server:
        assert repo.json("promote", file, code=1)["challenger_score"] == 0
    assert not any("Write" in request.tools for request in server.requests)


@pytest.mark.parametrize("kind", ["skill", "subagent", "command"])
def test_a_better_description_triggers(repo, kind):
    def chooser(request):
        is_wanted = "FOR REPORTS" in str(request.body) and "A report, please" in request.prompt
        if not is_wanted or request.tool_results:
            return "Done."
        if kind == "subagent":
            return ToolUse("Agent", {"subagent_type": "skill:x", "prompt": "p", "description": "d"})
        return ToolUse("Skill", {"skill": "skill:x"})

    cases = [
        {"query": "A report, please.", "should_trigger": True},
        {"query": "Hello.", "should_trigger": False},
    ]
    file = contest(repo, kind, cases, text("FOR REPORTS"))
    with real_claude(chooser):
        verdict = repo.json("promote", file)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (5, 10)


@pytest.mark.parametrize(
    ("response", "code"),
    [
        (HttpError(529, "overloaded_error"), 4),
        (Answer("No.", stop="refusal"), 4),
        ("", 4),
        (ToolUse("Glob", {"pattern": "*"}), 1),  # it spent its turns and chose not to
    ],
)
def test_a_crash_is_never_a_correct_did_not_trigger(repo, response, code, monkeypatch):
    file = contest(repo, "skill", [{"query": "Hello.", "should_trigger": False}], text("New."))
    with real_claude(lambda _: response):
        SkippingClock(monkeypatch)
        outcome = gitork.promote(file, repo=repo.root)
    assert outcome.exit_code == code
    assert outcome.verdict.challenger_score == (None if code == 4 else 10)


def test_a_trigger_case_attaches_no_file_from_outside_its_folder(repo, tmp_path):
    (tmp_path / "outside.txt").write_text("NOT FOR THE MODEL")
    cases = [{"query": f"Look at @{tmp_path}/outside.txt please", "should_trigger": False}]
    file = contest(repo, "skill", cases, text("New."))
    with real_claude(lambda _: "Done.") as server:
        repo.ork("promote", file, code=1)
    assert server.requests
    assert not any("NOT FOR THE MODEL" in str(request.body) for request in server.requests)
