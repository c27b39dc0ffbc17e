"""What use has shown: the report, and one skill's patterns."""

from collections.abc import Sequence

from gitork.evolution.analysis import Analysis, Health
from gitork.evolution.patterns import Pattern
from gitork.evolution.shapes import Sample
from gitork.skills.layout import Skill
from gitork.skills.standings import Standing
from gitork.tally import Tally
from gitork.text import count, one_line, shell_word
from gitork.translation import chosen_language, speaking, tr
from gitork.usage.health import Alert, Figures
from gitork.views.accounting import accounting_line
from gitork.views.figures import FIGURE_TITLES, figure_cells
from gitork.views.markdown import escaped, markdown_table
from gitork.views.records import show_skills
from gitork.views.terminal import Cell, command, fits, say, styled, table

_TITLES = ["skill", "version", "score", *FIGURE_TITLES, "suggestions"]
_MOST_SAMPLE_LINES = 6  # of each side
_MOST_SAMPLED_PATTERNS = 5


def show_report(
    healths: list[Health], versions: dict[Skill, Standing], next_step: str | None
) -> None:
    if not healths:
        show_skills([])
        return
    rows = [
        (
            health.called,
            *_standing_cells(versions[health.skill]),
            *figure_cells(health.figures),
            str(len(health.suggestions) or "-"),
            styled(str(len(health.alerts)), "red") if health.alerts else "-",
        )
        for health in healths
    ]
    _show_rows([*_TITLES, "alerts"], rows)
    _show_alerts([alert for health in healths for alert in health.alerts])
    used = sum(bool(health.figures.uses) for health in healths)
    say()
    say(accounting_line(Tally(len(healths), {"used": used}, "skills", "not used yet")))
    if next_step:
        command(next_step, "Next: ")


def report_comment(healths: list[Health], versions: dict[Skill, Standing]) -> str:
    rows = [
        (
            each.called,
            *_standing_cells(versions[each.skill]),
            *figure_cells(each.figures),
            str(len(each.suggestions)),
        )
        for each in healths
    ]
    alerts = [escaped(alert.message) for each in healths for alert in each.alerts]
    listing = markdown_table(_TITLES, rows)
    with speaking(chosen_language()):
        lines = [tr("**Alert:** {message}", message=alert) for alert in alerts]
    return listing + "".join(f"\n{line}\n" for line in lines)


def show_analysis(analysis: Analysis) -> None:
    name, limits = analysis.called, analysis.thresholds
    say(f"{name}: {_in_words(analysis.figures)}", "bold")
    if not analysis.figures.uses:
        command("git ork init --claude", "To collect uses in Claude Code: ")
        command(f"git ork use {shell_word(name)} FILE...", "Anywhere else: ")
        return
    _show_alerts(analysis.alerts)
    say()
    _show_patterns(analysis.patterns)
    if analysis.notes:
        say()
        table(["", "feedback"], [("ok" if ok else "fail", one_line(n)) for ok, n in analysis.notes])
    say()
    if analysis.suggestions:
        command(f"git ork evolve {shell_word(name)}", "Next: ")
    elif any(pattern.status == "withheld" for pattern in analysis.patterns):
        say("Nothing is suggested.")
    else:
        uses, share = count(limits.min_uses, "use"), f"{limits.min_frequency:.0%}"
        say(f"Nothing is suggested. A correction needs {uses} and a frequency of {share}.")
        if analysis.notes:
            say(f"Feedback needs {uses} that failed with nearly the same words.")


def show_samples(samples: list[Sample]) -> None:
    """Prints each sample once, since many uses get the same correction to the letter."""
    for sample in {(*each.removed, "", *each.added): each for each in samples}.values():
        say(f"  in {one_line(sample.path)}", "dim")
        if not sample.shows_anything:
            continue
        for sign, lines, colour in (("-", sample.removed, "red"), ("+", sample.added, "green")):
            for line in lines[:_MOST_SAMPLE_LINES]:
                say(f"    {sign} {line}", colour)
            if len(lines) > _MOST_SAMPLE_LINES:
                say(f"    {sign} ({len(lines) - _MOST_SAMPLE_LINES} more)", "dim")


def _show_rows(header: list[str], rows: Sequence[Sequence[Cell]]) -> None:
    """In a narrow terminal, the figures of the skills that were used get a table of their own."""
    if fits(header, rows):
        table(header, rows, numeric=range(2, len(header)))
        return

    def show(titles: list[str], listed: Sequence[Sequence[Cell]], first_number: int) -> None:
        cells = [[row[header.index(title)] for title in titles] for row in listed]
        table(titles, cells, numeric=range(first_number, len(titles)))

    show([title for title in header if title not in FIGURE_TITLES], rows, 2)
    if used := [row for row in rows if row[header.index("uses")] != "0"]:
        say()
        show(["skill", *FIGURE_TITLES], used, 1)


def _standing_cells(standing: Standing) -> tuple[str, str]:
    version = f"v{standing.version} ({standing.came_in_by})" if standing.version else "-"
    return version, "-" if standing.score is None else f"{standing.score:.1f}"


def _show_patterns(patterns: list[Pattern]) -> None:
    if not patterns:
        say("No pattern has been found in its corrections.")
        return
    rows = [
        (
            pattern.id,
            f"{pattern.count} of {pattern.uses}",
            f"{pattern.frequency:.0%}",
            f"{pattern.confidence:.2f}",
            styled(
                f"{pattern.status}, high confidence" if pattern.high else pattern.status,
                "green" if pattern.status == "suggested" else "dim",
            ),
        )
        for pattern in patterns
    ]
    table(["pattern", "uses", "frequency", "confidence", "state"], rows, numeric=(1, 2, 3))
    worth_showing = [each for each in patterns if each.samples or not each.is_named]
    for pattern in worth_showing[:_MOST_SAMPLED_PATTERNS]:
        say()
        say(pattern.id if pattern.is_named else f"{pattern.id}: {pattern.title}")
        show_samples(pattern.samples)
        if pattern.status == "withheld":
            say("  The text may be private. If it is not, put the rule in the skill yourself.")


def _show_alerts(alerts: list[Alert]) -> None:
    if alerts:
        say()
    for alert, following in zip(alerts, [*alerts[1:], None], strict=False):
        with speaking(chosen_language()):
            say(tr("alert: {message}", message=alert.message), "red")
        if not following or following.command != alert.command:
            command(alert.command, "  ")


def _in_words(figures: Figures) -> str:
    if not figures.uses:
        return "no uses yet"
    outcomes = {"succeeded": figures.successes, "failed": figures.failures}
    line = accounting_line(Tally(figures.uses, outcomes, "uses", "unknown"))
    if (edits := figures.average_edits) is None:
        return line
    with speaking(chosen_language()):
        return tr("{tally}; {edits:.1f} edits a use", tally=line, edits=edits)
