from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from support.practice import practice_cases, write_practice
from support.skills import before_each_run, calls_made, edit

AWKWARD = "<img src=x> | @team `a` [b](c) \x07\uffff"


def outcomes(xml):
    suite = ElementTree.fromstring(xml.encode()).find("testsuite")
    found = {test.get("name"): test[0].tag for test in suite}
    tags = list(found.values())
    counts = [len(tags), *map(tags.count, ("failure", "error", "skipped"))]
    assert [int(suite.get(key)) for key in ("tests", "failures", "errors", "skipped")] == counts
    return {name: tag for name, tag in found.items() if tag != "system-out"}


@pytest.mark.slow
def test_junit_follows_the_verdict(sealed, tmp_path):
    edit(sealed, [1])
    assert (
        "rejected" in sealed.ork("promote", "notes", "--junit", tmp_path / "r.xml", code=1).stdout
    )
    assert outcomes((tmp_path / "r.xml").read_text()) == {
        "verdict": "failure",
        "case h0": "failure",
    }
    edit(sealed, range(1, 12))
    printed = sealed.ork("promote", "notes", "--junit").stdout
    assert outcomes(printed) == {}
    assert sealed.ork("show", "notes", "--junit").stdout == printed


@pytest.mark.slow
def test_a_failed_call_is_an_error_and_never_a_pass(practised, monkeypatch):
    write_practice(practised, [practice_cases(1)[0] | {"id": AWKWARD}, {"prompt": "x"}])
    before_each_run(monkeypatch, "exit 1")
    found = outcomes(practised.ork("compare", "notes", "none", "--junit", code=4).stdout)
    assert list(found.values()) == ["error", "error", "skipped"]


def test_markdown_keeps_text_as_text(practised):
    write_practice(practised, [practice_cases(1)[0] | {"id": AWKWARD}])
    printed = practised.ork("compare", "notes", "none", "--markdown").stdout
    page = MarkdownIt("commonmark").enable("table").render(printed)
    assert "<td>&lt;img src=x&gt; | @team `a` [b](c)" in page
    assert "<td>+10.00</td>" in page
    assert "try 0" not in printed


def test_a_bad_destination_is_refused_before_any_call(practised):
    for options in (["--html", "no/such.html"], ["--junit", "notes"], ["--json", "--markdown"]):
        practised.ork("compare", "notes", "none", *options, code=2)
    assert calls_made() == 0
