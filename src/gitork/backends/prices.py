"""What a model's tokens cost, for the backends that do not say."""

import re
from typing import NamedTuple

from gitork.backends.model_names import plain_name
from gitork.backends.protocol import Ability, Backend, Spend
from gitork.errors import OrkError
from gitork.repo.settings import Settings

BYTES_A_TOKEN = 4
_AGENT_PROMPT_TOKENS = 8000  # an agent's own instructions and tools, sent on every turn


class Price(NamedTuple):
    """Dollars for a million tokens."""

    read: float
    written: float

    def of(self, spend: Spend) -> float:
        return (spend.input_tokens * self.read + spend.output_tokens * self.written) / 1e6


# List prices in January 2027. The short names are Claude Code's aliases and each CLI's default.
_LIST = {
    name: Price(*price)
    for names, price in {
        ("claude-fable-5-2", "fable"): (8, 40),
        ("claude-opus-5-6", "opus", "claude"): (4, 20),
        ("claude-sonnet-5-6", "sonnet"): (2, 10),
        ("claude-haiku-5-5", "haiku"): (0.1, 0.5),
        ("gpt-6.3-astra", "codex"): (8, 40),
        ("gpt-6.2-sol",): (2, 10),
        ("gpt-6.1-terra",): (1, 5),
        ("gpt-6-luna",): (0.1, 0.5),
    }.items()
    for name in names
}
_WRITTEN_PRICE = re.compile(r"\s*\$?(\d*\.?\d+)\s*/\s*\$?(\d*\.?\d+)\s*")


def is_listed(model: str) -> bool:
    return plain_name(model) in _LIST


def price_key(backend: Backend) -> str:
    return f"ork.{_model(backend)}.price"


def price_for(backend: Backend, settings: Settings) -> Price | None:
    """From the user's own settings alone: a tracked price of 0 would switch a budget off."""
    if Ability.COUNTS_TOKENS not in backend.abilities:
        return None
    if (written := settings.get(key := price_key(backend))) is None:
        asked_for = backend.route.model if backend.route else ""
        return _LIST.get(plain_name(asked_for)) or _LIST.get(_model(backend))
    if not (match := _WRITTEN_PRICE.fullmatch(written)):
        fix = "write the dollars for a million tokens in and out, like 2/10"
        raise OrkError(f"{key} is '{written}', which is no price", fix)
    return Price(float(match[1]), float(match[2]))


def likely_spend(backend: Backend, read_bytes: float, written_tokens: int, turns: int = 1) -> Spend:
    """A guess at a call's tokens, for when no such call has been made yet."""
    own = _AGENT_PROMPT_TOKENS if Ability.USES_TOOLS in backend.abilities else 0
    return Spend(round(read_bytes / BYTES_A_TOKEN + own) * turns, written_tokens * turns)


def _model(backend: Backend) -> str:
    return backend.label.partition(":")[2] or backend.label
