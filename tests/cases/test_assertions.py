"""What the judge is asked for an item of `assertions`, in a file that was never imported."""

import json
import shlex
import sys

import pytest

from gitork.cases.case import read_case
from support.practice import write_practice
from support.skills import HOLDOUT, add_skill, edit, jsonl, seal_new

FREE_OF = "The output is free of what this names or forbids: "


def case_with(*items):
    return read_case({"prompt": "Ask", "assertions": list(items)}, "", 0, set())


@pytest.mark.parametrize(
    ("item", "asked"),
    [
        ({"id": "1.1", "text": "Uses a switch", "trap": "Writes an if"}, "Uses a switch"),
        ({"type": "string_match", "text": "Mentions -n", "weight": 2}, "Mentions -n"),
        ({"type": "notes", "name": "n", "description": "Is kind"}, "Is kind"),
        ({"type": "not_contains", "text": "TODO"}, f"{FREE_OF}TODO"),
        ({"type": "mustNotContain", "text": "密钥"}, f"{FREE_OF}密钥"),
        ({"kind": "must_not", "text": "Apologises"}, f"{FREE_OF}Apologises"),
        ({"type": "contains", "text": "TODO", "negate": True}, f"{FREE_OF}TODO"),
        ({"text": "Apologises", "negate": "true"}, f"{FREE_OF}Apologises"),
        ({"text": "Apologises", "negate": 1}, f"{FREE_OF}Apologises"),
        ({"text": "Apologises", "Negate": True}, f"{FREE_OF}Apologises"),
        ({"text": "Apologises", "Type": "not_contains"}, f"{FREE_OF}Apologises"),
        ({"text": "Apologises", "negate": "false"}, "Apologises"),
        ({"type": "not_regex", "text": "a+"}, FREE_OF + 'a+ {"regex": true}'),
        (
            {"type": "not_contains", "text": "Reads the key from a file", "value": "sk-"},
            FREE_OF + 'sk- {"text": "Reads the key from a file"}',
        ),
        ({"type": "negative", "text": "Asks first"}, 'Asks first {"type": "negative"}'),
        ({"type": "not_empty", "text": "Has a body"}, 'Has a body {"type": "not_empty"}'),
        ({"text": "Apologises", "expected": False}, 'Apologises {"expected": false}'),
        ({"name": "title", "check": "Has a title"}, 'title {"check": "Has a title"}'),
        (
            {"type": "contains", "description": "Cites it", "pattern": "RFC"},
            'Cites it {"type": "contains", "pattern": "RFC"}',
        ),
    ],
)
def test_the_judge_is_asked_what_the_item_means(item, asked):
    assert case_with(item).must == (asked,)


def test_a_case_keeps_the_id_and_fingerprint_that_the_first_release_gave_it():
    case = case_with(
        {"type": "not_contains", "text": "TODO"},
        {"name": "n", "check": "c"},
        " x ",
        {"text": " "},
        {"type": "regex", "description": "d", "pattern": "p"},
    )
    assert (case.id, case.fingerprint) == ("c-a0503cea", "85695fb69c38")


def test_only_what_was_misread_loses_its_grades_and_verdicts():
    assert not case_with("Kind", {"text": "a", "negate": True}, {"text": "b", "ID": 1}).was_misread
    for keys in ({"negate": 1}, {"Negate": True}, {"Type": "must_not"}):
        assert case_with("Kind", {"text": "a", **keys}).was_misread


def test_a_misspelt_key_is_named_and_its_holdout_still_opens(repo):
    must = [
        {"text": "Apologises", "negat": True, "tpye": "must_not"},
        {"text": "Is kind", "Negate": False, "id": 1, "weight": 2, "notes": "", "test": "a"},
    ]
    seal_new(repo, cases=[{"prompt": f"Ask {n}", "must": must} for n in range(5)])
    assert "grading ignores these keys: negat, tpye\n" in repo.ork("seal", "notes").stderr


def test_a_grade_is_not_reused_once_the_items_type_has_changed(bare, tmp_path):
    log, grade = tmp_path / "asked", json.dumps({"scores": {"quality": 5}})
    judge = "command:" + shlex.join(["sh", "-c", f"cat >>{log}; echo '{grade}'"])
    for kind, asked in (("contains", "TODO"), ("not_contains", f"{FREE_OF}TODO")):
        write_practice(bare, [{"prompt": "Ask", "assertions": [{"type": kind, "text": "TODO"}]}])
        bare.ork("compare", "notes", "none", "--judge", judge)
        assert json.loads(log.read_text().splitlines()[-1])["must"] == [asked]


