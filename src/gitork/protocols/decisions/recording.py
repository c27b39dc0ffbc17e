"""Recording a decision, new or in the place of earlier ones."""

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date

from gitork.errors import OrkError
from gitork.files import plain
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.draft import PROSE, DecisionDraft, blank_form
from gitork.protocols.decisions.history import next_id
from gitork.protocols.decisions.layout import OWN, file_name
from gitork.protocols.decisions.links import links_in
from gitork.protocols.decisions.record import (
    ACTIVE,
    FIELDS,
    REVERSIBILITIES,
    SUPERSEDED,
    DecisionRecord,
    read_date,
    read_reversibility,
)
from gitork.protocols.decisions.saving import Saved, save
from gitork.protocols.forms import filled
from gitork.reading.markdown import as_section_body
from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from gitork.skills.journal import sole_writer
from gitork.text import one_line, printable

_NO_LINK = re.compile(r"(?im)^[-* ]*supersedes\s*[:：][^\w\n]*(?:none|n/a|なし|無し)?[^\w\n]*$\n?")


def form_to_edit(repo: Repo, draft: DecisionDraft) -> str:
    decisions = DecisionSet.in_work_tree(repo)
    values = _stamp(repo, next_id(repo, decisions)) | dict(draft.values)
    if old := _replaced(repo, decisions, draft):
        values["RELATED"] = _related(values.get("RELATED", ""), old)
        values = _inherited(old) | values
    form = re.sub(r"\A# .*\n", "", blank_form(repo))
    return filled(f"# {one_line(draft.title)}\n{form}", values)


def record_decision(repo: Repo, draft: DecisionDraft, committing: Committing) -> Saved:
    """Gives a draft the next id, marks what it supersedes, and saves them all.

    A field that is not given stays empty, and a remark says so.
    """
    title = one_line(draft.title)
    _require_valid(title, draft)
    with sole_writer(repo):
        decisions = DecisionSet.in_work_tree(repo)
        old, new_id = _replaced(repo, decisions, draft), next_id(repo, decisions)
        given = {name: value for name, value in draft.values.items() if value or name not in FIELDS}
        values = dict.fromkeys(FIELDS, "") | _stamp(repo, new_id) | _inherited(old) | given
        values["date"] = str(read_date(values["date"]))
        values["RELATED"] = _related(values["RELATED"], old)
        new = _record(f"{decisions.home}/{file_name(new_id, title)}", draft, values)
        if new.status == SUPERSEDED:
            raise OrkError(f"a new record cannot be {SUPERSEDED}", "leave the status out")
        trailers = "".join(f"Supersedes: {each.id}\n" for each in old)
        message = f"Decide {new_id}: {title}\n"
        if trailers:
            message += f"\n{trailers}"
        partly = {link.id for link in new.links if link.partial}
        ended = [
            each.superseded_by(new_id) for each in old if new.is_settled and each.id not in partly
        ]
        saved = save(repo, [new, *ended], message, committing)
    if not (empty := [name for name in PROSE if not values[name]]):
        return saved
    remark = (
        f"warning: {new_id} has no {', '.join(empty)}.\n"
        f"Fill them in, then run `git ork decision amend {new_id} -m REASON`."
    )
    return replace(saved, remarks=[*saved.remarks, remark])


def _record(path: str, draft: DecisionDraft, values: Mapping[str, str]) -> DecisionRecord:
    def safe(text: str) -> str:
        return printable(plain(text))

    top = f"# {one_line(draft.title)}\n\n{as_section_body(safe(draft.preface))}"
    return DecisionRecord(path, filled(top, {name: safe(value) for name, value in values.items()}))


def _require_valid(title: str, draft: DecisionDraft) -> None:
    if not title:
        raise OrkError("the title is empty", "give the decision in one line")
    if len(draft.missing) == len(PROSE):
        fix = "give one at least, as in --set WHY=TEXT, or a form with --file"
        raise OrkError(f"the record has no {', '.join(draft.missing)}", fix)
    if (stated := draft.values.get("REVERSIBILITY")) and not read_reversibility(stated):
        raise OrkError(f"REVERSIBILITY must start with one of {', '.join(REVERSIBILITIES)}")
    if (stated := draft.values.get("date")) and not read_date(stated):
        raise OrkError(f"{stated} is not a date", "write it as YYYY-MM-DD")


def _inherited(old: list[DecisionRecord]) -> dict[str, str]:
    """The fields taken over from a superseded record: a changed mind has the same question."""
    return {"QUESTION": old[0].field("QUESTION")} if old else {}


def _stamp(repo: Repo, record_id: str) -> dict[str, str]:
    project = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
    today = date.today().isoformat()
    return {"decision_id": record_id, "date": today, "status": ACTIVE, "project": project.name}


def _replaced(repo: Repo, decisions: DecisionSet, draft: DecisionDraft) -> list[DecisionRecord]:
    stated = [
        link for link in _record(f"{OWN}-0.md", draft, draft.values).links if not link.backward
    ]
    named = [decisions.find(name) for name in draft.supersedes]
    named += [decisions.target(link) or decisions.find(link.id) for link in stated]
    committed = DecisionSet.in_commit(repo, "HEAD")
    for old in named:
        if decisions.successors(old):
            current = ",".join(each.id for each in decisions.in_force(old))
            raise OrkError(
                f"{old.id} is already superseded by {decisions.successors(old)[0].id}",
                f"supersede the record in force: `git ork decision supersede {current} TITLE`",
            )
        if (before := committed.at(old.path)) and not old.continues(before):
            raise OrkError(f"{old.path} has uncommitted edits", "commit, amend or undo them first")
    return list(dict.fromkeys(named))


def _related(text: str, old: list[DecisionRecord]) -> str:
    stated = {link.id for link in links_in(text, OWN)}
    # An ADR's number may be another's too, so its link names the file.
    names = [r.id if r.is_own else f"[{r.id}](/{r.path})" for r in old if r.id not in stated]
    if not names and re.search(r"(?im)^\W*supersedes", text):
        return text
    return f"- supersedes: {', '.join(names) or 'none'}\n{_NO_LINK.sub('', text)}".rstrip()
