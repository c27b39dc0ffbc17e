"""Workspaces, their checks and trigger cases, with the skill's own script as the agent."""

import json
import os
from pathlib import Path

import pytest
from pydantic import ValidationError

from gitork.backends.protocol import File, Reply, Task, ToolCall
from gitork.cases.checks import Check
from support.servers import OpenAIServer
from support.skills import HOLDOUT, PATH, SKILL, jsonl

TASK = Task("Go.", (File("kept.txt", b"old"), File("gone.txt", b"old")))
RUN = Reply(
    "Done.",
    "m",
    written=(File("out/a.md", b"\xef\xbb\xbf# Title\r\nBody"), File("app/[id].tsx", b"")),
    deleted=("gone.txt",),
    tool_calls=tuple(ToolCall.of(name, {"command": "git status"}) for name in ("Read", "Bash") * 2),
)


@pytest.mark.parametrize(
    ("kind", "passing", "failing"),
    [
        ("file_exists", {"path": "./out/a.md"}, {"path": "a.md"}),
        ("file_exists", {"value": "kept.txt"}, {"value": "gone.txt"}),
        ("file_exists", {"path": "**/kept.txt"}, {"path": "*.py"}),
        ("file_exists", {"path": "app/[id].tsx"}, {"path": "app/i.tsx"}),
        ("file_exists", {"path": "gone.txt", "exists": False}, {"path": "out/*", "exists": False}),
        ("file_contains", {"path": "*.md", "value": "e\nB"}, {"path": "none", "value": "Body"}),
        (
            "file_contains",
            {"path": "out/a.md", "value": "^# t", "regex": True, "ignore_case": True},
            {"path": "out/a.md", "value": "^# T"},
        ),
        ("tool_used", {"tool": "Bash", "min": 2}, {"tool": "Bash", "min": 3}),
        ("tool_used", {"value": "Write", "max": 0}, {"value": " bash", "max": 1}),
        (
            "tool_used",
            {"tool": "Bash", "input_match": "git s"},
            {"tool": "Bash", "input_match": "rm"},
        ),
        ("tool_order", {"before": "Read", "after": "Bash"}, {"before": "Bash", "after": "Read"}),
        ("tool_order", {"before": "Read", "after": "Bash"}, {"before": "Read", "after": "Write"}),
    ],
)
def test_each_check_can_pass_and_fail(kind, passing, failing):
    assert Check(type=kind, **passing).passes(TASK, RUN)
    assert not Check(type=kind, **failing).passes(TASK, RUN)


@pytest.mark.parametrize(
    "check",
    [
        {"type": "file_exists"},
        {"type": "file_exists", "path": "../a"},
        {"type": "file_exists", "path": "/a"},
        {"type": "file_contains", "path": "a"},
        {"type": "contains", "path": "a", "value": "b"},
        {"type": "tool_used", "tool": "Bash", "min": 0},
        {"type": "tool_used", "tool": "Bash", "min": 2, "max": 1},
        {"type": "tool_used", "tool": "Bash", "input_match": "("},
        {"type": "tool_order", "before": "Bash", "after": "Bash"},
        {"type": "command", "value": "sh -c 'open"},
        {"type": "command", "value": " "},
    ],
)
def test_a_check_that_could_not_work_is_refused(check):
    with pytest.raises(ValidationError):
        Check(**check)


def seal_agent(repo, case, *options, script="echo idle", count=2):
    repo.write(SKILL, "---\ndescription: For nothing.\n---\n")
    repo.write(f"{PATH}/run.sh", script)
    repo.write(f"{PATH}/evals/in.txt", "given")
    cases = (
        case if isinstance(case, list) else [{"prompt": f"ask {n}", **case} for n in range(count)]
    )
    repo.write(HOLDOUT, jsonl(cases))
    repo.git("config", "ork.runner", "command:sh $ORK_SKILL_DIR/run.sh")
    repo.commit()
    return repo.ork("seal", "notes", "--evidence", "margin", *options)


@pytest.mark.slow
def test_files_and_tool_calls_are_graded_from_the_cache_too_and_stay_out_of_the_ledger(repo):
    checks = [
        {"type": "file_contains", "path": "out.bin", "value": "given"},
        {"type": "file_exists", "path": "evals/in.txt", "exists": False},
        {"type": "tool_used", "tool": "WebFetch"},
        {"type": "contains", "value": "never"},
    ]
    case = {"checks": checks, "files": ["evals/in.txt"]}
    seal_agent(repo, case, "--tools", "WebFetch", script=': > "$ORK_TOOL_LOG"')
    work = """printf '\\377' | cat - evals/in.txt > out.bin; rm evals/in.txt
    echo '{"name": "'$ORK_TOOLS'", "input": "'$((6 * 7))'-word"}' > "$ORK_TOOL_LOG" """
    repo.write(f"{PATH}/run.sh", work)
    repo.write(".orkconfig", "[ork]\nallowedTools = WebFetch\n")  # a tracked file grants nothing
    assert "ork.allowedTools WebFetch" in repo.ork("promote", "notes", code=2).stderr
    repo.git("config", "ork.allowedTools", "Bash, WebFetch")
    assert repo.json("promote", "notes", "--max-calls", 3, "-j", 1, code=4)["usage"]["calls"] == 3
    won = repo.json("promote", "notes")
    assert (won["champion_score"], won["challenger_score"], won["usage"]["calls"]) == (0, 7.5, 2)
    ledger = repo.git("log", "-p", "refs/notes/ork")
    assert not any(text in ledger for text in ("42-word", "out.bin", "ask 0"))


