import json
import os
import signal
import sys
from pathlib import Path

import pytest

from gitork.protocols.forms import template
from gitork.protocols.handoffs.batches import sounds_like_a_batch
from gitork.protocols.handoffs.checking import brief_findings, known_templates, report_findings
from gitork.protocols.handoffs.inspection import names_an_inspection
from gitork.protocols.handoffs.papers import BRIEF_FIELDS, Paper
from support.handoffs import BRIEF, REPORT, report_text
from support.skills import wait_until

MISSING, UNFILLED = ["no_done_criteria"], ["unfilled_done_criteria"]
COUNT = "total 10 = succeeded 8 + failed 1 + excluded 1 + unrecognized 0"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (BRIEF, []),
        ("直して。\n\n## 完了条件(必須)\n### 自動\n- テストが通る\n", []),
        ("直して。\n【成功条件】テストが通る", []),
        ("直して。完了条件はテストが通ること。", []),
        ("Fix it.\n**Done criteria:** tests pass", []),
        ("Fix it.\n\nDONE_CRITERIA\n---\n```\n# run this\nmake test\n```\n", []),
        ("## DONE_CRITERIA: tests pass\n## OUTPUT\n", []),
        ("## OBJECTIVE\nx\n## DONE_CRITERIA\n- Output: a.csv exists\n", []),
        ("Fix the bug.", MISSING),
        ("Fix it. I wrote no DONE_CRITERIA for this.", MISSING),
        ("Fix it.\n```\n# DONE_CRITERIA\nan example\n```\n", MISSING),
        ("## DONE_CRITERIA\n\n## OUTPUT\nA file.\n", UNFILLED),
        ("DONE_CRITERIA:\nOUTPUT: a file\n", UNFILLED),
        ("## 完了条件\n- [ ] \n- TODO\n（ここに書く）\n", UNFILLED),
        (template("HANDOFF.md", "en"), UNFILLED),
        (template("HANDOFF.md", "ja"), UNFILLED),
    ],
    ids=range(16),
)
def test_done_criteria(text, rules):
    assert [each.rule for each in brief_findings(Paper(text), known_templates(None))] == rules


@pytest.mark.parametrize(
    ("fields", "rules"),
    [
        ({}, []),
        ({"STATUS": "**blocked** on a key", "VERIFICATION": ""}, []),
        ({"STATUS": "DONE|PARTIAL|BLOCKED|FAILED"}, ["status"]),
        ({"STATUS": "Not DONE"}, ["status"]),
        ({"VERIFICATION": "DONE_CRITERIA: met\n### Output\n3 passed"}, []),
        ({"TASK_ID": "T-10"}, ["task_id"]),
        ({"VERIFICATION": "なし"}, ["unverified"]),
        ({"RESULT": "Converted all 120 invoices."}, ["no_head_count"]),
        ({"RESULT": "請求書を一括変換した"}, ["no_head_count"]),
        ({"VERIFICATION": f"{COUNT}\ninspected: a.pdf"}, []),
        ({"VERIFICATION": "母数: 2 = 成功 2 + 失敗 0 + 除外 0 + 未認識 0\n実物確認：a.pdf"}, []),
        ({"VERIFICATION": f"{COUNT}\ninspected: none"}, ["no_inspected_success"]),
        ({"VERIFICATION": f"{COUNT}\ninspect this success: a.pdf"}, ["no_inspected_success"]),
        ({"VERIFICATION": f"{COUNT.replace('10', '11')}\ninspected: a"}, ["head_count_sum"]),
        ({"VERIFICATION": "total 3 = succeeded 2 + unrecognized 1\ninspected: a"}, ["unaccounted"]),
        ({"VERIFICATION": "母数: 12 = 成功 0 + 失敗 12 + 除外 0 + 未認識 0"}, ["all_failed"]),
        ({"VERIFICATION": "total 2 = succeeded 0 + failed 2", "STATUS": "FAILED"}, []),
        ({"VERIFICATION": COUNT, "NEXT": "Have a.pdf inspected."}, ["no_inspected_success"]),
        ({"RESULT": "誤字を直し、テストは全件パス"}, []),
    ],
)
def test_reports(fields, rules):
    report = Paper(report_text(**fields))
    assert report.is_report
    assert [each.rule for each in report_findings(report, Paper(BRIEF), [])] == rules


@pytest.mark.parametrize(
    ("text", "is_one"),
    [
        ("成功分から1件(a.pdf)を抜き取って中身を確認した", True),
        ("a.pdf を開いて金額を確認しました。問題はありません。", True),
        ("無作為に選んだ3件を原本と照合した", True),
        ("出力の一つを目視し、崩れがないことを確認した", True),
        ("I opened invoice-17.pdf and found no errors.", True),
        ("Spot-checked row 42 against the source.", True),
        ("Checked one of the PDFs by hand.", True),
        ("No errors occurred; I looked at `out/a.pdf` too.", True),
        ("a.pdf の中身は確認していない", False),
        ("抜き取り確認は未実施", False),
        ("サンプル1件を明日確認する予定", False),
        ("エラー0件を確認した", False),
        ("I haven't opened a.pdf.", False),
        ("No sample was inspected.", False),
        ("One of them should be inspected.", False),
        ("Checked errors.log and verified the count.", False),
        ("Inspected nothing.", False),
    ],
)
def test_an_inspection_told_in_a_sentence(text, is_one):
    assert names_an_inspection(text) is is_one


