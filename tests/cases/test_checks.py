from itertools import permutations
from unicodedata import normalize

import pytest

from gitork.backends.protocol import File, Reply, Task, ToolCall
from gitork.cases.checks import Check


@pytest.mark.parametrize(
    ("wanted", "written"), list(permutations(normalize(f, "Caféが") for f in ("NFC", "NFD")))
)
def test_composed_and_decomposed_text_are_equal(wanted, written):
    files, calls = (File(written, written.encode()),), (ToolCall.of("Read", written),)

    def passes(kind, text=written, **keys):
        reply = Reply(text, "m", written=files, tool_calls=calls)
        return Check(type=kind, **keys).passes(Task(""), reply)

    assert passes("contains", value=wanted)
    assert passes("equals", value=wanted.upper(), ignore_case=True)
    assert passes("regex", value=f"^{wanted}$")
    assert passes("json", f'{{"{written}": ["{written}"]}}', value={wanted: [wanted]})
    assert passes("file_contains", path=wanted, value=wanted)
    assert passes("tool_used", tool="Read", input_match=wanted)
    assert not passes("not_contains", value=wanted)
    assert not passes("contains", value="Cafe")


@pytest.mark.parametrize(("text", "passes"), [("[1]", True), ("[1.0]", True), ("[true]", False)])
def test_true_is_no_number_in_json(text, passes):
    assert Check(type="json", value=[1]).passes(Task(""), Reply(text, "m")) is passes


@pytest.mark.parametrize("ignore_case", [True, False])
def test_json_ignores_case_only_when_asked(ignore_case):
    check = Check(type="json", value={"Answer": ["Yes"]}, ignore_case=ignore_case)
    assert check.passes(Task(""), Reply('{"answer": ["YES"]}', "m")) is ignore_case
    assert not check.passes(Task(""), Reply('{"Answer": ["No"]}', "m"))


@pytest.mark.parametrize(
    ("keys", "passes"),
    [
        ({"value": "last\n"}, True),
        ({"value": "  first"}, True),
        ({"value": r"\n\Z", "regex": True}, True),
        ({"value": "last$", "regex": True}, True),
        ({"value": "^first", "regex": True}, False),
    ],
)
def test_a_file_is_checked_with_the_space_around_it(keys, passes):
    run = Reply("", "m", written=(File("a", b"  first\r\nlast\r\n"),))
    assert Check(type="file_contains", path="a", **keys).passes(Task(""), run) is passes


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ('"command":"rm', True),
        ('"command": "rm', True),
        (r'"command"\s*:\s*"rm', True),
        ('","timeout":5', True),
        ('", "timeout": 5', True),
        (r'rm \\"a\\": b, c', True),
        (r'\\"a\\":b', False),
        ('"command":"ls', False),
        ('"command": "ls', False),
        ('^(?!.*"command":"rm)', False),
        ('^(?!.*"command": "rm)', False),
        ('^(?!.*"command":."rm)', False),
        ('^(?!.*"timeout":5)', False),
        ('"command":"(?!ls)', True),
        ('"command": "(?!ls)', True),
    ],
)
def test_input_match_is_written_for_compact_or_spaced_json(pattern, matches):
    call = ToolCall("Bash", r'{"command": "rm \"a\": b, c", "timeout": 5}')  # as caches hold it
    run = Reply("", "m", tool_calls=(call,))
    wanted = Check(type="tool_used", tool="Bash", input_match=pattern)
    forbidden = Check(type="tool_used", tool="Bash", input_match=pattern, max=0)
    assert wanted.passes(Task(""), run) is matches
    assert forbidden.passes(Task(""), run) is not matches


@pytest.mark.parametrize(
    ("pattern", "why"),
    [
        ("((a{1000}){1000}){1000}", "repeats come to more"),
        ("[ab]{99999999,}", "repeats come to more"),
        ("(" * 900 + "a" + ")" * 900, "nested too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_pattern_that_could_not_be_compiled_is_refused(pattern, why):
    with pytest.raises(ValueError, match=why):
        Check(type="regex", value=pattern)


def test_an_upper_bound_or_a_brace_in_a_class_is_no_repeat():
    check = Check(type="regex", value=r"^(a{0,99999999}[{99999999}]){2}")
    assert check.passes(Task(""), Reply("a9a{", "m"))
