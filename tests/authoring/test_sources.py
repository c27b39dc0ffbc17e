"""Every format, from the file to the cases that the gate will read."""

import json

import pytest

from gitork.authoring.candidate import Candidate
from gitork.authoring.sources.promptfoo.assertions import add_assertion
from gitork.authoring.sources.promptfoo.rows import from_shorthand
from gitork.authoring.sources.reading import read_candidates
from gitork.backends.protocol import Reply, Task, ToolCall
from gitork.cases.case import read_case
from gitork.cases.checks import Check
from gitork.errors import FileError


@pytest.fixture
def read(tmp_path):
    def candidates(name, content, **others):
        for path, data in {name: content, **others}.items():
            file = tmp_path / "source" / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data if isinstance(data, bytes) else data.encode())
        return read_candidates(tmp_path / "source" / name.partition("/")[0], "notes")

    return candidates


def passes(check, text):
    return Check.model_validate(check).passes(Task(""), Reply(text, "m"))


def cases_of(candidates):
    assert [each.fault for each in candidates] == [None] * len(candidates)
    read = (read_case(each.fields, "", 0, set()) for each in candidates)
    return [case.model_dump(mode="json", exclude_defaults=True) for case in read]


@pytest.mark.parametrize(
    "document",
    [
        {"skill_name": "x", "evals": [{"id": 0, "prompt": "Ask", "assertions": ["is kind"]}]},
        [{"id": "0", "task": "Ask", "expectations": [{"text": "is kind", "type": "quality"}]}],
        {"cases": [{"id": 0, "prompt": "Ask", "assertions": [{"id": "a", "text": "is kind"}]}]},
        [{"id": 0, "prompt": "Ask", "assertions": [{"name": "k", "description": "is kind"}]}],
        {"skill": "x", "testCases": [{"id": "0", "query": "Ask", "expectedBehavior": ["is kind"]}]},
        {"Evals": [{"ID": 0, "Prompt": "Ask", "Must": "is kind"}]},
    ],
)
def test_each_shape_of_json_gives_the_same_case(read, document):
    text = "\ufeff" + json.dumps(document, indent=1).replace("\n", "\r\n")
    assert cases_of(read("evals.json", text)) == [{"id": "0", "prompt": "Ask", "must": ["is kind"]}]


def test_a_typed_assertion_among_prose_becomes_a_check(read):
    items = ["is kind", {"type": "contains", "value": "hi"}]
    with_code = [*items, {"type": "python", "value": "1"}]
    written = [{"prompt": "Ask", "assertions": each} for each in (items, with_code)]
    candidate, coded = read("evals.json", json.dumps(written))
    (case,) = cases_of([candidate])
    assert (case["must"], case["checks"]) == (["is kind"], [{"type": "contains", "value": "hi"}])
    assert coded.fault == "the assertion python is code"


def test_a_broken_line_costs_only_itself(read):
    found = read("cases.jsonl", '{"prompt": "a", "must": "b"}\n\n{"prompt": \n7')
    assert [(each.line, bool(each.fault)) for each in found] == [(1, False), (3, True), (4, True)]


CLEAN = 'id,prompt,must,contains\n007,"Say hi, twice","is kind\nis short",hi\nb,挨拶して,丁寧,は\n'
FROM_CLEAN = [
    {
        "id": "007",
        "prompt": "Say hi, twice",
        "must": ["is kind", "is short"],
        "checks": [{"type": "contains", "value": "hi"}],
    },
    {
        "id": "b",
        "prompt": "挨拶して",
        "must": ["丁寧"],
        "checks": [{"type": "contains", "value": "は"}],
    },
]


