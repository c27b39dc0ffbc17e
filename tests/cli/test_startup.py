import sys

import pytest

SLOW = {"pydantic", "pygit2", "rich", "httpx2", "jinja2", "yaml", "asyncio"}


def loaded_by(repo, arguments):
    imports = repo.run(sys.executable, "-X", "importtime", "-m", "gitork", *arguments).stderr
    return {line.rpartition("|")[2].strip() for line in imports.splitlines()}


@pytest.mark.parametrize("arguments", [["-h"], ["verify", "--staged"]])
def test_help_and_the_hook_on_an_unrelated_commit_load_nothing_slow(sealed, arguments):
    sealed.write("unrelated.txt", "")
    sealed.git("add", ".")
    loaded = loaded_by(sealed, arguments)
    assert "click" in loaded
    assert not loaded & SLOW


@pytest.mark.parametrize("arguments", [["report"], ["history", "notes"]])
def test_the_finding_of_patterns_is_loaded_only_when_there_are_some_to_find(sealed, arguments):
    loaded = loaded_by(sealed, arguments)
    assert "gitork.evolution.figures" in loaded
    assert "gitork.evolution.stock_words" not in loaded
