import json

import pytest

from support.agent import PAGINATED, SKILL

FOLDER = "skills/api"
FEEDBACK = ".claude/feedback"


def lines(*values):
    return "".join(f"{json.dumps(value)}\n" for value in values)


def parts(account):
    return [account[fate] for fate in ("total", "imported", "already_there", "skipped", "failed")]


@pytest.fixture
def layout(agent, repo):
    numbers = ["1.10.0", "1.2.0", "1.0.0"]
    for number in numbers:
        repo.write(f"{FOLDER}/versions/{number}/SKILL.md", f"{SKILL}As of {number}.\n")
    entry = {"date": "2026-01-05", "successRate": 0.75, "uses": 8, "avgEdits": 2, "changelog": "Hm"}
    versions = [{"version": number, **entry} for number in ["0.9.0", *numbers]]
    repo.write(f"{FOLDER}/versions/manifest.json", json.dumps({"versions": versions}))
    verdict = {"decision": "rejected", "champion_score": 7.4, "delta": 0.1, "reason": "too small"}
    repo.write(f"{FOLDER}/evals/promotion-ledger.jsonl", lines(verdict, verdict))
    edit = {"skill_id": "ork:api", "patterns": ["add_pagination", "add_logging"]}
    repo.write(
        f"{FEEDBACK}/edit-patterns.jsonl",
        lines(*[edit] * 7, edit | {"skill_id": "gone"}) + json.dumps(edit, indent=2),
    )
    metrics = {"api": {"uses": 10, "successes": 9, "avgEdits": 1.5}}
    repo.write(f"{FEEDBACK}/metrics.json", json.dumps({"skills": metrics}))
    suggestions = [
        {"pattern": "add_logging", "status": "rejected"},
        {"pattern": "add_pagination", "status": "pending"},
    ]
    registry = {"skills": {"api": {"suggestions": suggestions}}}
    repo.write(f"{FEEDBACK}/evolution-registry.json", json.dumps(registry))
    repo.commit()
    return repo


@pytest.mark.slow
def test_everything_carries_over_and_no_file_changes(layout):
    before = layout.files(), layout.head()
    planned = layout.json("import", "--dry-run")
    assert layout.tags() == []
    accounts = layout.json("import")
    assert accounts == planned
    assert {kind: parts(account) for kind, account in accounts.items()} == {
        "versions": [4, 3, 0, 1, 0],
        "verdicts": [2, 2, 0, 0, 0],
        "suggestions": [2, 1, 0, 1, 0],
        "metrics": [1, 1, 0, 0, 0],
        "edits": [9, 8, 0, 1, 0],
    }
    assert (layout.files(), layout.head()) == before
    highest, middle, lowest = layout.json("history", "api")
    assert [each["version"] for each in (highest, middle, lowest)] == ["1.10.0", "1.2.0", "1.0.0"]
    assert (highest["replaces"], middle["replaces"]) == (middle["id"], lowest["id"])
    assert layout.git("show", f"skill/api/v1.2.0:{FOLDER}/SKILL.md").endswith("As of 1.2.0.")
    assert all(record["imported"] for record in layout.json("log"))
    assert layout.json("history", "api")[0]["success_rate"] == 0.75
    (health,) = layout.json("report")  # and no snapshot is taken for a skill
    assert (health["uses"], health["success_rate"], health["average_edits"]) == (10, 0.9, 1.5)
    assert health["suggestions"] == ["add_pagination"]
    layout.ork("verify")


def test_a_namesakes_snapshots_are_accounted_for(layout):
    layout.write("plugins/api/SKILL.md", SKILL)
    layout.write("plugins/api/versions/2.0.0/SKILL.md", SKILL)
    skipped = layout.json("import")["versions"]["why_skipped"]
    assert "plugins/api/versions: the name belongs to skills/api" in skipped


@pytest.mark.slow
def test_a_second_run_adds_only_what_is_new(layout, agent):
    layout.ork("import")
    ledger = layout.git("rev-parse", "notes/ork")
    agent.uses(2, PAGINATED)
    assert {account["imported"] for account in layout.json("import").values()} == {0}
    assert layout.git("rev-parse", "notes/ork") == ledger
    assert (agent.figures().uses, agent.analysis().patterns[0].count) == (12, 10)
    path = f"{FOLDER}/evals/promotion-ledger.jsonl"
    layout.write(path, layout.read(path) + lines({"decision": "promoted"}))
    assert parts(layout.json("import")["verdicts"]) == [3, 1, 2, 0, 0]


@pytest.mark.slow
def test_a_trimmed_log_takes_nothing_away(layout, agent):
    layout.ork("import")
    layout.write(f"{FEEDBACK}/edit-patterns.jsonl", lines({"skill_id": "api", "patterns": ["x"]}))
    layout.ork("import")
    assert [pattern.count for pattern in agent.analysis().patterns] == [8, 8, 1]


def test_a_snapshot_folder_with_a_leading_v_keeps_its_figures(layout):
    layout.git("mv", f"{FOLDER}/versions/1.10.0", f"{FOLDER}/versions/v1.10.0")
    assert parts(layout.json("import")["versions"]) == [4, 3, 0, 1, 0]
    assert layout.json("history", "api")[0]["success_rate"] == 0.75


@pytest.mark.slow
def test_imported_verdicts_are_no_tries_and_no_evidence(layout):
    case = {"prompt": "Go", "checks": [{"type": "contains", "value": "Better"}]}
    layout.write(f"{FOLDER}/evals/holdout.jsonl", lines(*({"id": n, **case} for n in range(8))))
    seal = layout.json("seal", "api")
    same_cases = {"holdout_hash": seal["holdout_hash"], "holdout_n": 8, "runs_per_case": 1}
    claims = {"promoted_to_version": "9.0.0", "version": "9.0.0", "seal": seal["seal"]}
    layout.write(
        f"{FOLDER}/evals/promotion-ledger.jsonl",
        lines(
            {"decision": "promoted", **same_cases, **claims}, {"decision": "rejected", **same_cases}
        ),
    )
    layout.write(f"{FOLDER}/versions/1.0.0/SKILL.md", "Not what was sealed as 1.0.0.")
    assert "has a v1.0.0 already" in layout.ork("import", code=1).stdout
    assert layout.json("list")[0]["version"] == seal["version"]
    layout.write(f"{FOLDER}/SKILL.md", SKILL + "Better.\n")
    verdict = layout.json("promote", "api", "--runner", "command:cat $ORK_SKILL_DIR/SKILL.md")
    assert (verdict["attempt"], verdict["replay_of"], verdict["version"]) == (1, None, "1.11.0")
    layout.ork("verify")


def test_broken_inputs_are_named_and_the_rest_goes_on(layout):
    layout.write(f"{FEEDBACK}/metrics.json", '{"skills": {"api": {"uses": "many"}}}')
    layout.write(f"{FOLDER}/versions/manifest.json", "{")
    path = f"{FEEDBACK}/edit-patterns.jsonl"
    layout.write(path, '\ufeff{"skill_id": "api"}\r\n{"cut\r\n\r\n' + layout.read(path))
    accounts = layout.json("import", code=1)
    assert [fault.split(": ")[0] for fault in accounts["edits"]["faults"]] == [
        f"{path}:1",
        f"{path}:2",
    ]
    assert parts(accounts["edits"]) == [11, 8, 0, 1, 2]
    assert parts(accounts["metrics"]) == [1, 0, 0, 0, 1]
    assert parts(accounts["versions"]) == [4, 0, 0, 3, 1]
    assert layout.tags() == []