def delimited(delimiter):
    return CLEAN.replace(",", delimiter).replace(f"hi{delimiter} twice", "hi, twice")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
        CLEAN.replace("\n", "\r"),
        delimited(";").replace('"Say hi, twice"', "Say hi, twice"),
        "sep=;\n" + delimited(";"),
        delimited("\t"),
        "Prompt,,,\nExported 2027-01-02,,,\n,,,\n" + CLEAN + ",,,\n\n",
        CLEAN.replace("id,prompt,must,contains", " ID , Prompt: ,MUST,Contains,,"),
        CLEAN.replace("id,prompt,must,contains", "ＩＤ,プロンプト,評価基準,ｃｏｎｔａｉｎｓ"),
        CLEAN.replace("is kind\nis short", "- is kind\n\n• is short"),
        CLEAN.replace("\nb,", "\nid,prompt,must,contains\nb,"),
        "id,input,must 1,must 2,contains\n"
        '007, "Say hi, twice",is kind,is short,hi\nb,挨拶して,丁寧,,は',
    ],
)
def test_csv_as_spreadsheets_save_it(read, text):
    assert cases_of(read("Cases.CSV", text)) == FROM_CLEAN


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CLEAN.encode("cp932"), "a.csv:4: this is not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "not UTF-8"),
        ("a.csv", 'prompt,must\n"open,x\nnext,y\n', "a.csv:2: this row's quotes"),
        ("a.csv", "one,two\n1,2\n", "no row of headings"),
        ("a.csv", "prompt,must\n", "has no cases"),
        ("a.xlsx", b"PK", "is a workbook"),
        ("a.json", '{"evals": [\n{,]}', "a.json:2: this is not JSON"),
        ("a.json", '{"other": []}', "no list of cases"),
        ("a.yaml", "tests:\n  - [\n", "this is not YAML"),
    ],
)
def test_an_unreadable_file_names_the_cause(read, name, content, message):
    with pytest.raises(FileError, match=message):
        read(name, content)


def test_an_unquoted_comma_does_not_shift_the_columns_in_silence(read):
    (candidate,) = read("a.csv", "prompt,must\nSay hi, twice,is kind\n")
    assert "more cells than headings" in candidate.fault


@pytest.mark.parametrize(
    ("cell", "passing", "failing"),
    [
        ("Paris", "Paris", "Paris, France"),
        ("Note: hot", "Note: hot", "hot"),
        ("icontains: paris", "In PARIS", "Rome"),
        ("not-contains:a.b", "axb", "a.b"),
        ("contains-any: a+, b", "a+", "aa"),
        ("icontains-all: a, b", "B A", "a"),
        ("not-contains-any: a, b", "c", "b"),
        ("not-contains-all: a, b", "a", "b\na"),
        ("starts-with: (a", "(a)", "x\n(a"),
        ("not-starts-with: a", "ba", "ab"),
        ("not-equals: a", "ab", "a"),
        (r"regex: ^\d+$", "12", "a12"),
        ("not-regex: a|b", "c", "c\nb"),
        ("is-json", "{}", "{"),
        ('contains-any: "1,000", b', "1,000", "000"),
        ("grade", "grade", "a"),
    ],
)
def test_an_assertion_keeps_its_meaning(tmp_path, cell, passing, failing):
    add_assertion(candidate := Candidate(tmp_path, 1), from_shorthand(cell))
    checks = candidate.fields["checks"]
    assert candidate.losses == []
    assert all(passes(check, passing) for check in checks)
    assert not all(passes(check, failing) for check in checks)


PROMPTFOO = """\
prompts: ["Translate into {{ language }}: {{text}}"]
providers: [echo]
defaultTest:
  assert: [{type: not-icontains, value: sorry}]
tests:
  - description: version
    vars: {language: [Welsh, no], text: "file://text.txt"}
    assert:
      - {type: contains, value: "1.10", weight: 2}
      - {type: llm-rubric, value: "is in {{language}}"}
  - file://more/*.csv
  - file://../outside.yaml
  - vars: {language: Welsh, text: "file://../outside.yaml"}
"""


def test_a_promptfoo_configuration(read):
    more = "language,text,__expected1,__expected2\nIrish,cat,grade: is short,factuality: cat\n"
    others = {"text.txt": "v1.10\n", "more/a.csv": more, "../outside.yaml": "- vars: {a: b}"}
    *found, outside, leaking = read("promptfooconfig.yaml", PROMPTFOO, **others)
    welsh, norwegian, irish = cases_of(found)
    sorry = {"type": "not_contains", "value": "sorry", "ignore_case": True}
    assert welsh.pop("id").startswith("c-")
    assert welsh == {
        "prompt": "Translate into Welsh: v1.10",
        "must": ["is in Welsh"],
        "checks": [sorry, {"type": "contains", "value": "1.10"}],
    }
    assert norwegian["must"] == ["is in no"]
    assert (irish["prompt"], irish["expected_output"]) == ("Translate into Irish: cat", "cat")
    assert (irish["must"], irish["checks"]) == (
        ["is short", "Agrees with the expected output"],
        [sorry],
    )
    assert found[0].line == 6
    assert found[0].losses == ["an assertion's weight"]
    assert "lies outside" in outside.fault
    assert "lies outside" in leaking.fault


