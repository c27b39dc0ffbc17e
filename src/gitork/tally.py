"""The line that accounts for every input of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Language = Literal["en", "ja"]

JAPANESE = {
    "total": "母数:",
    "succeeded": "成功",
    "failed": "失敗",
    "excluded": "除外",
    "unrecognized": "未認識",
    "scanned": "走査",
    "eligible": "対象",
    "out of scope": "対象外",
    "unparsable": "解析不能",
    "active": "有効",
    "superseded": "置換済み",
    "other": "その他",
}


@dataclass(frozen=True)
class Tally:
    """The total is counted apart from the parts, so that an input which went missing shows."""

    total: int
    parts: Mapping[str, int]
    total_label: str = "total"
    remainder_label: str = "unrecognized"

    @property
    def remainder(self) -> int:
        return self.total - sum(self.parts.values())

    def line(self, language: Language) -> str:
        words = JAPANESE if language == "ja" else {}
        parts = dict(self.parts)
        if self.remainder:
            parts[self.remainder_label] = parts.get(self.remainder_label, 0) + self.remainder
        terms = " + ".join(f"{words.get(label, label)} {number}" for label, number in parts.items())
        return f"{words.get(self.total_label, self.total_label)} {self.total} = {terms}"

    def as_json(self) -> dict[str, int]:
        numbers = {self.total_label: self.total, **self.parts}
        return {label.replace(" ", "_"): number for label, number in numbers.items()}

    def __str__(self) -> str:
        return self.line("en")
