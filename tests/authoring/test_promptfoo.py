"""An imported promptfoo test asks and checks what it did there, or is left out with the reason."""

import json

import pytest

from gitork.authoring.sources.reading import read_candidates
from gitork.errors import FileError
from support.promptfoo import (
    ASSERTIONS,
    PROJECT,
    PROJECT_ASKS,
    TEMPLATES,
    configuration_of,
    echoed,
    reply_test,
    template_test,
    write_project,
)

CHECK = "assert: [{type: contains, value: x}]"


@pytest.fixture
def read(tmp_path):
    def candidates(configuration, name="c.yaml", **others):
        return read_candidates(write_project(tmp_path / "source", {name: configuration, **others}))

    return candidates


@pytest.mark.parametrize(("template", "variables", "prompt"), TEMPLATES)
def test_a_template_is_rendered_as_nunjucks_does(read, template, variables, prompt):
    (candidate,) = read(configuration_of([template_test(template, variables)]))
    assert echoed(candidate) == (prompt, [True])


@pytest.mark.parametrize(("assertion", "passing", "failing"), ASSERTIONS)
def test_an_assertion_is_one_check_with_the_same_meaning(read, assertion, passing, failing):
    found = read(configuration_of([reply_test(assertion, each) for each in passing + failing]))
    expected = [(each, [True]) for each in passing] + [(each, [False]) for each in failing]
    assert list(map(echoed, found)) == expected


def test_a_project_in_many_files(tmp_path):
    found = read_candidates(write_project(tmp_path, PROJECT))
    assert sorted(map(echoed, found)) == sorted(PROJECT_ASKS.items())
    assert [loss for each in found for loss in each.losses] == []


@pytest.mark.parametrize(
    ("template", "why"),
    [
        ("{{ env.HOME }}", "environment variable"),
        ("{{ nested }}", "environment variable"),
        ("{{ _conversation }}", "earlier tests"),
        ("{% include '/etc/hostname' %}", "`include`"),
        ("{{ q.upper() }}", "a call of a function"),
        ("{{ q | urlencode }}", "the filter urlencode"),
        ("{{ my-name }}", "a name with a dash"),
        ("{{ o }}", "[object Object]"),
        ("{{ day }}", "put it in quotes"),
        ("{{ True }}", "it uses True"),
        (r"{{ '\d' }}", "does not render"),
        ("{{ 1 == '1' }}", "different kinds"),
        ("{{ not q == 'x' }}", "`not` before a comparison"),
        ("{% for a in l %}{% set q = a %}{% endfor %}{{ q }}", "a loop with `set`"),
        ("{{ q === 'x' }}", "no template that gitork can read"),
        ("{{ 'x' * 9999999999 }}", "`mul`"),
        ("{% set q = q ~ q %}" * 40, "larger than the limit"),
        ("{% set l = [l, l] %}" * 40 + "{{ l }}", "too much work"),
        ("{% for a in l %}" * 18 + "{% endfor %}" * 18, "too much work"),
        ("{{ q | indent(999999999) }}", "larger than the limit"),
        ("{{ " + "(" * 500 + "q" + ")" * 500 + " }}", "cannot be rendered"),
        (
            '[{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]',
            "system message",
        ),
        ("- role: user\n  content: a\n- role: assistant\n  content: b", "several turns"),
        ("file://make.py:prompt", "is code"),
        ("file://gone.txt", "gone.txt: was not found"),
        ("file://{{ env.HOME }}/p.txt", "never fills"),
        ("langfuse://greeting", "kept by a service"),
    ],
    ids=lambda value: value[:30],
)
def test_a_prompt_that_cannot_be_had_exactly_leaves_the_case_out(read, template, why):
    variables = "{q: x, l: [1, 2, 3], o: {a: 1}, day: 2027-01-02, nested: '{{ env.HOME }}'}"
    (candidate,) = read(configuration_of([template_test(template, variables)]))
    assert why in candidate.fault