CASE_YAML = """\
schema_version: "1.1"
name: parting
execution: {prompt: Say goodbye, max_turns: 3}
graders:
  - {name: r, type: regex, pattern: ^hello, flags: im, match: not_contains}
"""


def test_plugin_eval_folders(read):
    found = read(
        "evals/greet/prompt.md",
        "\ufeff---\r\ntags: [smoke]\r\n---\r\n\r\nSay hello\r\n",
        **{
            "evals/greet/graders/criteria.md": "---\ntype: llm\nweight: 1\n---\ngreets\n",
            "evals/greet/graders/word.md": "---\ntype: regex\npattern: hello\n---\n",
            "evals/part/case.yaml": CASE_YAML,
            "evals/set/case.yaml": "context: {scaffold_script: make.sh}\n",
        },
    )
    greet, parting = cases_of(found[:2])
    assert greet == {
        "id": "greet",
        "prompt": "Say hello",
        "must": ["greets"],
        "checks": [{"type": "regex", "value": "hello"}],
    }
    check = parting["checks"][0]
    assert (passes(check, "bye, hello"), passes(check, "bye\nHELLO")) == (True, False)
    assert found[0].losses == []
    assert found[1].losses == ["the setting max_turns"]
    assert "scaffold_script" in found[2].fault


AGENT_GRADERS = """\
execution: {prompt: Write it down}
graders:
  - {type: file_exists, path: out.txt, exists: false}
  - {type: regex, pattern: ^a, target: {source: file, path: a.md}}
  - {type: tool_used, tool: Bash, input_match: rm, min: 0, max: 0}
  - {type: tool_used, tool: Skill, min: 1}
  - {type: tool_order, before: {tool: Read}, after: Write}
"""


def test_graders_of_files_and_tools(read):
    (case,) = cases_of(found := read("case.yaml", AGENT_GRADERS))
    assert case["should_trigger"] is True
    assert case["checks"] == [
        {"type": "file_exists", "path": "out.txt", "exists": False},
        {"type": "file_contains", "path": "a.md", "value": "^a", "regex": True},
        {"type": "tool_used", "tool": "bash", "input_match": "rm", "min": 0, "max": 0},
        {"type": "tool_order", "before": "read", "after": "write"},
    ]
    assert found[0].losses == []


def test_trigger_sets(read):
    listed = [{"query": "a", "should_trigger": True}, {"query": "b", "should_trigger": False}]
    cases = cases_of(read("triggers.json", json.dumps(listed)))
    assert [case["should_trigger"] for case in cases] == [True, False]
    assert cases_of(read("triggers.csv", "Query;Should trigger\na;TRUE\nb;いいえ\n")) == cases


def test_cases_under_a_second_key_are_counted(read):
    document = {"evals": [{"prompt": "a", "must": "b"}], "triggers": [{"query": "c"}], "tags": [1]}
    first, second = read("a.json", json.dumps(document))
    assert first.fault is None
    assert 'those under "triggers"' in second.fault


def test_a_key_that_yaml_gives_twice_is_refused(read):
    with pytest.raises(FileError, match=r'a.yaml:3: .*"must" is given twice'):
        read("a.yaml", "- prompt: a\n  must: b\n  must: c\n")


def test_yaml_numbers_are_numbers_to_a_json_check_and_text_to_others(read):
    checks = "[{type: json, value: {a: 1, b: '2'}}, {type: contains, value: 1.10}]"
    (case,) = cases_of(read("a.yaml", f"- prompt: 12\n  checks: {checks}\n"))
    assert case["prompt"] == "12"
    assert [check["value"] for check in case["checks"]] == [{"a": 1, "b": "2"}, "1.10"]


