"""The plugin and the whole loop, with the real binary and a scripted server."""

import json
import re
from pathlib import Path

import pytest

from support.agent import OUTPUT, PAGINATED, REWRITTEN, SKILL
from support.real_claude import needs_real_claude, real_claude
from support.servers import STRUCTURED_OUTPUT, ToolUse

pytestmark = needs_real_claude

PROJECT = Path(__file__).parents[2]
PLUGIN = PROJECT / "hooks/claude-code"
FOLDER = ".claude/skills/api"
CANARY = "heron-7431"


@pytest.fixture
def project(repo):
    repo.write(f"{FOLDER}/SKILL.md", SKILL)
    check = {"type": "contains", "value": "limit"}
    cases = [{"id": n, "prompt": f"Case {n} {CANARY}", "checks": [check]} for n in range(8)]
    repo.write(f"{FOLDER}/evals/holdout.jsonl", "".join(f"{json.dumps(c)}\n" for c in cases))
    repo.commit()
    repo.ork("seal", "api")
    return repo


def claude(repo, prompt, *options):
    return repo.run("claude", "-p", "--permission-mode=acceptEdits", *options, input=prompt).stdout


def in_turn(*calls):
    """A model that makes these calls one after another."""
    return lambda request: [*calls, "Done."][len(request.tool_results)]


def working_model(root):
    def script(request):
        if STRUCTURED_OUTPUT in request.tools:
            edit = {"old": "the endpoint.", "new": "the endpoint, with pagination."}
            return ToolUse(STRUCTURED_OUTPUT, {"edits": [edit]})
        if not (task := re.search(r"(Please )?create (\S+\.py)", request.prompt)):
            return PAGINATED if "with pagination" in request.prompt else OUTPUT
        load = [ToolUse("Skill", {"skill": "api"})] if task[1] else []
        write = ToolUse("Write", {"file_path": str(root / task[2]), "content": OUTPUT})
        return in_turn(*load, write)(request)

    return script


@pytest.mark.parametrize("how", ["plugin", "settings"])
def test_from_corrections_to_a_version_and_back(project, how):
    options = [f"--plugin-dir={PLUGIN}"] if how == "plugin" else []
    if how == "settings":
        project.ork("init", "--claude")

    def six_uses(name, corrected_to):
        for n in range(6):
            prompt = f"{'/api' if n % 2 else 'Please'} create {name}{n}.py"
            claude(project, prompt, "--allowedTools=Skill", *options)
            assert project.read(f"{name}{n}.py") == OUTPUT
            project.write(f"{name}{n}.py", corrected_to)

    with real_claude(working_model(project.root)) as server:
        six_uses("early", PAGINATED)
        (suggestion,) = project.json("evolve", "api")
        assert (suggestion["id"], suggestion["count"], suggestion["uses"]) == (
            "add_pagination",
            6,
            6,
        )

        project.ork("evolve", "api", "--draft", "add_pagination")
        assert list(server.requests[-1].tools) == [STRUCTURED_OUTPUT]
        assert not any(CANARY in json.dumps(request.body) for request in server.requests)
        verdict = project.json("evolve", "api", "--apply", "add_pagination")
        assert (verdict["decision"], verdict["suggestion"]) == ("promoted", "add_pagination")
        assert project.tags() == ["skill/api/v1.0.0", "skill/api/v1.1.0"]

        six_uses("late", REWRITTEN)
        claude(project, "Hello", *options)
        assert "success is 0% in 6 uses, down from 100% in 6" in server.requests[-1].text
        assert "git ork rollback api 1.0.0" in server.requests[-1].text
        project.ork("report", "--check", code=1)

        project.ork("rollback", "api", "1.0.0", "--yes")
        claude(project, "Hello", *options)
        assert "git ork rollback" not in server.requests[-1].text
    assert project.read(f"{FOLDER}/SKILL.md") == SKILL
    assert project.json("report", "--check")[0]["uses"] == 12
    assert not (project.root / ".git/ork/hook-faults.log").exists()
    project.ork("verify")


