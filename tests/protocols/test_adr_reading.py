"""Statuses, links and names as teams write them in their ADRs."""

import pytest

from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.superseding import superseded
from support.decisions import handwritten

NEW = DecisionRecord("docs/adr/0009-new.md", "# New\n")
LINK = "[ADR-0009](0009-new.md)"
BODY = "\n## Context\n\nWhy.\n"
PLACES = {
    "section": "# 1. Tabs\n\n## Status\n\n{}\n",
    "frontmatter": "---\n# A comment\nstatus: {} # kept\ndate: 2020-01-05\n---\n# Tabs\n",
    "quoted": '---\nstatus: "{}"\n---\n# ADR-0001: Tabs\n',
    "bullet": "# Tabs\n\n* Status: {} <!-- optional -->\n* Date: 2020-01-05\n",
    "bold": "# ADR 1 — Tabs\n\n**Status:** {} **Date:** 2020-01-05\n",
    "all bold": "# Tabs\n\n**Status: {}**\n",
    "row": "# Tabs\n\n| | |\n|--|--|\n| **Status** | {} |\n| Owner | Ann |\n",
    "column": "# Tabs\n\n| Date | Status |\n|--|--|\n| 2020-01-05 | {} |\n",
    "heading": "# Tabs\n\n## Status: {}\n",
    "metadata": "# Tabs\n\n## Metadata\n\n- ステータス：{}\n",
}


def adr(text):
    return DecisionRecord("docs/adr/0001-tabs.md", text)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_a_status_is_read_and_replaced_whole_wherever_it_is(place, ending):
    def text(status):
        return (place.format(status) + BODY).replace("\n", ending)

    for written, status in (("On hold", "ON HOLD"), ("Partly superseded", "ACTIVE")):
        old = adr(text(written))
        assert (old.status, old.status_text, old.title) == (status, written, "Tabs")
        new = superseded(old, NEW, partial=False)
        assert new.text == text(f"Superseded by {LINK}")
        assert (new.status, [link.id for link in new.links]) == ("SUPERSEDED", ["ADR-0009"])
        assert new.timeless_text == old.timeless_text
    partly = superseded(adr(text("Accepted")), NEW, partial=True)
    assert (partly.status, [link.partial for link in partly.links]) == ("ACTIVE", [True])


@pytest.mark.parametrize(
    "text",
    [
        "# Tabs\n\n### Status\nApproved\n\n### Context\nWhy.\n",
        "Tabs\n====\n\nStatus\n------\nApproved\n\nContext\n-------\nWhy.\n",
        "# Tabs\n\n### Status\nApproved\n\n## Context\nWhy.\n",
        "# Tabs\n\n# Status\nApproved\n\n# Context\nWhy.\n",
        "---\ntitle: Tabs\nstatus:\n  - approved\n---\n## Context\nWhy.\n",
    ],
)
def test_other_kinds_of_heading(text):
    assert (adr(text).title, adr(text).status, adr(text).field("CONTEXT")) == (
        "Tabs",
        "ACTIVE",
        "Why.",
    )
    assert superseded(adr(text), NEW, partial=False).status == "SUPERSEDED"


