import unicodedata

import pytest

from gitork.protocols.tally import stated_tallies
from support.sandbox import Sandbox


@pytest.fixture
def tally(tmp_path):
    folder = Sandbox(tmp_path)  # no repository is needed

    def run(inputs, *options, code, **lists):
        files = [f"--{name}={folder.write(name, text)}" for name, text in lists.items()]
        return folder.ork("tally", folder.write("inputs", inputs), *files, *options, code=code)

    return run


def test_a_complete_batch_in_files_as_people_save_them(tally):
    decomposed = unicodedata.normalize("NFD", "データ.csv")
    lists = {"succeeded": f"{decomposed}\n", "failed": "b c\ttimed out\n", "excluded": " d"}
    done = tally("\ufeffデータ.csv\r\n\r\nb c \r\nd\r\nd", code=0, **lists)
    assert (
        done.stdout == "inspect this success: データ.csv\n"
        "total 3 = succeeded 1 + failed 1 + excluded 1 + unrecognized 0\n"
    )
    assert "repeated in inputs" in done.stderr


def test_every_input_that_is_unaccounted_for_is_named(tally):
    lists = {"succeeded": "a\nb\nz\n", "failed": "b\n"}
    assert tally("a\nb\nc\n", code=1, **lists).stdout.splitlines() == [
        "in no list: c",
        "in two lists: b (succeeded, failed)",
        "not an input: z (succeeded)",
        "inspect this success: a",
        "total 3 = succeeded 1 + failed 0 + excluded 0 + unrecognized 2",
    ]
    japanese = tally("a\nb\nc\n", "--lang=ja", code=1, **lists).stdout
    assert japanese.endswith("母数: 3 = 成功 1 + 失敗 0 + 除外 0 + 未認識 2\n")


def test_a_stray_alone_fails_and_other_encodings_are_refused(tally):
    assert '"ok": false' in tally("a\n", "--json", succeeded="a\nz\n", code=1).stdout
    assert "UTF-8" in tally("a\n".encode("utf-16"), code=2).stderr
    assert "NUL" in tally("a\0b\0", code=2).stderr


@pytest.mark.parametrize(
    "line",
    [
        "total 1200 = succeeded 1190 + failed 4 + excluded 6 + unrecognized 0",
        "- **Total: 1,200** = 1,190 succeeded + 4 failed + 6 excluded.",
        "母数：１２００件 ＝ 成功 1190件 ＋ 失敗 4件 ＋ 除外 6件 ＋ 未認識 0件",
    ],
)
def test_a_stated_head_count_is_read(line):
    (stated,) = stated_tallies(f"Checked.\n{line}\ntotal 5 = 2 + 3")
    assert (stated.total, stated.remainder, stated.parts["succeeded"]) == (1200, 0, 1190)
