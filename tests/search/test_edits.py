import pytest

from gitork.search.edits import EditedText
from gitork.search.pieces import pieces_of

PIECES = [
    "---\nname: a\n\ndescription: b\n---\n",
    "\n# Title\n",
    "\nA sentence that is long enough to have been wrapped by its author\nand ends here.\n",
    "Another.\n",
    "\n## List\n",
    "\n- One\n  - within it\n",
    "- Two\n",
    "\nRun this:\n\n```sh\n# no heading\n\n- no item\n```\n",
    "\n| a | b |\n|---|---|\n| 1 | 2 |",
]
TEXT = "".join(PIECES)


def edits_for(before, after):
    text = EditedText({"a": before})
    return text, text.edits_towards({"a": after}, ())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_pieces_can_stand_alone_and_add_up_to_the_text(line_end):
    assert pieces_of(TEXT.replace("\n", line_end)) == [p.replace("\n", line_end) for p in PIECES]


@pytest.mark.parametrize("text", ["", "\n\n", "\ufeff  a", "```\nopen", "---\nopen\n", "a\n\n\n"])
def test_odd_text_comes_back_as_it_was(text):
    assert EditedText({"a": text}).files(()) == {"a": text}


def test_a_draft_is_split_into_edits_that_apply_in_any_combination():
    text, (rewrite, dropped, first, second) = edits_for(
        "- a\n- b\n- c\n- d", "- A\n- b\n- d\n\n## New\n\n- e\n- f\n"
    )
    assert (rewrite.old, rewrite.new, dropped.old, dropped.new) == ("- a", "- A", "- c", "")
    assert text.files([dropped, first])["a"] == "- a\n- b\n- d\n\n## New\n\n- e\n"
    assert text.files([rewrite, second])["a"] == "- A\n- b\n- c\n- d\n\n## New\n- f\n"


def test_two_rewrites_of_one_piece_are_never_both_on():
    text, (first,) = edits_for("- a\n", "- b\n")
    (rival,) = text.edits_towards({"a": "- c\n"}, ())
    (later,) = text.edits_towards({"a": "- d\n"}, [first])
    assert text.files(text.compatible(frozenset([first, rival])))["a"] == "- c\n"
    assert text.files([later]) == text.files([first, later]) == {"a": "- d\n"}
    assert (text.that_matter([first, later]), later.old) == ([later], "- a")


def test_removals_spare_the_frontmatter_and_take_an_emptied_heading_along():
    text = EditedText({"a": TEXT})
    removals = text.removals((), most=10)
    assert text.files(removals[2:])["a"] == "".join(PIECES[:4])
    assert text.files(removals)["a"] == PIECES[0]
    assert (len(removals), len(text.removals((), most=3))) == (6, 3)


def test_frontmatter_is_spared_as_the_gate_reads_it():
    frontmatter = "---\u3000\nname: a\ndisable-model-invocation: true\n---\n"
    text = EditedText({"a": f"{frontmatter}Body.\n"})
    assert text.files(text.removals((), most=10))["a"] == frontmatter
