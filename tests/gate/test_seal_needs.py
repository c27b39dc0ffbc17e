"""Adopting skills shaped like public ones: whatever would stop them is said at sealing."""

import json
import re

import pytest

from support.confinement import needs_bubblewrap, remove_bubblewrap
from support.real_claude import needs_real_claude, real_claude
from support.servers import OpenAIServer
from support.skills import CASES, PATH, RUNNER, SKILL, add_skill, edit

pytestmark = pytest.mark.slow

SHAPES = {
    "plain": ("", ""),
    "writer": ("allowed-tools: Read, Write, Edit, TodoWrite, AskUserQuestion\n", ""),
    "scripted": ("", "Run `python scripts/fill.py`.\n"),
    "forking": ("context: fork\nagent: kit:reviewer\n", ""),
    "committer": ("argument-hint: [a] [b]\nallowed-tools: Bash(git add:*)\n", "Now: !`echo x`\n"),
    "searcher": ("allowed-tools:\n  - WebFetch\n  - WebSearch\n", ""),
    "hooked": ("allowed-tools: Write\nhooks:\n  Stop:\n    - command: ./check.sh\n", ""),
    "tickets": ("allowed-tools: Write mcp__desk__get\n", ""),
    "stray": ("context: fork\nagent: elsewhere\n", ""),
    "explorer": ("context: fork\nagent: Explore\ndisable-model-invocation: true\n", ""),
}
SEALING = ("seal", "--all", "--context", "shared", "--evidence", "margin")


def write_skills(repo, names, ending=""):
    for name in names:
        front, body = SHAPES[name]
        text = f"---\nname: {name}\ndescription: Works.\n{front}---\n{body}{ending}"
        repo.write(f"skills/{name}/SKILL.md", text)


def lay_out(repo, names, runner):
    write_skills(repo, names)
    case = {"id": 0, "prompt": "Work.", "checks": [{"type": "contains", "value": "done"}]}
    for name in names:
        repo.write(f"skills/{name}/evals/evals.json", json.dumps({"evals": [case]}))
    repo.write("skills/scripted/scripts/fill.py", "")
    repo.write("agents/reviewer.md", "---\nname: reviewer\ntools: Read, Write\n---\nReview.\n")
    repo.write("shared/style.md", "Be brief.\n")
    repo.git("config", "ork.runner", runner)
    repo.commit()


def adopt(repo):
    """Seals all and pastes what that says. Gives the skills that the first command left out."""
    first = repo.ork(*SEALING, code=None)
    said = first.stdout + first.stderr
    for fix in set(re.findall(r"`(git ork seal .*?)`", said)):
        said += repo.run("sh", "-c", fix).stderr
    for fix in set(re.findall(r"`(git config --add .*?)`", said)):
        repo.run("sh", "-c", fix)
    assert "REASON" not in said
    return set(re.findall(r"^skills/(\w+): ", first.stdout, re.MULTILINE))


def lacked_by_a_typo_fix(repo, names):
    repo.git("switch", "-c", "tidy-up")
    write_skills(repo, names, "Reworded.\n")
    verdicts = repo.json("promote", "--all", "--no-worse")
    assert (len(verdicts), repo.json("verify", "--base", "main")["waivers"]) == (len(names), [])
    assert f"skipped {len(names)}" in repo.ork(*SEALING).stdout
    return {each["skill"]: each["lacked"] for each in verdicts if each["lacked"]}


def test_a_command_needs_no_leave_for_scripts_and_gets_the_agent_of_a_fork(repo):
    names = ["scripted", "forking", "hooked", "tickets", "stray", "searcher"]
    lay_out(repo, names, "command:sh -c 'echo $ORK_TOOLS | grep -q Bash || echo done'")
    assert adopt(repo) == {"tickets", "stray"}
    lock = json.loads(repo.read("skills/forking/evals/holdout.lock.json"))
    assert (lock["context"], lock["tools"]) == (["agents/reviewer.md", "shared"], ["Write"])
    lacked = lacked_by_a_typo_fix(repo, names)
    assert lacked == {"tickets": ["mcp__desk__get"], "stray": ["the agent elsewhere"]}
    assert {each["score"] for each in repo.json("report") if each["version"]} == {10}


def test_a_missing_runner_does_not_hide_that_web_tools_need_leave(repo):
    lay_out(repo, ["searcher", "writer"], "command:no-such-program")
    missing, leave = repo.ork(*SEALING).stderr.splitlines()
    assert missing.startswith("warning: searcher, writer: ") and "was not found" in missing
    assert leave.startswith("warning: searcher: ")
    assert leave.endswith("`git config --add ork.allowedTools WebFetch,WebSearch`")


def test_one_skill_is_sealed_for_a_runner_that_only_promote_names(repo):
    add_skill(repo)
    repo.git("config", "--unset", "ork.runner")
    front = SHAPES["hooked"][0]
    repo.write(SKILL, f"---\ndescription: Works.\n{front}---\nRun scripts/fill.py.\n")
    repo.write(f"{PATH}/scripts/fill.py", "")
    repo.commit()
    assert repo.json("seal", "notes")["tools"] == ["Bash", "Write"]
    edit(repo, CASES, remark="Run scripts/fill.py.\n")
    assert repo.json("promote", "notes", "--runner", RUNNER)["lacked"] == []


def test_a_chat_model_gates_the_text_alone_without_a_waiver(repo, monkeypatch):
    names = ["plain", "scripted", "hooked"]
    lay_out(repo, names, "openai:m")
    assert "scripted needs Bash" in repo.ork(*SEALING, code=1).stdout  # with no key yet
    with OpenAIServer(lambda request: "done") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        assert adopt(repo) == {"scripted", "hooked"}
        lacked = lacked_by_a_typo_fix(repo, names)
    assert lacked == {"scripted": ["Bash for its scripts"], "hooked": ["Write", "hooks"]}


@needs_real_claude
@needs_bubblewrap
@pytest.mark.parametrize("has_bubblewrap", [True, False])
def test_claude_code_runs_every_shape(repo, monkeypatch, has_bubblewrap):
    lay_out(repo, SHAPES, "claude")
    if not has_bubblewrap:
        remove_bubblewrap(monkeypatch)
    with real_claude(lambda request: "done"):
        assert adopt(repo) == {"hooked", "tickets", "stray"}
        assert set(lacked_by_a_typo_fix(repo, SHAPES)) == {"hooked", "tickets", "stray"}
    assert ("Bash" in repo.git("config", "--get-all", "ork.allowedTools")) != has_bubblewrap
