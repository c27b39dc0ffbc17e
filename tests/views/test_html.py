import re
import shutil

import pytest

from support.decisions import handwritten
from support.practice import practice_cases, write_practice
from support.rechecks import model_forgets, with_a_baseline
from support.skills import edit, fact_cases, lose, seal_new, win

MARKUP = "</pre></title><script>document.title='ran'</script><img src=x>{{ 7*7 }}&amp;" + "w" * 200


def page_of(repo, *arguments, **options):
    file = repo.root.parent / "page.html"
    repo.ork(*arguments, "--html", file, **options)
    return file


def brightness(page, style):
    colour = page.evaluate(f"getComputedStyle(document.body).{style}")
    return sum(map(int, re.findall(r"\d+", colour))) / 3


@pytest.mark.slow
def test_a_comparison_in_a_browser(practised, visit):
    write_practice(practised, [practice_cases(1)[0] | {"id": MARKUP, "prompt": f"\n{MARKUP}"}])
    edit(practised, 0, remark=f"{MARKUP}\n")
    file = page_of(practised, "compare", "notes")
    page = visit(file)
    assert page.title() == "notes: work tree against v1.0.0, 10.00 -> 0.00 (-10.00)"
    assert page.locator("script, img").count() == 0
    assert page.locator(".prompt").text_content() == f"\n{MARKUP}"
    assert page.locator(".patch .added").text_content() == f"+{MARKUP}"
    assert MARKUP in page.locator(".output").last.text_content()
    assert brightness(page, "color") < 60 < 200 < brightness(page, "backgroundColor")
    old, new = (each.bounding_box() for each in page.locator(".output").all())
    assert old["x"] == new["x"]

    page = visit(file, color_scheme="dark", viewport={"width": 1200, "height": 800})
    assert brightness(page, "backgroundColor") < 60 < 200 < brightness(page, "color")
    old, new = (each.bounding_box() for each in page.locator(".output").all())
    assert old["y"] == new["y"]
    assert old["x"] + old["width"] < new["x"]


@pytest.mark.slow
def test_holdout_text_appears_only_on_request(sealed):
    win(sealed, 9)
    hidden = page_of(sealed, "show", "notes").read_text()
    assert "<span>h8</span>" in hidden
    assert "+fact-8." in hidden
    assert not re.search(r'ask \d|fact-11|class="output"', hidden)
    shown = page_of(sealed, "show", "notes", "--holdout-text").read_text()
    assert "ask 11" in shown
    assert "contains fact-11." in shown
    assert shown.count('class="output"') >= 24

    shutil.rmtree(sealed.root / ".git/ork/cache")
    assert "does not have the output" in page_of(sealed, "show", "--holdout-text").read_text()


def test_the_diff_of_a_draft_that_copied_the_holdout_is_holdout_text(repo):
    secret = "Summarise the outage of the billing service for the customers who were charged twice"
    seal_new(repo, cases=[fact_cases(1)[0] | {"prompt": secret}])
    assert lose(repo, remark=secret)["rule"] == "leak"
    assert secret not in page_of(repo, "show").read_text()
    assert secret in page_of(repo, "show", "--holdout-text").read_text()


@pytest.mark.slow
def test_every_kind_of_record_has_a_page(sealed):
    edit(sealed, 9)
    sealed.ork("promote", "notes", "--max-calls", "3", code=4)
    sealed.ork("release", "notes", "-m", MARKUP)
    for record in sealed.json("log"):
        page = page_of(sealed, "show", record["id"], "--holdout-text").read_text()
        assert record["id"][:12] in page
        assert "<script" not in page


@pytest.mark.slow
def test_the_report_in_a_browser(sealed, visit):
    sealed.ork("feedback", "notes", "--ok")
    win(sealed, 9)
    lose(sealed, 3)
    sealed.git("restore", ".")
    sealed.ork("feedback", "notes", "--fail")
    sealed.ork("rollback", "notes", "1.0.0", "--yes", "-m", MARKUP)
    sealed.write(
        "decisions/DEC-0001-a.md", handwritten(1, "SUPERSEDED", QUESTION=MARKUP, decision=MARKUP)
    )
    sealed.write("decisions/DEC-0002-b.md", handwritten(2))
    sealed.write("decisions/DEC-0003-c.md", handwritten(3, supersedes="DEC-0001"))
    page = visit(page_of(sealed, "report"))
    assert page.locator("script, img").count() == 0
    assert not re.search(r"ask \d", page.content())
    assert page.locator(".step").count() == 4
    assert page.locator("text.score").all_text_contents() == ["1.7", "7.5", "1.7"]
    rates = page.locator("rect.success").all_text_contents()
    assert rates == ["v1.0.0: 100% success", "v1.1.0: 0% success", "v1.0.0: 100% success"]
    first, best, last = (each.bounding_box() for each in page.locator("circle.score").all())
    assert best["y"] < first["y"] == last["y"]
    for event, dot in (("promoted", best), ("rollback", last)):
        mark = page.locator(f".event.{event} text").bounding_box()
        assert abs(mark["x"] + mark["width"] / 2 - dot["x"] - dot["width"] / 2) < 1

    old, new, _ = (each.bounding_box() for each in page.locator(".decision").all())
    edge = page.locator(".edge").bounding_box()
    assert 0 < edge["y"] - old["y"] < 16
    assert 0 < edge["y"] + edge["height"] - new["y"] < 16
    assert "DEC-0001 </pre>" in page.locator(".decision.past").text_content()


@pytest.mark.slow
def test_the_chart_shows_rechecks_between_the_versions(prepared, visit, monkeypatch):
    repo = prepared(with_a_baseline)
    model_forgets(monkeypatch, 2)
    repo.ork("recheck", "notes", code=1)
    page = visit(page_of(repo, "report"))
    assert page.locator("text.score").all_text_contents() == ["8.0"]
    cells = page.locator(".rechecks td").all_text_contents()
    assert cells == ["notes", "6.00", "+6.00", "-2.00", "fell"]
    assert visit(page_of(repo, "show")).locator(".case").count() == 6
    win(repo, 10)
    page = visit(page_of(repo, "report"))
    assert page.locator(".event text").all_text_contents() == ["seal", "recheck", "fell", "▲"]
    assert page.locator(".recheck text").all_text_contents() == ["8.0", "6.0"]
    assert page.locator("line.recheck").count() == page.locator("circle.fell").count() == 1
    first, fallen = (each.bounding_box() for each in page.locator(".diamond").all())
    assert first["x"] < fallen["x"]
    assert first["y"] < fallen["y"]


def test_a_repository_with_no_commits_has_a_report(repo):
    repo.write("a|b/SKILL.md", "Text")
    assert "1 skill<" in page_of(repo, "report").read_text()
    assert "| a&#124;b | - | - | 0 |" in repo.ork("report", "--markdown").stdout
