"""Reading one decision record: ours, or an ADR."""

import hashlib
import posixpath
import re
import unicodedata
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import NamedTuple

from gitork.files import plain
from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.layout import DATED_NAME, FOREIGN, OWN, format_id, id_of
from gitork.protocols.decisions.links import Link, links_in
from gitork.protocols.decisions.outline import Outline, Span, adr_key, key_of
from gitork.protocols.decisions.status import ACTIVE, SUPERSEDED, Status, read_status, status_spans
from gitork.protocols.forms import field_key, is_unfilled, value_start, without_comments
from gitork.reading.markdown import Section, line_ending, prose
from gitork.text import one_line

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
DECIDED_BY = "decided_by"  # a line under the title

_LABELLED = r"(?im)^[-* ]*{}\**[ \t]*[:：]\**[ \t]*[\"']?(.*?)[\"']?[ \t]*\r?$"
_AMENDMENT = re.compile(
    r"^[-*] +(?P<note>.*?) *<!-- ork-amendment/1 (?P<id>\S+) (?P<before>\w+) (?P<after>\w+) -->",
    re.MULTILINE,
)
NUMBERING = re.compile(
    r"\[?(?:DEC|ADR)[-_ #]*\d+\]?\s*[.:：—–-]?\s*|\d+(?:[.:：](?!\d)|\s+[—–-])\s*|0\d+\s+",
    re.IGNORECASE,
)
_SAYS_NOTHING = re.compile(
    r"(ARCHITECTUR(E|AL))?DECISION(RECORD|LOG)?|ADR|TITLE|(意思)?決定(記録|事項|ログ)?|タイトル|"
)
_SUMMARY_LENGTH = 100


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
    listed_as: str = field(default="", compare=False)  # its summary in the team's table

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

    @property
    def folder(self) -> str:
        return posixpath.dirname(self.path)

    @property
    def number(self) -> int | None:
        """None for a record that is named by its date."""
        return None if re.fullmatch(DATED_NAME, self.file_name) else int(self.id.partition("-")[2])

    @property
    def position(self) -> tuple[bool, bool, int, str]:
        """What records are sorted by: ADRs by number, then by date, then our own."""
        return self.is_own, self.number is None, self.number or 0, self.id

    def in_place_of_number(self, text: str) -> str:
        """The text with this record's number for the one in it, padded as that is."""

        def padded(digits: re.Match[str]) -> str:
            return str(self.number).zfill(len(digits[0]) if digits[0][0] == "0" else 0)

        return text if self.number is None else re.sub(r"\d+", padded, text, count=1)

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.text, is_own=self.is_own)

    def _key(self, heading: str) -> str:
        return key_of(heading) if self.is_own else adr_key(heading)

    @cached_property
    def _fields(self) -> dict[str, Section]:
        return {self._key(each.title): each for each in reversed(self.outline.sections)}

    @cached_property
    def _preamble(self) -> str:
        return self.text[: min((each.start for each in self._fields.values()), default=None)]

    @property
    def reads_as_a_decision(self) -> bool:
        """Whether its text shows it to be a record, where its name leaves that open."""
        keys = {adr_key(each.title) for each in self.outline.sections}
        return len(keys & {"CONTEXT", "DECISION", "TRADEOFF"}) + self._status.is_known > 1 or (
            self._status.is_known and bool(re.search(r"(?i)adr|decision", self.path))
        )

    def _span(self, name: str) -> Span:
        """Where a field's value lies: under its heading, or in a `name: value` line above them."""
        if section := self._fields.get(self._key(name)):
            # With a value below, what the heading has is the allowed values.
            below = self.text[section.body_start : section.end].strip()
            return section.body_start if below else value_start(self.text, section), section.end
        labelled = re.search(_LABELLED.format(re.escape(name)), self._preamble)
        return labelled.span(1) if labelled else (0, 0)

    def field(self, name: str) -> str:
        start, end = self._span(name)
        if self._key(name) not in self._fields:
            labels = (each for each in self.outline.labels if each.key == adr_key(name))
            start, end = next(((each.start, each.end) for each in labels), (start, end))
        return without_comments(plain(self.text[start:end]))

    def line_of(self, name: str) -> int:
        spans = self.status_spans if name == "status" else []
        return self.text.count("\n", 0, [*spans, self._span(name)][0][0]) + 1

    def other_fields(self) -> dict[str, str]:
        known = set(map(field_key, FIELDS))
        extra = [each.title for key, each in self._fields.items() if key not in known]
        return {title: self.field(title) for title in reversed(extra)}

    @property
    def heading(self) -> str:
        """The title, with any number before it."""
        return without_comments(self.outline.title.title) if self.outline.title else ""

    @cached_property
    def title(self) -> str:
        """Empty if it says nothing, as `Decision Record` does."""
        return self._worded(self.heading) or self._worded(one_line(self.field("title")))

    def _worded(self, title: str) -> str:
        if (title.startswith(self.id) or not self.is_own) and (number := NUMBERING.match(title)):
            title = title[number.end() :]
        bare = re.sub(r"(DEC|ADR)\W?\d+|[\W_]", "", unicodedata.normalize("NFKC", title).upper())
        both_languages = re.split(r"[(（/]", title)
        if len(both_languages) > 1 and not any(map(self._worded, both_languages)):
            return ""
        return "" if _SAYS_NOTHING.fullmatch(bare) else title

    @cached_property
    def summary(self) -> str:
        """One line: the title, else what the team's table says, else the record's own words."""
        # Earlier tables were filled with the decision's first line, such as `Option (c).`
        listed = "" if self.listed_as == self._opening("DECISION") else self.listed_as
        return self.own_summary if self.title or not listed else _shortened(listed)

    @cached_property
    def own_summary(self) -> str:
        stated = self.title or self._opening("QUESTION") or self._opening("DECISION")
        return _shortened(stated or self.file_name.removesuffix(".md"))

    def _opening(self, name: str) -> str:
        line = self.field(name).strip().partition("\n")[0].lstrip("-* ")
        return "" if is_unfilled(line) or line.lower() in ("none", "なし") else _shortened(line)

    @cached_property
    def decided_by(self) -> str:
        """Who decided, if the record says so."""
        lines = (line.strip("-*[]\"' ") for line in self.field(DECIDED_BY).splitlines())
        stated = one_line(", ".join(filter(None, lines)))
        is_hint = is_unfilled(stated) or re.match(r"(?i)list everyone|(none|n/a|なし)$", stated)
        return "" if is_hint else stated

    @property
    def stated_id(self) -> str | None:
        text = unicodedata.normalize("NFKC", self.field("decision_id"))
        stated = re.search(r"(?i)DEC[-_ ]?(\d{1,6})", text)
        return format_id(OWN, stated[1]) if stated else None

    @cached_property
    def date(self) -> date | None:
        named = re.fullmatch(DATED_NAME, self.file_name)
        in_name = "-".join(named.group("year", "month", "day")) if named else ""
        # `Accepted on 5 May 2024` dates the decision, and `Superseded on` does not.
        is_later = self.is_own or self.status == SUPERSEDED or self.says_partly_superseded
        in_status = "" if is_later else self.status_text
        return read_date(self.field("date")) or read_date(in_name) or read_date(in_status)

    @cached_property
    def status_spans(self) -> list[Span]:
        return status_spans(self.outline)

    @property
    def status_text(self) -> str:
        """The status as it is written."""
        return next(filter(None, (one_line(self.text[a:b]) for a, b in self.status_spans)), "")

    @cached_property
    def _status(self) -> Status:
        """Where two places disagree, it is the one that says `superseded` that was updated."""
        stated = [read_status(self.text[start:end]) for start, end in self.status_spans]
        stated.sort(key=lambda each: (each.word != SUPERSEDED, not each.word))
        return stated[0] if stated else Status("", is_known=False)

    @cached_property
    def status(self) -> str:
        # `Accepted. Superseded by ADR-0005.` goes on past its first sentence.
        is_ended = any(each.backward and not each.partial for each in self._links_in_status)
        return SUPERSEDED if is_ended and not self.is_own else self._status.word

    @property
    def says_partly_superseded(self) -> bool:
        return self._status.is_partly_superseded

    @property
    def is_settled(self) -> bool:
        """Whether it was decided. A proposal may still change, or go."""
        return self.status in (ACTIVE, SUPERSEDED, "")

    @property
    def _usual_prefix(self) -> str:
        return OWN if self.is_own else FOREIGN

    @cached_property
    def _links_in_status(self) -> list[Link]:
        places = [self.field("status"), *(self.text[a:b] for a, b in self.status_spans)]
        return links_in(prose("\n\n".join(dict.fromkeys(places))), self._usual_prefix, "status")

    @cached_property
    def links(self) -> list[Link]:
        lists, others = [self.text[: self.outline.head_end]], []
        for label in self.outline.labels:  # a table has no colon after a name
            if label.key in ("SUPERSEDES", "SUPERSEDEDBY"):
                lists.append(f"{label.name}: {self.text[label.start : label.end]}")
        for section in self.outline.sections:
            key, body = self._key(section.title), self.text[section.body_start : section.end]
            if key in ("RELATED", "LINKS"):
                lists.append(self.text[value_start(self.text, section) : section.end])
            elif key in ("SUPERSEDES", "SUPERSEDEDBY"):
                verb = "supersedes" if key == "SUPERSEDES" else "superseded by"
                lists.append(f"{verb}: {one_line(self.field(section.title))}")
            elif key != "STATUS" and not self.is_own:
                others.append(body)
        found = [
            *self._links_in_status,
            *links_in(prose("\n\n".join(lists)), self._usual_prefix),
            *links_in(prose("\n\n".join(others)), self._usual_prefix, "text"),
        ]
        return list(dict.fromkeys(found))

    @cached_property
    def amendments(self) -> list[Amendment]:
        return [Amendment(*found) for found in _AMENDMENT.findall(self.text)]

    @cached_property
    def timeless_text(self) -> str:
        """The text without the status, which is the one thing that a later record changes."""
        parts = [self._status_part]
        for label in (each for each in self.outline.labels if each.key == "STATUS"):
            parts.append(label.lines or (label.start, label.end))
        return self._without(parts)

    @property
    def _status_part(self) -> Span:
        """The status's section, or else its first line."""
        start, end = self._span("status")
        if section := self._fields.get("STATUS"):
            return section.start, end
        if end:
            return self.text.rfind("\n", 0, start) + 1, self.text.find("\n", end) + 1 or end
        return 0, 0

    def _without(self, parts: list[Span]) -> str:
        kept, position = [], 0
        for start, end in sorted(parts):
            kept.append(self.text[position:start])
            position = max(position, end)
        return plain("".join(kept) + self.text[position:]).rstrip() + "\n"

    @cached_property
    def substance(self) -> str:
        """A hash of what was decided. Status, amendments, spacing and bullets are no part of it."""
        return _hash(self.timeless_text)

    @property
    def _hashes(self) -> set[str]:
        """What an amendment may know it by. Those of 0.1.0 hashed any second status too."""
        return {self.substance, _hash(self._without([self._status_part]))}

    def continues(self, earlier: "DecisionRecord") -> bool:
        """Whether this is that record still: unchanged, or changed by recorded amendments."""
        if (self.id, self.substance) == (earlier.id, earlier.substance):
            return True
        if not self.amendments or self.amendments[-1].after not in self._hashes:
            return False
        hashes = {each for step in self.amendments for each in (step.before, step.after)}
        ids = {self.id, *(step.id for step in self.amendments)}
        return bool(earlier._hashes & hashes) and earlier.id in ids

    def amended(self, earlier: "DecisionRecord", reason: str) -> "DecisionRecord":
        note = f"{date.today()} {one_line(reason)}".replace("<!--", "&lt;!--")
        mark = f"<!-- ork-amendment/1 {earlier.id} {earlier.substance} {self.substance} -->"
        heading = [] if AMENDMENTS in self._fields else ["", f"## {AMENDMENTS}"]
        return self._with_lines(*heading, f"- {note} {mark}")

    def _with_lines(self, *lines: str) -> "DecisionRecord":
        return replace(self, text=line_ending(self.text).join([self.text.rstrip(), *lines, ""]))


def _hash(text: str) -> str:
    text = _AMENDMENT.sub("", text).replace(f"## {AMENDMENTS}\n", "")
    text = re.sub(r"(?m)^\s*[*+](?= )", "-", unicodedata.normalize("NFC", text))
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:12]


def _shortened(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= _SUMMARY_LENGTH else line[: _SUMMARY_LENGTH - 1] + "…"


def read_reversibility(text: str) -> str | None:
    words = re.sub(r"[ -]", "_", unicodedata.normalize("NFKC", text).upper().strip("-*`\n "))
    found = re.match(rf"({'|'.join(REVERSIBILITIES)})(?![A-Z]|_?\|)", words)
    return found[1] if found else None
