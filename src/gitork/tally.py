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
    "skills": "スキル",
    "sealed skills": "封印済みスキル",
    "records": "記録",
    "checks": "検査",
    "cases": "ケース",
    "uses": "使用",
    "sealed": "封印済み",
    "not sealed": "未封印",
    "verified": "検証済み",
    "not checked": "未検証",
    "released": "リリース済み",
    "skipped": "スキップ",
    "received": "受信",
    "sent": "送信",
    "already shared": "共有済み",
    "local": "ローカル",
    "ok": "正常",
    "with problems": "問題あり",
    "graded": "採点済み",
    "not run": "未実行",
    "planned": "予定",
    "promoted": "昇格",
    "rejected": "却下",
    "inconclusive": "判定保留",
    "unchanged": "変更なし",
    "not tried": "未試行",
    "better": "改善",
    "worse": "悪化",
    "unclear": "不明瞭",
    "same": "同点",
    "incomplete": "未完了",
    "without practice cases": "練習用ケースなし",
    "without a holdout": "ホールドアウトなし",
    "held": "維持",
    "fell": "低下",
    "unmeasured": "未測定",
    "used": "使用済み",
    "not used yet": "未使用",
    "unknown": "不明",
    "holdout": "ホールドアウト",
    "practice": "練習用",
    "already there": "既存",
    "left out": "除外",
    "imported": "取込済み",
}


@dataclass(frozen=True)
class Tally:
    """How many inputs there were, and how many ended in each way.

    The total is counted apart from the parts, so that an input which went missing shows.
    """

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
