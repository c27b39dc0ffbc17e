"""`promote --from` names the people whose commits it takes the edit from."""

import pytest

from support.skills import CASES, edit

pytestmark = pytest.mark.slow

ANA, BO = "Ana 日本 <ana@example.com>", "Bo <test@example.com>"  # Bo shares the user's address


@pytest.fixture
def proposed(sealed):
    sealed.write(".mailmap", "Ana <private@example.com> <ana@example.com>\n")
    edit(sealed, 2, remark="On main.")
    sealed.commit("Earlier", "--author", "Earlier <earlier@example.com>")
    sealed.git("switch", "-c", "idea")
    edit(sealed, 5)
    sealed.commit(f"Start\n\nCo-authored-by: {BO}\nCo-authored-by: nobody", "--author", ANA)
    sealed.write("README.md", "Unrelated.")
    sealed.write("skills/notes/evals/notes.md", "No part of the edit.")
    sealed.commit("Other", "--author", "Other <other@example.com>")
    edit(sealed, 8)
    sealed.commit("More", "--author", ANA)
    edit(sealed, CASES)
    sealed.commit("My own touch")
    sealed.git("switch", "main")
    return sealed


def test_the_work_commit_credits_them_and_the_ledger_has_no_address(proposed):
    proposed.ork("promote", "notes", "--from", "idea")
    credited = proposed.git("log", "-1", "--format=%(trailers:key=Co-authored-by,valueonly)")
    assert credited.splitlines() == [ANA, BO]
    assert "ana@" not in proposed.git("log", "-p", "notes/ork", "skill/notes/v1.1.0")
    proposed.ork("verify")


def test_without_a_commit_the_lines_are_printed(proposed):
    said = proposed.ork("promote", "notes", "--from", "idea", "--no-commit").stderr
    assert f"Co-authored-by: {ANA}\nCo-authored-by: {BO}\n" in said
