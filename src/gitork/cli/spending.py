"""What the commands that call models share: their options, and stopping in good order."""

import signal
from functools import wraps
from types import FrameType
from typing import cast

import click

from gitork.bakeoff.calls import DEFAULT_TIMEOUT_SECONDS, Limits
from gitork.bakeoff.panel import Backends, Panel
from gitork.cli.common import Command, confirm, max_cost_option, on_terminal, tell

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
        "--runner",
        metavar="SPEC",
        help="claude[:MODEL], codex[:MODEL], anthropic:MODEL, openai:MODEL or command:CMDLINE.",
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
    max_cost_option,
    timeout_option,
)


def bake_off_options(command: Command) -> Command:
    """Gives the command the parameters `backends` and `limits`."""

    @wraps(command)
    def bundled(
        *,
        runner: str | None,
        judge: str | None,
        jobs: int | None,
        max_calls: int | None,
        max_cost: float | None,
        timeout: float,
        **others: object,
    ) -> object:
        limits = Limits(jobs, max_calls, timeout, max_cost)
        return command(backends=Backends(runner, judge), limits=limits, **others)

    decorated = cast(Command, bundled)
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def ask_before_spending(plan: str, *, yes: bool, metered: bool = False) -> None:
    """What costs money is announced even where nobody can be asked."""
    asks = on_terminal() and not yes
    if asks or metered:
        tell(plan)
    if asks:
        confirm("Go ahead?", default=True)


def warn_of_uncounted_cost(panel: Panel, limits: Limits) -> None:
    for role in panel.roles if limits.max_cost is not None else ():
        if not role.is_metered:
            tell(f"warning: --max-cost cannot count what the {role.title}, a command, spends")


def stop_in_order_on_signals() -> None:
    """Runners have process groups of their own, which only an orderly stop ends."""
    for stop in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, _as_interrupt)


def _as_interrupt(number: int, frame: FrameType | None) -> None:
    # During a bake-off this is asyncio's handler, which cancels and waits instead of raising.
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def tell_failures(failures: list[str]) -> None:
    for failure in failures[:_MOST_FAILURES_SHOWN]:
        tell(f"failed: {failure}")
