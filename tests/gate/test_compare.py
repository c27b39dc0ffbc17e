import json
from pathlib import Path

import pytest

import gitork
from support.practice import PRACTICE, practice_cases, write_practice
from support.real_claude import needs_real_claude, real_claude
from support.servers import Grade, OpenAIServer
from support.skills import PATH, before_each_run, calls_made, edit, seal_new, skill_text, win


def compare(repo, *sides, **options):
    return gitork.compare("notes", *sides, repo=repo.root, **options)


@pytest.mark.slow
def test_it_runs_the_practice_cases_and_changes_nothing(practised, isolated_environment):
    edit(practised, [1, 2, 3, 4])
    before = practised.git("for-each-ref"), practised.files()
    found = practised.json("compare", "notes")
    assert (found["a"], found["b"]) == ("v1.0.0", "work tree")
    assert (found["a_score"], found["b_score"], found["finding"]) == (2.5, 5, "unclear")
    assert [case["gain"] for case in found["cases"]] == [-10, 0, 10, 10, 10, 0, 0, 0]
    lost = found["cases"][0]["b"][0]
    assert "fact-4." in lost["output"]
    assert lost["failed_checks"] == ["contains fact-0."]
    assert "-fact-0.\n" in found["patch"]
    assert (practised.git("for-each-ref"), practised.files()) == before
    assert "ask" not in Path(isolated_environment, "calls").read_text()
    assert win(practised)["attempt"] == 1


@pytest.mark.slow
def test_any_two_sides(practised, tmp_path):
    win(practised, 6)
    (draft := tmp_path / "draft.md").write_text(skill_text(4))
    for a, b, scores in [
        ("1.0.0", "v1.1.0", (2.5, 7.5)),
        ("HEAD", "HEAD~1", (7.5, 2.5)),
        ("none", None, (0, 7.5)),
        ("worktree", "none", (7.5, 0)),
        ("champion", str(draft), (7.5, 5)),
    ]:
        found = compare(practised, a, b)
        assert (found.a_score, found.b_score) == scores
    assert compare(practised, "none").finding == "better"
    assert compare(practised, "worktree", "none").finding == "worse"


def test_a_skill_needs_no_seal(bare):
    write_practice(bare, practice_cases())
    with pytest.raises(gitork.OrkError, match="does not differ from HEAD"):
        compare(bare)
    edit(bare, 8)
    assert compare(bare).delta == 7.5


def test_a_content_that_meets_itself_shares_no_run(practised):
    assert compare(practised, "1.0.0", "1.0.0").finding == "same"
    assert calls_made() == 16


def test_only_what_changed_is_run_again(practised):
    cases = practice_cases()
    cases[1]["files"] = ["evals/in.txt"]
    practised.write(f"{PATH}/evals/in.txt", "one")
    write_practice(practised, cases)
    assert compare(practised, "none").usage.calls == 16
    assert compare(practised, "none").usage.calls == 0
    cases[0]["prompt"] = "reworded"
    write_practice(practised, cases)
    practised.write(f"{PATH}/evals/in.txt", "two")
    assert compare(practised, "none").usage.calls == 4
    assert compare(practised, "none", runs=2, cases=["p3"]).usage.calls == 2


def test_a_committed_change_to_a_context_file_is_part_of_the_edit(repo, monkeypatch):
    repo.write("skills/shared/facts.md", "nothing yet")
    write_practice(repo, practice_cases(4))
    seal_new(repo, options=["--context", "skills/shared"])
    before_each_run(monkeypatch, 'cat "$ORK_SKILL_DIR/../shared/facts.md"')
    edit(repo, 3)
    assert compare(repo).a_score == 5
    assert compare(repo).usage.calls == 0

    repo.write("skills/shared/facts.md", "fact-3.")
    repo.git("commit", "-m", "Share a fact", "skills/shared")

    found = compare(repo)
    assert (found.a_score, found.b_score, found.usage.cached) == (5, 10, 4)


@pytest.mark.slow
def test_a_failed_case_leaves_no_mean(practised, monkeypatch):
    before_each_run(monkeypatch, '[ "$prompt" != "try 3" ] || exit 1')
    found = practised.json("compare", "notes", "none", code=4)
    assert (found["finding"], found["delta"], found["b_score"]) == ("incomplete", None, None)
    assert [case["id"] for case in found["cases"] if case["gain"] is None] == ["p3"]
    before_each_run(monkeypatch, "")
    assert compare(practised, "none").usage.calls == 2


def test_cases_that_cannot_be_graded_are_counted(practised):
    practised.write(PRACTICE, json.dumps([*practice_cases(2), {"prompt": "x"}]))
    done = practised.ork("compare", "notes", "none", "--transcripts")
    assert "total 3 = graded 2 + failed 0 + skipped 1" in done.stdout
    assert "  | fact-1." in done.stdout
    assert "evals.json:1: this case has nothing to grade by" in done.stderr


