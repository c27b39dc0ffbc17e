"""`new` and `supersede` in a team that keeps ADRs."""

from datetime import date

import pytest

from support.decisions import findings, handwritten, lineage
from support.fixes import commands_in

TODAY = date.today().isoformat()
NYGARD = "# {}\n\nDate: 2020-01-05\n\n## Status\n\n{}\n\n## Context\n\nWhy.\n\n## Decision\n\nSo.\n"
MADR_TEMPLATE = """\
---
# Remove what you do not need.
status: "{proposed | accepted}"
date: {YYYY-MM-DD}
decision-makers: {names}
consulted: {names}
---

# {title}

## Context and Problem Statement

{The problem.}

<!-- This one is optional. -->
## Decision Drivers

* {driver}

## Decision Outcome

Chosen: {option}

### Consequences

* {effect}

## Security Review

Say who looked at it.
"""


def decide(repo, *words):
    return repo.json("decision", *words, "--set=DECISION=Spaces.")


def test_adr_tools(repo):
    repo.write(".adr-dir", "arch/log\n")
    repo.write("arch/log/0007-tabs.md", NYGARD.format("7. Tabs", "Accepted"))
    repo.write("arch/log/2026-plan.md", "# Plan\n")
    repo.write("arch/log/README.md", "# Log\n\n* [7. Tabs](0007-tabs.md)\n\nThe end.\n")
    repo.commit()
    made = decide(repo, "supersede", "7", "Use [two] spaces", "--set=WHY=Diffs.")
    link = "[8. Use \\[two\\] spaces](0008-use-two-spaces.md)"
    assert repo.read(made["path"]) == (
        f"# 8. Use [two] spaces\n\nDate: {TODAY}\n\n## Status\n\nAccepted\n\n"
        "Supersedes [7. Tabs](0007-tabs.md)\n\n## Context\n\n## Decision\n\nSpaces.\n\nDiffs.\n"
    )
    assert repo.read("arch/log/0007-tabs.md") == NYGARD.format("7. Tabs", f"Superseded by {link}")
    assert f"(0007-tabs.md)\n* {link}\n\nThe end." in repo.read("arch/log/README.md")
    part = decide(repo, "new", "Not in Go", "--set=RELATED=supersedes: ADR-8 (in part)")
    assert "\nPartly supersedes [8." in repo.read(part["path"])
    assert "Accepted\n\nPartly superseded by [9. Not in Go](" in repo.read(made["path"])
    assert "PARTLY SUPERSEDED" in repo.ork("decision", "list").stdout
    assert lineage(repo, "ADR-0009") == ["ADR-0009", "ADR-0008", "ADR-0007"]
    repo.ork("init", "--protocols")
    assert (findings(repo, code=0), (repo.root / "decisions").exists()) == ([], False)


def test_madr_with_a_template_and_a_table(repo, monkeypatch):
    repo.write("docs/decisions/adr-template.md", MADR_TEMPLATE)
    repo.write("docs/decisions/ADR-012-tabs.md", "---\nstatus: approved\n---\n# ADR-012: Tabs\n")
    table = "| ADR | Title | Status | Team |\n|--|--|--|--|\n"
    row = "| [012](./ADR-012-tabs.md) | Tabs | approved | Web |\n"
    repo.write("docs/decisions/index.md", table + row)
    repo.commit()
    words = ["--set=consequences=Churn.", "--set=Consulted=Bo: QA", "--set=QUESTION=Which?"]
    made = decide(repo, "supersede", "12", "Spaces", *words, "--set=ASSUMPTIONS=One editor.")
    assert (made["path"], made["assumptions"]) == (
        "docs/decisions/ADR-013-spaces.md",
        "One editor.",
    )
    author = repo.git("log", "-1", "--format=%an")
    assert repo.read(made["path"]) == (
        f"---\nstatus: approved\ndate: {TODAY}\ndecision-makers: {author}\n"
        'consulted: "Bo: QA"\n---\n\n# ADR-013: Spaces\n\n## Context and Problem Statement\n\n'
        "Which?\n\n## Decision Outcome\n\nSpaces.\n\n### Consequences\n\nChurn.\n\n"
        "## Security Review\n\n## Assumptions\n\nOne editor.\n\n"
        "## More Information\n\n* Supersedes [ADR-0012](ADR-012-tabs.md)\n"
    )
    assert repo.read("docs/decisions/index.md") == (
        table
        + row.replace("approved", "Superseded by [ADR-0013](ADR-013-spaces.md)")
        + "| [013](./ADR-013-spaces.md) | Spaces | approved |  |\n"
    )
    edits = (
        r"s/^Say who.*/Cy did./; s/^status.*/status: proposed\ntags:\n  - web/; s/^# .*/&\nSee 4./"
    )
    monkeypatch.setenv("GIT_EDITOR", f"sed -i '{edits}'")
    typed = repo.json("decision", "new", "Lint")
    text = repo.read(typed["path"])
    assert "tags:\n  - web\n---\n\n# ADR-014: Lint\n\nSee 4.\n" in text
    assert text.endswith("## Security Review\n\nCy did.\n") and "{" not in text
    assert (typed["status"], repo.status(), findings(repo, code=0)) == ("PROPOSED", [], [])


