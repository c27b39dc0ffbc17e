"""Each file of cases, and the rubric, as Windows, editors and spreadsheets save it."""

import json

import pytest

from gitork.authoring.sources.reading import read_candidates
from gitork.cases.case import read_case
from gitork.cases.practice import CaseList
from gitork.cases.rubric import Rubric
from gitork.errors import FileError
from gitork.reading.json import read_model
from support.practice import PRACTICE

CASE = {"prompt": "請求を要約", "must": ["is short"], "checks": [{"type": "regex", "value": "円"}]}
LIST = json.dumps({"evals": [CASE]}, indent=1, ensure_ascii=False) + "\n"
SHEET = "prompt,must,regex\n請求を要約,is short,円\n"
SOURCES = {
    "evals.json": LIST,
    "test-cases.json": LIST.replace("evals", "testCases").replace("prompt", "query"),
    "cases.jsonl": json.dumps(CASE, ensure_ascii=False) + "\n",
    "cases.csv": SHEET,
    "cases.tsv": SHEET.replace(",", "\t"),
    "promptfoo.csv": "input,__expected1,__expected2\n請求を要約,grade: is short,regex: 円\n",
    "promptfoo.yaml": "tests:\n- vars: {input: 請求を要約}\n  assert:\n"
    "  - {type: llm-rubric, value: is short}\n  - {type: regex, value: 円}\n",
    "case.yaml": "prompt: 請求を要約\ngraders:\n"
    "- {type: llm, criteria: is short}\n- {type: regex, pattern: 円}\n",
    "prompt.md": "---\ngraders:\n- {type: llm, criteria: is short}\n"
    "- {type: regex, pattern: 円}\n---\n請求を要約\n",
}
SAVINGS = {
    "clean": lambda text: text,
    "BOM and CRLF": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
}
RUBRIC = '{"dimensions": [\n{"name": "checks", "weight": 2, "min_blocker": 4}]}\n'

saved = pytest.mark.parametrize("save", SAVINGS.values(), ids=list(SAVINGS))


def substance(case):
    return case.model_dump(mode="json", exclude_defaults=True, exclude={"id"})


@pytest.fixture
def imported(tmp_path):
    def cases(name, text, encoding="utf-8"):
        (folder := tmp_path / "My ケース").mkdir()
        (folder / name).write_bytes(text.encode(encoding))
        found = read_candidates(folder / name)
        assert not any(each.fault or each.losses for each in found)
        return [substance(read_case(each.fields, name, 0, set())) for each in found]

    return cases


@saved
@pytest.mark.parametrize("name", SOURCES)
def test_every_format_gives_the_same_case(imported, name, save):
    assert imported(name, save(SOURCES[name])) == [CASE]


@pytest.mark.parametrize(
    "text",
    [
        SHEET.replace(",", ";"),
        "sep=;\n" + SHEET.replace(",", ";"),
        "Cases for May,,\n,,\n" + SHEET + ",,\n",
        SHEET.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in SHEET.splitlines()),
        SHEET.replace(",", ", "),
        SHEET.replace("prompt,must,regex", '"PROMPT ",Must\uff1a,\uff32egex'),
    ],
)
def test_a_sheet_in_any_layout(imported, text):
    assert imported("Cases.CSV", text) == [CASE]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_another_encoding_is_named(imported, encoding):
    with pytest.raises(FileError, match="not UTF-8"):
        imported("cases.csv", SHEET, encoding)


@saved
def test_practice_cases(save):
    text = LIST
    for key in ("evals", "prompt", "checks", "type", "value", "regex"):
        text = text.replace(f'"{key}"', f'"{key.title()}"')
    read, faults = CaseList.parse(save(text).encode(), PRACTICE).read()
    assert (list(map(substance, read.cases)), faults) == ([CASE], [])


@saved
@pytest.mark.parametrize("text", [RUBRIC, RUBRIC.title()])
def test_the_rubric(save, text):
    rubric = read_model(Rubric, save(text).encode(), "rubric.json")
    assert rubric.blockers == {"checks": 4}
    assert rubric.weights == {"checks": 2, "trigger": 2, "quality": 2}


@pytest.mark.slow
def test_an_import_in_the_c_locale(bare, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    bare.ork("cases", "import", "notes", bare.write("私の cases.csv", SHEET), "--holdout", "0")
    assert json.loads(bare.read(PRACTICE))["evals"] == [CASE]