def test_it_never_falls_back_on_the_holdout(sealed):
    assert "cases import" in sealed.ork("compare", "notes", "none", code=2).stderr
    assert calls_made() == 0


def test_the_rubric_counts_and_the_judges_reasons_are_kept(practised, monkeypatch):
    write_practice(practised, [{"prompt": "Greet", "must": "is kind"}])
    with OpenAIServer(lambda request: Grade(6) if request.is_grading else "Hi.") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        (run,) = compare(practised, "none", runner="openai:m").cases[0].b
        assert (run.output, run.reasoning, run.scores) == ("Hi.", "Scripted.", {"quality": 6})
        practised.write(f"{PATH}/evals/rubric.json", '{"dimensions": [{"name": "tone"}]}')
        server.script = lambda request: Grade(6, met=[True]) if request.is_grading else "Hi."
        (run,) = compare(practised, "none", runner="openai:m").cases[0].b
        assert (run.scores, run.why) == ({"tone": 6, "must": 10}, ["Scripted True."])


@needs_real_claude
def test_claude_code_runs_the_side_with_no_skill(practised):
    with real_claude(lambda request: request.prompt):
        found = compare(practised, "none", runner="claude", cases=["p0"])
    assert (found.a_score, found.b_score) == (0, 10)
    assert "try 0" in found.cases[0].a[0].output


def test_transcripts_hold_the_files_and_name_a_failed_command(practised, monkeypatch):
    checks = [{"type": "file_exists", "path": "out.txt"}, {"type": "command", "value": "false"}]
    write_practice(practised, [{"prompt": "Write", "checks": checks}])
    before_each_run(monkeypatch, "echo '<b>' > out.txt")
    practised.git("config", "ork.sandbox", "off")
    with pytest.raises(gitork.OrkError, match="command checks"):
        compare(practised, "none")
    practised.git("config", "ork.allowCommandChecks", "true")
    (run,) = compare(practised, "none").cases[0].b
    assert (run.score, run.files, run.failed_checks) == (5, {"out.txt": "<b>\n"}, ["command false"])
    assert "&lt;b&gt;" in practised.ork("compare", "notes", "none", "--html", "-").stdout


def test_a_trigger_case_shows_what_happened(practised, monkeypatch):
    write_practice(practised, [{"query": "Take a note", "should_trigger": True}])
    with OpenAIServer(lambda request: json.dumps({"load": "Knows" in request.text})) as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        (case,) = compare(practised, "none", runner="openai:m").cases
    assert (case.a[0].triggered, case.b[0].triggered, case.gain) == (False, True, 10)


def test_a_single_file_from_import_to_calibration(repo):
    repo.write("agents/notes.md", skill_text(2))
    repo.git("config", "ork.runner", "command:cat $ORK_SKILL_FILE")
    repo.commit()
    repo.ork("cases", "import", "notes", repo.write("in.json", json.dumps(practice_cases())))
    repo.write("agents/notes.md", skill_text(8))
    assert compare(repo, "none").delta == 10
    assert repo.json("cases", "check", "notes", "--calibrate")["calibration"]["has_room"]


@pytest.mark.parametrize(
    "command", [["compare", "notes", "none"], ["cases", "check", "notes", "--calibrate"]]
)
def test_the_cost_is_estimated_and_capped(practised, monkeypatch, command):
    practised.git("config", "ork.m.price", "10000/0")  # a dollar a call
    with OpenAIServer(lambda request: "Hi.") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        done = practised.ork(*command, "--runner", "openai:m", "--max-cost", "3.5", code=4)
    assert "Estimated cost: $" in done.stderr
    assert len(server.requests) == 3


@pytest.mark.parametrize(("facts", "spread"), [(5, "14.33"), (8, "4.28")])
def test_gains_that_are_all_alike_claim_no_certainty(practised, facts, spread):
    edit(practised, facts)
    only = [word for n in range(2, facts) for word in ("--case", f"p{n}")]
    printed = practised.ork("compare", "notes", *only).stdout
    assert f"+10.00 ± {spread} (95%), p = " in printed


def test_a_practice_case_cannot_attach_the_holdout(practised):
    write_practice(practised, [practice_cases()[0] | {"files": ["evals/holdout.jsonl"]}])
    assert "cannot be a case's file" in practised.ork("compare", "notes", "none", code=2).stderr
    assert calls_made() == 0


def test_checks_on_files_that_no_tool_can_write_are_warned_of(practised):
    write_practice(practised, [{"prompt": "a", "checks": [{"type": "file_exists", "path": "b"}]}])
    assert "can write no file" in practised.ork("compare", "notes", "none", "--dry-run").stderr