def test_graders_are_not_read_through_a_link(read, tmp_path):
    (tmp_path / "private.md").write_text("---\ntype: llm\n---\nprivate")
    (tmp_path / "source/e/a").mkdir(parents=True)
    (tmp_path / "source/e/a/graders").symlink_to(tmp_path)
    (found,) = read("e/a/prompt.md", "Ask")
    assert "lies outside" in found.fault


def fired(skill, counts=""):
    pattern = rf'"skill"\s*:\s*"(?:[\w-]+:)?{skill}"'
    return f"{{type: tool_used, tool: Skill, input_match: '{pattern}', {counts}}}"


NEVER = "min: 0, max: 0"


@pytest.mark.parametrize(
    ("graders", "should_trigger"),
    [
        ([fired("notes")], True),
        ([fired("notes", NEVER)], False),
        ([fired("notes"), fired("notes-pro", NEVER)], True),
        (["""{type: tool_used, tool: Skill, input_match: '"skill":"my-kit:notes"'}"""], True),
        ([fired("(notes|other)", NEVER)], False),
    ],
)
def test_a_grader_of_this_skill_makes_a_trigger_case(read, graders, should_trigger):
    (case,) = cases_of(read("e/a/case.yaml", f"prompt: Ask\ngraders: [{', '.join(graders)}]"))
    assert case["should_trigger"] is should_trigger


@pytest.mark.parametrize(
    ("graders", "why"),
    [
        ([fired("other")], "about another skill than notes"),
        ([fired("(notes|other)")], "any of several skills"),
        ([fired("notes", "min: 2")], "counts the calls"),
        ([fired("notes"), fired("notes", NEVER)], "and another does not"),
        ([fired("notes", NEVER), "{type: llm, criteria: a}"], "a run without the skill"),
        (["{type: baseline}"], "no check like the grader baseline"),
        (["{type: llm, criteria: a, focus: files}"], "other than the reply"),
        (["{type: regex, pattern: a, match: 'count:2'}"], "counts matches"),
        (["{type: regex, pattern: a, flags: v}"], "the flag v"),
        (["{type: file_exists, path: 'docs/*.md'}"], "crosses folders"),
        (["{type: tool_order, before: {tool: Skill}, after: Write}"], "the Skill tool"),
    ],
)
def test_a_grader_that_cannot_be_kept_leaves_its_case_out(read, graders, why):
    (found,) = read("e/a/case.yaml", f"prompt: Ask\ngraders: [{', '.join(graders)}]")
    assert why in found.fault


def test_a_sheet_can_script_the_user(read):
    sheet = 'prompt,must,later messages,scripted answers\nAsk,is kind,More.,"{""who"": ""Me.""}"'
    (case,) = cases_of(read("cases.csv", sheet))
    assert case["later_messages"] == ["More."]
    assert case["scripted_answers"] == [{"question": "who", "answer": "Me."}]


def test_what_no_grader_saw_is_not_graded(read):
    prompt = "---\nexpected_outcome: A greeting\n---\nSay hello"
    graders = {"e/a/graders/a.md": "---\ntype: regex\n---\nhello", "e/a/graders/README.md": "Hi"}
    (case,) = cases_of(read("e/a/prompt.md", prompt, **graders))
    assert case == {
        "id": "a",
        "prompt": "Say hello",
        "checks": [{"type": "regex", "value": "hello"}],
    }


@pytest.mark.parametrize(
    ("assertion", "passing", "failing"),
    [
        ({"type": "not_contains", "text": "TODO"}, "done", "a TODO"),
        ({"type": "not_contains", "text": "No draft marks", "value": "TODO"}, "done", "TODO"),
        ({"type": "contains", "text": "lorem", "negate": True}, "done", "lorem ipsum"),
        ({"type": "contains", "value": "lorem", "negate": "Yes"}, "done", "lorem ipsum"),
        ({"Type": "contains", "Value": "lorem", "Negate": True}, "done", "lorem ipsum"),
        ({"id": "a", "type": "notContains", "text": "TODO"}, "done", "a TODO"),
        ({"type": "regex", "pattern": "^a b"}, "a b", "b"),
        ({"type": "not_regex", "text": "(?i)todo"}, "done", "TODO"),
        ({"type": "contains", "text": "Tuesday"}, "on Tuesday", "soon"),
    ],
)
def test_a_typed_text_is_looked_for(read, assertion, passing, failing):
    found = read("e.json", json.dumps([{"prompt": "Ask", "assertions": [assertion]}]))
    (case,) = cases_of(found)
    assert found[0].losses == []
    (check,) = case["checks"]
    assert (passes(check, passing), passes(check, failing), "must" in case) == (True, False, False)


