import sys

import pytest

SLOW = {"pydantic", "pygit2", "rich", "httpx2", "jinja2", "yaml", "asyncio"}


@pytest.mark.parametrize("arguments", [["-h"], ["verify", "--staged"]])
def test_help_and_the_hook_on_an_unrelated_commit_load_nothing_slow(sealed, arguments):
    sealed.write("unrelated.txt", "")
    sealed.git("add", ".")
    imports = sealed.run(sys.executable, "-X", "importtime", "-m", "gitork", *arguments).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & SLOW
