from datetime import date

import pytest

from gitork.protocols.decisions.record import FIELDS
from support.decisions import (
    TABLE,
    chain,
    decide,
    findings,
    handwritten,
    lineage,
    replace_in,
    settings,
    supersede,
)

FIRST = "decisions/DEC-0001-use-sqlite.md"


def test_the_first_record_has_every_heading_a_row_and_a_commit(repo):
    made = decide(repo, "外部の決済サービスを使う: A|B")
    assert made["path"] == "decisions/DEC-0001-外部の決済サービスを使う-a-b.md"
    headings = [line[3:] for line in repo.read(made["path"]).splitlines() if line.startswith("## ")]
    assert headings == list(FIELDS)
    assert f"| {date.today()} | ACTIVE | 外部の決済サービスを使う: A\\|B |" in repo.read(TABLE)
    assert (repo.status(), made["commit"], findings(repo, code=0)) == ([], repo.head(), [])


def test_superseding_changes_only_the_old_status(decided):
    before = decided.read(FIRST)
    made = supersede(decided, "1", "Use Postgres", DECISION="Postgres.")
    assert made["supersedes"] == ["DEC-0001"]
    assert decided.read(FIRST) == before.replace("ACTIVE", "SUPERSEDED")
    assert "SUPERSEDED | Use SQLite" in decided.read(TABLE)
    assert findings(decided, code=0) == []
    assert "Now in force: DEC-0003" in decided.ork("decision", "show", "dec-1").stdout
    again = decided.ork("decision", "supersede", "DEC-0001", "Other", *settings(), code=2)
    assert "supersede DEC-0003" in again.stderr


@pytest.mark.slow
def test_git_log_prints_the_lineage_with_the_same_ids_after_a_squash_and_in_a_clone(
    decided, tmp_path
):
    first = chain(decided)["DEC-0001"]
    decided.git("switch", "-qc", "topic")
    supersede(decided, "DEC-0001", "Use Postgres", DECISION="Postgres.")
    supersede(decided, "DEC-0003", "Use files", DECISION="Plain files.")
    on_branch = chain(decided)
    decided.git("switch", "-q", "main")
    decided.git("merge", "--squash", "topic")
    decided.commit("Squashed")
    decided.git("branch", "-D", "topic")
    for number, command in enumerate([["init"], ["sync"], ["decision", "list"]]):
        clone = decided.clone(tmp_path / f"clone{number}", "--depth=1", "-c", "core.autocrlf=true")
        assert chain(clone) == {}
        clone.ork(*command)
        assert chain(clone) == on_branch
    assert on_branch["DEC-0001"] == first
    assert lineage(clone, "DEC-0004") == ["DEC-0004", "DEC-0003", "DEC-0001"]
    assert lineage(clone, "DEC-0002") == ["DEC-0002"]
    for patch in (
        clone.git("log", "-p", "ork/decisions/DEC-0004"),
        clone.ork("decision", "log", "-p", "4").stdout,
    ):
        assert "-Postgres.\n+Plain files." in patch
    assert findings(clone, code=0) == []
    clone.git("fsck", "--strict")


def test_search_answers_with_the_record_in_force(decided):
    supersede(
        decided, "DEC-0001", "Use Postgres", DECISION="Postgres.", ASSUMPTIONS="Someone runs it."
    )
    decide(decided, "請求書は外部サービスで発行する")
    (answer,) = decided.json("decision", "list", "--search", "should we use sqlite?")
    assert (answer["id"], answer["found_through"]) == ("DEC-0003", ["DEC-0001"])
    assert (
        "Assumptions: Someone runs it."
        in decided.ork("decision", "list", "--search", "sqlite").stdout
    )
    assert [a["id"] for a in decided.json("decision", "list", "--search", "請求書の発行方法")] == [
        "DEC-0004"
    ]
    assert decided.json("decision", "list", "--search", "kubernetes") == []