@pytest.mark.parametrize(
    "assertion",
    [
        {"type": "contains", "text": "Explains the cause"},
        {"type": "contains", "text": "原因を説明している"},
        {"type": "contains", "text": "title", "description": "Starts with a heading"},
        {"type": "contains", "text": "Names a city", "value": ["Lima", "Cusco"]},
        {"type": "contains", "text": "Lima", "case_sensitive": False},
        {"type": "not_contains", "text": "as an AI language model"},
        {"type": "negative", "text": "不包含密钥"},
        {"text": "Apologises", "negate": True},
    ],
)
def test_what_may_be_a_sentence_stays_as_it_is_for_the_judge(read, assertion):
    written = {"prompt": "Ask", "assertions": [assertion]}
    (found,) = read("e.json", json.dumps([written]))
    assert (found.fields, found.fault, found.losses) == (written, None, [])


def test_a_written_case_does_not_lose_promptfoos_parts_in_silence(read):
    tests = "[{prompt: 'Ask {{q}}', vars: {q: a}, must: b}, {prompt: Ask, must: b}]"
    template, plain = read(
        "c.yaml", f"defaultTest: {{assert: [{{type: is-json}}]}}\ntests: {tests}"
    )
    assert "is a template for q" in template.fault
    assert (plain.fault, plain.losses) == (None, ["defaultTest's assert"])


def test_a_word_boundary_does_not_hide_the_last_message_or_compact_json(read):
    graders = [
        {"type": "regex", "pattern": r"^Done\b[^]*"},
        {"type": "tool_used", "tool": "Bash", "input_match": r':"\brm\b'},
    ]
    (case,) = cases_of(read("e/a/case.yaml", json.dumps({"prompt": "Ask", "graders": graders})))
    said, call = ("Here is my plan.", "Done."), ToolCall.of("Bash", {"command": "rm a"})
    run = Reply("\n\n".join(said), "m", messages=said, tool_calls=(call,))
    assert [Check(**check).passes(Task(""), run) for check in case["checks"]] == [True, True]


def test_yaml_numbers_are_numbers_in_the_json_that_a_model_reads(read):
    written = "- {prompt: a, expected: {n: 5}, mock_tools: {mcp__a__b: {result: [5, '5']}}}"
    (case,) = cases_of(read("a.yaml", written))
    assert case["expected_output"] == '{"n": 5}'
    assert case["mock_tools"][0]["results"] == [{"result": '[5,"5"]'}]


def test_yaml_words_in_capitals_are_values_only_to_a_json_check(read):
    checks = "[{type: json, value: [TRUE, Null, 'TRUE']}, {type: contains, value: NULL}]"
    (case,) = cases_of(read("a.yaml", f"- {{prompt: a, checks: {checks}}}"))
    assert [check["value"] for check in case["checks"]] == [[True, None, "TRUE"], "NULL"]


@pytest.mark.parametrize(
    ("typed", "is_cut"),
    [
        ("Closes #12", True),
        ("'Closes #12'", False),
        ("Closes it # why", False),
        ("Is C#", False),
        ("Is red\n  expected: #ff0000", True),
        ("Is red\n  expected: # none", False),
        ("Is red\n  expected: '' #none", False),
        ("Is red\n  checks: #some\n  - {type: json}", False),
        ("text: Is kind\n    type: quality #for now", False),
    ],
)
def test_text_that_yaml_takes_for_a_comment_is_named(read, typed, is_cut):
    (found,) = read("a.yaml", f"- prompt: 請求を要約 🙂\n  must:\n  - {typed}\n")
    assert ["text after a #" in loss for loss in found.losses] == ([True] if is_cut else [])


