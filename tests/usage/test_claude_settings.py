import json

import pytest

from support.hooks import without_gitork
from support.real_claude import needs_real_claude, real_claude

FILE = ".claude/settings.json"
COMMAND = "command -v git-ork >/dev/null && git ork hook || cat >/dev/null"
THEIRS = {
    "permissions": {"allow": ["Bash(make:*)"]},
    "language": "日本語",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}


def test_other_settings_survive_init_and_undo_to_the_byte(agent, repo):
    text = (json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n").replace("\n", "\r\n")
    repo.write(FILE, text)
    repo.ork("init", "--claude")
    once = repo.read(FILE)
    stop = json.loads(once)["hooks"]["Stop"]
    assert [group["hooks"][0]["command"] for group in stop] == ["say done", COMMAND]
    repo.ork("init", "--claude")
    assert repo.read(FILE) == once
    repo.ork("init", "--undo")
    assert repo.read(FILE) == text


def test_plain_init_only_offers_and_undo_leaves_no_file(agent, repo):
    assert "--claude" in repo.ork("init").stderr
    assert repo.status() == []
    repo.ork("init", "--claude")
    assert "--claude" not in repo.ork("init").stderr
    repo.ork("init", "--undo")
    assert repo.status() == []


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": "x"}}'])
def test_a_broken_file_is_named_and_left_alone(agent, repo, text):
    repo.write(FILE, text)
    repo.ork("init")
    assert FILE in repo.ork("init", "--claude", code=2).stderr
    assert repo.read(FILE) == text


def commands(repo):
    events = json.loads(repo.read(FILE))["hooks"].values()
    return {hook["command"] for groups in events for group in groups for hook in group["hooks"]}


def test_without_gitork_a_hook_takes_its_input_and_says_nothing(agent, repo, monkeypatch):
    repo.ork("init", "--claude")
    without_gitork(monkeypatch)
    for command in commands(repo):
        writer = f"{{ yes evals | head -c 1000000 || echo broken pipe >&2; }} | {{ {command}; }}"
        done = repo.run("sh", "-c", writer)
        assert (done.stdout, done.stderr) == ("", "")


def test_with_gitork_a_hook_answers(sealed):
    sealed.ork("init", "--claude")
    assert COMMAND in commands(sealed)
    read = {"file_path": str(sealed.root / "skills/notes/evals/holdout.jsonl")}
    event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": read}
    answer = json.loads(sealed.run("sh", "-c", COMMAND, input=json.dumps(event)).stdout)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_init_updates_the_hooks_of_0_1_0_and_keeps_what_the_user_made_of_them(agent, repo):
    hook = {"type": "command", "command": "git ork hook", "timeout": 30}
    text = json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}, indent=2) + "\n"
    repo.write(FILE, text)
    assert "fail for teammates without gitork" in repo.ork("doctor", code=1).stdout
    assert repo.json("init")[-1]["updated"]
    assert repo.read(FILE) == text.replace("git ork hook", COMMAND)
    repo.ork("doctor")
    repo.write(FILE, text)
    repo.ork("init", "--undo")
    assert repo.status() == []


def test_init_adds_the_shell_to_a_guard_that_lacks_it(agent, repo):
    repo.ork("init", "--claude")
    whole = repo.read(FILE)
    settings = json.loads(whole)
    del settings["hooks"]["PreToolUse"][1]
    repo.write(FILE, json.dumps(settings, indent=2))
    assert "let shell commands read holdouts" in repo.ork("doctor", code=1).stdout
    repo.ork("init")
    assert repo.read(FILE) == whole


@needs_real_claude
def test_real_claude_reports_no_failed_hook_to_a_teammate_without_gitork(agent, repo, monkeypatch):
    repo.ork("init", "--claude")
    without_gitork(monkeypatch)
    options = ("--output-format=stream-json", "--verbose", "--include-hook-events")
    with real_claude(lambda request: "Done."):
        lines = repo.run("claude", "-p", *options, input="Hello " * 20_000).stdout.splitlines()
    ends = [each for each in map(json.loads, lines) if each.get("subtype") == "hook_response"]
    assert {(each["outcome"], each["output"]) for each in ends} == {("success", "")}
