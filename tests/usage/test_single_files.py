"""Uses of commands and subagents, as the hook counts them."""

import pytest

from support.agent import OUTPUT, PAGINATED, Agent
from support.real_claude import needs_real_claude, real_claude
from support.servers import ToolUse

TEXT = "---\nname: api-writer\ndescription: Writes endpoints.\n---\nTHE BODY\n"


def uses(repo, name):
    return repo.json("analyze", name)["uses"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "called"),
    [
        (".claude/commands/api.md", "api"),
        (".claude/commands/web/api.md", "web:api"),
        ("plugins/p/commands/api.md", "p:api"),
        (".claude/agents/api.md", "api-writer"),
    ],
)
def test_corrections_to_its_output_become_an_edit_of_the_file(repo, path, called):
    repo.write(path, TEXT)
    repo.commit()
    repo.ork("release", path, "-m", "baseline")
    agent = Agent(repo)
    for number in range(5):
        inside = {"agent_id": f"a{number}"} if "agents" in path else {}
        if inside:
            agent.prompt()
            agent.send("SubagentStart", agent_type="Explore", agent_id="other")
            agent.send("SubagentStart", agent_type=called, **inside)
        else:
            agent.type("elsewhere:api" if ".claude" in path else "other")
            agent.type(called)
        agent.write(f"f{number}.py", OUTPUT, **inside)
        agent.send("Stop")
        repo.write(f"f{number}.py", PAGINATED)
        agent.prompt()
    assert repo.json("history", "api")[0]["uses"] == 5
    repo.ork("evolve", "api", "--apply", "add_pagination", "--yes")
    assert "pagina" in repo.read(path).lower()
    assert repo.tags() == ["skill/api/v1.0.0", "skill/api/v1.1.0"]
    assert uses(repo, "api") == 5


def test_its_holdout_is_kept_from_the_agent(repo):
    holdout = repo.write(".ork/CLAUDE.md/evals/holdout.jsonl", "{}")
    reply = Agent(repo).send("PreToolUse", tool_name="Read", tool_input={"file_path": str(holdout)})
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"


@needs_real_claude
def test_the_real_agent_reports_both(repo):
    repo.write(".claude/agents/api.md", TEXT)
    repo.write(".claude/commands/web/ship.md", "Ship it.")
    repo.commit()
    repo.ork("init", "--claude")

    def model(request):
        if request.tool_results or "THE BODY" in request.system:
            return "Done."
        return ToolUse("Agent", {"subagent_type": "api-writer", "prompt": "p", "description": "d"})

    with real_claude(model):
        repo.run("claude", "-p", "--permission-mode=acceptEdits", input="/web:ship")
    assert (uses(repo, "api"), uses(repo, "ship")) == (1, 1)
