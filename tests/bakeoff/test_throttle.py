"""When the calls in flight grow, on a clock that the test moves."""

import asyncio
import heapq
from contextlib import suppress

import pytest

from gitork.backends.protocol import CallFailed, Failure
from gitork.bakeoff import throttle as module
from gitork.bakeoff.throttle import Throttle

REFUSED, DOWN = 0, 0.001


def width_after(monkeypatch, seconds, timeout, most=32, jobs=None, **options):
    now, throttle = [0.0], Throttle(jobs, **options)
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    throttle.keep_within(most)

    async def answer_each():
        for each in seconds:
            with suppress(CallFailed):
                async with throttle.slot("runner", timeout, lambda: asyncio.sleep(0)):
                    now[0] += each
                    if each == REFUSED:
                        raise CallFailed(Failure.RATE_LIMIT, "Too many")
                    if each == DOWN:
                        raise CallFailed(Failure.ERROR, "Overloaded", is_outage=True)

    asyncio.run(answer_each())
    return throttle.width


@pytest.mark.parametrize(
    ("seconds", "width"),
    [
        ([1] * 40, 32),
        ([200, 400, 300] * 20, 32),
        ([200 * (place + 1) for place in range(8)] + [1600] * 30, 8),
        ([1000] * 40, 8),
        ([1] * 40 + [700] * 10, 22),
    ],
    ids=["quick", "an agent's long runs", "a server that queues", "near the timeout", "ever later"],
)
def test_it_widens_while_answers_are_quick_or_no_slower(monkeypatch, seconds, width):
    assert width_after(monkeypatch, seconds, timeout=1800) == width


@pytest.mark.parametrize(
    ("seconds", "width"),
    [([1] * 8, 128), ([10] * 8, 32), ([40] * 8, 16), ([40, 1] * 4, 16), ([1] * 8 + [REFUSED], 8)],
    ids=["quick", "slower", "slow", "only the judge is quick", "into a rate limit"],
)
def test_the_first_round_leaps_as_far_as_is_safe(monkeypatch, seconds, width):
    assert width_after(monkeypatch, seconds, timeout=600, most=128) == width


def test_stray_server_errors_close_nothing_and_a_run_of_them_does(monkeypatch):
    assert width_after(monkeypatch, ([DOWN] + [1] * 30) * 10, 600, most=128) == 128
    assert width_after(monkeypatch, [1] * 200 + [DOWN, 1] * 4, 600, most=128) == 64


def test_after_an_outage_it_doubles_back_to_half_of_what_it_was(monkeypatch):
    outage = [1] * 200 + [DOWN] * 12
    assert width_after(monkeypatch, outage, 600, most=128) == 1
    assert width_after(monkeypatch, outage + [1] * 100, 600, most=128) == 64


def test_it_need_not_leap_and_keeps_to_the_users_number(monkeypatch):
    assert width_after(monkeypatch, [1] * 8, 600, most=128, may_leap=False) == 16
    assert width_after(monkeypatch, [1] * 8 + [300] * 8, 600, jobs=32) == 32


@pytest.mark.parametrize("at_once", [1, 4, 16])
@pytest.mark.parametrize("seconds", [0.5, 2, 5, 15, 30])
def test_a_small_servers_queue_stays_far_from_the_timeout(monkeypatch, at_once, seconds):
    now, throttle = [0.0], Throttle(None)
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    throttle.keep_within(128)

    async def longest_wait():
        free_at, in_flight, waits = [0.0] * at_once, [], []
        while len(waits) < 300:
            while len(in_flight) < throttle.width:
                slot = throttle.slot("runner", 600, lambda: asyncio.sleep(0))
                await slot.__aenter__()
                heapq.heapreplace(free_at, end := max(free_at[0], now[0]) + seconds)
                in_flight.append((end, slot))
                waits.append(end - now[0])
            now[0], slot = in_flight.pop(0)
            await slot.__aexit__(None, None, None)
        return max(waits)

    assert asyncio.run(longest_wait()) <= 300
