import re
from random import Random

import pytest

from gitork.backends.protocol import File
from gitork.cases import blocks, leaks
from gitork.cases.case import Case
from gitork.cases.case_set import CaseSet
from gitork.cases.holdout_text import HoldoutText
from gitork.cases.leaks import find_leak
from gitork.cases.rubric import DEFAULT_RUBRIC
from gitork.skills.seal import Seal
from support.prose import prose
from support.skills import SKILL, edit, fact_cases, seal_new


def test_a_quote_in_full_width_letters_is_kept_from_a_drafter():
    holdout = HoldoutText(b"the heron counts seventeen copper lanterns at dawn", b"A skill.")
    assert holdout.is_quoted_in("The ｈｅｒｏｎ counts seventeen ｃｏｐｐｅｒ lanterns")
    assert not holdout.is_quoted_in("The heron counts lanterns of copper, all seventeen")


@pytest.mark.parametrize(
    "prompt",
    [
        "Rename `load_rows` to `fetch_rows` in `db.py`.",
        "Open the vault. Count the coins. Report any gap.",
        "Ship the order ZX-481516 to the north yard.",
    ],
)
def test_a_quote_is_withheld_across_sentences_code_spans_and_markers(prompt):
    sent = HoldoutText(prompt.encode(), b"").without_quotes(f"I looked. {prompt} That is all.")
    assert re.fullmatch(r"I looked\. (\[withheld\]|[`. ])+ That is all\.", sent)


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


def attaching(data):
    case = Case(id="h", prompt="Why?", must=["m"], files=["data"], line=1)
    return CaseSet(Seal(), [case], DEFAULT_RUBRIC, {"data": File("data", data)}, set(), [b""])


@pytest.mark.parametrize("is_small", [True, False])
@pytest.mark.parametrize(
    "vocabulary", ["a I 7 the cat extraordinarily", "日 本 語 あ カ", "a 日 ｂ 語 Straße 😀 한글"]
)
def test_sampling_never_passes_over_a_shortest_passage(monkeypatch, vocabulary, is_small):
    monkeypatch.setattr(blocks, "_SMALL_BYTES", 10**6 if is_small else 0)
    random = Random(0)
    text = " ".join(random.choices(vocabulary.split(), k=150))
    passages = list(leaks._passages(text.encode()))
    assert len(passages) > 50
    for _, (start, end) in passages:
        pasted = " ".join([*random.choices("z語", k=random.randrange(12)), text[start:end], "z"])
        assert find_leak(attaching(text.encode()), [File("f", pasted.encode())])


@pytest.mark.parametrize("language", ["English", "Japanese"])
def test_a_passage_is_found_where_one_block_meets_the_next(monkeypatch, language):
    monkeypatch.setattr(blocks, "_MOST_SAMPLES", 1000)
    monkeypatch.setattr(leaks, "_BATCH_BYTES", 1)
    old, held = prose(120_000, 1, language), prose(80_000, 2, language)
    at = old.rindex(b"\n", 0, 2 * blocks.BLOCK_BYTES) + 1
    quoted = held.split(b"\n")[-2]
    before, after = File("f", old), File("f", old[:at] + quoted + b"\n" + old[at:])
    leak = find_leak(attaching(held), [after], known=[before])
    assert leak.line == old.count(b"\n", 0, at) + 1
    assert quoted.decode().startswith(leak.passage)
    assert not find_leak(attaching(held), [File("f", b"Top.\n" + after.data)], known=[after])
