import pytest

from gitork.backends.protocol import File
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.leaks import HoldoutText, find_leak
from gitork.cases.rubric import DEFAULT_RUBRIC
from gitork.skills.seal import Seal
from support.skills import SKILL, edit, fact_cases, seal_new


def test_a_quote_in_full_width_letters_is_kept_from_a_drafter():
    holdout = HoldoutText("the heron counts seventeen copper lanterns at dawn", "A skill.")
    assert holdout.is_quoted_in("The ｈｅｒｏｎ counts seventeen ｃｏｐｐｅｒ lanterns")
    assert not holdout.is_quoted_in("The heron counts lanterns of copper, all seventeen")


NAME = "Explains the visibility ladder (retrieved, cited, mentioned, recommended) for newcomers"


@pytest.mark.parametrize(
    ("must", "pasted", "is_leak"),
    [
        (NAME, "Use the visibility ladder: retrieved -> cited -> mentioned -> recommended.", False),
        (f"{NAME} too", f"{NAME}.", False),  # ten words
        (f"{NAME} too", f"{NAME.upper()}\n  too.", True),
        ("if you do not know what to do then ask the user",) * 2 + (False,),  # too few letters
        ("Объясняет последовательность рекомендаций начинающим пользователям",) * 2 + (False,),
        ("請求の障害を二重課金された人向けに要約",) * 2 + (False,),  # nineteen characters
        ("請求の障害を二重課金された人向けに要約す",) * 2 + (True,),
        ("0123456789abcdef" * 6,) * 2 + (True,),
    ],
)
def test_a_leak_is_eleven_words_or_twenty_characters(must, pasted, is_leak):
    case = Case(id="h", prompt="Why?", must=[must], line=1)
    holdout = CaseSet(Seal(), [case], DEFAULT_RUBRIC, {}, set(), [b""])
    assert bool(find_leak(holdout, [File("SKILL.md", pasted.encode())])) == is_leak


def test_the_author_is_shown_their_own_passage_and_the_ledger_is_not(repo):
    seal_new(
        repo,
        cases=[{"prompt": f"{NAME} too, in a SECRET way", "checks": fact_cases(1)[0]["checks"]}],
    )
    edit(repo, 2, remark=f"Tip. {NAME.lower()}\ntoo.")
    done = repo.ork("promote", "notes", code=1)
    assert f'{SKILL}:9 has this of the holdout: "{NAME.lower()} too"' in done.stderr
    assert "SECRET" not in done.stdout + done.stderr
    assert "ladder" not in repo.git("log", "-p", "notes/ork")
