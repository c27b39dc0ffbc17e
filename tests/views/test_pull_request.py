import pytest
from markdown_it import MarkdownIt

from gitork.audit.verify import verify
from gitork.repo.git import Repo
from gitork.views.pull_request import comment_on
from support.skills import PATH, fact_cases, seal_new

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
