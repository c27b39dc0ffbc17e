"""What the commands that call models share: their options, and stopping in good order."""

import signal

import click

from gitork.cli.common import Command, confirm, on_terminal, tell
from gitork.gate.calls import DEFAULT_TIMEOUT_SECONDS

_MOST_FAILURES_SHOWN = 3
timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=DEFAULT_TIMEOUT_SECONDS,
    metavar="SECONDS",
    help=f"For each call.  [default: {DEFAULT_TIMEOUT_SECONDS:g}]",
)
_OPTIONS = (
    click.option(
        "--runner", metavar="SPEC", help="claude[:MODEL], openai:MODEL or command:CMDLINE."
    ),
    click.option(
        "--judge",
        metavar="SPEC",
        help="Grades outputs.  [default: the runner; for a command, claude]",
    ),
    click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Calls in flight."),
    click.option(
        "--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after N calls."
    ),
    timeout_option,
)


def bake_off_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def ask_before_spending(plan: str, *, yes: bool) -> None:
    if on_terminal() and not yes:
        tell(plan)
        confirm("Go ahead?", default=True)


def stop_in_order_on_signals() -> None:
    """Runners have process groups of their own, which only an orderly stop ends."""
    for stop in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)


def tell_failures(failures: list[str]) -> None:
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        tell(f"failed: {failure}")
