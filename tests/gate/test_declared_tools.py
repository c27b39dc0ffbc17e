"""The tools that a skill declares, and the sandbox, with the skill's own script as the runner."""

import json
import os
import re
from pathlib import Path

import pytest

from support.confinement import needs_bubblewrap, plant, remove_bubblewrap, replace_bubblewrap
from support.servers import OpenAIServer
from support.skills import HOLDOUT, LOCK, PATH, SKILL, jsonl

pytestmark = pytest.mark.slow

RUN = f"{PATH}/run.sh"
SAYS_DONE = {"type": "contains", "value": "done"}


def declare(repo, tools, body=""):
    repo.write(SKILL, f"---\ndescription: Works.\nallowed-tools: {tools}\n---\n{body}")


def add(repo, tools="", checks=(SAYS_DONE,)):
    declare(repo, tools)
    repo.write(RUN, "echo idle")
    repo.write(HOLDOUT, jsonl([{"prompt": "Work.", "checks": list(checks)}]))
    repo.git("config", "ork.runner", "command:bash $ORK_SKILL_DIR/run.sh")
    repo.commit()


def seal(repo, *options):
    return repo.json("seal", "notes", "--evidence", "margin", *options)


def refusal(repo, *options):
    return repo.ork("promote", "notes", *options, code=2).stderr


def paste(repo, message, which=0):
    repo.run("sh", "-c", re.findall(r"`(git .*?)`", message)[which])


def test_a_first_seal_takes_the_committed_tools_and_a_challenger_never_widens_them(repo):
    add(repo, "Read, Write(out/**)")
    declare(repo, "Write, Edit, WebFetch")
    repo.ork("seal", "--all", "--evidence", "margin")
    assert json.loads(repo.read(LOCK))["tools"] == ["Write"]
    repo.write(RUN, 'test "$ORK_TOOLS" = Edit,WebFetch,Write && echo done')
    message = refusal(repo)
    assert "the challenger needs Edit, WebFetch, which the seal" in message
    paste(repo, message)
    message = refusal(repo)
    assert "runs WebFetch, which you have not allowed" in message
    paste(repo, message)
    verdict = repo.json("promote", "notes")
    assert (verdict["challenger_score"], verdict["lacked"]) == (10, [])


def test_runs_do_without_only_on_purpose_and_then_the_verdict_says_so(repo):
    add(repo, "Bash, Write, mcp__db__query")
    assert "needs mcp__db__query" in repo.ork("seal", "notes", code=2).stderr
    insisting = repo.ork("seal", "notes", "--evidence", "margin", "--tools", "declared")
    assert "can start yet: the skill needs mcp__db__query" in insisting.stderr
    assert seal(repo, "--tools", "Write", "-m", "Less")["tools"] == ["Write"]
    repo.write(RUN, "echo done")
    paste(repo, refusal(repo), which=-1)
    assert (
        "lack what the skill declares: Bash, mcp__db__query"
        in repo.ork("promote", "notes", "--dry-run").stderr
    )
    assert seal(repo, "--tools", "none", "-m", "Text alone")["tools"] == []
    assert seal(repo, "--margin", "1", "-m", "Keeps that")["tools"] == []
    assert "gives_declared" not in repo.read(LOCK)  # as in a seal from before that key
    declare(repo, "Write", body="Status: !`git status`")
    won = repo.ork("promote", "notes").stdout
    assert re.search(r"Lacked:? +Bash, Write, inline shell, mcp__db__query", won)
    assert seal(repo, "--tools", "declared", "-m", "All of it")["tools"] == ["Bash", "Write"]


