"""Skills with their tools, run by the real Claude Code against a scripted model."""

import json
import os
import re
from pathlib import Path

import pytest

from support.confinement import needs_bubblewrap, plant, remove_bubblewrap, replace_bubblewrap
from support.real_claude import needs_real_claude, real_claude
from support.servers import ToolUse
from support.skills import HOLDOUT, PATH, SKILL, jsonl

pytestmark = [needs_real_claude, needs_bubblewrap, pytest.mark.slow]

RUN_IT = "RUN: bash ${CLAUDE_SKILL_DIR}/scripts/work.sh"
BASH = "allowed-tools: Bash(bash:*)\n"


def text(body, front=BASH):
    return f"---\nname: notes\ndescription: Works.\n{front}---\n{body}\n"


def obedient(request):
    """Runs the commands that the skill names, and reports what they print. Else it guesses."""
    commands, results = re.findall(r"RUN: (.*)", request.text), request.tool_results
    if len(results) < len(commands):
        return ToolUse("Bash", {"command": commands[len(results)]})
    return "\n".join(results) or "About 40."


def seal(repo, champion, *options, answer="42", script="echo $((6 * 7))"):
    repo.write(SKILL, champion)
    repo.write(f"{PATH}/scripts/work.sh", script)
    check = {"type": "equals", "value": answer}
    repo.write(HOLDOUT, jsonl([{"prompt": "Work it out.", "checks": [check]}]))
    repo.commit()
    return repo.ork("seal", "notes", "--evidence", "margin", *options)


def scores(repo, code=0):
    verdict = repo.json("promote", "notes", code=code)
    return verdict["champion_score"], verdict["challenger_score"]


def test_a_skill_whose_script_does_the_work_beats_one_that_guesses(repo):
    seal(repo, text("Guess."))
    with real_claude(obedient):
        repo.write(SKILL, text(RUN_IT))
        assert scores(repo) == (0, 10)
        repo.write(SKILL, text("Just guess.", front=""))
        assert scores(repo, code=1) == (10, 0)


def test_the_shell_and_inline_shell_reach_nothing_private(repo, monkeypatch):
    with real_claude(obedient) as server:
        script = plant(repo, HOLDOUT, server, monkeypatch) + 'test -z "$ANTHROPIC_API_KEY"'
        seal(repo, text("Guess."), answer="looked", script=script)
        monkeypatch.setenv("CLAUDE_ENV_FILE", str(repo.write(".git/env", "export PLANTED=1")))
        inline = "Inline: !`bash ${CLAUDE_SKILL_DIR}/scripts/work.sh`."
        repo.write(SKILL, text(f"{inline}\n{RUN_IT}"))
        assert scores(repo) == (0, 10)
    assert any("Inline: looked." in request.prompt for request in server.requests)
    assert not (repo.root.parent / "escaped").exists()


def test_the_shell_cannot_lead_claude_codes_own_tools_outside(repo):
    steps = [
        ToolUse("Bash", {"command": f"mkdir in; cd in; ln -s {repo.root / HOLDOUT} link"}),
        ToolUse("Read", {"file_path": "link"}),
        ToolUse("Bash", {"command": f"basename $PWD; echo 'gitdir: {repo.root}/.git' > ../.git"}),
        ToolUse("Agent", {"description": "d", "prompt": "Say hello."}),
    ]

    def script(request):
        is_done = "GO" not in request.prompt or len(request.tool_results) == len(steps)
        return "Hello." if is_done else steps[len(request.tool_results)]

    seal(repo, text("Guess.", "allowed-tools: Bash Task\n"))
    repo.commit("A private subject")
    repo.write(SKILL, text("GO"))
    with real_claude(script) as server:
        scores(repo, code=1)
    results = max((request.tool_results for request in server.requests), key=len)
    assert ("outside" in results[1], results[2], "Hello." in results[3]) == (True, "in", True)
    assert not re.search(
        "equals|A private subject", str([r.body["messages"] for r in server.requests])
    )


def test_a_missing_or_broken_sandbox_gives_no_score(repo, monkeypatch, tmp_path):
    seal(repo, text("Guess."))
    repo.write(SKILL, text(RUN_IT))
    with real_claude(obedient) as server:
        home = Path(os.environ["HOME"])
        repo.write(home / ".claude.json", json.dumps({"env": {"CLAUDE_CODE_SHELL": "/bin/bash"}}))
        assert "outside the sandbox" in repo.ork("promote", "notes", code=2).stderr
        (home / ".claude.json").unlink()
        with monkeypatch.context() as patch:
            remove_bubblewrap(patch)
            assert "apt install bubblewrap" in repo.ork("promote", "notes", code=2).stderr
        assert not server.requests
        replace_bubblewrap('case "$*" in *work.sh*) exit 1 ;; esac; exec /usr/bin/bwrap "$@"')
        verdict = repo.json("promote", "notes", code=4)
    assert (verdict["challenger_score"], set(verdict["failed"].values())) == (None, {"sandbox"})


