import json

import pytest


@pytest.fixture
def ruling(agent, repo):
    repo.write("skills/api/evals/holdout.jsonl", "{}")
    files = {"evals/files/a.diff": "", "evals/rubric.json": ""}
    lock = {"files": files, "rubric_file": "evals/rubric.json"}
    repo.write("skills/api/evals/holdout.lock.json", json.dumps(lock))
    (repo.root / "link").symlink_to("skills/api/evals/holdout.jsonl")

    def ruling(tool, **arguments):
        reply = agent.send("PreToolUse", tool_name=tool, tool_input=arguments)
        return reply and reply["hookSpecificOutput"]

    return ruling


@pytest.mark.parametrize(
    ("tool", "path"),
    [
        ("Read", "skills/api/evals/holdout.jsonl"),
        ("Read", "skills/api/evals/../evals/Holdout.jsonl"),
        ("Read", "link"),
        ("Read", "skills/new/evals/holdout.mocks.json"),
        ("Read", "skills/api/evals/files/a.diff"),
        ("Write", "skills/new/evals/holdout.jsonl"),
        ("Edit", "skills/api/evals/holdout.lock.json"),
        ("Write", "skills/api/evals/champion.json"),
    ],
)
def test_denied(ruling, tool, path):
    assert ruling(tool, file_path=path)["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "path", ["SKILL.md", "evals/evals.json", "evals/rubric.json", "evals/champion.json"]
)
def test_other_files_are_left_to_the_users_own_rules(ruling, path):
    assert ruling("Read", file_path=f"skills/api/{path}") is None


def test_a_search_is_narrowed_and_not_approved(ruling):
    assert ruling("Grep", pattern="x", path="link")["permissionDecision"] == "deny"
    assert ruling("Grep", pattern="x", glob="*.jsonl") == {
        "hookEventName": "PreToolUse",
        "updatedInput": {
            "pattern": "x",
            "glob": "*.jsonl !holdout.jsonl !holdout.mocks.json !**/evals/files/**",
        },
    }
