"""Noticing a server that cuts a long prompt down to its context and answers as if it had not.

Only its count of the prompt's tokens shows that. A low count alone proves nothing, since tokenisers
differ and some servers leave cached tokens out. So a suspect prompt is sent again with more words
in it: a server that reads everything then counts more tokens, and one that cuts counts as many.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from gitork.backends.protocol import CallFailed, Failure, Reply, Spend

_SMALLEST_CONTEXT = 500
_FEWEST_BYTES_A_TOKEN = 1.5
_MOST_USUAL_BYTES_A_TOKEN = 5.5
_CONTEXT_STEPS = (500, 512)  # a context's size, or half of it, is a multiple of one of these
_NEAR_A_STEP = 8
_FILLER_WORDS = 100  # of several tokens each
_SAME_COUNT = 32

# Sends a system and a user message for the shortest answer, and gives what that spent.
Measure = Callable[[str, str], Awaitable[Spend]]


class CutDetector:
    """Checks one server's replies, and remembers what it has learnt about its context."""

    def __init__(self, measure: Measure) -> None:
        self._measure = measure
        self._whole_bytes = self._whole_tokens = 0  # the most of each in prompts shown to be whole
        self._cuts_at: int | None = None
        self._one_at_a_time = asyncio.Lock()

    def leave_event_loop(self) -> None:
        self._one_at_a_time = asyncio.Lock()

    async def require_whole(self, system: str, user: str, reply: Reply) -> Reply:
        size, tokens = len((system + user).encode()), reply.spend.input_tokens
        if not _is_suspect(size, tokens):
            return reply
        spent: list[Spend] = []
        try:
            async with self._one_at_a_time:
                is_larger = size > self._whole_bytes or tokens > self._whole_tokens
                if is_larger and not _is_same(tokens, self._cuts_at):
                    await self._find_out(system, user, tokens, spent)
            if _is_same(tokens, self._cuts_at):
                raise CallFailed(
                    Failure.PROMPT_CUT,
                    f"the server read only {tokens:,} tokens of {size:,} bytes; give the model a "
                    "larger context (in Ollama, with OLLAMA_CONTEXT_LENGTH)",
                )
        except CallFailed as error:
            error.spend = Spend.total([reply.spend, *spent])
            raise
        return replace(reply, overhead=Spend.total(spent)) if spent else reply

    async def _find_out(self, system: str, user: str, tokens: int, spent: list[Spend]) -> None:
        async def counts_as_many(system: str, user: str) -> bool:
            spent.append(await self._measure(system, user))
            return _is_same(spent[-1].input_tokens, tokens)

        # The filler comes first and is new each time, so that no cache holds any of the prompt.
        filler = " ".join(secrets.token_hex(4) for _ in range(_FILLER_WORDS))
        longer = (f"{filler}\n{system}", f"{filler}\n{user}")
        # A server that gives two words the same count is not counting at all.
        if await counts_as_many(*longer) and not await counts_as_many("Answer.", "Hello."):
            self._cuts_at = tokens
        else:  # which says nothing of the longer prompt: that one may well have been cut
            self._whole_bytes = max(self._whole_bytes, len((system + user).encode()))
            self._whole_tokens = max(self._whole_tokens, tokens)


def _is_suspect(size: int, tokens: int) -> bool:
    if tokens < _SMALLEST_CONTEXT or size < tokens * _FEWEST_BYTES_A_TOKEN:
        return False
    is_round = any((tokens + _NEAR_A_STEP) % step <= 2 * _NEAR_A_STEP for step in _CONTEXT_STEPS)
    return is_round or size > tokens * _MOST_USUAL_BYTES_A_TOKEN


def _is_same(tokens: int, other: int | None) -> bool:
    return other is not None and abs(tokens - other) <= _SAME_COUNT
