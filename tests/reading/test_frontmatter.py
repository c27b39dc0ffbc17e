import pytest

from gitork.reading.frontmatter import Document
from gitork.reading.frontmatter_values import Frontmatter


@pytest.mark.parametrize(
    "text",
    [
        "---\nversion: OLD\n---\nversion: 1.10\n---\n",
        '\ufeff---\r\nname: 日本語🙂\r\nversion:   "OLD" # why\r\n---\r\nbody',
        "---\nmetadata: {a: 1, version: 'OLD'}\n---",
        "---\ndescription: Use when: asked for version: 1\nmetadata: \n  version: OLD\n---\n",
        "---\ndescription: |\n  version: 1.10\ncontent: x\nversion: !!str OLD\n---\n",
    ],
)
def test_only_the_bytes_of_the_value_change(text):
    document = Document(text.replace("OLD", "1.10").encode() + b"\xff" * text.endswith("body"))
    found = document.scalar("version") or document.scalar("metadata", "version")
    assert found.value == "1.10"
    assert (
        document.replaced([found], "2.0.0").rstrip(b"\xff") == text.replace("OLD", "2.0.0").encode()
    )


@pytest.mark.parametrize(
    "text", ["", "version: 1\n", "---\nversion: 1\n", "---\n- 1\n---\n", "---\nversion:\n---\n"]
)
def test_there_is_no_value_without_frontmatter_that_holds_one(text):
    assert Document(text.encode()).scalar("version") is None


@pytest.mark.parametrize("opening", ["---\n", "----\n", "\ufeff--- \r\n", "---\n\n"])
def test_the_lenient_and_the_strict_reader_agree_on_the_fences(opening):
    text = f"{opening}name: a  # why\n----\nbody"
    document, strict = Document(text.encode()), Frontmatter(text, "a.md")
    assert document.prose("name") == strict.value("name") == "a"
    assert text[document.body_start :] == strict.body == "body"
    assert strict.line("name") == opening.count("\n") + 1


def test_a_byte_that_is_not_utf_8_beside_a_star_is_read_past():
    assert Document(b"---\nname: a\nglobs: '*.\xff'\n---\nbody").body_start == 29
