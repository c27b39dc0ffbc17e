"""The catalogue against the source."""

import ast
import errno
import os
from functools import cache
from pathlib import Path
from string import Formatter

import gitork
from gitork.evolution.named_patterns import BUILT_IN
from gitork.protocols.decisions.outline import adr_key
from gitork.protocols.decisions.status import ACTIVE, read_status
from gitork.translation import catalogue, speaking, tr

JAPANESE = catalogue("ja")


@cache
def source_texts():
    return [path.read_text() for path in Path(gitork.__file__).parent.rglob("*.py")]


@cache
def marked():
    """Each call of `tr`, as its message with the names of its values."""
    calls = [
        node
        for text in source_texts()
        if "gitork.translation" in text or "def tr(" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"
    ]
    return [(ast.literal_eval(call.args[0]), {k.arg for k in call.keywords}) for call in calls]


def fields_of(message):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(message) if name is not None}


def test_the_catalogue_has_every_marked_message_and_no_other():
    assert {message for message, _ in marked()} == set(JAPANESE["messages"])


def test_a_call_its_message_and_the_translation_name_the_same_values():
    for message, given in marked():
        assert {name for name, _ in fields_of(message)} == given, message
        assert fields_of(JAPANESE["messages"][message]) == fields_of(message), message


def test_every_term_is_one_that_can_be_asked_for():
    source = "".join(source_texts())
    for table in JAPANESE.keys() - {"messages", "system", "adr", "instructions"}:
        assert [word for word in JAPANESE[table] if f'"{word}"' not in source] == []
    assert set(JAPANESE["system"]) <= set(map(os.strerror, errno.errorcode))
    assert set(JAPANESE["instructions"]) == {pattern.instruction for pattern in BUILT_IN}


def test_the_words_written_into_an_adr_are_read_back_as_the_english_ones():
    for english, japanese in JAPANESE["adr"].items():
        if read_status(english).word == ACTIVE:
            assert read_status(japanese).word == ACTIVE
        else:
            assert adr_key(japanese) == adr_key(english)


def test_a_value_is_never_read_as_a_pattern():
    with speaking("ja"):
        assert tr("warning: {message}", message="{a} {0}") == "警告: {a} {0}"
    assert tr("warning: {message}", message="{a}") == "warning: {a}"