def test_a_template_reaches_nothing_of_python(read):
    template = "<{{ q.__class__ }}{{ l['append'] }}{{ lipsum }}{% for a in l %}{{ loop.cycle }}"
    test = template_test(template + "{% endfor %}>", "{q: x, l: [1]}")
    assert read(configuration_of([test]))[0].fields["prompt"] == "<>"


@pytest.mark.parametrize(
    ("rest", "why"),
    [
        ("assert: [{type: javascript, value: 'true'}]", "the assertion javascript is code"),
        ("assert: [{type: contains-json}]", "no check like the assertion contains-json"),
        ("assert: [{type: is-json, value: {type: object}}]", "JSON schema"),
        ("assert: [{type: equals, value: x, transform: f}]", "needs its transform"),
        ("assert: [{type: contains, value: '{{ gone }}'}]", "it has no value"),
        ("assert: [{type: contains, value: '{{ env.KEY }}'}]", "environment variable"),
        ("assert: [{type: contains, value: 'file://f.js'}]", "f.js is code"),
        ("""assert: [{type: contains-any, value: '"a,b'}]""", "do not pair up"),
        ("assert: [{type: assert-set, threshold: 0.5, assert: []}]", "only some"),
        ("assert: [{$ref: '#/gone'}]", "points to nothing"),
        ("assert: [{$ref: '#/tests/0/assert/0'}]", "in a circle"),
        ("assert: [{type: regex, value: '(?i)a'}]", "cannot read a group"),
        (r"assert: [{type: regex, value: '\Aa'}]", "does not mean in JavaScript"),
        (r"assert: [{type: regex, value: '\p{L}'}]", "plain letters"),
        ("assert: [{type: regex, value: 'a++'}]", "cannot read"),
        ("assert: [{type: regex, value: '[😀]'}]", "two halves"),
        (r"assert: [{type: regex, value: '(?:(a)|b)+\1'}]", "nested"),
        ("assert: [{type: regex, value: '((a{999}){999}){999}'}]", "repeats come to more"),
        ("q: a", "its q is not under `vars`"),
        ("prompt: Why", "its prompt is not under `vars`"),
        ("options: {transform: f}", "needs its transform"),
        ("options: {rubricPrompt: r}, assert: [{type: llm-rubric, value: a}]", "rubricPrompt"),
        ("providerOutput: x", "asks nothing"),
        ("vars: {q: 'file://a.png'}", "is not text"),
        ("vars: {q: ['file://f.py']}", "computed by code"),
        ("vars: {q: x, id: y}, provider: {id: http, config: {body: '{{id}}'}}", "apart from"),
    ],
)
def test_a_test_that_would_check_less_is_left_out(read, rest, why):
    (candidate,) = read(
        f"prompts: ['Ask {{{{q}}}}']\ndefaultTest: {{{CHECK}}}\ntests: [{{{rest}}}]"
    )
    assert why in candidate.fault


def test_what_decides_nothing_is_named_and_the_case_comes(read):
    assertions = [
        {"type": "llm-rubric", "value": "file://r.txt", "weight": 2},
        {"type": "not-llm-rubric", "value": "is {{q}}"},
        {"type": "factuality", "value": "Lima"},
        {"type": "latency", "threshold": 9},
        {"type": "javascript", "value": "1", "weight": 0},
    ]
    tests = [{"vars": {"q": "rude", "topic": "t"}, "assert": assertions}]
    written = {"prompts": ["Be {{q}}"], "providers": ["file://own.py"], "tests": tests}
    (candidate,) = read(json.dumps(written), "c.json", **{"r.txt": "is kind\n"})
    assert candidate.fields == {
        "prompt": "Be rude",
        "must": [
            "is kind",
            "The reply does NOT meet this: is rude",
            "Agrees with the expected output",
        ],
        "expected_output": "Lima",
    }
    assert candidate.losses == [
        "an assertion's weight",
        "the assertion latency, which is not about the reply",
        "the assertion javascript with the weight 0, which cannot fail",
        "the variable topic, which only the provider could use",
    ]


