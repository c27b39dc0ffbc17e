from rich.console import Console

from gitork.evolution.analysis import Health
from gitork.skills.layout import Skill
from gitork.skills.standings import Standing
from gitork.usage.health import Figures
from gitork.views.terminal import table
from gitork.views.usage import show_report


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


def test_a_report_too_wide_for_the_terminal_has_the_figures_in_a_second_table(capsys, monkeypatch):
    narrow = Console(force_terminal=True, color_system=None, width=80, height=25)
    monkeypatch.setattr("gitork.views.terminal.console", lambda: narrow)
    figures = {"commit": Figures(), "react-server-components-framework": Figures(18, 9, 3, 2, 3)}
    healths = [Health(Skill(name, name), name, each, [], []) for name, each in figures.items()]
    show_report(healths, {each.skill: Standing("1.0.1", "no worse", 9.2) for each in healths}, None)
    assert capsys.readouterr().out.splitlines()[:6] == [
        "skill                              version            score  suggestions  alerts",
        "commit                             v1.0.1 (no worse)    9.2            -       -",
        "react-server-components-framework  v1.0.1 (no worse)    9.2            -       -",
        "",
        "skill                              uses  success  unknown  edits",
        "react-server-components-framework    18      75%        6    1.5",
    ]