@pytest.mark.parametrize(
    ("typed", "is_cut"),
    [
        ("prompts:\n- Fix #{{n}}\ntests: [vars: {n: 1}]", True),
        ("tests:\n- vars:\n    n: Closes #12", True),
        ("tests:\n- vars:\n    n: a\n    id: #12", True),
        ("tests:\n- vars: file://vars.yaml", True),
        ("tests:\n- assert:\n  - type: contains\n    value: Closes #12", True),
        ("defaultTest:\n  vars:\n    n: Closes #12", True),
        ("scenarios:\n- config:\n  - vars:\n      n: #12\n  tests: [{}]", True),
        ("tests:\n- description: Bug #12\n  vars:\n    n: 'Closes #12' #why", False),
    ],
)
def test_text_that_promptfoo_takes_for_a_comment_is_named(read, typed, is_cut):
    text = typed if typed.startswith("prompts") else f"prompts: ['Say {{{{n}}}}']\n{typed}"
    (found,) = read("a.yaml", text, **{"vars.yaml": "n: Closes #12"})
    assert (found.fault, any("after a #" in loss for loss in found.losses)) == (None, is_cut)


def test_text_cut_from_a_plugin_eval_is_named(read):
    (found,) = read("evals/a/case.yaml", "prompt: Close #12")
    assert "after a #" in found.losses[0]


def test_a_requirement_that_yaml_takes_for_a_key_is_named(read):
    typed, meant = read("a.yaml", "- {prompt: a, must: [Says: b]}\n- {prompt: a, must: [text: b]}")
    assert ("put it in quotes" in typed.fault, meant.fault) == (True, None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("\tmust: b", "indent with plain spaces"),
        ("  must: Says: b", "put quotes around"),
        ("  must: b\f", "control characters"),
        ("---\n- prompt: b", "a second YAML document"),
    ],
)
def test_mistyped_yaml_is_refused_with_its_line_and_cause(read, line, cause):
    with pytest.raises(FileError, match=r"a\.yaml:2: ") as refusal:
        read("a.yaml", f"- prompt: 請求を要約\n{line}\n")
    assert cause in f"{refusal.value.message} {refusal.value.fix}"


def test_a_yaml_tag_gives_text_or_is_refused_at_its_line(read):
    (case,) = cases_of(read("a.yaml", "- {prompt: a, expected: !!timestamp 2027-01-02}"))
    assert case["expected_output"] == "2027-01-02"
    with pytest.raises(FileError, match=r"a.yaml:2: .*binary"):
        read("a.yaml", "- prompt: a\n  expected: !!binary gA==")


@pytest.mark.parametrize("value", ["!!int []", "!!bool maybe", "!!map a", "!!float [1]"])
def test_a_yaml_tag_that_does_not_fit_its_value_is_refused(read, value):
    with pytest.raises(FileError, match="this is not YAML"):
        read("a.yaml", f"- prompt: a\n  expected: {value}")


@pytest.mark.parametrize(
    "grading",
    [
        "assert: [{type: equals, value: {n: 1.50}}]",
        "assertions: [{type: equals, value: {n: 1.50}}]",
        "Checks: [{Type: json, Value: {n: 1.50}}]",
    ],
)
def test_a_check_of_json_that_is_written_in_yaml_passes_its_number(read, grading):
    ((check,),) = (case["checks"] for case in cases_of(read("a.yaml", f"- prompt: a\n  {grading}")))
    assert (passes(check, '{"n": 1.5}'), passes(check, '{"n": "1.50"}')) == (True, False)


def test_a_model_reads_a_version_or_a_hash_in_yaml_as_it_was_typed(read):
    written = """
    - prompt: a
      expected: {python: 3.10, commit: 12e4567}
      mock_tools: {mcp__a__b: 3.10}
      earlier_messages:
        - {role: user, content: 1}
        - {role: tool, name: Read, input: {limit: 5}, content: 3.10}
        - {role: assistant, content: b}
    """
    (case,) = cases_of(read("a.yaml", written))
    assert case["expected_output"] == '{"python": "3.10", "commit": "12e4567"}'
    assert case["mock_tools"][0]["results"] == [{"result": "3.10"}]
    asked, call, _ = case["earlier_messages"]
    assert (asked["content"], call["input"], call["content"]) == ("1", {"limit": 5}, "3.10")