def test_the_graph_escapes_titles(decided):
    supersede(decided, "DEC-0001,DEC-0002", 'Say "no" <b>')
    graph = decided.ork("decision", "log", "--mermaid", "DEC-0001").stdout
    assert 'DEC_0003["DEC-0003: Say #34;no#34; #60;b#62;"]' in graph
    assert "DEC_0001 --> DEC_0003" in graph and "DEC_0002 --> DEC_0003" in graph
    assert sorted(lineage(decided, "DEC-0003")) == ["DEC-0001", "DEC-0002", "DEC-0003"]


@pytest.mark.parametrize(
    "text", ["a\n## status\nSUPERSEDED", "```\nunclosed", "<!-- open", "x\n# Title"]
)
def test_a_fields_text_stays_text(decided, text):
    made = decide(decided, "Odd", CONTEXT=text, WHY="supersedes: DEC-0001")
    assert (made["status"], made["supersedes"]) == ("ACTIVE", [])
    assert made["fields"]["CONTEXT"].split() == text.split()
    assert made["fields"]["REVISIT_TRIGGER"] == "A second machine."


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new", "T"], "has no QUESTION, CONTEXT"),
        (["new", " ", *settings()], "title is empty"),
        (["new", "T", *settings(REVERSIBILITY="maybe")], "REVERSIBILITY must"),
        (["new", "T", *settings(date="01/02/2027")], "not a date"),
        (["new", "T", "--set", "WHYY=x"], "did you mean WHY"),
        (["supersede", "DEC-0009", "T", *settings()], "no decision DEC-0009"),
        (["new", "T", *settings(RELATED="supersedes: DEC-0009")], "no decision DEC-0009"),
        (["amend", "DEC-0001", "-m", "typo"], "no edit"),
        (["renumber"], "no id is repeated"),
    ],
)
def test_bad_input_changes_nothing(decided, arguments, message):
    head = decided.head()
    assert message in decided.ork("decision", *arguments, code=2).stderr
    assert (decided.head(), decided.status()) == (head, [])


def test_fields_that_are_not_given_stay_empty_and_are_named(decided):
    done = decided.ork(
        "decision", "supersede", "1", "Postgres", "--set=why=Two writers", "--set=status=ACTIVE"
    )
    assert "DEC-0003 has no CONTEXT, OPTIONS, DECISION, TRADE-OFF" in done.stderr
    made = decided.json("decision", "show", "3")
    fields = [made["fields"][name] for name in ("QUESTION", "WHY", "CONTEXT")]
    assert fields == ["Where does the state go?", "Two writers", ""]
    assert (decided.status(), findings(decided, code=0)) == ([], [])
    replace_in(decided, made["path"], "## CONTEXT\n", "## CONTEXT\nTwo machines.\n")
    decided.ork("decision", "amend", "-m", "context")
    decided.ork("verify")


def test_an_untouched_form_records_nothing(decided, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "true")
    assert "has no" in decided.ork("decision", "supersede", "1", "T", code=2).stderr


def test_nothing_written_in_a_form_is_lost(decided):
    kept = [
        "Agreed on Monday.",
        "## status\nPROPOSAL",
        "## CONTEXT\n(see the minutes)",
        "## OPTIONS\n```html\n<!-- banner -->\n```",
        "## WHY\nFirst.",
        "## why\nSecond.\n# Appendix\nFigures.",
        "## TRADE-OFF: one writer",
        "## Note: First of two\n## Note: last of two",
        "## RELATED\n- supersedes: none (but see the wiki)",
    ]
    hint = "## DECISION\n<!-- What was chosen. -->"
    form = "\n\n".join(["# T", *kept, hint])
    made = decided.json("decision", "new", "T", "--file=-", input=form)
    text = decided.read(made["path"])
    for piece in (
        "Monday",
        "(see the minutes)",
        "<!-- banner -->",
        "First.",
        "Second.",
        "Figures.",
    ):
        assert text.count(piece) == 1
    assert "First of two" in text and "last of two" in text
    assert "the wiki" in text and "What was chosen" not in text
    assert (made["status"], made["fields"]["TRADE-OFF"]) == ("PROPOSAL", "one writer")