@pytest.mark.parametrize(
    ("written", "status", "links"),
    [
        ("Approved", "ACTIVE", ""),
        ("2024-01-05 Accepted", "ACTIVE", ""),
        ("✅ **Accepted** (5 May 2024)", "ACTIVE", ""),
        ("承認済み(2024年1月5日)", "ACTIVE", ""),
        ("承認待ち", "承認待ち", ""),
        ("Accepted\n\nSuperseded only when Ann says so", "ACTIVE", ""),
        ("Not accepted", "NOT ACCEPTED", ""),
        ("Proposed → Accepted", "ACTIVE", ""),
        ("2024-01-05 proposed\n\n2024-02-01 rejected", "REJECTED", ""),
        ("- [ ] Proposed\n- [x] Accepted\n- [ ] Superseded", "ACTIVE", ""),
        ("~~Accepted~~ Superceded", "SUPERSEDED", ""),
        ("Superseded (see ADR-0005)", "SUPERSEDED", "by 5"),
        ("Superseded on 2024-01-05 by [Partial indexes](0005-x.md)", "SUPERSEDED", "by 5"),
        ("Accepted\n\nSuperseded by [5. X](0005-x.md)", "SUPERSEDED", "by 5"),
        ("Accepted. Later superseded by ADR-5.", "SUPERSEDED", "by 5"),
        ("Deprecated, replaced by ADR 5", "SUPERSEDED", "by 5"),
        ("ADR-0005 により置き換え", "SUPERSEDED", "by 5"),
        ("Accepted (supersedes ADR-0002 and ADR-0003)", "ACTIVE", "2, 3"),
        ("Accepted\n\nAmended by [5. Superseded flags](0005-x.md)", "ACTIVE", ""),
        ("Accepted, and may be superseded by ADR-0005", "ACTIVE", ""),
        ("superseded-in-part by [0005](0005-x.md)", "ACTIVE", "partly by 5"),
        ("Accepted; the naming rule is superseded by\n[ADR 5](0005-x.md)", "ACTIVE", "partly by 5"),
        ("Accepted. Supersedes ADR-2; partially superseded by ADR-5", "ACTIVE", "2, partly by 5"),
    ],
)
def test_a_status_in_words(written, status, links):
    record = adr(PLACES["section"].format(written) + BODY)
    assert (record.status, described(record)) == (status, links)
    if status != "SUPERSEDED":
        ended = superseded(record, NEW, partial=False)
        assert ended.status == "SUPERSEDED"
        assert set(described(ended).split(", ")) == {"by 9", *filter(None, links.split(", "))}


def described(record):
    words = {(0, 0): "{}", (0, 1): "part of {}", (1, 0): "by {}", (1, 1): "partly by {}"}
    found = (words[each.backward, each.partial].format(int(each.id[4:])) for each in record.links)
    return ", ".join(dict.fromkeys(found))


@pytest.mark.parametrize(
    ("heading", "text", "links"),
    [
        ("Context", "It grew. This ADR supersedes\n[ADR-0002](0002-x.md). Partial runs go.", "2"),
        ("Decision", "This decision replaces the naming rule of ADR-0002.", "part of 2"),
        ("Decision", "This supersedes the decision in ADR 2.", "2"),
        ("Decision", "本ADRは ADR-0002 を置き換える。", "2"),
        ("Decision", "This ADR supersedes ADR-0002 for the mobile app.", "part of 2"),
        ("Context", "ADR-0002 was superseded by ADR-0003.", ""),
        ("Context", "The cache replaces ADR-0002's queue, and this replaces 3 scripts.", ""),
        (
            "Context",
            "This does not supersede ADR-0002. If so, this supersedes ADR-3 once ready.",
            "",
        ),
        ("Links", "- ADR-0002 を置き換える案は見送り\n- ADR-0003 で廃止した機能を戻す", ""),
        ("Links", "- Supersedes:\n- [Related](0002-x.md)", ""),
        ("Links", "- Supersedes:\n  - [x](0002-x.md), which was slow", "2"),
        ("Links", "- [ADR-0002](0002-x.md) (superseded by this ADR)", "2"),
        ("Links", "- [ADR-0002](0002-x.md)（本 ADR により置き換え）", "2"),
        ("Links", "- Supersedes [x](0002-x.md)\n- [y](0003-y.md)", "2"),
        ("Links", "- [ADR-0002](0002-x.md) (superseded by ADR-0003)", ""),
        ("Links", "- Supersedes [the issue](https://forge.invalid/issues/123)", ""),
        ("Supersedes", "- 0002-x\n- [y](../adr/0003-y%20z.md#status)", "2, 3"),
    ],
)
def test_a_link_inside_a_sentence(heading, text, links):
    assert described(adr(f"# T\n\n## Status\n\nAccepted\n\n## {heading}\n\n{text}\n")) == links


def test_a_remark_after_the_status_stays_and_every_status_changes():
    old = adr("---\nstatus: accepted\n---\n# T\n\n## Status\nAccepted — by Ann. It took a year.\n")
    assert superseded(old, NEW, partial=False).text == (
        f"---\nstatus: superseded\n---\n# T\n\n## Status\nSuperseded by {LINK}. It took a year.\n"
    )
    own = DecisionRecord("decisions/DEC-0001-a.md", f"---\nstatus: ACTIVE\n---\n{handwritten(1)}")
    ended = superseded(own, NEW, partial=False)
    assert (ended.text.count("SUPERSEDED\n"), ended.continues(own)) == (2, True)


