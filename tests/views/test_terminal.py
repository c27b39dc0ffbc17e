from gitork.views.terminal import table


def test_a_piped_table_aligns_wide_characters_numbers_and_cells_of_several_lines(capsys):
    table(["name", "n", "note"], [["要約", "10", "one\ntwo"], ["a", "2", ""]], numeric=[1])
    assert capsys.readouterr().out == "name   n  note\n要約  10  one\n          two\na      2\n"
