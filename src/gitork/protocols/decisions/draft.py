"""A decision that is not recorded yet, and the form in which someone writes one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gitork.files import read_text
from gitork.protocols.decisions.outline import Outline, adr_key, key_of
from gitork.protocols.decisions.record import DECIDED_BY, FIELDS
from gitork.protocols.forms import field_key, template, value_start
from gitork.protocols.language import language_of
from gitork.reading.markdown import Section, sections
from gitork.repo.git import Repo

TEMPLATE = "protocols/DECISION-TEMPLATE.md"
SETTABLE = (*(name for name in FIELDS if name != "decision_id"), DECIDED_BY)
_NOT_PROSE = ("date", "status", "project", "RELATED", DECIDED_BY)
PROSE = tuple(name for name in SETTABLE if name not in _NOT_PROSE)
NO_LINK = re.compile(r"(?im)^[-* ]*supersedes\s*[:：][^\w\n]*(?:none|n/a|なし|無し)?[^\w\n]*$\n?")


@dataclass(frozen=True)
class DecisionDraft:
    """The title and the fields of a decision that has no id yet."""

    title: str
    values: Mapping[str, str]
    supersedes: Sequence[str] = ()
    preface: str = ""  # between the title and the first field
    frontmatter: str = ""  # an ADR's, as lines of YAML

    @property
    def says_nothing(self) -> bool:
        stamps = set(map(adr_key, _NOT_PROSE))
        return not any(
            text.strip() for name, text in self.values.items() if adr_key(name) not in stamps
        )


def blank_form(repo: Repo) -> str:
    """The team's own template, if it is a form with our headings."""
    if (repo.root / TEMPLATE).is_file():
        own = read_text(repo.root / TEMPLATE)
        if re.search(r"(?m)^## DECISION\b", own) and "```" not in own:
            return own
    return template("DECISION-TEMPLATE.md", language_of(repo))


def without_hints(repo: Repo, text: str) -> str:
    """The text without the comments that the DEC templates have."""
    forms = [blank_form(repo), *(template("DECISION-TEMPLATE.md", each) for each in ("en", "ja"))]
    for hint in re.findall(r"(?s)<!--.*?-->", "".join(forms)):
        text = text.replace(hint, "")
    return text


def headings_of(text: str, *, is_own: bool = True) -> list[Section]:
    return Outline(text, is_own=is_own).sections


def section_texts(text: str, offered: set[str], *, is_own: bool = True) -> dict[str, str]:
    """A form's text by field, or by heading where the writer added one.

    A repeated heading becomes a subsection.
    """
    names, headings = {field_key(name): name for name in FIELDS}, headings_of(text, is_own=is_own)
    values: dict[str, str] = {}
    for section, end in zip(headings, [*(each.start for each in headings[1:]), None], strict=False):
        name = names.setdefault(key_of(section.title), section.title)
        body = _trimmed(text[section.body_start : end])
        if name in values:
            body = _trimmed(f"{values[name]}\n\n### {section.title}\n{body}")
        elif name in FIELDS and section.title not in offered:
            body = _trimmed(text[value_start(text, section) : end])
        values[name] = body
    return values


def preface_of(text: str) -> str:
    top = text[: min((each.start for each in headings_of(text)), default=None)]
    title = next(sections(top, deepest=1), None)
    return _trimmed(top[: title.start] + top[title.body_start :] if title else top)


def _trimmed(text: str) -> str:
    return re.sub(r"\A\s*\n", "", text).rstrip()
