"""promptfoo projects, with what promptfoo asks and decides in each.

test_promptfoo.py holds the import to these answers, and test_real_promptfoo.py holds promptfoo
itself to the same ones.
"""

import json

from gitork.backends.protocol import Reply, Task
from gitork.cases.case import read_case

# A template, its variables in YAML, and the prompt that they make.
TEMPLATES = [
    ("Ask {{ q }}\n", '{q: "why\\n", answer: Lima}', "Ask why\n"),
    ("a{{ missing }}b{{ n }}c{{ missing.deep.er }}", "{n: null}", "abc"),
    ("{{a}} {{b}} {{c}} {{d}} {{e}}", "{a: 1.10, b: 007, c: 2.0, d: 0x1F, e: no}", "1.1 7 2 31 no"),
    ("{{a}} {{b}} {{c}} {{d}}", "{a: true, b: '1.10', c: 1e3, d: 1_000}", "true 1.10 1000 1_000"),
    ("{{ list }} {{ list.length }} {{ list[1] }}<{{ list[9] }}>", "{list: [1, [2]]}", "1,2 2 2<>"),
    ("{{ o.items }} {{ o['a b'] }}<{{ o.keys }}>", "{o: {items: x, a b: y}}", "x y<>"),
    ("x{{ o | dump }}", "{o: {b: [1.0, é], 2: null}}", 'x{"2":null,"b":[1,"é"]}'),
    ("x{{ o | dump(1) }}", "{o: {a: [], b: [1]}}", 'x{\n "a": [],\n "b": [\n  1\n ]\n}'),
    ("{{ (s | load).a }}", """{s: '{"a": 5}'}""", "5"),
    ("{% if a %}A{% endif %}{% if b %}B{% elif c %}C{% endif %}", "{a: [], b: '', c: {}}", "AC"),
    ("{{ a or 'x' }}{{ b and 'y' }}{{ 'z' if not c }}{{ 'w' if c }}", "{a: 0, b: []}", "xyz"),
    (
        "{{ a == 'x' }} {{ n > 1 }} {{ 'x' in a }} {{ u == null }}",
        "{a: x, n: 2}",
        "true true true true",
    ),
    ("{{ a is defined }} {{ b is defined }}", "{a: null}", "true false"),
    ("{{ a | default('d') }}{{ b | default('d') }}{{ c | d('e', true) }}", "{a: '', c: ''}", "de"),
    (
        "{{ a | title }} {{ a | capitalize }}",
        "{a: it's well-KNOWN}",
        "It's Well-known It's well-known",
    ),
    ("{{ a | trim | upper | replace('A', '<') }}{{ a | length }}", "{a: ' a😀 '}", "<😀5"),
    ("{{ a | indent(2) }}", '{a: "x\\n\\ny"}', "x\n  \n  y"),
    ("{{ l | join('-') }}{{ l | first }}{{ l | last }}", "{l: [1, true]}", "1-true1true"),
    ("{% set s = a ~ n ~ t %}{{ s + '!' }}{{ n + 1 }}", "{a: x, n: 1.0, t: true}", "x1true!2"),
    (
        "{% for m in l -%}\n {{ loop.index }}.{{ m.t }}{% if not loop.last %}, {% endif %}"
        "{%- else %}none{% endfor %}{% for m in u %}x{% else %}!{% endfor %}",
        "{l: [{t: a}, {t: b}]}",
        "1.a, 2.b!",
    ),
    ("{% for k, v in o %}{{k}}={{v}};{% endfor %}", "{o: {b: 1, a: 2}}", "b=1;a=2;"),
    ("{# note #}{% raw %}{{ a }}{% endraw %} <{{ a }}>", "{a: '&'}", "{{ a }} <&>"),
    ("Type {{ a }} or {{", "{a: x}", "Type {{ a }} or {{"),
    ("{{ a }}", "{a: 'a {{b}}', b: 'b {{ c }}', c: c}", "a b c"),
    ("{{ a }}", "{a: 'hi {{ b | upper }}', b: bo}", "hi BO"),
    ("{{ a }}", "{a: 'Explain {{ user.name }} in Vue'}", "Explain {{ user.name }} in Vue"),
    ('{"q": "{{ a }}"}', "{a: 'say \"hi\"'}", '{\n  "q": "say \\"hi\\""\n}'),
]

