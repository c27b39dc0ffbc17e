"""The shape of a team's ADRs, taken from its template or else from its latest records."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from json import dumps

from gitork.files import plain
from gitork.protocols.decisions.outline import TABLE_RULE, Label, Outline, Span, adr_key
from gitork.protocols.decisions.record import FIELDS
from gitork.protocols.forms import field_key, is_unfilled, without_comments
from gitork.reading.markdown import Section, as_section_body, sections
from gitork.text import one_line
from gitork.translation import speaking, term

_PLAINEST = "# Title\n\nDate: DATE\n\n## Status\n\n## Context\n\n## Decision\n\n## Consequences\n"
_USUAL = ("STATUS", "DATE", "DECIDEDBY", "CONTEXT", "OPTIONS", "DECISION", "WHY", "TRADEOFF")
_SHARES_A_SECTION = {"QUESTION": "CONTEXT", "WHY": "DECISION"}
_PLACEHOLDER = re.compile(r"[{<]|\[(?![^\]]*\]\()|…|\.\.\.|\b(?:X{3,}|N{3,}|YYYY|NUMBER|TITLE)\b")
_OF_THE_SITE = ("PARENT", "GRANDPARENT", "LAYOUT", "TYPE", "KIND", "LANG")
_PLAIN_YAML = re.compile(r"(?!(?i:null|yes|no|true|false|on|off)$)\w(?!.*(?:: | #|:$)).*")


@dataclass
class _Part:
    """A section of the record that is being written."""

    heading: str
    guidance: str = ""  # what the template has there
    is_wanted: bool = False  # even if it stays empty
    subheadings: list[str] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)


class AdrTemplate:
    """Writes a record with the frontmatter, labels and headings that the team's have."""

    def __init__(self, template: str | None, latest: Sequence[str]) -> None:
        """`latest` has the texts of the last few records, newest first."""
        others = [each for each in map(Outline, map(plain, latest)) if each.sections]
        own = Outline(plain(template or ""))
        self._is_template = bool(own.sections)
        self.outline = own if own.sections else next(iter(others), Outline(_PLAINEST))
        self._others = [each for each in others if each is not self.outline]
        self._labels = self.outline.labels

    @property
    def names(self) -> list[str]:
        """The headings and labels that a text can be given for."""
        parts = self._parts()
        headings = [name for part in parts for name in (part.heading, *part.subheadings)]
        return headings + [label.name for label in self._labels if label.key != "TITLE"]

    def worded(self, english: str) -> str:
        """A heading or a label that the team's records lack, in the language of theirs."""
        with speaking(self.outline.language):
            return term("adr", english)

    def has_place_for(self, name: str) -> bool:
        return adr_key(name) in map(adr_key, self.names)

    def has_section_for(self, name: str) -> bool:
        return any(adr_key(part.heading) == adr_key(name) for part in self._parts())

    def empty_sections(self, values: Mapping[str, str]) -> list[str]:
        """The headings that every record has, and these values leave empty."""
        parts = self._filled_parts(values)
        main = (part for part in parts if adr_key(part.heading) in _USUAL[3:])
        return [part.heading for part in main if part.is_wanted and not part.texts]

    def filled(
        self,
        heading: str,
        values: Mapping[str, str],
        *,
        frontmatter: str = "",
        preface: str = "",
        with_guidance: bool = False,
    ) -> str:
        """A record's text. `frontmatter` and `preface` are lines that the writer added."""
        blocks = [self._head(heading, values, frontmatter), as_section_body(preface)]
        for part in self._filled_parts(values):
            body = "\n\n".join(part.texts) or (part.guidance if with_guidance else "")
            if body or part.is_wanted:
                blocks += [f"{'#' * self.outline.level} {part.heading}", body]
        return "\n\n".join(filter(None, blocks)) + "\n"

    def _parts(self) -> list[_Part]:
        text, parts = self.outline.text, []
        for section in (s for s in self.outline.sections if s.start >= self.outline.head_end):
            body = text[section.body_start : section.end]
            heading = without_comments(section.title)
            if adr_key(heading) == "STATUS":
                heading = re.split("[:：]", heading)[0]
            is_usual = adr_key(heading) in _USUAL
            if self._is_template and not _PLACEHOLDER.match(heading):
                inner = [without_comments(each.title) for each in sections(body)]
                inner = [each for each in inner if not _PLACEHOLDER.search(each)]
                is_wanted = not _is_optional(text, section)
                parts.append(_Part(heading, _guidance(body), is_wanted, inner))
            elif is_usual or adr_key(heading) == "RELATED" or self._is_common(heading):
                inner = [each.title for each in sections(body) if adr_key(each.title) in _USUAL]
                parts.append(_Part(heading, "", adr_key(heading) != "RELATED", inner))
        return parts

    def _is_common(self, heading: str) -> bool:
        keys = ({adr_key(each.title) for each in other.sections} for other in self._others)
        return bool(self._others) and all(adr_key(heading) in each for each in keys)

    def _filled_parts(self, values: Mapping[str, str]) -> list[_Part]:
        parts, labelled = self._parts(), {label.key for label in self._labels}
        later = []  # subsections, which follow their section's own text
        for name, value in values.items():
            key, text = adr_key(name), as_section_body(value)
            named = [part for part in parts if field_key(part.heading) == field_key(name)]
            alike = [part for part in parts if adr_key(part.heading) == key]
            inner = [(p, each) for p in parts for each in p.subheadings if adr_key(each) == key]
            shared = [p for p in parts if adr_key(p.heading) == _SHARES_A_SECTION.get(key)]
            if name not in FIELDS:  # a heading of the writer's own is kept
                alike = [part for part in alike if not part.texts]
            if not value or (key in labelled and not named):
                continue
            if places := named or alike or ([] if inner else shared):
                places[0].texts.append(text)
            elif inner:
                part, heading = inner[0]
                later.append((part, f"{'#' * (self.outline.level + 1)} {heading}\n\n{text}"))
            elif key not in ("TITLE", "STATUS", "DATE", "DECIDEDBY"):
                heading = name
                if name in FIELDS:
                    heading = self.worded(name.replace("_", " ").capitalize())
                parts.append(_Part(heading, texts=[text]))
        for part, text in later:
            part.texts.append(text)
        return parts

    def _head(self, heading: str, values: Mapping[str, str], frontmatter: str) -> str:
        outline = self.outline
        given = {adr_key(name): value for name, value in values.items() if value}
        if "STATUS" in given and self.has_section_for("status"):  # which has the links and remarks
            given["STATUS"] = given["STATUS"].partition("\n")[0]
        typed = {label.key for label in Outline(f"---\n{frontmatter}---\n").labels}
        matter, body = [], [f"# {heading}\n\n"] if heading and not outline.title else []
        position = 0
        for line in re.finditer(r".*\n|.+", outline.text[: outline.head_end]):
            if line.start() < position:
                continue
            labels = [each for each in self._labels if line.start() <= each.start < line.end()]
            position = max([line.end(), *(each.lines[1] for each in labels if each.lines)])
            if outline.is_in_frontmatter(line.start()):
                if labels and labels[0].key not in typed and not line[0].startswith(" "):
                    matter.append(self._label_lines((line.start(), position), labels, given))
            elif outline.title and line.start() == outline.title.start:
                body.append(f"{'#' * outline.title.level} {heading}\n")
                position = outline.title.body_start
            elif labels:
                body.append(self._label_lines((line.start(), position), labels, given))
            elif self._is_fixed(line[0]):
                body.append(line[0])
        for name, key in (("Status", "STATUS"), ("Date", "DATE"), ("Deciders", "DECIDEDBY")):
            if key in given and not self.has_place_for(name):
                if outline.frontmatter:
                    matter.append(f"{name.lower()}: {_as_yaml(given[key])}\n")
                else:
                    body.append(f"\n- {self.worded(name)}: {one_line(given[key])}\n")
        keys = "".join(matter) + frontmatter
        text = re.sub(r"\n{3,}", "\n\n", "".join(body)).rstrip()
        return f"---\n{keys}---\n{text}".rstrip() if keys else text.lstrip()

    def _label_lines(self, span: Span, labels: list[Label], given: Mapping[str, str]) -> str:
        """A line of labels with their new values. Nothing, if none has one."""
        text, (position, end) = self.outline.text, span
        if not any(label.key in given for label in labels):
            is_header = text[position] == "|" and TABLE_RULE.match(text[end:].partition("\n")[0])
            is_kept = is_header or all(map(self._is_constant, labels))
            return text[position:end] if is_kept else ""
        if self.outline.is_in_frontmatter(position):
            label = labels[0]
            value, was = given[label.key], text[label.start : label.end].strip()
            is_list = was == "[]" or (was[:1] in ("[", "-") and not self._is_template)
            if is_list and label.key not in ("STATUS", "DATE", "TITLE"):
                return f"{label.name}: [{', '.join(map(_quoted, value.split(', ')))}]\n"
            return f"{label.name}: {_as_yaml(value)}\n"
        pieces = []
        for label in labels:
            value = one_line(given.get(label.key, ""))
            if text[span[0]] == "|":
                value = value.replace("|", "\\|")
            space = " " if text[label.start - 1] in ":*" else ""
            pieces += [text[position : label.start], space, value]
            position = label.end
        return "".join(pieces) + re.sub(r" *<!--.*?-->", "", text[position:end])

    def _is_constant(self, label: Label) -> bool:
        """Whether it belongs to the site that shows the records, as `parent: Decisions` does."""
        value = self.outline.text[label.start : label.end]
        return label.key in _OF_THE_SITE and not (is_unfilled(value) or _PLACEHOLDER.search(value))

    def _is_fixed(self, line: str) -> bool:
        """Whether a line above the sections is layout, or words that every record has."""
        if not line.strip() or re.match(r"#|\||---+$", line):
            return not line.startswith("|") or any(
                self.outline.text[each.start - 2 : each.start].strip().startswith("|")
                for each in self._labels
            )
        in_all = bool(self._others) and all(line in other.text for other in self._others)
        return in_all and "<!--" not in line and "-->" not in line


def _is_optional(text: str, section: Section) -> bool:
    above = text[: section.start].rstrip().rpartition("\n")[2]
    marks = section.title + (above if above.startswith("<!--") else "")
    return bool(re.search(r"(?i)optional|任意", marks))


def _guidance(body: str) -> str:
    """A template's text for a section, without a comment that is about the next heading."""
    return re.sub(r"\n<!--[^\n]*-->\s*\Z", "", body.strip("\n")).rstrip()


def _as_yaml(value: str) -> str:
    value = one_line(value)
    return value if _PLAIN_YAML.fullmatch(value) else _quoted(value)


def _quoted(value: str) -> str:
    return dumps(one_line(value), ensure_ascii=False)