def test_a_chat_model_gets_a_skill_with_tools_only_as_text_on_purpose(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    add(repo, "Bash")
    seal(repo)
    repo.write(RUN, "echo done")
    paste(repo, refusal(repo, "--runner", "openai:m", "--dry-run"))
    assert "lack" in repo.ork("promote", "notes", "--runner", "openai:m", "--dry-run").stderr


def test_hooks_and_scripts_are_done_without_only_on_purpose(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    chatting = ("--runner", "openai:m", "--dry-run")
    repo.write(f"{PATH}/scripts/count.py", "")
    add(repo)
    seal(repo)
    declare(repo, "Read", body="Run scripts/count.py.")
    assert "lack" not in repo.ork("promote", "notes", "--dry-run").stderr  # up to the command
    assert "needs Bash for its scripts, which the seal" in refusal(repo, *chatting)
    declare(repo, "Read\nhooks:\n  Stop: [x]")
    message = refusal(repo, *chatting)
    assert ("needs hooks" in message, "runner claude" in message) == (True, False)
    paste(repo, message)
    assert "lack what the skill declares: hooks" in repo.ork("promote", "notes", *chatting).stderr


def test_a_tool_that_needs_leave_can_be_done_without_and_calibrating_says_so(repo):
    add(repo, "Task, WebFetch")
    seal(repo, "--tools", "Task,WebFetch")
    repo.write(RUN, "echo done")
    paste(repo, refusal(repo), which=-1)
    for which in ("notes", "--all"):
        checked = repo.ork("cases", "check", which, "--calibrate", "--yes")
        assert "lack what the skill declares: WebFetch\n" in checked.stderr


@needs_bubblewrap
def test_trigger_cases_need_no_tools_and_a_confined_runner_reads_their_rivals(repo):
    add(repo, "WebFetch, mcp__db__query")
    repo.write(HOLDOUT, jsonl([{"prompt": "Work.", "should_trigger": True}]))
    repo.write(RUN, "echo false")
    repo.commit()
    seal(repo)
    repo.write(RUN, 'test -s "$ORK_RIVALS" && echo true || echo false')
    repo.git("config", "ork.sandbox", "required")
    verdict = repo.json("promote", "notes")
    assert (verdict["challenger_score"], verdict["lacked"]) == (10, [])


def test_a_skill_without_a_seal_is_compared_with_the_declared_tools_that_it_may_have(repo):
    add(repo, "Write, WebFetch")
    repo.write(
        f"{PATH}/evals/evals.json",
        json.dumps({"evals": [{"prompt": "Go.", "checks": [SAYS_DONE]}]}),
    )
    repo.write(RUN, 'test "$ORK_TOOLS" = Write && echo done')
    compared = repo.ork("compare", "notes")
    assert "lack what the skill declares: WebFetch" in compared.stderr
    assert "+10" in compared.stdout


@needs_bubblewrap
def test_a_command_check_and_a_confined_runner_reach_nothing_private(repo, monkeypatch):
    with OpenAIServer(str) as server:
        looking = plant(repo, HOLDOUT, server, monkeypatch)
        check = {"type": "command", "value": """sh -c 'test "$(bash look.sh)" = looked'"""}
        logged = {"type": "tool_used", "tool": "Bash"}
        add(repo, "Bash", [check, logged, {"type": "equals", "value": "looked"}])
        repo.write(RUN, 'touch "$ORK_TOOL_LOG"')
        repo.commit()
        seal(repo)
        repo.write(f"{PATH}/look.sh", looking)
        log = """echo '{"name": "Bash"}' > "$ORK_TOOL_LOG" """
        repo.write(RUN, f"cp $ORK_SKILL_DIR/look.sh .; bash look.sh; {log}")
        assert "ork.allowedTools Bash" in refusal(repo)
        repo.git("config", "ork.sandbox", "required")
        verdict = repo.json("promote", "notes")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
    assert not (repo.root.parent / "escaped").exists()


@needs_bubblewrap
def test_a_confined_runner_sees_the_files_that_it_names_and_none_that_they_link_to(repo):
    add(repo)
    seal(repo)
    runner = repo.write("tools/run.sh", '#!/bin/sh\nbash "$ORK_SKILL_DIR/run.sh"', 0o755)
    repo.write(RUN, f"ls {repo.root} {runner.parent} | grep -q skills || echo done")
    repo.git("config", "ork.sandbox", "required")
    (repo.root / "link").symlink_to(Path(os.environ["HOME"], ".gitconfig"))
    assert "which leads to" in refusal(repo, "--runner", "command:cat link")
    verdict = repo.json("promote", "notes", "--runner", "command:../tools/run.sh", cwd="skills")
    assert verdict["challenger_score"] == 10


def test_without_a_sandbox_checks_need_leave_and_required_takes_none(repo, monkeypatch):
    add(repo, checks=[{"type": "command", "value": "grep -q done"}])
    seal(repo)
    repo.write(RUN, "echo done")
    remove_bubblewrap(monkeypatch)
    assert "problem  sandbox: bubblewrap is not installed" in repo.ork("doctor", code=1).stdout
    message = refusal(repo)
    assert "apt install bubblewrap" in message
    paste(repo, message)
    repo.git("config", "ork.sandbox", "required")
    assert "ork.sandbox is required, and bubblewrap is not installed" in refusal(repo)
    repo.git("config", "ork.sandbox", "requierd")
    assert "auto, required or off" in refusal(repo)
    repo.git("config", "--unset", "ork.sandbox")
    assert "command checks run without a sandbox" in repo.ork("promote", "notes").stderr


@needs_bubblewrap
def test_a_sandbox_that_breaks_later_fails_no_check(repo):
    add(repo, checks=[{"type": "command", "value": "grep -q done"}])
    seal(repo)
    repo.write(RUN, "echo done")
    replace_bubblewrap('case "$*" in *grep*) exit 1 ;; esac; exec /usr/bin/bwrap "$@"')
    verdict = repo.json("promote", "notes", code=4)
    assert (verdict["champion_score"], set(verdict["failed"].values())) == (None, {"sandbox"})


@needs_bubblewrap
def test_the_network_needs_both_the_seal_and_the_user(repo):
    with OpenAIServer(str) as server:
        connect = f"bash -c 'grep -q done && exec 5<>/dev/tcp/127.0.0.1/{server.server_port}'"
        add(repo, checks=[{"type": "command", "value": connect}])
        seal(repo)
        repo.write(RUN, "echo done")
        repo.git("config", "ork.allowNetwork", "true")
        assert repo.json("promote", "notes", code=1)["challenger_score"] == 0
        repo.git("config", "--unset", "ork.allowNetwork")
        seal(repo, "--allow-network", "-m", "It fetches")
        repo.write(".orkconfig", "[ork]\nallowNetwork = true\nsandbox = off\n")
        paste(repo, refusal(repo))
        assert repo.json("promote", "notes")["challenger_score"] == 10


@needs_bubblewrap
def test_a_confined_runner_that_needs_the_network_gets_no_score(repo):
    add(repo)
    repo.write(RUN, "echo 'Could not resolve host: example.invalid' >&2; exit 6")
    repo.commit()
    seal(repo)
    repo.write(RUN, "echo done")
    repo.git("config", "ork.sandbox", "required")
    assert set(repo.json("promote", "notes", code=4)["failed"].values()) == {"sandbox"}


@needs_bubblewrap
def test_a_confined_runner_reaches_its_mock_tools(repo):
    pytest.importorskip("mcp")
    add(repo, "mcp__db")
    repo.write(f"{PATH}/evals/holdout.mocks.json", json.dumps({"mcp__db__query": "done"}))
    seal(repo)
    repo.write(f"{PATH}/client.py", CLIENT)
    repo.write(RUN, "python3 $ORK_SKILL_DIR/client.py")
    repo.git("config", "ork.sandbox", "required")
    assert repo.json("promote", "notes")["challenger_score"] == 10


CLIENT = """
import json, os, subprocess
server = json.load(open(os.environ["ORK_MCP_CONFIG"]))["mcpServers"]["db"]
relay = subprocess.Popen([server["command"], *server["args"]], stdin=-1, stdout=-1, text=True)
hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
for number, method, params in [
    (1, "initialize", {**hello, "clientInfo": {"name": "test", "version": "1"}}),
    (2, "tools/call", {"name": "query", "arguments": {}}),
]:
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
    print(json.dumps(request), file=relay.stdin, flush=True)
    print(relay.stdout.readline())
"""
