"""Reading one decision record: ours, adr-tools' or MADR's."""

import hashlib
import posixpath
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from gitork.files import plain
from gitork.protocols.decisions.layout import OWN, format_id, id_of
from gitork.protocols.decisions.links import Link, links_in
from gitork.protocols.forms import field_key, value_start, without_comments
from gitork.reading.markdown import Section, line_ending, prose, sections
from gitork.text import one_line

ACTIVE, SUPERSEDED = "ACTIVE", "SUPERSEDED"
FIELDS = (
    "decision_id",
    "date",
    "status",
    "project",
    "QUESTION",
    "CONTEXT",
    "OPTIONS",
    "DECISION",
    "WHY",
    "TRADE-OFF",
    "ASSUMPTIONS",
    "REVERSIBILITY",
    "REVISIT_TRIGGER",
    "RELATED",
)
REVERSIBILITIES = ("REVERSIBLE", "PARTIALLY_REVERSIBLE", "IRREVERSIBLE")
AMENDMENTS = "AMENDMENTS"

_ALIASES = {
    "DECISIONOUTCOME": "DECISION",
    "決定": "DECISION",
    "ステータス": "STATUS",
    "状態": "STATUS",
    "日付": "DATE",
}
_STATUSES = {"ACCEPTED": ACTIVE, "SUPERCEDED": SUPERSEDED, "承認済み": ACTIVE, "承認": ACTIVE}
_LABELLED = r"(?im)^[-* ]*{}\**[ \t]*[:：]\**[ \t]*[\"']?(.*?)[\"']?[ \t]*\r?$"
_WORD = re.compile(r"[^\W_]+(?:_[^\W_]+)*")
_AMENDMENT = re.compile(
    r"^[-*] +(?P<note>.*?) *<!-- ork-amendment/1 (?P<id>\S+) (?P<before>\w+) (?P<after>\w+) -->",
    re.MULTILINE,
)
_NUMBERING = re.compile(r"^(?:(?:DEC|ADR)[- ]?\d+\s*[.:：-]?|\d+[.:])\s*", re.IGNORECASE)
_SUMMARY_LENGTH = 100
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH, _DAY = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)",
    r"\b(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)\b",
    rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    rf"\b{_DAY}[ -]{_MONTH}[ ,-]+(?P<year>\d{{4}})",
)


class Amendment(NamedTuple):
    """The mark that `decision amend` leaves in a record."""

    note: str
    id: str  # the record's until then
    before: str
    after: str


