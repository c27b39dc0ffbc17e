import pytest

from gitork.usage.corrections import Correction, changes_to_output


def test_each_correction_to_a_long_file_is_found():
    old = [f"value_{n} = f({n})" for n in range(14_000)]
    new = [line.replace("f(", "g(") if n % 7 == 3 else line for n, line in enumerate(old)]
    corrections, lost = changes_to_output("", "\n".join(old), "\n".join(["import g", *new]))
    assert corrections[:2] == [Correction([], ["import g"]), Correction([old[3]], [new[3]])]
    assert (len(corrections), lost) == (2001, 2000)


def test_a_long_file_of_repeating_lines_is_one_correction_with_the_right_loss():
    old = [f"x{n % 150}" for n in range(35_000)]
    new = ["y" if n % 7 == 0 else line for n, line in enumerate(old)]
    corrections, lost = changes_to_output("", "\n".join(old), "\n".join(new))
    assert (len(corrections), lost) == (1, 5000)


@pytest.mark.parametrize(
    ("written", "now", "corrections"),
    [
        ("from a import b, c", "from a import (\n    b,\n    c,\n)", 0),
        ("x = a + \\\n    b", "x = a + b", 0),
        ("|a|b|\n|-|:-|", "| a   | b   |\n| --- | :-- |", 0),
        ("x = a + b * c", "x = (a + b) * c", 1),
    ],
)
def test_a_formatter_corrects_nothing(written, now, corrections):
    assert len(changes_to_output("", written, now).corrections) == corrections


def test_a_correction_at_the_end_of_a_paragraph_on_one_line_is_kept():
    paragraph = "We went through the figures for the quarter. " * 20 + "Tell the customers."
    corrected = paragraph.replace("customers", "clients")
    (correction,) = changes_to_output("", paragraph, corrected).corrections
    assert correction == Correction([paragraph], [corrected])