@pytest.mark.parametrize(
    ("text", "is_one"),
    [
        ("顧客データを新DBへ移行する", True),
        ("請求書を一括変換する", True),
        ("Convert the invoices to PDF", True),
        ("Migrate customer records to the new database", True),
        ("テストが全件通る", False),
        ("一括変換のバグを直す", False),
        ("バッチのログ出力を直す", False),
        ("Fix the batch job's timeout", False),
        ("Migrate the build to Gradle", False),
        ("All 42 tests pass", False),
        ("Add an endpoint to export all orders", False),
        ("Convert the data model to dataclasses", False),
        ("顧客データを移行する手順書を書く", False),
    ],
)
def test_wording_that_hints_at_a_batch(text, is_one):
    assert sounds_like_a_batch(text) is is_one


def test_the_warning_blocks_only_with_strict_and_knows_the_teams_template(repo):
    form = "## TASK_ID\n\n## DONE_CRITERIA\n何をもって完了とするか\n"
    repo.write("protocols/HANDOFF.md", form)
    brief = repo.ork("handoff", "new", "--set", "TASK_ID=T/1").stdout.strip()
    assert brief == "handoffs/T-1.md"
    done = repo.ork("handoff", "check", brief)
    assert (done.stdout, "template's text" in done.stderr) == ("", True)
    repo.ork("handoff", "check", brief, "--strict", code=1)
    assert "already exists" in repo.ork("handoff", "new", "--set", "TASK_ID=T/1", code=2).stderr
    repo.write(brief, "\ufeff" + BRIEF.replace("\n", "\r\n"))
    assert repo.ork("handoff", "check", brief, "--strict").stderr == ""
    repo.write("handoffs/T-1.report.md", report_text(TASK_ID="T-2"))
    assert "the brief's is T-1" in repo.ork("handoff", "check", "handoffs/T-1.report.md").stderr


def test_new_offers_related_decisions_and_lessons(decided, remember, memory):
    remember("wal", "Back up SQLite before a schema change")
    remember("mail", "Check recipients")
    words = ["handoff", "new", "Change the SQLite schema", "--memory-dir", memory, "-o", "-"]
    offered = decided.ork(*words)
    assert (
        "DEC-0001" in offered.stderr and "wal:" in offered.stderr and "wal:" not in offered.stdout
    )
    brief = Paper(decided.ork(*words, "--yes").stdout)
    assert tuple(brief.fields) == BRIEF_FIELDS
    assert [line.split()[1] for line in brief.fields["CONTEXT"].splitlines()] == [
        "DEC-0001",
        "wal:",
    ]


@pytest.fixture
def hand_off(repo, isolated_environment):
    """Runs a brief by a stand-in `codex` that keeps its input, and then says `reply`."""

    def run(reply, *options, brief=BRIEF, status=0, code=0):
        program = isolated_environment / "bin/codex"
        program.write_text(
            f"#!{sys.executable}\nimport sys\nopen('heard', 'w').write(sys.stdin.read())\n"
            f"print('working', file=sys.stderr)\nprint({reply!r})\nsys.exit({status})"
        )
        program.chmod(0o755)
        repo.write("brief.md", brief)
        repo.write("work/.keep", "")
        return repo.ork(
            "handoff", "run", "--prompt-file", "brief.md", "--cwd", "work", *options, code=code
        )

    return run


def test_run_exits_by_status_and_keeps_every_report(repo, hand_off):
    codes = {"DONE": 0, "FAILED": 1, "PARTIAL": 3, "BLOCKED": 4}
    for (status, code), suffix in zip(codes.items(), ["", "-2", "-3", "-4"], strict=True):
        hand_off(json.dumps(REPORT | {"STATUS": status, "RESULT": "a\n## STATUS\nDONE"}), code=code)
        assert Paper(repo.read(f"brief.report{suffix}.md")).status == status
    assert repo.read("work/heard") == BRIEF
    assert not list(repo.root.rglob("pwned"))


@pytest.mark.parametrize(
    ("reply", "options"),
    [
        ("I did it!", []),
        (report_text(TASK_ID="T-2"), []),
        (report_text(VERIFICATION=""), []),
        (report_text(), ["--batch"]),
    ],
    ids=["prose", "another task", "unverified", "no head count"],
)
def test_a_report_that_cannot_be_believed_is_saved_and_fails(repo, hand_off, reply, options):
    assert "warning: brief.report.md" in hand_off(reply, *options, code=5).stderr
    assert repo.read("brief.report.md").strip() == reply.strip()