def test_nothing_written_in_a_file_is_lost(repo):
    repo.write("docs/adr/0001-tabs.md", NYGARD.format("1. Tabs", "Accepted"))
    repo.commit()
    matter = "scope:\n  paths:\n  - name: a\n    why: b\n"
    body = "Ticket: 12\n\n## Status\n\nAccepted\n\nSupersedes [1](0001-tabs.md)\n\n## Risks\n\nFew."
    form = f"---\n{matter}---\n# T\n\n{body}\n\n## WHY\nDiffs.\n"
    made = repo.json("decision", "new", "Spaces", "--file=-", input=form)
    assert repo.read(made["path"]) == (
        f"---\n{matter}---\n# 2. Spaces\n\nDate: {TODAY}\n\n"
        + body.replace("## Risks", "## Context\n\n## Decision\n\nDiffs.\n\n## Risks")
        + "\n"
    )
    assert "Superseded by [2. Spaces]" in repo.read("docs/adr/0001-tabs.md")


def test_log4brains(repo):
    repo.write(".log4brains.yml", "project:\n  adrFolder: ./log\n")
    head = (
        "- Status: {}\n- Deciders: Ann, Bo\n- Tags: web\n\n## Context and Problem Statement\n\nx\n"
    )
    repo.write("log/20240105-tabs.md", f"# Tabs\n\n{head.format('accepted')}".replace("\n", "\r\n"))
    repo.commit()
    name = f"{TODAY.replace('-', '')}-空白にする"
    made = decide(repo, "supersede", "20240105-tabs", "空白にする", "--set=deciders=Cy")
    assert repo.read(f"log/{name}.md").replace("\r\n", "\n") == (
        "# 空白にする\n\n- Status: accepted\n- Deciders: Cy\n\n## Context and Problem Statement\n\n"
        "## Decision\n\nSpaces.\n\n## Links\n\n- Supersedes [20240105-tabs](20240105-tabs.md)\n"
    )
    assert f"- Status: superseded by [{name}]({name}.md)\r\n" in repo.read("log/20240105-tabs.md")
    assert repo.git("log", "--format=%an %as", f"ork/decisions/{made['id']}").splitlines() == [
        f"Cy {TODAY}",
        "Ann, Bo 2024-01-05",
    ]
    assert decide(repo, "new", "空白にする")["id"] == f"{name}-2"


def test_only_what_belongs_to_the_site_is_taken_from_the_latest_record(repo):
    matter = "parent: 'Log'\nid: ADR-{0}\nnav_order: {0}\nstatus: {1}\n{2}\n"
    theirs = "authors:\n  - Ann\nreviewed: '2020-01-05'\nsupersedes: []"
    body = NYGARD.format("Tabs", "Accepted")
    repo.write("adr/004-tabs.md", f"---\n{matter.format(4, 'Accepted', theirs)}---\n{body}")
    repo.commit()
    made = decide(repo, "supersede", "4", "Spaces")
    ours = f'authors: ["{repo.git("log", "-1", "--format=%an")}"]\nsupersedes: ["ADR-4"]'
    assert repo.read("adr/005-spaces.md").split("---\n")[1] == matter.format(5, "Accepted", ours)
    assert (made["supersedes"], findings(repo, code=0)) == (["ADR-0004"], [])


def test_records_without_a_number_or_a_date_are_named(repo):
    repo.write("docs/adr/use-tabs.md", NYGARD.format("Tabs", "Accepted"))
    assert "docs/adr/use-tabs.md is not read" in repo.ork("decision", "list").stderr
    refused = repo.ork("decision", "new", "X", "--set=WHY=y", code=2).stderr
    repo.run("sh", "-c", refused.split("`")[1])
    assert decide(repo, "new", "X")["id"] == "DEC-0001"


