"""Writing a decision as a DEC record."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date

from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.draft import (
    NO_LINK,
    PROSE,
    SETTABLE,
    DecisionDraft,
    blank_form,
    headings_of,
    preface_of,
    section_texts,
    without_hints,
)
from gitork.protocols.decisions.history import next_id
from gitork.protocols.decisions.layout import OWN, slug_of
from gitork.protocols.decisions.links import links_in
from gitork.protocols.decisions.record import AMENDMENTS, DECIDED_BY, FIELDS, DecisionRecord
from gitork.protocols.decisions.status import ACTIVE, SUPERSEDED
from gitork.protocols.decisions.superseding import as_address
from gitork.protocols.forms import filled, is_unfilled
from gitork.reading.markdown import as_section_body
from gitork.repo.commits import identity
from gitork.repo.git import Repo
from gitork.repo.remotes import main_remote, url_of
from gitork.text import one_line
from gitork.translation import tr


class OwnForm:
    """The form of the next DEC record."""

    settable = SETTABLE

    def __init__(self, repo: Repo, decisions: DecisionSet) -> None:
        self._repo, self._decisions = repo, decisions

    def missing(self, draft: DecisionDraft) -> list[str]:
        return [name for name in PROSE if not draft.values.get(name, "").strip()]

    def to_edit(self, draft: DecisionDraft, old: Sequence[DecisionRecord]) -> str:
        values = self._stamp() | dict(draft.values)
        if old:
            values["RELATED"] = _related(values.get("RELATED", ""), old)
            values = _inherited(old) | values
        top = f"# {one_line(draft.title)}\n"
        if who := values.pop(DECIDED_BY, ""):
            top += f"\n{DECIDED_BY}: {one_line(who)}\n"
        return filled(top + re.sub(r"\A# .*\n", "", blank_form(self._repo)), values)

    def read(self, text: str, supersedes: Sequence[str]) -> DecisionDraft:
        """The draft in a form that someone filled. Only the template's own text is left out."""
        text, blank = (without_hints(self._repo, each) for each in (text, blank_form(self._repo)))
        given = DecisionRecord(f"{OWN}-0.md", text)
        offered = {each.title for each in headings_of(blank)}
        untouched = dict.fromkeys(FIELDS, "") | section_texts(blank, offered)
        values = {name: given.field(name) for name in SETTABLE if name in FIELDS}
        typed = {
            name: value
            for name, value in (values | section_texts(text, offered)).items()
            if value != untouched.get(name) and name not in ("decision_id", AMENDMENTS)
        }
        if given.status in (ACTIVE, SUPERSEDED):  # or both, as a template offers them
            typed.pop("status", None)
        preface = preface_of(text)
        return DecisionDraft(
            given.title, typed, supersedes, "" if preface == preface_of(blank) else preface
        )

    def record(self, draft: DecisionDraft, old: Sequence[DecisionRecord]) -> DecisionRecord:
        given = {name: value for name, value in draft.values.items() if value or name not in FIELDS}
        values = dict.fromkeys(FIELDS, "") | self._stamp() | _inherited(old) | given
        values["date"] = str(read_date(values["date"]))
        values["RELATED"] = _related(values["RELATED"], old)
        path = f"{self._decisions.home}/{values['decision_id']}-{slug_of(draft.title)}.md"
        who = values.pop(DECIDED_BY, "")
        top = f"# {one_line(draft.title)}\n\n{as_section_body(draft.preface)}"
        if not DecisionRecord(path, top).decided_by:
            who = who or identity(self._repo, "AUTHOR").rpartition(">")[0] + ">"
            top = top.replace("\n\n", f"\n\n{DECIDED_BY}: {one_line(who)}\n\n", 1)
        return DecisionRecord(path, filled(top, values))

    def _stamp(self) -> dict[str, str]:
        return {
            "decision_id": next_id(self._repo, self._decisions),
            "date": date.today().isoformat(),
            "status": ACTIVE,
            "project": self._project(),
        }

    def _project(self) -> str:
        """What most records call the project, else the remote's name. Clones agree on both."""
        repo = self._repo
        stated = (each.field("project") for each in self._decisions.records if each.is_own)
        for name, _ in Counter(stated).most_common():
            if not is_unfilled(name):
                return name
        address = url_of(repo, remote) if (remote := main_remote(repo)) else ""
        # Only the last part of the path: the rest may hold a password.
        path = re.sub(r"^\w+://[^/]*|[?#].*|/?(\.git)?/*$", "", address)
        folder = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
        return re.split(r"[/:]", path)[-1].strip(".") or folder.name


def _inherited(old: Sequence[DecisionRecord]) -> dict[str, str]:
    """The fields taken over from a superseded record: a changed mind has the same question."""
    return {"QUESTION": old[0].field("QUESTION")} if old else {}


def _related(text: str, old: Sequence[DecisionRecord]) -> str:
    stated = {link.id for link in links_in(text, OWN)}
    # An ADR's number may be another's too, so its link names the file.
    names = [
        each.id if each.is_own else f"[{each.id}](/{as_address(each.path)})"
        for each in old
        if each.id not in stated
    ]
    if not names and (stated or re.search(r"(?im)^\W*supersedes", text)):
        return text
    return f"- supersedes: {', '.join(names) or tr('none')}\n{NO_LINK.sub('', text)}".rstrip()
