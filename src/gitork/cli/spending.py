"""What the commands that call models share: their options, asking first, and stopping."""

import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import cast

import click

from gitork.backends.protocol import AGENT_TIMEOUT_SECONDS, API_TIMEOUT_SECONDS
from gitork.backends.spec import spec_forms
from gitork.bakeoff.budget import Budget, Limits
from gitork.bakeoff.calls import Caller
from gitork.bakeoff.panel import Backends, Role, routes_of
from gitork.bakeoff.run import Progress
from gitork.cli.common import Command, confirm, max_cost_option, on_terminal, seconds, tell
from gitork.views.progress import progress_bar
from gitork.views.routes import with_routes

_MOST_FAILURES_SHOWN = 3


jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="How many calls to make at once."
)
_BACKEND_OPTIONS = (
    click.option(
        "--runner",
        metavar="SPEC",
        help=f"What runs the skill: {spec_forms()}.  [default: ork.runner, or claude]",
    ),
    click.option(
        "--judge",
        metavar="SPEC",
        help="What grades the runs.  [default: ork.judge, or the runner; claude if that is a "
        "command]",
    ),
    jobs_option,
)
fresh_option = click.option(
    "--fresh", is_flag=True, help="Use no old run from the cache, as when the model has changed."
)
_BUDGET_OPTIONS = (
    click.option(
        "--max-calls", type=click.IntRange(min=0), metavar="N", help="Stop after N calls."
    ),
    max_cost_option,
    click.option(
        "--timeout",
        type=float,
        callback=seconds,
        metavar="SECONDS",
        help=f"The limit for each call.  [default: ork.timeout, or {AGENT_TIMEOUT_SECONDS:g}; "
        f"for an API, {API_TIMEOUT_SECONDS:g}]",
    ),
)


def budget_options(command: Command) -> Command:
    """Gives the command the parameter `budget`."""

    @wraps(command)
    def bundled(
        *,
        max_calls: int | None,
        max_cost: float | None,
        timeout: float | None,
        jobs: int | None = None,
        **others: object,
    ) -> object:
        limits = Limits(jobs, max_calls, timeout, max_cost)
        return command(budget=Budget(limits, on_wait=tell_above_the_bar), **others)

    return _with_options(cast(Command, bundled), _BUDGET_OPTIONS)


def bake_off_options(command: Command) -> Command:
    """Gives the command the parameters `backends` and `budget`."""

    @wraps(command)
    def bundled(*, runner: str | None, judge: str | None, **others: object) -> object:
        return command(backends=Backends(runner, judge), **others)

    return _with_options(budget_options(cast(Command, bundled)), _BACKEND_OPTIONS)


def _with_options(command: Command, options: Sequence[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


@contextmanager
def spending(
    skill: str, caller: Caller, describe: Callable[[], str | None], *, yes: bool
) -> Iterator[Callable[[Progress], None]]:
    """Announces one skill's calls, asks on a terminal, and shows their progress."""

    def describe_with_routes() -> str | None:
        return (plan := describe()) and with_routes(plan, routes_of(caller.roles))

    ask_before_calls(caller.budget, caller.roles, describe_with_routes, yes=yes)
    with progress_bar(skill) as on_progress:
        yield on_progress


def ask_before_calls(
    budget: Budget, roles: Sequence[Role], describe: Callable[[], str | None], *, yes: bool
) -> None:
    """`describe` gives the plan, or None if no call is due.

    Calls to a model are announced even where nobody can be asked.
    """
    if budget.limits.max_cost is not None:
        for title in dict.fromkeys(role.title for role in roles if not role.is_metered):
            tell(f"warning: --max-cost cannot count what the {title}, a command, spends")
    asks = on_terminal() and not yes
    if (asks or any(role.is_metered for role in roles)) and (plan := describe()):
        tell(plan)
        if asks:
            confirm("Go ahead?", default=True)
    _stop_in_order_on_signals()


def tell_above_the_bar(message: str) -> None:
    """The progress bar makes room only for what goes through `sys.stderr`, which click avoids."""
    print(message, file=sys.stderr, flush=True)


def tell_warnings(warnings: list[str], label: str = "warning") -> None:
    for warning in warnings:
        tell(f"{label}: {warning}")


def _stop_in_order_on_signals() -> None:
    """Runners have process groups of their own, which only an orderly stop ends."""
    for stop in (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)):
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, signal.default_int_handler)


def tell_failures(
    failures: list[str], skill: str | None = None, hindrances: Sequence[str] = ()
) -> None:
    """`skill` says whose they are, where several run together. A hindered run did not fail."""
    for label, lines in (("failed", failures), ("warning", list(hindrances))):
        tell_warnings(lines[:_MOST_FAILURES_SHOWN], f"{label}: {skill}" if skill else label)