def test_a_team_that_has_moved_to_dec_records_stays_with_them(repo):
    repo.write("docs/adr/0001-tabs.md", NYGARD.format("1. Tabs", "Accepted"))
    repo.write("decisions/DEC-0001-a.md", handwritten(1))
    repo.commit()
    assert decide(repo, "supersede", "ADR-1", "Spaces")["supersedes"] == ["ADR-0001"]
    link = "Superseded by [DEC-0002](../../decisions/DEC-0002-spaces.md)"
    assert repo.read("docs/adr/0001-tabs.md") == NYGARD.format("1. Tabs", link)


@pytest.mark.parametrize(
    ("choice", "made"), [(1, "設計 メモ/0002-x.md"), (3, "decisions/DEC-0001-x.md")]
)
def test_records_that_lie_elsewhere_are_named_and_no_second_set_begins_unasked(repo, choice, made):
    for folder in ("設計 メモ", "tests/fixtures/adr"):
        repo.write(f"{folder}/0001-tabs.md", NYGARD.format("1. Tabs", "Accepted"))
    repo.write("guide/01-start.md", "# Start\n")
    repo.commit()
    (hint,) = repo.ork("decision", "list").stderr.splitlines()
    assert hint.startswith("設計 メモ seems to hold decision records")
    refused = repo.ork("decision", "new", "X", "--set=WHY=y", cwd="guide", code=2).stderr
    repo.run("sh", "-c", refused.split("`")[choice], cwd="guide")
    assert decide(repo, "new", "X")["path"] == made
    assert repo.ork("decision", "list").stderr == ""


@pytest.mark.parametrize(
    ("head", "ended"),
    [
        ("# {}\n\n## ステータス\n\n承認済み\n", "\n置き換え済み（置き換え先：[ADR-0002]"),
        ("# {}\n\n- 状態: 2024-01-05 採用\n", "- 状態: 置き換え済み（置き換え先：[ADR-0002]"),
        ("---\nstatus: 承認\n---\n# {}\n", "status: 置き換え済み（置き換え先：[ADR-0002]"),
        ("# {}\n", "- ステータス: 置き換え済み（置き換え先：[ADR-0002]"),
        ("---\nstatus: accepted\n---\n# {}\n", "status: superseded by [ADR-0002]"),
    ],
)
def test_an_adr_keeps_its_own_language_whatever_the_setting(repo, head, ended):
    is_japanese = "置き換え" in ended
    repo.git("config", "ork.lang", "en" if is_japanese else "ja")
    repo.write("docs/adr/0001-a.md", head.format("タブ") + "\n## 背景\n\nあ\n\n## 決定\n\nい\n")
    repo.commit()
    made = decide(repo, "supersede", "1", "空白", "--set=ASSUMPTIONS=う")
    assert ended in repo.read("docs/adr/0001-a.md")
    assert ("置き換え元：[" if is_japanese else "Supersedes [") in repo.read(made["path"])
    assert "## 前提\n\nう" in repo.read(made["path"])
    in_force = "" if head == "# {}\n" else "ACTIVE"  # a team that writes no status gets none
    assert (made["status"], made["assumptions"]) == (in_force, "う")
    decide(repo, "supersede", "2", "四つ")
    listed = [(each["status"], each["supersedes"]) for each in repo.json("decision", "list")]
    assert listed == [("SUPERSEDED", []), ("SUPERSEDED", ["ADR-0001"]), (in_force, ["ADR-0002"])]
    assert findings(repo) == []


def test_a_printed_fix_names_one_of_two_records_with_a_number(repo):
    statuses = {"1-a": "Superseded by [B](0002-b.md)", "2-b": "Accepted", "2-c": "Accepted"}
    for name, status in statuses.items():
        repo.write(f"docs/adr/000{name}.md", f"# {name}\n\n## Status\n\n{status}\n")
    repo.commit()
    refused = repo.ork("decision", "supersede", "1", "Next", "--set=WHY=x", code=2)
    (fix,) = commands_in(refused.stderr)
    repo.ork(*fix.split()[2:], "--set=WHY=x")
    assert "Superseded" in repo.read("docs/adr/0002-b.md")
