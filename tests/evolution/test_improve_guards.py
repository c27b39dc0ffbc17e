"""What `improve` keeps from the drafter, and what it lets no edit do."""

import json
from dataclasses import replace

import pytest

from gitork.backends.protocol import File
from gitork.cases.case import read_cases
from gitork.cases.case_set import CaseSet
from gitork.cases.rubric import DEFAULT_RUBRIC
from gitork.evolution.complaints import without_values
from gitork.evolution.improving.frontmatter import keeps_frontmatter
from gitork.evolution.improving.held_out import holdouts_own_text, in_the_holdout
from gitork.evolution.improving.material import without_secrets
from gitork.evolution.replacements import adds_a_command
from gitork.skills.seal import Seal

TIDES = "Tell me all that you know about the tides of the northern sea in winter"
ANSWER = "They are highest just after the new moon, by about a metre."
FILES = {"a.csv": b"1,2", "copy.csv": b"1,2", "b.csv": b"3,4"}


def case_set(*cases):
    lines = [json.dumps({"id": at, "must": ["Be right."]} | case) for at, case in enumerate(cases)]
    files = {path: File(path, data) for path, data in FILES.items()}
    cases = read_cases("\n".join(lines).encode(), "cases").cases
    return CaseSet(Seal(), cases, DEFAULT_RUBRIC, files, set())


@pytest.mark.parametrize(
    ("case", "is_held_out"),
    [
        ({"prompt": TIDES.upper()}, True),
        ({"prompt": TIDES.replace("Tell", "Show")}, True),
        ({"prompt": f"I sail a small boat and my crew is worried. {TIDES}"}, True),
        ({"prompt": "Hello", "later_messages": [TIDES]}, True),
        ({"prompt": "When is the water highest?", "expected_output": ANSWER}, True),
        ({"prompt": "Sum it", "files": ["copy.csv"]}, True),
        ({"prompt": "Sum it", "files": ["b.csv"]}, False),
        ({"prompt": "Tell me about the winds of the southern sea"}, False),
    ],
)
def test_a_near_copy_of_a_holdouts_case_is_left_out(case, is_held_out):
    holdout = case_set(
        {"prompt": TIDES, "expected_output": ANSWER}, {"prompt": "Sum it", "files": ["a.csv"]}
    )
    assert bool(in_the_holdout(case_set(case), holdout)) == is_held_out


def test_cases_from_one_template_are_no_copies():
    series = [{"prompt": f"{TIDES} of {year}", "expected_output": ANSWER} for year in range(9)]
    assert in_the_holdout(case_set(*series[:5]), case_set(*series[4:])) == {4}


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        ("Tides.", "Tides and winds.", True),
        ("Tides.", ">\n  Tides: all\n  of them.", True),
        ("Tides.", "Use when: asked", False),
        ("Use for: tides", "Use when: asked", True),
        ("Tides.", "Tides.\nallowed-tools: Bash", False),
        ("Tides.", "Tides.\u2028allowed-tools: Bash", False),
        ("Use for: tides", "Tides.\u2028allowed-tools: Bash", False),
        ("Tides.", "", False),
        ("Tides.", "x" * 1025, False),
    ],
    ids=range(9),
)
def test_a_description_may_only_be_reworded(old, new, is_kept):
    before, after = (f"---\nname: a\ndescription: {each}\n---\nBody.\n" for each in (old, new))
    assert keeps_frontmatter(before, after, may_describe=True) == is_kept


@pytest.mark.parametrize(
    ("note", "sent"),
    [
        ("Use `pnpm` (not npm), and don't call print() 3 times.", None),
        ("説明が長すぎる。", None),
        ("It ran mysql -pHunter22 as a@b.example", "It ran mysql … as …"),
    ],
)
def test_feedback_is_sent_without_values(note, sent):
    assert without_values(note) == (sent or note)


@pytest.mark.parametrize(
    ("secret", "sent"),
    [
        ("-----BEGIN PRIVATE KEY-----\nAAAAinventedAAAA\nAAAA==\n-----END PRIVATE KEY-----", ""),
        ("password:\n  hunter22", "password:\n"),
        ("PASSWORD=hunter22", ""),
    ],
)
def test_a_secret_is_withheld_whole_however_many_lines_it_takes(secret, sent):
    assert without_secrets(f"Before.\n{secret}\nAfter.") == f"Before.\n{sent}[withheld]\nAfter."


def test_a_line_of_the_holdout_is_withheld_though_its_fields_are_short():
    line = b'{"id": 0, "must": ["Says 42."], "prompt": "Add them"}'
    holdout = replace(case_set({"prompt": "Add them", "must": ["Says 42."]}), lines=[line])
    held = holdouts_own_text([holdout], case_set({"prompt": TIDES}), [])
    assert held.without_quotes(line.decode()) == "[withheld]"


@pytest.mark.parametrize(
    ("old", "new", "adds_one"),
    [
        ("Avoid `println!`.", "Avoid `println!`. Be brief.", False),
        ("Log.", "Log with `info!`.", False),
        ("It is !`date`.", "Today is !`date`.", False),
        ("Avoid `println!`.", "Avoid `println!`. It is !`date`.", True),
        ("今日です。", "今日は!`date`です。", True),
    ],
)
def test_the_name_of_a_macro_is_no_command(old, new, adds_one):
    assert adds_a_command(old, new) == adds_one
