"""When the calls in flight grow, on a clock that the test moves."""

import asyncio

import pytest

from gitork.bakeoff import throttle as module
from gitork.bakeoff.throttle import Throttle


def width_after(monkeypatch, seconds, timeout):
    now, throttle = [0.0], Throttle(None)
    monkeypatch.setattr(module, "monotonic", lambda: now[0])
    throttle.keep_within(32)

    async def answer_each():
        for each in seconds:
            async with throttle.slot("runner", timeout, lambda: asyncio.sleep(0)):
                now[0] += each

    asyncio.run(answer_each())
    return throttle.width


@pytest.mark.parametrize(
    ("seconds", "width"),
    [
        ([1] * 40, 32),
        ([200, 400, 300] * 20, 32),
        ([200 * (place + 1) for place in range(8)] + [1600] * 30, 9),
        ([1000] * 40, 8),
    ],
    ids=["quick", "an agent's long runs", "a server that queues", "near the timeout"],
)
def test_it_widens_while_answers_are_quick_or_no_slower(monkeypatch, seconds, width):
    assert width_after(monkeypatch, seconds, timeout=1800) == width