def test_other_work_stays_out_of_the_commit(decided):
    decided.write("app.txt", "staged\n")
    decided.git("add", "app.txt")
    decided.write("decisions/DEC-0007-draft.md", handwritten(7))
    decided.write(TABLE, decided.read(TABLE) + "\nMy unfinished note.\n")
    assert decide(decided, "Next")["id"] == "DEC-0008"
    assert decided.status() == ["M  app.txt", f" M {TABLE}", "?? decisions/DEC-0007-draft.md"]
    committed = decided.git("show", f"HEAD:{TABLE}")
    assert "DEC-0008" in committed and "DEC-0007" not in committed and "note" not in committed
    assert "My unfinished note." in decided.read(TABLE)
    decided.ork("verify")


def test_no_commit_stages(decided):
    assert decide(decided, "Next", "--no-commit")["commit"] is None
    assert decided.status() == ["A  decisions/DEC-0003-next.md", f"M  {TABLE}"]


def test_the_editor_fills_the_form_and_a_refused_draft_is_kept(decided, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "sed -i 's/^<!-- .*/Typed./'")
    refused = decided.ork("decision", "new", "Edited", code=2).stderr
    draft = refused.partition("--file ")[2].split()[0]
    replace_in(
        decided, draft, "REVERSIBILITY\nTyped.", "REVERSIBILITY\nIRREVERSIBLE\n## Costs\nTen."
    )
    made = decided.json("decision", "new", "Edited", "--file", draft)
    assert (made["id"], made["fields"]["WHY"], made["fields"]["Costs"]) == (
        "DEC-0003",
        "Typed.",
        "Ten.",
    )


@pytest.mark.slow
def test_ids_avoid_every_branch_and_parallel_commands(decided, tmp_path):
    decided.git("switch", "-qc", "topic")
    decide(decided, "On a branch")
    decided.git("switch", "-q", "main")
    clone = decided.clone(tmp_path / "clone")
    running = [clone.start_forked("decision", "new", f"Number {n}", *settings()) for n in range(4)]
    assert [each.communicate()[1] for each in running] == [""] * 4
    assert list(chain(clone)) == [f"DEC-000{n}" for n in (1, 2, 4, 5, 6, 7)]
    assert (clone.status(), findings(clone)) == ([], [])


def test_a_teams_own_table_keeps_its_text_columns_and_summaries(repo):
    repo.write("decisions/DEC-0001-db.md", handwritten(1).replace("\n", "\r\n"))
    repo.write("decisions/2026-05-01-meeting.md", "# Notes\n")
    table = "\ufeff# 一覧\n\n| ID | 一行要約 | 状態 | 日付 | 担当 |\n|:--|--|--|--|--|\n"
    table += "| DEC-0001 | 手書きの要約 | ACTIVE | 2026/5/1 | 基盤 |\n\n後書き"
    repo.write(TABLE, table.replace("\n", "\r\n"))
    repo.commit()
    assert findings(repo, code=0) == []
    supersede(repo, "DEC-0001", "Postgres", date="2027-01-02")
    row = "| [DEC-0002](DEC-0002-postgres.md) | Postgres | ACTIVE | 2027-01-02 |  |\n"
    wanted = table.replace("ACTIVE", "SUPERSEDED").replace("\n後書き", f"{row}\n後書き")
    assert repo.read(TABLE) == wanted.replace("\n", "\r\n")
    assert repo.read("decisions/DEC-0001-db.md") == handwritten(1, "SUPERSEDED").replace(
        "\n", "\r\n"
    )


