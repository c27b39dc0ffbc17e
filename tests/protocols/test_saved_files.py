"""The protocols' files in the shapes that teams keep, and as their programs save them."""

import re
from datetime import date

import pytest

from gitork.files import read_text
from gitork.protocols.decisions.check import check_work_tree
from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.saving import fix_table
from gitork.protocols.decisions.superseding import superseded
from gitork.protocols.handoffs.checking import brief_findings, report_findings
from gitork.protocols.handoffs.papers import Paper
from gitork.protocols.lessons.counting import bump
from gitork.protocols.lessons.memory import scan
from gitork.protocols.tally import tally_batch
from gitork.repo.git import Repo
from support.decisions import handwritten
from support.handoffs import BRIEF, report_text

SAVED = {
    "clean": lambda text: text,
    "notepad": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "blank lines": lambda text: text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
}
TYPED = SAVED | {
    "lower case": lambda text: re.sub(r"(?m)^#.*", lambda line: line[0].lower(), text),
    "title case": lambda text: re.sub(r"(?m)^#.*", lambda line: line[0].title(), text),
    "full width": lambda text: text.replace("## ", "##\u3000").translate(
        str.maketrans("():", "（）：")
    ),
    "value in the heading": lambda text: re.sub(r"(?m)^(## \w+)\n(?=\w)", r"\1: ", text),
}
saved = pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
typed = pytest.mark.parametrize("save", TYPED.values(), ids=TYPED)


@saved
@pytest.mark.parametrize(
    "matter",
    [
        "name: 合計の確認\nmetadata: \n  type: feedback\n  count: 2",
        "description: Use when: asked\ntype: feedback\ncount: '2'",
        "Metadata:\n  Type: Feedback\n  COUNT: 2\n  Status: active",
        "metadata:\n\u3000type: ｆｅｅｄｂａｃｋ\n\u3000count: ２",
    ],
)
def test_a_memory(memory, save, matter):
    (path := memory / "合計 メモ.md").write_bytes(save(f"---\n{matter}\n---\n本文\n---\n").encode())
    after = bump(path).after
    assert (after.count, after.status) == (3, "PROMOTE")
    assert path.read_text().lower().count("count") == 1
    assert str(scan(memory).tally) == "scanned 1 = eligible 1 + out of scope 0 + unparsable 0"


@pytest.mark.parametrize(
    "matter",
    [
        "metadata:\n  type：feedback",
        "metadata:\n  type:feedback",
        "name: a\ntype：feedback",
        "metadata:\n\ttype: feedback",
    ],
)
def test_a_mistyped_memory_is_named_and_never_passed_over(memory, matter):
    (memory / "a.md").write_text(f"---\n{matter}\n---\n")
    assert [fault.path for fault in scan(memory).unparsable] == [str(memory / "a.md")]


@typed
def test_decisions(repo, save):
    new = handwritten(
        2, supersedes="DEC-0001", REVERSIBILITY="REVERSIBLE (一日で戻せる)", Notes="x"
    )
    repo.write("decisions/DEC-0001-保存 先.md", save(handwritten(1, "SUPERSEDED")))
    repo.write("decisions/DEC-0002：移行.md", save(new))
    repo.write("decisions/2026年の予定.md", "# 予定\n")
    fix_table(opened := Repo(repo.root))
    decisions = DecisionSet.in_work_tree(opened)
    assert [
        (r.id, r.status, r.date, r.summary) for r in decisions.lineage(decisions.find("2"))
    ] == [
        ("DEC-0002", "ACTIVE", date(2026, 5, 1), "Where does the state go?"),
        ("DEC-0001", "SUPERSEDED", date(2026, 5, 1), "Where does the state go?"),
    ]
    assert (decisions.tally.total, check_work_tree(opened, decisions)) == (2, [])
    last = decisions.find("2")
    ended = superseded(last, DecisionRecord("decisions/DEC-0003-c.md", ""), partial=False)
    assert (ended.status, ended.continues(last)) == ("SUPERSEDED", True)


@pytest.mark.parametrize(
    "text",
    [
        "2026/5/1",
        "２０２６／０５／０１",
        "2026年5月1日(金)",
        "20260501",
        "May 1st, 2026",
        "01-May-2026",
        "2026-05-01T09:00Z",
    ],
)
def test_a_date(text):
    assert read_date(text) == date(2026, 5, 1)


def test_allowed_values_in_a_heading_are_not_its_value():
    record = DecisionRecord("DEC-0001-a.md", "## status: ACTIVE / SUPERSEDED\nSUPERSEDED\n")
    assert record.status == "SUPERSEDED"


@typed
def test_a_brief_and_its_report(repo, save):
    def paper(text):
        return Paper(read_text(repo.write("依頼 1.md", save(text))))

    brief = paper(BRIEF)
    assert (brief.task_id, brief_findings(brief, [])) == ("T-1", [])
    assert brief_findings(paper(BRIEF.replace("- The tests pass.", "")), [])
    counted = "母数: 2 = 成功 2 + 失敗 0 + 除外 0 + 未認識 0\n実物確認:\n- a.pdf"
    report = paper(report_text(TASK_ID="Ｔ－１", VERIFICATION=counted))
    assert (report.status, report_findings(report, brief, [])) == ("DONE", [])
    uninspected = paper(report_text(VERIFICATION=counted.removesuffix("- a.pdf")))
    assert [each.rule for each in report_findings(uninspected, brief, [])] == [
        "no_inspected_success"
    ]


@saved
def test_tally_lists(repo, save):
    inputs = repo.write("入力 一覧.csv", save('請求 1.pdf\n"a, b.pdf"\nc.pdf\nd.pdf\nlost.pdf\n'))
    joined = repo.write("ok", save("請求 1.pdf\n\ufeffa, b.pdf\n"))
    failed = repo.write("failed", save('"c.pdf"\ttimed out\nd.pdf\n'))
    counted = tally_batch(inputs, {"succeeded": [joined], "failed": [failed]})
    assert str(counted.tally) == "total 5 = succeeded 2 + failed 2 + excluded 0 + unrecognized 1"
    assert (counted.missing, counted.strays) == (["lost.pdf"], {})


def test_japanese_needs_no_locale(repo, remember, memory, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    remember("合計の確認", count=3)
    assert "合計の確認" in repo.ork("learn", "queue", "--memory-dir", memory).stdout
    made = repo.json("decision", "new", "保存先を決める", "--set", "WHY=安い")
    assert (made["path"], made["fields"]["WHY"]) == ("decisions/DEC-0001-保存先を決める.md", "安い")
