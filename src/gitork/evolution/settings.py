"""When a pattern becomes a suggestion, as the team has set it."""

from collections.abc import Callable
from dataclasses import dataclass, fields

from gitork.errors import OrkError
from gitork.repo.settings import Settings


@dataclass(frozen=True)
class Thresholds:
    """How many uses, and what share of them, make a pattern a suggestion."""

    min_uses: int = 5
    min_frequency: float = 0.7
    full_confidence_uses: int = 20
    high_confidence: float = 0.85
    recent_uses: int = 100

    @classmethod
    def read(cls, settings: Settings) -> "Thresholds":
        given = {}
        for field in fields(cls):
            first, *rest = field.name.split("_")
            key = f"ork.{first}{''.join(map(str.title, rest))}"
            if (text := settings.get(key.lower())) is not None:
                parse, wanted = _KINDS[type(field.default)]
                try:
                    given[field.name] = parse(text)
                except ValueError:
                    fix = "correct it in .orkconfig or your git config"
                    raise OrkError(f"{key} is '{text}', and should be {wanted}", fix) from None
        return cls(**given)  # type: ignore[arg-type]


def _count(text: str) -> int:
    if not 1 <= (number := int(text)) <= 1_000_000:
        raise ValueError
    return number


def _share(text: str) -> float:
    share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 < share <= 1:
        raise ValueError
    return share


_KINDS: dict[type, tuple[Callable[[str], float], str]] = {
    int: (_count, "a whole number from 1 to a million"),
    float: (_share, "a share such as 0.7 or 70%"),
}
