"""A decision that is not recorded yet, and the form in which someone writes one."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gitork.files import read_text
from gitork.protocols.decisions.layout import OWN
from gitork.protocols.decisions.record import (
    ACTIVE,
    AMENDMENTS,
    FIELDS,
    SUPERSEDED,
    DecisionRecord,
    key_of,
)
from gitork.protocols.forms import field_key, template, value_start
from gitork.protocols.language import language_of
from gitork.reading.markdown import Section, sections
from gitork.repo.git import Repo

TEMPLATE = "protocols/DECISION-TEMPLATE.md"
SETTABLE = tuple(name for name in FIELDS if name != "decision_id")
PROSE = tuple(name for name in SETTABLE if name not in ("date", "status", "project", "RELATED"))


@dataclass(frozen=True)
class DecisionDraft:
    """The title and the fields of a decision that has no id yet."""

    title: str
    values: Mapping[str, str]
    supersedes: Sequence[str] = ()
    preface: str = ""  # between the title and the first field

    @property
    def missing(self) -> list[str]:
        return [name for name in PROSE if not self.values.get(name, "").strip()]


def blank_form(repo: Repo) -> str:
    """The team's own template, if it is a form with our headings."""
    if (repo.root / TEMPLATE).is_file():
        own = read_text(repo.root / TEMPLATE)
        if re.search(r"(?m)^## DECISION\b", own) and "```" not in own:
            return own
    return template("DECISION-TEMPLATE.md", language_of(repo))


def read_form(repo: Repo, text: str, supersedes: Sequence[str] = ()) -> DecisionDraft:
    """The draft in a form that someone filled. Only the template's own text is left out."""
    blank = blank_form(repo)
    forms = [blank, *(template("DECISION-TEMPLATE.md", each) for each in ("en", "ja"))]
    for hint in re.findall(r"(?s)<!--.*?-->", "".join(forms)):
        text, blank = text.replace(hint, ""), blank.replace(hint, "")
    given, offered = DecisionRecord(f"{OWN}-0.md", text), {each.title for each in _headings(blank)}
    untouched = dict.fromkeys(FIELDS, "") | _values(blank, offered)
    values = {name: given.field(name) for name in SETTABLE} | _values(text, offered)
    typed = {
        name: value
        for name, value in values.items()
        if value != untouched.get(name) and name not in ("decision_id", AMENDMENTS)
    }
    if given.status in (ACTIVE, SUPERSEDED):  # or both, as a template offers them
        typed.pop("status", None)
    preface = _preface(text)
    return DecisionDraft(
        given.title, typed, supersedes, "" if preface == _preface(blank) else preface
    )


def _headings(text: str) -> list[Section]:
    return [each for each in sections(text, deepest=2) if each.level == 2]


def _values(text: str, offered: set[str]) -> dict[str, str]:
    """A form's text by field, or by heading where the writer added one.

    A repeated heading becomes a subsection.
    """
    names, headings = {field_key(name): name for name in FIELDS}, _headings(text)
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


def _preface(text: str) -> str:
    top = text[: min((each.start for each in _headings(text)), default=None)]
    title = next(sections(top, deepest=1), None)
    return _trimmed(top[: title.start] + top[title.body_start :] if title else top)


def _trimmed(text: str) -> str:
    return re.sub(r"\A\s*\n", "", text).rstrip()
