"""Whose trials start next, when several skills share the calls in flight and the budget."""

import asyncio
import math
from dataclasses import dataclass

from gitork.bakeoff.calls import Caller


class Line:
    """The skills whose work has begun, the earliest first."""

    def __init__(self) -> None:
        self.places: list[Place] = []
        self.width = 1  # how many trials may run at once, as it was last seen
        self.is_ending = False
        self._moved: asyncio.Future[None] | None = None

    def next_move(self) -> "asyncio.Future[None]":
        """Ends when a skill that waits may have its turn."""
        if not self._moved or self._moved.done():
            self._moved = asyncio.get_running_loop().create_future()
        return self._moved

    def near_the_end(self) -> None:
        """From now on first passes go first. Or the last skill would make all of its own alone."""
        self.is_ending = True
        self.move()

    def move(self) -> None:
        if self._moved and not self._moved.done():
            self._moved.set_result(None)


@dataclass(frozen=True)
class _Claim:
    """The most calls that a skill's caller will have made when its work ends."""

    caller: Caller
    most_calls: float

    @property
    def calls(self) -> float:
        return max(self.most_calls - self.caller.calls_made, 0)

    @property
    def dollars(self) -> float:
        cost = max(map(self.caller.budget.likely_cost, self.caller.roles))
        return self.calls * cost if self.calls and cost else 0.0  # either may be infinite


class Place:
    """One skill's place in the line. A later skill gets only what the earlier ones leave."""

    def __init__(self, line: Line) -> None:
        self.line = line
        self.is_waiting = False  # it has trials to start, and no room for them
        self.trials = 0  # that are running
        self.pass_size = math.inf  # the trials in one pass, once it is known
        self._is_in_first_pass = False
        self._most_jobs = 1
        self._claim: _Claim | None = None

    async def enter(self, caller: Caller, most_calls: float) -> None:
        """Joins the line, and waits until the budget covers this skill and all before it.

        So a budget runs out on one skill, after whole verdicts for the earlier ones.
        """
        places, budget = self.line.places, caller.budget
        if self not in places:
            places.append(self)
        # A work that goes on with other backends claims anew, since their calls may be dearer.
        is_new = not (self._claim and self._claim.caller is caller)
        if is_new and budget.is_limited:
            self._claim = _Claim(caller, caller.calls_made + most_calls)
        self._most_jobs = caller.most_jobs
        budget.throttle.on_widening = self.line.move
        budget.throttle.keep_within(min(place._most_jobs for place in places))
        while is_new and self._ahead and not self._is_covered():
            await asyncio.wait([self.line.next_move()])
        self.stop_waiting()

    def has_turn(self, width: int, trials_started: int) -> bool:
        """Whether it may start a pair now. If not, it is waiting until it may."""
        self.line.width = width
        if self._is_in_first_pass != (trials_started < self.pass_size):
            self._is_in_first_pass = not self._is_in_first_pass
            self.line.move()
        has_room = sum(place.trials for place in self.line.places) < width
        order = self.line.places
        if self.line.is_ending:
            order = sorted(order, key=lambda place: not place._is_in_first_pass)
        is_behind = any(place.is_waiting for place in order[: order.index(self)])
        self.is_waiting = not has_room or is_behind
        return not self.is_waiting

    def stop_waiting(self) -> None:
        self.is_waiting = False
        self.line.move()

    def step_aside(self) -> None:
        """Keeps its place and its claim on the budget, while it runs nothing."""
        self.trials, self._is_in_first_pass = 0, False
        self.stop_waiting()

    def leave(self) -> None:
        if self in self.line.places:
            self.line.places.remove(self)
        self.line.move()

    @property
    def _ahead(self) -> list["Place"]:
        return self.line.places[: self.line.places.index(self)]

    def _is_covered(self) -> bool:
        if not self._claim:
            return True
        claims = [place._claim for place in (*self._ahead, self) if place._claim]
        calls, dollars = sum(each.calls for each in claims), sum(each.dollars for each in claims)
        return self._claim.caller.budget.covers(calls, dollars)
