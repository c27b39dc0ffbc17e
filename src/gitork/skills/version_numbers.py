"""Version numbers: reading them as people type them, ordering them, and choosing the next."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

Bump = Literal["major", "minor", "patch"]

_TYPED = re.compile(r"v?([0-9]{1,18})(?:\.([0-9]{1,18}))?(?:\.([0-9]{1,18}))?([-+].*)?")
# It starts with a letter, since 2027-01-15 is a date. It must also fit in the name of a tag.
_PRE_RELEASE = re.compile(r"-([A-Za-z][\w-]{0,19}(?:\.(?!lock\b)[\w-]{1,20}){0,4})(?:\+.*)?", re.A)


@dataclass(frozen=True)
class Number:
    """A semantic version, such as 1.2.0 or 2.0.0-rc.1."""

    major: int
    minor: int
    patch: int
    pre_release: str = ""

    def __str__(self) -> str:
        release = f"{self.major}.{self.minor}.{self.patch}"
        return f"{release}-{self.pre_release}" if self.pre_release else release

    def __gt__(self, other: "Number") -> bool:
        return self.rank > other.rank

    @property
    def rank(self) -> tuple[object, ...]:
        """A pre-release comes before its release, and rc.9 and rc9 before rc.10 and rc10."""
        runs = re.findall(r"([^0-9]*)([0-9]*)", self.pre_release)
        suffix = [(text, int(digits or -1)) for text, digits in runs]
        return self.major, self.minor, self.patch, not self.pre_release, suffix

    def bumped(self, bump: Bump) -> "Number":
        if bump == "major":
            return Number(self.major + 1, 0, 0)
        if bump == "minor":
            return Number(self.major, self.minor + 1, 0)
        return Number(self.major, self.minor, self.patch + 1)

    def next_pre_release(self) -> "Number":
        stem = self.pre_release.rstrip("0123456789")
        digits = self.pre_release.removeprefix(stem)
        return replace(self, pre_release=f"{stem}{int(digits) + 1}" if digits else f"{stem}.1")


def parse_number(text: str) -> Number | None:
    """`v2` and `2.0` are 2.0.0. A suffix that is no pre-release is left off."""
    if not (match := _TYPED.fullmatch(text.strip())):
        return None
    pre_release = _PRE_RELEASE.fullmatch(match[4] or "")
    major, minor, patch = (int(part or 0) for part in match.groups()[:3])
    return Number(major, minor, patch, pre_release[1] if pre_release else "")


def highest_number(texts: Iterable[str]) -> Number | None:
    return max(filter(None, map(parse_number, texts)), default=None)


def number_after(taken: Number, typed: Number | None, bump: Bump) -> Number:
    """The number that follows the highest one taken, for a file in which `typed` stands."""
    if typed and typed > taken:
        return typed
    # Only its author can say that a pre-release is over, by typing a number without the suffix.
    if typed and typed.pre_release and taken.pre_release:
        return taken.next_pre_release()
    return taken.bumped(bump)