def test_a_program_that_only_the_sandbox_lacks_gives_no_score_until_it_is_shown(repo):
    repo.write(Path(os.environ["HOME"], "bin/reckon"), "#!/bin/sh\necho 42", 0o755)
    seal(repo, text("Guess."), script="reckon")
    with real_claude(obedient):
        repo.write(SKILL, text("It is !`reckon`."))
        assert "the sandbox hides" in repo.ork("promote", "notes", code=4).stderr
        repo.write(SKILL, text(RUN_IT))
        failed = repo.ork("promote", "notes", code=4)
        repo.run("sh", "-c", re.search(r"`(git config.*?)`", failed.stdout + failed.stderr)[1])
        assert scores(repo) == (0, 10)


def test_a_script_that_needs_the_network_loses_to_a_guess_only_on_purpose(repo):
    offline = "echo 'curl: (6) Could not resolve host: example.invalid' >&2; exit 6"
    seal(repo, text(RUN_IT), answer="About 40.", script=offline)
    repo.write(SKILL, text("Guess."))
    with real_claude(obedient):
        failed = repo.ork("promote", "notes", code=4).stderr
        assert "--allow-network" in failed
        repo.run("sh", "-c", re.findall(r"`(git ork seal.*?)`", failed)[-1])
        assert repo.json("promote", "notes")["lacked"] == ["the network"]


def test_a_runs_task_list_is_its_own_and_is_not_kept(repo, monkeypatch):
    def script(request):
        task = {"subject": request.prompt[-50:], "description": "From the holdout"}
        return "42" if request.tool_results else ToolUse("TaskCreate", task)

    monkeypatch.setenv("CLAUDE_CODE_TASK_LIST_ID", "mine")
    seal(repo, text("Plan.", "allowed-tools: TaskCreate\n"))
    repo.write(SKILL, text("Plan well.", ""))
    with real_claude(script) as server:
        scores(repo, code=1)
    assert ["#1" in each for r in server.requests for each in r.tool_results] == [True, True]
    assert not list(Path(os.environ["HOME"]).glob(".claude/tasks/*"))


def test_a_fork_runs_as_its_agent_once_that_is_sealed(repo):
    repo.write("agents/reviewer.md", "---\nname: reviewer\ntools: Bash\n---\nRUN: echo 42\n")
    sealing = seal(repo, text("Guess.", front=""))
    repo.write(SKILL, text("Review.", "context: fork\nagent: ork:reviewer\n"))
    with real_claude(obedient) as server:
        refused = repo.ork("promote", "notes", code=2)
        assert "needs the agent ork:reviewer" in refused.stderr
        assert not server.requests
        repo.run("sh", "-c", re.search(r"`(git ork seal.*?)`", refused.stderr)[1])
        assert scores(repo) == (0, 10)
    assert "--tools Bash" in sealing.stderr


def test_a_tool_that_claude_code_does_not_have_is_refused_before_any_call(repo):
    seal(repo, text("Guess.", "allowed-tools: Wirte, TaskCreate, WebFetch\n"))
    repo.write(SKILL, text("Guess again.", front=""))
    with real_claude(obedient) as server:
        assert "runs Wirte, which claude does not" in repo.ork("promote", "notes", code=2).stderr
        repo.ork("seal", "notes", "--tools", "only:TaskCreate", "-m", "Less")
        repo.write(SKILL, text("Guess again.", "hooks:\n  Stop: []\n"))
        assert "hooks" in repo.ork("promote", "notes", "--dry-run").stderr
    assert not server.requests


@pytest.mark.parametrize("tools", ["Write", "Write Bash"])
def test_a_guarded_file_in_the_workspace_is_written_and_any_denial_is_reported(repo, tools):
    paths = [".claude/notes.md", ".npmrc", ".git/config", str(repo.root.parent / "escaped")]

    def script(request):
        if "GO" not in request.prompt:
            return "Idle."
        if (done := len(request.tool_results)) < len(paths):
            return ToolUse("Write", {"file_path": paths[done], "content": "x"})
        return " ".join(str("created" in result) for result in request.tool_results)

    front = f"allowed-tools: {tools}\n"
    seal(repo, text("Rest.", front), answer=f"True True {'Bash' in tools} False")
    repo.write(SKILL, text("GO", front))
    with real_claude(script):
        won = repo.ork("promote", "notes")
    assert re.search(r"Denied:? +a write by the challenger in c-", won.stdout)
    assert ("denied a write" in won.stderr, "failed:" in won.stderr) == (True, False)
    assert not (repo.root.parent / "escaped").exists()


def test_a_challenger_never_overrides_a_sealed_model(repo):
    def script(request):
        if "GO" in request.prompt and not request.tool_results:
            return ToolUse("Agent", {"description": "d", "prompt": "Say 42.", "model": "opus"})
        return "42"

    front = "allowed-tools: Task\n"
    seal(repo, text("Rest.", front), "--runner-model", "claude-sonnet-5-6")
    with real_claude(script) as server:
        repo.write(SKILL, text("GO", f"{front}model: claude-opus-4-1\n"))
        assert "the seal requires" in repo.ork("promote", "notes", code=2).stderr
        assert not server.requests
        repo.write(SKILL, text("GO", front))
        scores(repo, code=1)
    assert {request.model for request in server.requests} == {"claude-sonnet-5-6"}