JUDGE = """
import json, sys
asked = json.load(sys.stdin)
met = ("sorry" in asked["output"]) != ("free of" in asked["must"][0])
print(json.dumps({"must": [{"met": met, "why": ""}]}))
"""
AS_0_2_0_READ_IT = """
from gitork.cases import assertions
assertions.as_meant = lambda item: item
from gitork.__main__ import main
main()
"""


@pytest.mark.slow
def test_no_grade_or_verdict_is_reused_from_when_a_negation_went_unread(repo):
    must = [{"text": "Apologises", "negate": "true"}]
    seal_new(repo, cases=[{"prompt": f"Ask {n}", "must": must} for n in range(6)])
    repo.git("config", "ork.runner", "command:cat $ORK_SKILL_FILE")
    repo.git("config", "ork.judge", "command:" + shlex.join([sys.executable, "-Sc", JUDGE]))
    edit(repo, 2, remark="sorry")
    earlier = [sys.executable, "-c", AS_0_2_0_READ_IT, "promote", "notes", "--record-only"]
    assert "0.00 -> 10.00" in repo.run(*earlier).stdout
    verdict = repo.json("promote", "notes", code=1)
    assert (verdict["champion_score"], verdict["challenger_score"]) == (10, 0)


@pytest.mark.slow
@pytest.mark.parametrize("was_negated", [False, True])
def test_a_new_case_does_not_let_a_turned_requirement_in_without_a_reason(repo, was_negated):
    def cases(count, negate):
        must = [{"text": "Apologises", "negate": negate}]
        return [{"id": f"h{n}", "prompt": f"Ask {n}", "must": must} for n in range(count)]

    seal_new(repo, cases=cases(5, was_negated))
    repo.write(HOLDOUT, jsonl(cases(6, was_negated)))
    assert repo.json("seal", "notes")["only_adds"]
    repo.write(HOLDOUT, jsonl([*cases(1, not was_negated), *cases(7, was_negated)[1:]]))
    assert "needs a reason" in repo.ork("seal", "notes", code=2).stderr
    resealed = repo.json("seal", "notes", "-m", "Turn a requirement round")
    assert (resealed["waiver"], resealed["changed"], resealed["added"]) == (True, ["h0"], ["h6"])


SEALED_AS_BY_0_2_0 = """
from gitork.gate import seal_record
seal_record._requirements = lambda cases: None
from gitork.__main__ import main
main()
"""


def apologies(*negated):
    musts = ([{"text": "Apologises", "negate": each}] for each in negated)
    return [{"id": f"h{n}", "prompt": f"Ask {n}", "must": must} for n, must in enumerate(musts)]


def sealed_by_0_2_0(repo):
    add_skill(repo, cases=apologies(True, False, True, False, True))
    repo.commit()
    repo.run(sys.executable, "-c", SEALED_AS_BY_0_2_0, "seal", "notes")
    assert repo.json("seal", "notes")["requirements"] is None


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_turned_requirement_needs_a_reason_after_a_seal_by_0_2_0(repo, is_committed):
    sealed_by_0_2_0(repo)
    repo.write(HOLDOUT, jsonl(apologies(False, True, True, False, True, True)))
    if is_committed:
        repo.commit()
    assert "needs a reason" in repo.ork("seal", "notes", code=2).stderr
    resealed = repo.json("seal", "notes", "-m", "Turn two round")
    assert (resealed["waiver"], resealed["changed"]) == (True, ["h0", "h1"])


@pytest.mark.slow
def test_adding_cases_to_a_seal_by_0_2_0_needs_only_its_holdout(repo, tmp_path):
    sealed_by_0_2_0(repo)
    repo.write(HOLDOUT, jsonl(apologies(True, False, True, False, True, True)))
    repo.commit()
    repo.git("mv", "skills", "moved")
    repo.commit()
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    shallow.git("fetch", "origin", "refs/notes/*:refs/notes/*", "refs/ork/*:refs/ork/*")
    assert "needs a reason" in shallow.ork("seal", "notes", code=2).stderr
    shallow.git("fetch", "--unshallow")
    assert shallow.json("seal", "notes")["only_adds"]
    shallow.ork("verify", "--base", "HEAD~3")