def test_only_the_briefs_field_makes_work_a_batch(repo, hand_off):
    def drafted(*options):
        words = ["顧客データを新DBへ移行する", "--set=TASK_ID=T-1", "--set=DONE_CRITERIA=読める"]
        return repo.ork("handoff", "new", *words, "-o", "-", *options)

    suggested = drafted()
    assert "BATCH says yes" in suggested.stderr
    assert "has no tally" in hand_off(report_text(), brief=suggested.stdout, code=5).stderr
    assert "warning" not in hand_off(report_text(), brief=drafted("--no-batch").stdout).stderr
    unanswered = suggested.stdout.replace("## BATCH\nyes", "## BATCH")
    assert "sounds like batch" in hand_off(report_text(), "--strict", brief=unanswered).stderr
    counted = report_text(VERIFICATION="total 1 = succeeded 1 + failed 0")
    assert "which success" in hand_off(counted, "--strict", brief=unanswered).stderr
    assert "yes or no" in repo.ork("handoff", "new", "x", "--set=BATCH=maybe", code=2).stderr


def test_the_batch_option_answers_for_the_brief_in_a_check_too(repo):
    repo.write("a.md", "## TASK_ID\nT-1\n## BATCH\nmaybe\n## DONE_CRITERIA\nEach file opens.\n")
    assert "neither yes nor no" in repo.ork("handoff", "check", "a.md", "--strict", code=1).stderr
    repo.ork("handoff", "check", "a.md", "--strict", "--no-batch")


def test_a_report_leads_to_the_lesson_to_bump_and_the_decision_to_record(decided, remember, memory):
    lesson = remember("wal", "Back up SQLite before a schema change")
    report = report_text(
        LEARNING="- Take a backup before changing the SQLite schema.\n- Fonts are slow.",
        DECISIONS="- --fast is Ann's `$(touch pwned)` default,\n  because it is safe.\n- none",
    )
    words = ["handoff", "check", decided.write("r.md", report), "--memory-dir", memory]
    found = decided.json(*words)["follow_ups"]
    assert [each["match"] for each in found] == [str(lesson), None, None]
    printed = decided.ork(*words, "--strict").stderr
    for command in filter(None, (each["command"] for each in found)):
        assert command in printed
        decided.run("sh", "-c", command)
    assert "count: 2" in lesson.read_text()
    assert decided.json("decision", "show", "3")["fields"]["DECISION"] == found[2]["text"]
    assert not (decided.root / "pwned").exists()


def test_a_failed_agent_leaves_no_report(repo, hand_off):
    assert "codex failed (exit 1)" in hand_off("", status=1, code=5).stderr
    assert not (repo.root / "brief.report.md").exists()


def test_a_free_form_brief_passes_output_and_exit_code_on(repo, hand_off):
    hand_off("x", "--strict", brief="Tidy up.", code=2)
    assert not (repo.root / "work/heard").exists()
    done = hand_off("Tidied.", brief="Tidy up.", status=7, code=7)
    assert done.stdout == "Tidied.\n"
    assert "no done criteria" in done.stderr and "working" in done.stderr
    assert "no done criteria" in hand_off(report_text(), brief=BRIEF.partition("## DONE")[0]).stderr


@pytest.mark.slow
@pytest.mark.parametrize(("options", "code"), [([], 130), (["--timeout=1"], 5)])
def test_the_agent_ends_with_the_command(repo, isolated_environment, options, code):
    program = isolated_environment / "bin/codex"
    program.write_text("#!/bin/sh\necho $$ > pid.tmp; mv pid.tmp pid; exec sleep 100\n")
    program.chmod(0o755)
    running = repo.start(
        "handoff", "run", "--prompt-file", repo.write("b.md", BRIEF), "--cwd", ".", *options
    )
    wait_until(Path(repo.root, "pid").exists)
    if not options:
        running.send_signal(signal.SIGTERM)
    running.communicate()
    assert running.returncode == code
    with pytest.raises(ProcessLookupError):
        os.kill(int(repo.read("pid")), 0)


@pytest.mark.parametrize("language", ["en", "ja"])
def test_the_pasted_output_of_tally_is_no_inspection(repo, language):
    repo.write("in.txt", "a.pdf\n")
    printed = repo.ork("tally", "in.txt", "--succeeded=in.txt", "--lang", language).stdout
    findings = report_findings(Paper(report_text(VERIFICATION=printed)), None, [], batch=True)
    assert [each.rule for each in findings] == ["no_inspected_success"]


def test_a_task_id_without_letters_makes_no_hidden_file(repo):
    assert repo.ork("handoff", "new", "--set=TASK_ID=!!!").stdout.startswith("handoffs/TASK-")