@pytest.mark.parametrize("sheet", ["word,want\ncat,chat\n", "Words;;\n;;\nword;want;\ncat;chat;\n"])
def test_a_sheet_of_variables_is_graded_by_its_configuration(read, sheet):
    defaults = "defaultTest: {assert: [{type: equals, value: '{{want}}'}]}"
    (case,) = read(f"prompts: ['Say {{{{word}}}}']\n{defaults}\ntests: t.csv", **{"t.csv": sheet})
    assert case.fields == {"prompt": "Say cat", "checks": [{"type": "equals", "value": "chat"}]}


def test_tests_without_a_template_never_ask_with_the_answer(read):
    each_variables = ["{q: Why?}", "{q: Why?, expected_answer: So}", "{q: Why?, tone: dry}"]
    lone, answered, several = read("".join(f"- {{vars: {v}, {CHECK}}}\n" for v in each_variables))
    (only_answer,) = read("- {vars: {city: Lima}, assert: [{type: equals, value: '{{city}}'}]}")
    assert only_answer.fault == several.fault
    assert lone.fields["prompt"] == answered.fields["prompt"] == "Why?"
    assert lone.lacks_template
    assert "import a configuration that has `prompts`" in several.fault


def test_a_test_that_needs_an_earlier_reply_is_left_out(read):
    tests = "[{vars: {q: a}, options: {storeOutputAs: r}}, {vars: {q: 'b {{r}}'}}]"
    first, second = read(f"prompts: ['{{{{q}}}}']\ndefaultTest: {{{CHECK}}}\ntests: {tests}")
    assert first.fault is None
    assert "the reply to an earlier test" in second.fault


def test_a_broken_reference_costs_only_its_own_tests(read):
    tests = (
        f"[file://gone.csv, file://make.py, 'https://example.com/t', {{vars: {{q: a}}, {CHECK}}}]"
    )
    gone, code, remote, good = read(f"prompts: ['{{{{q}}}}']\ntests: {tests}")
    assert "was not found" in gone.fault
    assert "made by code" in code.fault
    assert "not a local file" in remote.fault
    assert good.fields["prompt"] == "a"


@pytest.mark.parametrize(
    "setting", ["extensions: [file://hook.js]", "env: {PROMPTFOO_DISABLE_TEMPLATING: true}"]
)
def test_a_setting_that_can_change_every_test_is_refused(read, setting):
    with pytest.raises(FileError, match=r"c\.yaml: it"):
        read(f"{setting}\ntests: [{{vars: {{q: a}}, {CHECK}}}]")


@pytest.mark.parametrize(
    ("written", "asked"),
    [("my prompts/a.txt", "hi"), ("my prompts/*", "hi"), ("What is 2*3/4?", "What is 2*3/4?")],
)
def test_a_prompt_that_names_files_needs_no_scheme(read, written, asked):
    (case,) = read(f"prompts: ['{written}']\ntests: [{{{CHECK}}}]", **{"my prompts/a.txt": "hi"})
    assert case.fields["prompt"] == asked


def test_what_shaped_the_reply_is_named_wherever_it_is_set(read):
    settings = "providers: [file://p.yaml]\nprompts: [{raw: a, config: {response_format: json}}]"
    provider = "{id: echo, transform: f, config: {instructions: Be brief}}"
    (case,) = read(f"{settings}\ntests: [{{{CHECK}}}]", **{"p.yaml": provider})
    assert case.losses == [
        "the provider's instructions",
        "the provider's transform",
        "the prompt's response_format",
    ]


def test_scenarios_cannot_combine_without_end(read, monkeypatch):
    monkeypatch.setattr("gitork.authoring.sources.promptfoo.configuration.CASES", 100)
    scenario = {"config": [{}] * 2000, "tests": [{}] * 2000}
    with pytest.raises(FileError, match="more than the limit of 100 cases"):
        read(json.dumps({"prompts": ["a"], "scenarios": [scenario]}), "c.json")


def test_variables_cannot_combine_without_end(read):
    variables = {f"v{at}": ["a", "b"] for at in range(40)}
    (candidate,) = read(json.dumps({"prompts": ["a"], "tests": [{"vars": variables}]}), "c.json")
    assert "more than the limit" in candidate.fault