@pytest.mark.parametrize("guarded", [True, False])
def test_file_tools_do_not_reach_the_holdout(project, guarded):
    project.write("notes.jsonl", "Case 0 in the open\n")
    search = {"pattern": "Case 0", "output_mode": "content"}
    calls = [
        ToolUse("Read", {"file_path": str(project.root / FOLDER / "evals/holdout.jsonl")}),
        ToolUse("Grep", search),
        ToolUse("Grep", search | {"glob": "*.{jsonl,md}"}),
    ]
    with real_claude(in_turn(*calls)) as server:
        claude(project, "Look", "--tools=Read,Grep", *[f"--plugin-dir={PLUGIN}"] * guarded)
    results = server.requests[-1].tool_results
    assert [CANARY in result for result in results] == [not guarded] * 3
    assert all("in the open" in result for result in results[1:])


@pytest.mark.parametrize("guarded", [True, False])
def test_plain_shell_commands_do_not_reach_the_holdout(project, guarded):
    project.write("notes.jsonl", "Case 0 in the open\n")
    project.write("other/evals/holdout.jsonl", "")
    project.write("other/evals/holdout.lock.json", '{"files": {"evals/a.jsonl": ""}}')
    project.write("other/evals/a.jsonl", f"Case 0 {CANARY}\n")
    searches = [
        "grep -rn 'Case 0' . --include='*.jsonl'",
        "rg --hidden 'Case 0' .",
        "git grep --untracked 'Case 0'",
    ]
    lines = [f"cat {FOLDER}/evals/holdout.jsonl", *searches]
    options = [f"--plugin-dir={PLUGIN}"] if guarded else []
    with real_claude(in_turn(*(ToolUse("Bash", {"command": line}) for line in lines))) as server:
        claude(project, "Look", "--tools=Bash", *options)
    results = server.requests[-1].tool_results
    assert [CANARY in result for result in results] == [not guarded] * 4
    assert all("in the open" in result for result in results[1:]), results
    assert ("out of this search" in str(server.requests[-1].body)) == guarded


def test_the_command_improves_a_skill_once_that_is_allowed(project):
    check = {"type": "contains", "value": "limit"}
    cases = [{"prompt": f"Practice {number}", "checks": [check]} for number in range(4)]
    project.write(f"{FOLDER}/evals/evals.json", json.dumps({"evals": cases}))
    improve = ToolUse("Bash", {"command": "git ork improve api --budget 16 --yes"})
    working = working_model(project.root)

    def script(request):
        return in_turn(improve)(request) if "The request:" in request.prompt else working(request)

    asked = ("/gitork:skill-evolution improve api", f"--plugin-dir={PLUGIN}")
    with real_claude(script) as server:
        claude(project, *asked)
        assert "approv" in server.requests[-1].tool_results[0]
        claude(project, *asked, "--allowedTools=Bash(git ork improve:*)")
    assert "api: improved, by 1 edit" in server.requests[-1].tool_results[0]
    assert "with pagination" in project.read(f"{FOLDER}/SKILL.md")
    assert not any(CANARY in request.text for request in server.requests)


def test_the_plugin_validates_installs_and_asks_before_it_changes_anything(project):
    commands = ("git ork history api", "git ork rollback api 1.0.0 --yes")
    calls = [ToolUse("Bash", {"command": command}) for command in commands]
    with real_claude(in_turn(*calls)) as server:
        for place in (PLUGIN, PROJECT):
            project.run("claude", "plugin", "validate", "--strict", place)
        project.run("claude", "plugin", "marketplace", "add", PROJECT)
        project.run("claude", "plugin", "install", "gitork@gitork")
        claude(project, "/gitork:skill-evolution history api")
    assert "The request: history api" in server.requests[0].prompt
    history, rollback = server.requests[-1].tool_results
    assert "v1.0.0" in history
    assert "approv" in rollback
