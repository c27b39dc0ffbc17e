import json

import pytest

from gitork.backends.protocol import CallFailed, Reply, Task
from gitork.cases.case import read_cases
from gitork.cases.checks import Check
from gitork.cases.rubric import Rubric
from gitork.errors import FileError
from gitork.reading.json import read_model
from support.skills import fact_cases, jsonl


def read(*cases):
    return read_cases(jsonl(cases).encode(), "holdout.jsonl").cases


def test_the_names_that_people_already_use_are_aliases():
    first, second, third = read(
        {"id": 0, "task": "a", "assertions": ["x", {"id": 1, "text": "y"}], "expectations": ["z"]},
        {"Query": "b", "expectedBehavior": [{"name": "n", "description": "d"}]},
        {"target": "c", "expected": {"composite_min": 7}, "difficulty": "hard"},
    )
    assert (first.id, first.prompt, first.must) == ("0", "a", ("x", "y", "z"))
    assert (second.prompt, second.must) == ("b", ("d",))
    assert json.loads(third.expected_output) == {"composite_min": 7}


def test_ids_that_are_made_up_do_not_depend_on_order():
    cases = [{"prompt": word, "must": "x"} for word in ("a", "b", "日本語\u2028")]
    assert [case.id for case in read(*cases)] == [case.id for case in read(*cases[::-1])][::-1]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "\n  \n"),
        str.rstrip,
    ],
)
def test_a_file_as_editors_save_it_gives_the_same_cases(saved):
    cases = read_cases(saved(jsonl(fact_cases(3))).encode(), "f").cases
    assert [case.fingerprint for case in cases] == [c.fingerprint for c in read(*fact_cases(3))]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b'{"prompt": "a", "must": ["b"]', "not JSON"),
        (b'"text"', "JSON object"),
        (b'{"must": ["b"]}', "no prompt"),
        (b'{"prompt": "a", "must": [" "]}', "nothing to grade by"),
        (b'{"id": "h0", "prompt": "a", "must": ["b"]}', "already used on line 1"),
        (b'{"prompt": "a", "must": ["b"], "must": ["c"]}', "given twice"),
        (b'{"prompt": "a", "task": "b", "must": ["b"]}', "keep one"),
        (b'{"prompt": "a", "must": ["b"], "check": []}', 'did you mean "checks"'),
        (b'{"prompt": "a", "checks": [{"type": "like", "value": "b"}]}', "checks[0].type"),
        (b'{"prompt": "a", "checks": [{"type": "regex", "value": "("}]}', "regular expression"),
        (b'{"prompt": "a", "checks": [{"type": "contains", "value": ""}]}', "tests nothing"),
        (b'{"prompt": "a", "must": ["b"], "files": ["../../secret"]}', "inside the skill"),
        (b'{"prompt": "a", "must": ["b"], "files": ["/etc/passwd"]}', "inside the skill"),
        (b'{"prompt": "\\ud83d", "must": ["b"]}', "surrogate"),
        ('{"prompt": "日本語", "must": ["b"]}'.encode("shift_jis"), "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(line, problem):
    with pytest.raises(FileError) as raised:
        read_cases(jsonl(fact_cases(1)).encode() + b"\n" + line, "holdout.jsonl")
    assert raised.value.message.startswith("holdout.jsonl:3: ")
    assert problem in raised.value.message


@pytest.mark.parametrize(
    ("check", "passing", "failing"),
    [
        ({"type": "contains", "value": "fix"}, "a fix", "a Fix"),
        ({"type": "contains", "value": "fix", "ignore_case": True}, "a Fix", "a fax"),
        ({"type": "not-contains", "value": "TODO"}, "done", "a TODO"),
        ({"type": "equals", "value": "a\nb"}, "a\r\nb\n", "a\nb."),
        ({"type": "equals", "value": 42}, "42\n", "420"),
        ({"type": "regex", "value": "^(feat|fix)"}, "\nfix: it", "a\nfix: it"),
        ({"type": "json"}, '{"a": 1}', '{"a": NaN}'),
        ({"type": "json", "value": {"a": 1}}, '{ "a" : 1 }', '{"a": 2}'),
    ],
)
def test_checks(check, passing, failing):
    assert Check(**check).passes(Task(""), Reply(passing, "m"))
    assert not Check(**check).passes(Task(""), Reply(failing, "m"))


def test_a_runaway_regex_is_a_failed_call_and_not_a_score(monkeypatch):
    monkeypatch.setattr("gitork.cases.patterns._SECONDS", 0.05)
    with pytest.raises(CallFailed):
        Check(type="regex", value=r"^(a|aa)+\1$").passes(Task(""), Reply("a" * 80 + "b", "m"))


@pytest.mark.parametrize(
    ("second", "line", "problem"),
    [
        ('{"name": "b", "weight": -1}', 3, "weight"),
        ('{"name": "b", "weight": "heavy"}', 3, "weight"),
        ('{"name": "b", "weight": NaN}', 3, "weight"),
        ('{"name": "b", "weight": 1, "min_blocker": 40}', 3, "min_blocker"),
        ('{"name": "b", "weight": 1, "min_bloker": 4}', 3, 'did you mean "min_blocker"'),
        ('{"name": "b", "weight": 0}', 1, "every weight is 0"),
        ('{"name": "b"}', 1, "b has no weight"),
        ('{"name": "a", "weight": 1}', 1, "listed twice"),
    ],
)
def test_a_rubric_that_makes_no_sense_is_refused_with_its_line(second, line, problem):
    text = '{"dimensions": [\n{"name": "a", "weight": 0},\n' + second + "]}"
    with pytest.raises(FileError) as raised:
        read_model(Rubric, text.encode(), "rubric.json")
    assert (raised.value.line, problem in raised.value.message) == (line, True)


def test_checks_weigh_as_an_average_dimension_and_a_case_may_name_its_own():
    rubric = Rubric(dimensions=[{"name": "a", "weight": 0.75}, {"name": "b", "weight": 0.25}])
    assert rubric.weights == {"a": 0.75, "b": 0.25, "checks": 0.5, "trigger": 0.5}
    cases = read(*fact_cases(1), {"prompt": "p", "must": "m"}, {"prompt": "q", "dimensions": ["b"]})
    assert list(map(rubric.dimensions_for, cases)) == [["checks"], ["a", "b"], ["b"]]