@dataclass(frozen=True)
class DecisionRecord:
    """One decision's Markdown file, and what can be read from it."""

    path: str
    text: str  # exactly as stored

    @cached_property
    def id(self) -> str:
        return id_of(self.path) or ""

    @property
    def is_own(self) -> bool:
        """Whether it follows our protocol. Any other record is taken as it is."""
        return self.id.startswith(OWN)

    @property
    def file_name(self) -> str:
        return posixpath.basename(self.path)

    @cached_property
    def _sections(self) -> list[Section]:
        return list(sections(self.text, deepest=2))

    @cached_property
    def _fields(self) -> dict[str, Section]:
        return {key_of(each.title): each for each in reversed(self._sections) if each.level == 2}

    @cached_property
    def _preamble(self) -> str:
        return self.text[: min((each.start for each in self._fields.values()), default=None)]

    def _span(self, name: str) -> tuple[int, int]:
        """Where a field's value lies: under its heading, or in a `name: value` line above them."""
        if section := self._fields.get(key_of(name)):
            # With a value below, what the heading has is the allowed values.
            below = self.text[section.body_start : section.end].strip()
            return section.body_start if below else value_start(self.text, section), section.end
        labelled = re.search(_LABELLED.format(re.escape(name)), self._preamble)
        return labelled.span(1) if labelled else (0, 0)

    def field(self, name: str) -> str:
        return without_comments(plain(self.text[slice(*self._span(name))]))

    def line_of(self, name: str) -> int:
        return self.text.count("\n", 0, self._span(name)[0]) + 1

    def other_fields(self) -> dict[str, str]:
        known = set(map(field_key, FIELDS))
        extra = [each.title for key, each in self._fields.items() if key not in known]
        return {title: self.field(title) for title in reversed(extra)}

    @cached_property
    def title(self) -> str:
        heading = next((each.title for each in self._sections if each.level == 1), "")
        if heading.startswith(self.id) or not self.is_own:
            heading = _NUMBERING.sub("", heading)
        return "" if field_key(heading) == "DECISIONRECORD" and ":" not in heading else heading

    @cached_property
    def summary(self) -> str:
        stated = self.title or self.field("DECISION").strip().partition("\n")[0].lstrip("-* ")
        line = one_line(stated or self.file_name.removesuffix(".md"))
        return line if len(line) <= _SUMMARY_LENGTH else line[: _SUMMARY_LENGTH - 1] + "…"

    @property
    def stated_id(self) -> str | None:
        text = unicodedata.normalize("NFKC", self.field("decision_id"))
        stated = re.search(r"(?i)DEC[-_ ]?(\d{1,6})", text)
        return format_id(OWN, stated[1]) if stated else None

    @cached_property
    def date(self) -> date | None:
        return read_date(self.field("date"))

    @cached_property
    def _status_word(self) -> re.Match[str] | None:
        return _WORD.search(prose(self.text), *self._span("status"))

    @cached_property
    def status(self) -> str:
        word = unicodedata.normalize("NFKC", self._status_word[0] if self._status_word else "")
        return _STATUSES.get(word.upper(), word.upper())

    @property
    def is_settled(self) -> bool:
        """Whether it was decided. A proposal may still change, or go."""
        return self.status in (ACTIVE, SUPERSEDED, "")

    @cached_property
    def links(self) -> list[Link]:
        places = [self._preamble, *map(self.field, ("status", "RELATED", "Links"))]
        if not self.is_own:
            places.append(self.field("More Information"))
        if "SUPERSEDES" in self._fields:
            places.append(f"supersedes: {one_line(self.field('supersedes'))}")
        return links_in(prose("\n".join(places)), self.id.partition("-")[0])

    @cached_property
    def amendments(self) -> list[Amendment]:
        return [Amendment(*found) for found in _AMENDMENT.findall(self.text)]

    @cached_property
    def timeless_text(self) -> str:
        """The text without the status, which is the one thing that a later record changes."""
        start, end = self._span("status")
        if section := self._fields.get("STATUS"):
            start = section.start
        elif end:
            start, end = self.text.rfind("\n", 0, start) + 1, self.text.find("\n", end) + 1 or end
        return plain(self.text[:start] + self.text[end:]).rstrip() + "\n"

    @cached_property
    def substance(self) -> str:
        """A hash of what was decided. Status, amendments, spacing and bullets are no part of it."""
        text = _AMENDMENT.sub("", self.timeless_text).replace(f"## {AMENDMENTS}\n", "")
        text = re.sub(r"(?m)^\s*[*+](?= )", "-", unicodedata.normalize("NFC", text))
        return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]

    def continues(self, earlier: "DecisionRecord") -> bool:
        """Whether this is that record still: unchanged, or changed by recorded amendments."""
        if (self.id, self.substance) == (earlier.id, earlier.substance):
            return True
        if not self.amendments or self.amendments[-1].after != self.substance:
            return False
        hashes = {each for step in self.amendments for each in (step.before, step.after)}
        ids = {self.id, *(step.id for step in self.amendments)}
        return earlier.substance in hashes and earlier.id in ids

    def superseded_by(self, successor: str) -> "DecisionRecord":
        new = SUPERSEDED if self.is_own else f"Superseded by {successor}"
        if word := self._status_word:
            return DecisionRecord(
                self.path, self.text[: word.start()] + new + self.text[word.end() :]
            )
        if section := self._fields.get("STATUS"):
            heading = self.text[: section.body_start].rstrip() + line_ending(self.text)
            rest = self.text[section.body_start :]
            return DecisionRecord(self.path, heading + new + line_ending(self.text) + rest)
        return self._with_lines("", "## status", new)

    def amended(self, earlier: "DecisionRecord", reason: str) -> "DecisionRecord":
        note = f"{date.today()} {one_line(reason)}".replace("<!--", "&lt;!--")
        mark = f"<!-- ork-amendment/1 {earlier.id} {earlier.substance} {self.substance} -->"
        heading = [] if AMENDMENTS in self._fields else ["", f"## {AMENDMENTS}"]
        return self._with_lines(*heading, f"- {note} {mark}")

    def _with_lines(self, *lines: str) -> "DecisionRecord":
        return DecisionRecord(
            self.path, line_ending(self.text).join([self.text.rstrip(), *lines, ""])
        )


def key_of(heading: str) -> str:
    return _ALIASES.get(key := field_key(heading), key)


def read_date(text: str) -> date | None:
    """The year comes first or the month is named: 01/02/2027 could be either of two days."""
    text = unicodedata.normalize("NFKC", text).lower()
    if found := next(filter(None, (re.search(spelling, text) for spelling in _DATES)), None):
        month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else found["month"]
        with suppress(ValueError):
            return date(int(found["year"]), int(month), int(found["day"]))
    return None


def read_reversibility(text: str) -> str | None:
    words = re.sub(r"[ -]", "_", unicodedata.normalize("NFKC", text).upper().strip("-*`\n "))
    found = re.match(rf"({'|'.join(REVERSIBILITIES)})(?![A-Z]|_?\|)", words)
    return found[1] if found else None