@pytest.mark.slow
def test_a_runner_that_logs_no_calls_cannot_pass_for_one_that_made_none(repo):
    sealing = seal_agent(repo, {"checks": [{"type": "tool_used", "tool": "Bash", "max": 0}]})
    assert "--tools does not give: bash" in sealing.stderr
    repo.write(f"{PATH}/run.sh", "echo other")
    assert set(repo.json("promote", "notes", code=4)["failed"].values()) == {"unreadable reply"}


def test_a_chat_model_is_not_graded_on_files(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    seal_agent(repo, {"checks": [{"type": "file_exists", "path": "a"}]})
    repo.write(f"{PATH}/run.sh", "touch a")
    refused = repo.ork("promote", "notes", "--runner", "openai:m", "--dry-run", code=2)
    assert "can only chat" in refused.stderr


def test_only_whole_tools_can_be_sealed(sealed):
    assert "whole tools" in sealed.ork("seal", PATH, "--tools", "Bash(git:*)", code=2).stderr


def test_the_judge_sees_the_files(repo, tmp_path):
    seal_agent(repo, {"must": ["writes it"]})
    judge = repo.write(
        tmp_path / "judge.sh",
        """grep -q '"a.txt": "hi' && test -f a.txt && s=9
        echo '{"scores": {"quality": '${s-1}}}""",
    )
    repo.write(f"{PATH}/run.sh", "echo hi > a.txt; echo idle")
    verdict = repo.json("promote", "notes", "--judge", f"command:sh {judge}")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (1, 9)


@pytest.mark.slow
def test_unconfined_command_checks_need_the_users_leave_and_get_no_keys(repo, monkeypatch):
    repo.git("config", "ork.sandbox", "off")
    monkeypatch.setenv("SOME_API_KEY", "dummy")
    commands = ["./made.sh", "grep -q finished", "sh -c 'test -f made.sh || sleep 60'"]
    checks = [{"type": "command", "value": each, "timeout": 3} for each in commands]
    seal_agent(repo, {"checks": checks})
    made = """printf '#!/bin/sh\\ntest -z "$SOME_API_KEY"' > made.sh; chmod +x made.sh"""
    repo.write(f"{PATH}/run.sh", f"{made}; echo finished")
    assert "ork.allowCommandChecks" in repo.ork("promote", "notes", code=2).stderr
    repo.git("config", "ork.allowCommandChecks", "true")
    verdict = repo.json("promote", "notes")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)


def test_a_script_that_a_case_brings_can_be_its_check(repo):
    repo.write(f"{PATH}/evals/test.sh", "#!/bin/sh\ntest -f a")
    check = {"type": "command", "value": "evals/test.sh"}
    seal_agent(repo, {"checks": [check, {"type": "json"}], "files": ["evals/test.sh"]})
    repo.git("config", "ork.allowCommandChecks", "true")
    repo.write(f"{PATH}/run.sh", "touch a")
    assert repo.json("promote", "notes")["challenger_score"] == 5


@pytest.mark.slow
def test_a_missing_program_is_no_failed_check_and_a_changed_one_is_a_new_contest(repo):
    seal_agent(repo, {"checks": [{"type": "command", "value": "my-linter"}]})
    repo.git("config", "ork.allowCommandChecks", "true")
    repo.write(f"{PATH}/run.sh", "touch a")
    assert "'my-linter', which was not found" in repo.ork("promote", "notes", code=2).stderr
    linter = Path(os.environ["HOME"], "bin/my-linter")
    repo.git("config", "ork.sandboxPath", "~/bin")
    repo.write(linter, "#!/bin/sh\nfalse", 0o755)
    repo.ork("promote", "notes", code=1)
    repo.write(linter, "#!/bin/sh\ntest -f a", 0o755)
    won = repo.json("promote", "notes")
    assert (won["attempt"], won["usage"]["calls"]) == (2, 0)


TRIGGERS = [{"query": word, "should_trigger": word == "notes"} for word in ("notes", "weather")]
BY_WORD = """test "$ORK_TRIGGER" && grep -q "$(cat)" "$ORK_SKILL_FILE" && echo true || echo false"""


@pytest.mark.slow
def test_a_description_is_gated_by_its_triggers(repo):
    seal_agent(repo, TRIGGERS, script=BY_WORD)
    repo.write(SKILL, "---\ndescription: For notes and weather.\n---\n")
    assert repo.json("promote", "notes", code=1)["delta"] == 0
    repo.write(SKILL, "---\ndescription: For notes.\n---\n")
    scores = repo.json("promote", "notes")["per_dimension"]["trigger"]
    assert (scores["champion"], scores["challenger"]) == (5, 10)
    repo.ork("verify")


@pytest.mark.slow
@pytest.mark.parametrize("script", ["echo false; exit 1", "true", "echo no idea"])
def test_a_crash_is_never_a_correct_did_not_trigger(repo, script):
    seal_agent(repo, TRIGGERS[1:], script="echo true")
    repo.write(f"{PATH}/run.sh", script)
    verdict = repo.json("promote", "notes", code=None)
    crashed = script.endswith("exit 1")
    expected = ("rejected", 0) if crashed else ("inconclusive", None)
    assert (verdict["decision"], verdict["challenger_score"]) == expected


def test_a_chat_model_decides_by_the_description_alone(repo, monkeypatch):
    seal_agent(repo, TRIGGERS)
    repo.write(SKILL, "---\ndescription: Use when: taking notes\n---\nTHE BODY")

    def model(request):
        return json.dumps({"load": request.prompt.count("notes") == 3})  # name, description, prompt

    with OpenAIServer(model) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        assert repo.json("promote", "notes", "--runner", "openai:m")["challenger_score"] == 10
    assert not any("THE BODY" in request.text for request in server.requests)
