"""The log of what went wrong in hooks, which may neither fail nor print."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gitork.usage.checkout import Checkout

FAULT_LOG = "hook-faults.log"

_LARGEST_LOG = 256 * 1024
_LONGEST_LINE = 500


@contextmanager
def logged(checkout: Checkout | None, doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if checkout:
            with suppress(OSError):
                _append(checkout.state_file(FAULT_LOG), f"{doing}: {type(error).__name__}: {error}")


def read_faults(checkout: Checkout) -> list[str]:
    """The lines of the log, oldest first."""
    try:
        with open(checkout.state_file(FAULT_LOG), encoding="utf-8", errors="replace") as log:
            return log.read().splitlines()
    except FileNotFoundError:
        return []


def _append(place: str, fault: str) -> None:
    os.makedirs(os.path.dirname(place), exist_ok=True)
    full = os.path.exists(place) and os.path.getsize(place) > _LARGEST_LOG
    line = " ".join(fault.split())[:_LONGEST_LINE]
    with open(place, "w" if full else "a", encoding="utf-8", errors="replace") as log:
        log.write(f"{time.strftime('%Y-%m-%dT%H:%M:%SZ', time.gmtime())} {line}\n")