@pytest.mark.parametrize(
    ("start", "after"),
    [
        (
            "---\nnav_order: 2\n---\n# T\n",
            "---\nnav_order: 2\nstatus: superseded by {}\n---\n# T\n",
        ),
        ("---\nstatus:\n---\n# T\n", "---\nstatus: superseded by {}\n---\n# T\n"),
        (
            "---\nstatus: accepted\nsuperseded_by: []\n---\n",
            "---\nstatus: superseded\nsuperseded_by: [0009-new.md]\n---\n",
        ),
        (
            "Status: Accepted, amended by [4](0004-x.md) (by Ann)\n",
            "Status: Superseded by {}; amended by [4](0004-x.md)\n",
        ),
        ("# T\n", "# T\n\n- Status: Superseded by {}\n"),
        ("# T\n\n## Status\n", "# T\n\n## Status\n\nSuperseded by {}\n"),
    ],
)
def test_the_status_and_its_link_go_where_they_belong(start, after):
    assert superseded(adr(start + BODY), NEW, partial=False).text == after.format(LINK) + BODY


def test_names_reach_their_files():
    def record(supersedes="none"):
        return f"---\nstatus: accepted\nsupersedes: {supersedes}\n---\n# T\n{BODY}".encode()

    decisions = DecisionSet(
        {
            "docs/adr/0001-a-hooks.md": record(),
            "docs/adr/0001-b-auth.md": record(),
            "docs/adr/0002-again.md": record("0001-b-auth"),
            "docs/adr/20240105-tabs.md": record("[0001-a-hooks.md]"),
            "docs/adr/2024-01-06-spaces.md": record("20240105-tabs"),
            "docs/adr/2024-01-07-meeting.md": b"# Notes\n",
            "docs/adr/7-short.md": record("[x](./2024-01-06-spaces.md)"),
        }
    )
    parents = {
        each.id: [decisions.name_of(old) for old in decisions.predecessors(each)]
        for each in decisions.records[2:]
    }
    assert parents == {
        "ADR-0002": ["ADR-0001+2"],
        "ADR-0007": ["2024-01-06-spaces"],
        "20240105-tabs": ["ADR-0001"],
        "2024-01-06-spaces": ["20240105-tabs"],
    }
    for name in ("ADR-0001+2", "0001-b-auth", "docs/adr/0001-b-auth.md"):
        assert decisions.find(name).file_name == "0001-b-auth.md"
    assert decisions.find("2024-01-05").id == "20240105-tabs"
    assert decisions.tally.total == 6


@pytest.mark.parametrize("last", ["廃止", "却下", "撤回済み", "非推奨"])
def test_the_latest_status_of_a_japanese_history_counts(last):
    text = f"# 1. 表\n\n## ステータス\n\n- 2024-01-05 承認\n- 2024-06-01 {last}\n"
    assert DecisionRecord("docs/adr/0001-a.md", text).status == last


@pytest.mark.parametrize("head", ["## 状態\n\n承認\n", "- 状態: 承認\n"])
def test_japanese_links_are_read_back_after_a_partial_and_then_a_whole_supersession(head):
    record = DecisionRecord("adr/0001-a.md", f"# 表\n\n{head}\n## 背景\n\nあ\n")
    second, third = (DecisionRecord(f"adr/000{n}-b.md", "# 次\n") for n in (2, 3))
    record = superseded(record, second, partial=True)
    assert (record.status, "uperseded" in record.text) == ("ACTIVE", False)
    record = superseded(record, third, partial=False)
    assert record.status == "SUPERSEDED"
    links = {(each.id, each.backward, each.partial) for each in record.links}
    assert links == {("ADR-0002", True, True), ("ADR-0003", True, False)}


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    "head",
    [
        "# Tabs\n\n## Status\n\n2024-01-05 Accepted\n",
        "---\nstatus: accepted on 5 January 2024\n---\n# Tabs\n",
        "# 表\n\n**ステータス**: 採用（2024/01/05）\n\n## 背景\n",
        "Status: Accepted 2024-01-05\n\n## Context\n",
    ],
)
def test_a_date_that_only_the_status_had_outlives_it(head, partial):
    old, new = DecisionRecord("adr/0001-a.md", head), DecisionRecord("adr/0002-b.md", "# B\n")
    changed = superseded(old, new, partial=partial)
    assert str(changed.date) == "2024-01-05"
    assert changed.status == ("ACTIVE" if partial else "SUPERSEDED")
