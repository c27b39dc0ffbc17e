from rich.console import Console

from gitork.views.terminal import table


def test_a_piped_table_aligns_wide_characters_numbers_and_cells_of_several_lines(capsys):
    table(["name", "n", "note"], [["要約", "10", "one\ntwo"], ["a", "2", ""]], numeric=[1])
    assert capsys.readouterr().out == "name   n  note\n要約  10  one\n          two\na      2\n"


def test_a_table_too_wide_for_the_terminal_keeps_names_whole_and_drops_empty_columns(
    capsys, monkeypatch
):
    narrow = Console(force_terminal=True, color_system=None, width=36, height=25)
    monkeypatch.setattr("gitork.views.terminal.console", lambda: narrow)
    table(
        ["skill", "suggestions", "version"], [["code-review", "-", "v1.0.2 (no worse) since today"]]
    )
    printed = capsys.readouterr().out.splitlines()
    assert printed == [
        "skill        version",
        "code-review  v1.0.2 (no worse) since",
        "             today",
    ]
