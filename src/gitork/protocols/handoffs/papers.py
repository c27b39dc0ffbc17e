"""Reading a brief or a report, whether its fields are headings or labelled lines."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from enum import StrEnum

from gitork.protocols.forms import field_key, is_unfilled, value_start, without_comments
from gitork.protocols.handoffs.batches import read_answer, sounds_like_a_batch
from gitork.reading.markdown import prose, sections

TEMPLATE = "protocols/HANDOFF.md"
BRIEF_FIELDS = (
    "TASK_ID",
    "OBJECTIVE",
    "BACKGROUND",
    "CONTEXT",
    "SOURCE_OF_TRUTH",
    "INPUT",
    "BATCH",
    "CONSTRAINTS",
    "HUMAN_GATE",
    "DONE_CRITERIA",
    "OUTPUT",
    "REPORT_TO",
)
REPORT_FIELDS = (
    "TASK_ID",
    "STATUS",
    "RESULT",
    "ARTIFACTS",
    "VERIFICATION",
    "DECISIONS",
    "ISSUES",
    "LEARNING",
    "NEXT",
)

_NAMES = {field_key(name): name for name in BRIEF_FIELDS + REPORT_FIELDS}
_NAMES |= {"完了条件": "DONE_CRITERIA", "成功条件": "DONE_CRITERIA", "目的": "OBJECTIVE"}
_NAMES |= {"一括処理": "BATCH"}
_CRITERIA = "DONE[_ -]CRITERIA|完了条件|成功条件"
# `NAME: text`, `**NAME**`, `【NAME】text` or the name alone, after any bullet.
_LABEL = re.compile(
    r"^[ \t]*(?P<bullet>[-*+・]\s|\d+[.)]\s)?[ \t■□●◆▼#*【\[]*(?P<name>[^\W\d][\w -]{1,18}?)"
    r"\**[ \t]*(?:[(（][^()（）\n]*[)）])?\**(?:[】\]][:：]?|[:：]|[ \t]*$(?:\n[-=]{3,}$)?)\**",
    re.MULTILINE,
)
_IN_A_SENTENCE = re.compile(rf"(?:{_CRITERIA})\**\s*(?:[:：]|は|\s(?:is|are)\b)(.*(?:\n.+)*)", re.I)
_NOTHING = re.compile(
    r"\W*(?:none|nothing(?: new| to (?:report|add|note))?|no|n/?a|name|skipped"
    r"|no (?:new )?(?:decisions|learnings?|lessons)(?: (?:were )?made)?"
    r"|not (?:yet|done|run|verified|checked|tested)"
    r"|(?:特に|該当)?(?:なし|無し|ない|ありません)|名前|未(?:実施|確認|検証))?\W*",
    re.IGNORECASE,
)
_BELOW_HEADINGS = 7
_FULL_FORM = 5  # fields


class ReportStatus(StrEnum):
    """How the work ended, as its report says."""

    DONE = "DONE"
    PARTIAL = "PARTIAL"
    BLOCKED = "BLOCKED"
    FAILED = "FAILED"


class Paper:
    """A brief or a report, with the text of each of its fields."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.fields: dict[str, str] = {}
        self._lines: dict[str, int] = {}
        marks = sorted(_marks(text))
        for index, (start, body_start, level, name) in enumerate(marks):
            # A field runs on through its subheadings.
            ends = (at for at, _, depth, other in marks[index + 1 :] if other or depth <= level)
            if name and not self.fields.get(name):
                self.fields[name] = without_comments(text[body_start : next(ends, None)]).strip()
                self._lines[name] = text.count("\n", 0, start) + 1

    def line_of(self, name: str) -> int | None:
        return self._lines.get(name)

    @property
    def is_report(self) -> bool:
        answers = len(self.fields.keys() - set(BRIEF_FIELDS))
        if self.fields.keys() & {"OBJECTIVE", "DONE_CRITERIA"}:
            return answers >= max(_FULL_FORM, len(self.fields) - answers)
        return answers + ("TASK_ID" in self.fields) > (1 if "STATUS" in self.fields else 2)

    @property
    def is_structured_brief(self) -> bool:
        """Whether it names its task and is more than a note, so that a report can be asked for."""
        return "TASK_ID" in self.fields and len(self.fields.keys() & set(BRIEF_FIELDS)) > 1

    @property
    def task_id(self) -> str:
        line = self.fields.get("TASK_ID", "").partition("\n")[0]
        return unicodedata.normalize("NFKC", line).strip("-*` \t")

    @property
    def status(self) -> ReportStatus | None:
        line = unicodedata.normalize("NFKC", self.fields.get("STATUS", "")).partition("\n")[0]
        choices = "|".join(ReportStatus)
        # `DONE|PARTIAL|...` is the template, and no choice.
        found = re.match(rf"\W*({choices})(?![A-Z]|\s*[|/,、]\s*(?:{choices}))", line.upper())
        return ReportStatus(found[1]) if found else None

    @property
    def batch(self) -> bool | None:
        """What a brief's BATCH field says, or None if it says neither yes nor no."""
        return read_answer(self.fields.get("BATCH", ""))

    @property
    def sounds_like_a_batch(self) -> bool:
        names = ("OBJECTIVE", "INPUT", "DONE_CRITERIA", "RESULT")
        return sounds_like_a_batch(*(self.fields.get(name, "") for name in names))

    @property
    def done_criteria(self) -> str | None:
        if "DONE_CRITERIA" in self.fields:
            return self.fields["DONE_CRITERIA"]
        found = _IN_A_SENTENCE.search(prose(self.text))
        return found[1] if found else None


def says_nothing(value: str, templates: list[str] | None = None) -> bool:
    return bool(_NOTHING.fullmatch(value)) or is_unfilled(value, templates or [])


def _named_by(heading: str) -> str:
    mentions_criteria = re.search(_CRITERIA, heading, re.IGNORECASE)
    return _NAMES.get(field_key(heading), "DONE_CRITERIA" if mentions_criteria else "")


def _marks(text: str) -> Iterator[tuple[int, int, int, str]]:
    """Where each heading or label starts and ends, its depth, and the field that it names."""
    headings = [(section, _named_by(section.title)) for section in sections(text)]
    levels = Counter(section.level for section, name in headings if name)
    # In a full form, `### Output` or `DONE_CRITERIA: met` is only part of a field's text.
    form_level = next((level for level, n in levels.most_common(1) if n >= _FULL_FORM), None)
    headed = set()
    for section, name in headings:
        if form_level and section.level > form_level:
            continue
        headed.add(name)
        yield section.start, value_start(text, section), section.level, name
    starts = {section.start for section, _ in headings}
    for label in () if form_level else _LABEL.finditer(prose(text)):
        name = _NAMES.get(field_key(label["name"]), "")
        if not name or name in headed or label.start() in starts:
            continue
        # Under a heading, `- Output: a.csv` is more likely that field's text than a new field.
        shouted = label["name"] == label["name"].upper() or name == "DONE_CRITERIA"
        if shouted or not (label["bullet"] or len(headed - {""}) > 1):
            yield label.start(), label.end(), _BELOW_HEADINGS, name
