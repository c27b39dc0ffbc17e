"""Writing a decision as the next ADR of a folder: its name, its title, and its links."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import count

from gitork.files import read_text
from gitork.protocols.decisions.adr_template import AdrTemplate
from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.decision_set import DecisionSet, Supersession
from gitork.protocols.decisions.draft import (
    NO_LINK,
    SETTABLE,
    DecisionDraft,
    section_texts,
    without_hints,
)
from gitork.protocols.decisions.history import next_number
from gitork.protocols.decisions.layout import (
    DATED_NAME,
    FOREIGN,
    LOG4BRAINS,
    NUMBERED_NAME,
    id_of,
    slug_of,
)
from gitork.protocols.decisions.outline import Outline, adr_key
from gitork.protocols.decisions.record import DECIDED_BY, FIELDS, NUMBERING, DecisionRecord
from gitork.protocols.decisions.status import ACTIVE, language_of_status, read_status
from gitork.protocols.decisions.superseding import link_to, name_in_yaml, phrase
from gitork.protocols.forms import field_key
from gitork.reading.markdown import line_ending
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.text import one_line

_MODELS = 3  # the latest records, which show what all of them have
_TEMPLATE = re.compile(r"[\W_]*(?:(?:m?adr|decision|\d+|x+|n+)[\W_]*){0,2}template", re.IGNORECASE)
_YAML_ENTRY = re.compile(r"^(?P<name>[^\s#:-][^:\n]*):.*\n(?:(?:[ \t-].*)?\n)*", re.MULTILINE)
_STAMPED = ("STATUS", "DATE", "DECIDEDBY", "TITLE")


def template_in(repo: Repo, folder: str) -> str | None:
    """The team's template: where adr-tools keeps it, or else the one with the plainest name."""
    place = repo.root / folder
    beside = (f for f in place.glob("*.md") if _TEMPLATE.match(f.name) and not id_of(f.name))
    files = [place / "templates/template.md", *sorted(beside, key=lambda f: (len(f.name), f))]
    # A link could bring a private file's lines into a commit.
    inside = (each for each in files if each.resolve().is_relative_to(repo.root.resolve()))
    return next((read_text(each) for each in inside if each.is_file()), None)


