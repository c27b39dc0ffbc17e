"""Recording a decision, new or in the place of earlier ones."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from gitork.errors import OrkError
from gitork.files import plain, read_text
from gitork.protocols.decisions.history import next_id
from gitork.protocols.decisions.layout import OWN, file_name
from gitork.protocols.decisions.links import links_in
from gitork.protocols.decisions.record import (
    ACTIVE,
    AMENDMENTS,
    FIELDS,
    REVERSIBILITIES,
    Decision,
    read_date,
    read_reversibility,
)
from gitork.protocols.decisions.saving import Saved, save
from gitork.protocols.decisions.shelf import Shelf
from gitork.protocols.forms import field_key, filled, is_unfilled, template
from gitork.protocols.language import language_of
from gitork.repo.git import Repo
from gitork.skills.journal import sole_writer
from gitork.text import one_line, printable

TEMPLATE = "protocols/DECISION-TEMPLATE.md"
SETTABLE = tuple(name for name in FIELDS if name not in ("decision_id", "status"))

_REQUIRED = tuple(name for name in SETTABLE if name not in ("date", "project", "RELATED"))
_NO_LINK = re.compile(r"(?im)^[-* ]*supersedes\s*[:：][^\d\n]*$\n?")


@dataclass(frozen=True)
class Draft:
    title: str
    values: Mapping[str, str]
    supersedes: Sequence[str] = ()

    @property
    def missing(self) -> list[str]:
        return [name for name in _REQUIRED if not self.values.get(name, "").strip()]


def _form(repo: Repo) -> str:
    """The team's own template, if it is a form with our headings."""
    if (repo.root / TEMPLATE).is_file():
        own = read_text(repo.root / TEMPLATE)
        if re.search(r"(?m)^## DECISION\b", own) and "```" not in own:
            return own
    return template("DECISION-TEMPLATE.md", language_of(repo))


def form_to_edit(repo: Repo, draft: Draft) -> str:
    shelf = Shelf.in_work_tree(repo)
    values = _stamp(repo, next_id(repo, shelf)) | dict(draft.values)
    if old := _replaced(repo, shelf, draft):
        values["RELATED"] = _related(values.get("RELATED", ""), old)
        values.setdefault("QUESTION", old[0].field("QUESTION"))
    form = re.sub(r"\A# .*\n", "", _form(repo))
    return filled(f"# {one_line(draft.title)}\n{form}", values)


def read_form(repo: Repo, text: str) -> tuple[str, dict[str, str]]:
    """The title and the values of a form that someone filled in."""
    given, blank = Decision(f"{OWN}-0.md", text), Decision(f"{OWN}-0.md", _form(repo))
    values = {name: given.field(name) for name in SETTABLE} | given.other_fields()
    return given.title, {
        name: value
        for name, value in values.items()
        if not is_unfilled(value, [blank.field(name)]) and field_key(name) != AMENDMENTS
    }


def record_decision(repo: Repo, draft: Draft, *, commit: bool = True) -> Saved:
    title = one_line(draft.title)
    _require_complete(title, draft)
    with sole_writer(repo):
        shelf = Shelf.in_work_tree(repo)
        old, new_id = _replaced(repo, shelf, draft), next_id(repo, shelf)
        given = {name: printable(plain(value)) for name, value in draft.values.items()}
        values = dict.fromkeys(FIELDS, "") | _stamp(repo, new_id) | given
        values["date"] = str(read_date(values["date"]))
        values["RELATED"] = _related(values["RELATED"], old)
        new = Decision(f"{shelf.home}/{file_name(new_id, title)}", filled(f"# {title}\n", values))
        trailers = "".join(f"Supersedes: {each.id}\n" for each in old)
        message = f"Decide {new_id}: {title}\n" + f"\n{trailers}" * bool(old)
        partly = {link.id for link in new.links if link.partial}
        ended = [each.superseded_by(new_id) for each in old if each.id not in partly]
        return save(repo, [new, *ended], message, commit=commit)


def _require_complete(title: str, draft: Draft) -> None:
    if not title:
        raise OrkError("the title is empty", "give the decision in one line")
    if draft.missing:
        fix = f"give each one, as in --set {draft.missing[0]}=TEXT; `none` is an answer"
        raise OrkError(f"the record has no {', '.join(draft.missing)}", fix)
    if not read_reversibility(draft.values["REVERSIBILITY"]):
        raise OrkError(f"REVERSIBILITY must start with one of {', '.join(REVERSIBILITIES)}")
    if "date" in draft.values and not read_date(draft.values["date"]):
        raise OrkError(f"{draft.values['date']} is not a date", "write it as YYYY-MM-DD")


def _stamp(repo: Repo, record_id: str) -> dict[str, str]:
    project = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
    today = date.today().isoformat()
    return {"decision_id": record_id, "date": today, "status": ACTIVE, "project": project.name}


def _replaced(repo: Repo, shelf: Shelf, draft: Draft) -> list[Decision]:
    stated = [link for link in links_in(draft.values.get("RELATED", ""), OWN) if not link.backward]
    named = [shelf.find(name) for name in draft.supersedes]
    named += [shelf.target(link) or shelf.find(link.id) for link in stated]
    committed = Shelf.in_commit(repo, "HEAD")
    for old in named:
        if shelf.successors(old):
            current = ",".join(each.id for each in shelf.in_force(old))
            raise OrkError(
                f"{old.id} is already superseded by {shelf.successors(old)[0].id}",
                f"supersede the record in force: `git ork decision supersede {current} TITLE`",
            )
        if (before := committed.at(old.path)) and not old.continues(before):
            raise OrkError(f"{old.path} has uncommitted edits", "commit, amend or undo them first")
    return list(dict.fromkeys(named))


def _related(text: str, old: list[Decision]) -> str:
    stated = {link.id for link in links_in(text, OWN)}
    # An ADR's number may be another's too, so its link names the file.
    names = [r.id if r.is_own else f"[{r.id}](/{r.path})" for r in old if r.id not in stated]
    if stated and not names:
        return text
    return f"- supersedes: {', '.join(names) or 'none'}\n{_NO_LINK.sub('', text)}".rstrip()
