import pytest
from markdown_it import MarkdownIt

from gitork.audit.verify import verify
from gitork.repo.git import Repo
from gitork.views.pull_request import comment_on, status_of
from support.skills import PATH, edit, fact_cases, seal_new, win

PASSAGE = "Summarise the quarterly figures of the northern warehouse for the board in three lines"
HOSTILE = "``` @everyone [click](www.example.com) <img src=x>.md"


@pytest.mark.slow
def test_the_comment_has_no_holdout_text_and_the_contributors_text_stays_text(repo):
    cases = fact_cases()
    cases[0]["prompt"] = PASSAGE
    seal_new(repo, cases=cases)
    repo.git("switch", "--quiet", "--create", "pr")
    repo.write(f"{PATH}/{HOSTILE}", PASSAGE)
    commit = repo.commit()
    repo.ork("promote", "notes", "--record-only", code=1)

    comment = comment_on(verify(Repo(repo.root), "main"), commit, was_gated=True)
    assert "copied from the holdout" in comment
    assert "warehouse" not in comment
    tokens = MarkdownIt().parse(comment)
    assert [token.type for token in tokens if "@everyone" in token.content] == ["fence"]


@pytest.mark.slow
def test_nobody_is_told_to_gate_an_edit_on_top_of_a_new_pin(sealed):
    sealed.git("switch", "--quiet", "--create", "pr")
    win(sealed)
    edit(sealed, 12, remark="As the reviewer asked.\n")
    commit = sealed.commit()
    report = verify(Repo(sealed.root), "main")
    assert status_of(report).startswith("Failed")
    comment = comment_on(report, commit, was_gated=False)
    assert "git ork promote notes --no-worse" in comment
    assert "ork-gate" not in comment