def test_adr_tools_and_madr_records_are_listed_and_chained_as_they_are(repo):
    def adr(name, title, status):
        repo.write(
            f"arch/{name}.md",
            f"# {title}\n\nDate: 2020-01-05\n\n## Status\n\n{status}\n\n## Context\n\nx\n",
        )

    repo.write(".adr-dir", "arch\n")
    adr("0000-record", "0. Record decisions", "Accepted")
    adr("0002-a", "2. First twin", "Accepted")
    adr("0002-b", "2. Second twin", "Superceded by [6. 日本語](0006-.md)")
    adr("0006-", "6. 日本語", "Accepted\n\nSupercedes [2. Second twin](0002-b.md)")
    adr("0007-part", "7. Part", "Accepted\n\nPartially supersedes [6. 日本語](0006-.md)")
    repo.write("docs/decisions/0016-old.md", '---\nstatus: "superseded by ADR-0017"\n---\n# Old\n')
    repo.write(
        "docs/decisions/0017-new.md",
        "---\nstatus: accepted\ndate: 2024-02-03\nsupersedes: 0016\n---\n# New\n",
    )
    repo.write(
        "docs/decisions/0018-v2.md",
        "# Bullets\n\n* Status: proposed\n* Date: 2024-03-04\n\n## Context\n",
    )
    repo.write(TABLE, "| ID | Status |\n|--|--|\n| ADR-0017 | Accepted |\n")
    repo.write("docs/decisions/adr-template.md", "# Title\n")
    repo.commit()
    listed = [
        (d["id"][4:], d["status"], d["summary"], d["supersedes"])
        for d in repo.json("decision", "list")
    ]
    assert listed == [
        ("0000", "ACTIVE", "Record decisions", []),
        ("0002", "ACTIVE", "First twin", []),
        ("0002", "SUPERSEDED", "Second twin", []),
        ("0006", "ACTIVE", "日本語", ["ADR-0002"]),
        ("0007", "ACTIVE", "Part", ["ADR-0006"]),
        ("0016", "SUPERSEDED", "Old", []),
        ("0017", "ACTIVE", "New", ["ADR-0016"]),
        ("0018", "PROPOSED", "Bullets", []),
    ]
    assert "Second twin" in repo.git("log", "ork/decisions/ADR-0007")
    assert findings(repo, "--fix", code=0) == [("repeated_id", False)]
    assert repo.status() == []
    supersede(repo, "ADR-0017", "Newer")
    assert "status: superseded by [ADR-0019](0019-newer.md)\n" in repo.read(
        "docs/decisions/0017-new.md"
    )
    assert lineage(repo, "ADR-0019") == ["ADR-0019", "ADR-0017", "ADR-0016"]
    assert findings(repo, code=0) == [("repeated_id", False)]


def test_a_summary_comes_from_the_table_or_the_question_when_the_title_says_nothing(repo):
    for number in (1, 2, 3):
        text = handwritten(number, decision="(c) を採用する。", QUESTION=f"問い{number}")
        repo.write(f"decisions/DEC-000{number}-x.md", text)
    rows = "| DEC-0001 | ACTIVE | 表計算で\\|管理する |\n| DEC-0002 | ACTIVE | (c) を採用する。 |\n"
    repo.write(TABLE, f"| ID | 状態 | 一行要約 |\n|--|--|--|\n{rows}")
    repo.commit()
    summaries = [each["summary"] for each in repo.json("decision", "list")]
    assert summaries == ["表計算で|管理する", "問い2", "問い3"]
    assert repo.git("log", "--format=%s", "ork/decisions/DEC-0001") == "DEC-0001: 表計算で|管理する"


def test_the_project_is_named_by_the_remote_and_then_by_the_records(repo):
    repo.git("remote", "add", "origin", "https://ann:dummy@forge.invalid/team/shop.git/")
    assert decide(repo, "First")["fields"]["project"] == "shop"
    repo.git("remote", "set-url", "origin", "forge.invalid:ann/my-fork")
    assert decide(repo, "Second")["fields"]["project"] == "shop"
