"""What an import did with each of its inputs."""

from gitork.orchestkit.inputs import Account
from gitork.text import one_line
from gitork.translation import chosen_language, speaking, term
from gitork.views.terminal import say

_MOST_SHOWN = 10


def show_import(accounts: dict[str, Account], *, dry_run: bool) -> None:
    if not accounts:
        say("There is nothing of OrchestKit's here to import.")
    for kind, account in accounts.items():
        with speaking(chosen_language()):
            say(f"{term('tally', kind)}: {account.tally.line()}")
        skips = [f"skipped {number}: {why}" for why, number in account.remarks.items()]
        for lines, style in (([f"failed: {f}" for f in account.failures], "red"), (skips, "dim")):
            for line in lines[:_MOST_SHOWN]:
                say(f"  {one_line(line)}", style)
            if len(lines) > _MOST_SHOWN:
                say(f"  and {len(lines) - _MOST_SHOWN} more, which --json lists", style)
    if accounts and dry_run:
        say("This was a dry run: nothing was written.")
