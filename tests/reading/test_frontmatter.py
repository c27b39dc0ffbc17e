import pytest

from gitork.reading.frontmatter import Document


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
