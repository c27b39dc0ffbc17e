"""How a clone is set up."""

from gitork.findings import Finding
from gitork.setup.init import InitStep
from gitork.tally import Tally
from gitork.text import one_line
from gitork.translation import tr
from gitork.views.accounting import accounting_line
from gitork.views.routes import route_lines
from gitork.views.terminal import command, say, styled, table


def show_steps(steps: list[InitStep], *, undoing: bool) -> None:
    if not steps:
        say(tr("There was nothing to remove."))
        return
    rows = []
    for step in steps:
        done = tr("removed") if undoing else tr("updated") if step.updated else tr("added")
        rows.append(
            (styled(done, "green") if step.changed else styled(tr("present"), "dim"), step.what)
        )
    table(["", ""], rows)


def show_examination(results: dict[str, list[Finding]], routes: dict[str, str]) -> None:
    for name, findings in results.items():
        if not findings:
            say(f"ok       {name}")
        for finding in findings:
            say(f"problem  {name}: {one_line(finding.message)}", "yellow")
            if finding.fix:
                command(one_line(finding.fix), "         fix: ")
        if name == "backend":
            for line in route_lines(routes):
                say(f"         {line}")
    passed = sum(not findings for findings in results.values())
    say(accounting_line(Tally(len(results), {"ok": passed}, "checks", "with problems")))