# An assertion in YAML, replies that pass it, and replies that fail it.
ASSERTIONS = [
    ("{type: contains, value: 1.10}", ["1.1"], ["1.0"]),
    ("{type: not-icontains, value: '{{word}}'}", ["dog"], ["CAT"]),
    ("""{type: contains-any, value: '"1,000", "a""b", c'}""", ["1,000", 'a"b', "c"], ["000"]),
    ("{type: contains-any, value: ['a,b', 2]}", ["a,b", "2"], ["a"]),
    ("{type: icontains-all, value: [a+, '{{word}}']}", ["CAT\nA+"], ["a+", "aa cat"]),
    ("{type: not-contains-any, value: 'a, b'}", ["c"], ["c\nb"]),
    ("{type: not-contains-all, value: [a, b]}", ["a"], ["b\na"]),
    ("{type: equals, value: 2.50}", ["2.5"], ["2.50"]),
    ("{type: equals, value: {a: 1, b: '2'}}", ['{"b":"2","a":1.0}'], ['{"a":1,"b":2}', "x"]),
    ("{type: not-equals, value: a.}", ["ab", "a.b"], ["a."]),
    ("{type: starts-with, value: (a}", ["(a)"], ["x\n(a"]),
    ("{type: not-starts-with, value: a}", ["ba"], ["ab"]),
    ("{type: equals, value: a, transform: output.trim()}", ["a"], ["b"]),
    ("{type: is-json}", ["[1]"], ["[1,]", "NaN"]),
    ("{type: assert-set, assert: [{type: not-contains, value: a}]}", ["b"], ["a"]),
    (r"{type: regex, value: '^\d+$'}", ["12"], ["１２", "a\n12"]),
    (r"{type: regex, value: '^\w+$'}", ["a_1"], ["é"]),
    (r"{type: regex, value: '\bAPI\b'}", ["このAPIは"], ["APIs"]),
    (r"{type: regex, value: '\b(a|é)\b'}", ["a", "xéx"], ["é", "ab"]),
    (r"{type: regex, value: 'a\B'}", ["ab"], ["aé"]),
    (r"{type: regex, value: '^[\W_]+[^\D1][\w-.]$'}", ["é_2-"], ["a2-", "é1-", "é2é"]),
    (r"{type: regex, value: '^a[^]b[]?$'}", ["a\nb"], ["ab"]),
    (r"{type: regex, value: '^[[:digit:]]$'}", ["d]"], ["1"]),
    (r"{type: regex, value: '^a{,2}b{e<=1}c{2}$'}", ["a{,2}b{e<=1}cc"], ["aabcc"]),
    (r"{type: regex, value: '^(?<x>a)?(b)\k<x>\2$'}", ["abab", "bb"], ["abb"]),
    (r"{type: regex, value: '\u00e9\x41\/\-\uD83D\uDE00'}", ["éA/-😀"], ["éA/-"]),
    (r"{type: not-regex, value: '(?<!no )cat|^b'}", ["no cat\nb"], ["a\ncat"]),
]

# Every way in which a configuration reaches other files.
PROJECT = {
    "promptfooconfig.yaml": """\
providers: [echo]
prompts:
  - {id: "prompts/*.txt", label: texts}
  - {id: "file://prompts/note.md", label: note}
  - {id: "file://prompts/chat.yaml", label: chat}
defaultTest: file://defaults.yaml
shared: {polite: {type: not-contains, value: rude}}
tests:
  - vars: {q: [one, two]}
    prompts: [texts]
  - vars: {q: [rice, egg]}
    options: {disableVarExpansion: true, disableDefaultAsserts: true, prefix: "{{tone}}! "}
    assert: [{$ref: "#/shared/polite"}]
  - vars: {q: "file://data/*.{txt,yaml}"}
    assert: [{type: contains, value: "file://data/a.txt"}]
  - vars: {q: say hi}
    prompts: [chat]
  - vars: vars.yaml
  - file://tests/rows.csv
  - file://tests/*.yaml
  - file://tests/lines.jsonl
scenarios:
  - config: [{vars: {tone: warm}}, {vars: {tone: cold}, assert: [{type: contains, value: hot}]}]
    tests: [{vars: {q: weather}}]
""",
    "defaults.yaml": """\
vars: {tone: dry}
prompts: [note]
assert: [{type: icontains, value: "{{q}}"}]
""",
    "prompts/two.txt": "A: {{q}}\n --- \nB: {{q}}\n",
    "prompts/note.md": "{{q}}\n---\n({{tone}})",
    "prompts/chat.yaml": "- role: user\n  content: 'Chat: {{q}}'\n",
    "data/a.txt": " alpha\n",
    "data/b.yaml": "beta: 1.0\n",
    "vars.yaml": "q: from a file\n",
    "tests/rows.csv": "q,tone,__expected,__suffix\n"
    '"1,000",,"contains-any: ""1,000"",x", end\n'
    "007, sly,,\n",
    "tests/more.yaml": "- vars: {q: 'file://more.txt'}\n  assert: file://checks.yaml\n",
    "more.txt": "more",
    "checks.yaml": "- {type: not-contains, value: '{{tone}}'}\n",
    "tests/lines.jsonl": '{"vars": {"q": 1.50}}\n',
}
# Each prompt, and which of its assertions pass when the reply repeats it.
PROJECT_ASKS = {
    "A: one": [True],
    "B: one": [True],
    "A: two": [True],
    "B: two": [True],
    "dry! rice,egg\n---\n(dry)": [True],
    "alpha\n---\n(dry)": [True, True],
    '{"beta":1}\n---\n(dry)': [True, False],
    "Chat: say hi": [True],
    "from a file\n---\n(dry)": [True],
    "1,000\n---\n() end": [True, True],
    "007\n---\n( sly)": [True],
    "more\n---\n(dry)": [True, False],
    "1.5\n---\n(dry)": [True],
    "weather\n---\n(warm)": [True],
    "weather\n---\n(cold)": [True, False],
}


def write_project(folder, files):
    """Gives the path of the first file."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(text.encode())
    return folder / next(iter(files))


def configuration_of(tests):
    """Of tests that each have a template of their own, variables and an assertion."""
    prompts = [{"raw": test[0], "label": f"p{at}"} for at, test in enumerate(tests)]
    lines = ["providers: [echo]", f"prompts: {json.dumps(prompts, ensure_ascii=False)}", "tests:"]
    for at, (_, variables, assertion) in enumerate(tests):
        lines.append(f"- {{prompts: [p{at}], vars: {variables}, assert: [{assertion}]}}")
    return "\n".join(lines) + "\n"


def echoed(candidate):
    """Its prompt, and which of its checks pass when the reply repeats that."""
    assert candidate.fault is None, candidate.fault
    case = read_case(candidate.fields, "", 0, set())
    return case.prompt, [check.passes(Task(""), Reply(case.prompt, "m")) for check in case.checks]


def template_test(template, variables):
    return template, variables, "{type: not-contains, value: Lima}"


def reply_test(assertion, reply):
    return "{{reply}}", json.dumps({"reply": reply, "word": "cat"}, ensure_ascii=False), assertion