class AdrForm:
    """The form of the next record in a team's folder of ADRs."""

    def __init__(self, repo: Repo, decisions: DecisionSet, folder: str) -> None:
        self._repo, self._decisions, self._folder = repo, decisions, folder
        self._author = Author(repo)
        records = [each for each in decisions.records if each.folder == folder and not each.is_own]
        self._records = sorted(records, key=lambda record: record.position, reverse=True)
        latest = [each.text for each in self._records[:_MODELS]]
        self._template = AdrTemplate(template_in(repo, folder), latest)

    @property
    def settable(self) -> list[str]:
        theirs = self._template.names
        taken = set(map(field_key, SETTABLE))
        return [*SETTABLE, *(name for name in theirs if field_key(name) not in taken)]

    def missing(self, draft: DecisionDraft) -> list[str]:
        return self._template.empty_sections(draft.values)

    def to_edit(self, draft: DecisionDraft, old: Sequence[DecisionRecord]) -> str:
        return self._text(self._named(draft), draft, draft.values, with_guidance=True)

    def read(self, text: str, supersedes: Sequence[str]) -> DecisionDraft:
        """The draft in a form that someone filled. Only the template's own text is left out."""
        text, blank = without_hints(self._repo, text), self._template.outline.text
        typed, offered = Outline(text), (self.to_edit(DecisionDraft("", {}), []), blank)
        guidance = [section_texts(each, set(), is_own=False) for each in offered]
        values = {
            name: value
            for name, value in section_texts(text, set(), is_own=False).items()
            if adr_key(name) not in ("DECISIONID", "METADATA")
            and value not in (each.get(name) for each in guidance)
        }
        known_lines = {line for each in offered for line in each.splitlines()}
        labelled, preface = self._head_of(typed, known_lines)
        entries = _YAML_ENTRY.finditer(text[slice(*typed.frontmatter or (0, 0))])
        matter = "".join(
            entry[0]
            for entry in entries
            if adr_key(entry["name"]) not in ("STATUS", "DATE", "TITLE")
            and not known_lines.issuperset(entry[0].splitlines())
        )
        title = DecisionRecord(f"{FOREIGN}-0.md", text).title
        return DecisionDraft(title, labelled | values, supersedes, preface, matter)

    def _head_of(self, typed: Outline, known_lines: set[str]) -> tuple[dict[str, str], str]:
        """What the writer put above the sections: the values of our labels, and any other text."""
        text, values, taken = typed.text, {}, [(0, typed.body_start)]
        if typed.title:
            taken.append((typed.title.start, typed.title.body_start))
        for label in typed.labels:
            is_stamp = label.key in ("STATUS", "DATE")
            has_place = label.key in _STAMPED or self._template.has_place_for(label.name)
            if is_stamp or (has_place and not typed.is_in_frontmatter(label.start)):
                line = text.rfind("\n", 0, label.start) + 1, text.find("\n", label.end) + 1
                taken.append(label.lines or line)
                if not known_lines.issuperset(text[slice(*taken[-1])].splitlines()):
                    name = label.key.lower() if is_stamp else label.name
                    values[name] = text[label.start : label.end]
        others = [
            line[0]
            for line in re.finditer(r".*\n|.+", text[: typed.head_end])
            if not any(start <= line.start() < end for start, end in taken)
            and (not line[0].strip() or line[0].rstrip("\n") not in known_lines)
        ]
        return values, "".join(others).strip("\n")

    def record(self, draft: DecisionDraft, old: Sequence[DecisionRecord]) -> DecisionRecord:
        named = self._named(draft)
        values = {name: draft.values[name] for name in FIELDS if name in draft.values}
        values |= draft.values
        if related := values.pop("RELATED", ""):
            values[self._links_heading] = NO_LINK.sub("", related).strip()
        stated = replace(named, text=self._text(named, draft, values))
        steps = self._decisions.stated_by(stated)
        by_file = {link.id for link in stated.links if link.path and not link.backward}
        for each in (each for each in old if each.id not in by_file):
            partial = any(step.partial for step in steps if step.old == each)
            values = self._with_link(values, Supersession(each, named, partial))
        ending = line_ending(self._records[0].text) if self._records else "\n"
        return replace(named, text=self._text(named, draft, values).replace("\n", ending))

    @property
    def _links_heading(self) -> str:
        if self._template.has_section_for("RELATED"):
            return "RELATED"
        usual = "More Information" if self._template.outline.frontmatter else "Links"
        return self._template.worded(usual)

    def _with_link(self, values: dict[str, str], step: Supersession) -> dict[str, str]:
        """Adds the link where the team's tool puts it: below the status, or among the links."""
        template = self._template
        link = link_to(step.old, self._folder, by_title=template.has_section_for("status"))
        language = language_of_status(self._status(values))
        words = phrase(link, language, backward=False, partial=step.partial)
        if template.has_place_for("supersedes") and not step.partial:
            name, before, gap = "Supersedes", values.get("Supersedes"), ", "
            words = name_in_yaml(step.old) if template.outline.frontmatter else link
        elif template.has_section_for("status"):
            name, before, gap = "status", self._status(values), "\n\n"
        else:
            bullet = re.search(r"(?m)^[-*] ", template.outline.text[template.outline.body_start :])
            name, gap, words = self._links_heading, "\n", (bullet[0] if bullet else "- ") + words
            before = values.get(name)
        return values | {name: f"{before}{gap}{words}" if before else words}

    def _text(
        self,
        named: DecisionRecord,
        draft: DecisionDraft,
        values: Mapping[str, str],
        *,
        with_guidance: bool = False,
    ) -> str:
        title, template = one_line(draft.title), self._template
        heading, stamp = self._like_the_latest(named, title)
        facts = {"date": date.today().isoformat(), "status": self._status(values)}
        facts |= dict.fromkeys((DECIDED_BY, "author"), self._author.name)
        stamp |= {name: value for name, value in facts.items() if template.has_place_for(name)}
        given = {adr_key(name) for name, value in values.items() if value}
        stamp = {name: each for name, each in stamp.items() if adr_key(name) not in given}
        values = {"title": title} | stamp | {name: each for name, each in values.items() if each}
        if "status" in values:
            values["status"] = self._status(values)
        if stated := read_date(values.get("date", "")):
            values["date"] = stated.isoformat()
        if not template.outline.title and any(e.key == "TITLE" for e in template.outline.labels):
            heading = ""  # the frontmatter has it
        return template.filled(
            heading,
            values,
            frontmatter=draft.frontmatter,
            preface=draft.preface,
            with_guidance=with_guidance,
        )

    def _like_the_latest(self, named: DecisionRecord, title: str) -> tuple[str, dict[str, str]]:
        """The heading, and the labels that repeat the title or the number, as `nav_order` does."""
        if not self._records:
            return title, {}
        model, labels = self._records[0], {}
        number = NUMBERING.match(model.heading) if model.number is not None else None
        heading = named.in_place_of_number(number[0]) + title if number else title
        for label in model.outline.labels:
            value = model.text[label.start : label.end]
            if not self._template.has_place_for(label.name) and label.key != "TITLE":
                continue
            if re.fullmatch(rf"(?i)(ADR)?\W?0*{model.number}", value):
                labels[label.name] = named.in_place_of_number(value)
            elif label.key == "TITLE":
                labels[label.name] = heading if NUMBERING.match(value) else title
        return heading, labels

    def _status(self, values: Mapping[str, str]) -> str:
        """The status that was given, or the team's own word for one in force."""
        if (given := values.get("status", "")) and given != ACTIVE:
            return given
        used = (read_status(record.status_text).as_written for record in self._records)
        is_decided = re.compile(r"(?i)implemented|amended|final").match
        template = self._template
        usual = "Accepted" if template.has_section_for("status") else "accepted"
        # Under an English name, a tool may read the status.
        if not any(adr_key(name) == "STATUS" and name.isascii() for name in template.names):
            usual = template.worded(usual)
        return next((word for word in used if word and not is_decided(word)), usual)

    def _named(self, draft: DecisionDraft) -> DecisionRecord:
        """The record with no text yet, named as the folder's latest is."""
        by_date = (self._repo.root / LOG4BRAINS).exists()
        latest = self._records[0].file_name if self._records else ""
        latest = latest or ("20000101-a.md" if by_date else "0000-a.md")
        if like := re.fullmatch(DATED_NAME, latest):
            day = read_date(draft.values.get("date", "")) or date.today()
            number = day.isoformat().replace("-", like["dash"])
        else:
            like = re.fullmatch(NUMBERED_NAME, latest)
            assert like
            number = str(next_number(self._repo, self._decisions, FOREIGN, self._folder))
            number = number.zfill(len(like["number"]))
        slug, gap = slug_of(draft.title), like["gap"] if like["gap"] in ("_", " ") else "-"
        if gap == "_" and "_" in latest[like.end("gap") :]:
            slug = slug.replace("-", "_")
        stem = f"{self._folder}/{like['prefix'] or ''}{number}{gap}{slug}"
        paths = (f"{stem}-{n}.md" if n > 1 else f"{stem}.md" for n in count(1))
        return DecisionRecord(next(p for p in paths if not (self._repo.root / p).exists()), "")
