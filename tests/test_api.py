import asyncio
import sys

import pytest

import gitork
from gitork import api
from support.skills import HOLDOUT, edit


def test_importing_the_package_loads_nothing_else(repo):
    script = "import sys; old = set(sys.modules); import gitork; print(*set(sys.modules) - old)"
    assert repo.run(sys.executable, "-c", script).stdout.split() == ["gitork"]


def test_every_public_name_is_there():
    assert [getattr(gitork, name) for name in api.__all__] == [
        getattr(api, name) for name in dir(gitork)
    ]


@pytest.mark.slow
def test_it_works_inside_a_running_event_loop_and_prints_nothing(practised, capfd):
    async def iterate():
        edit(practised, 12)
        compared = gitork.compare("notes", repo=practised.root)
        return compared, gitork.promote("notes", bump="major", repo=str(practised.root))

    compared, outcome = asyncio.run(iterate())
    assert compared.delta == 7.5
    assert (outcome.verdict.decision, outcome.verdict.version) == ("promoted", "2.0.0")
    assert [each.as_json() for each in gitork.log(repo=practised.root)] == practised.json("log")
    assert gitork.log("notes", limit=1, repo=practised.root) == [outcome.verdict]
    assert capfd.readouterr() == ("", "")


def test_a_rejection_is_a_result_and_a_broken_seal_an_error(sealed, monkeypatch):
    monkeypatch.chdir(sealed.root / "skills")
    edit(sealed, 0)
    assert gitork.promote("notes").verdict.decision is gitork.Decision.REJECTED
    with pytest.raises(ValueError, match="bump"):
        gitork.promote("notes", bump="huge")
    sealed.write(HOLDOUT, "")
    with pytest.raises(gitork.SealBroken):
        gitork.promote("notes")
