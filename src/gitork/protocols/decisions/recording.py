"""Recording a decision, new or in the place of earlier ones, in the system that the team keeps."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from gitork.errors import OrkError
from gitork.files import plain
from gitork.protocols.decisions.adr_form import AdrForm, template_in
from gitork.protocols.decisions.dates import read_date
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.draft import DecisionDraft
from gitork.protocols.decisions.elsewhere import pointing_command, unread_folders, unread_name
from gitork.protocols.decisions.layout import HOME, named_folders, record_folders, tools_folders
from gitork.protocols.decisions.own_form import OwnForm
from gitork.protocols.decisions.record import REVERSIBILITIES, DecisionRecord, read_reversibility
from gitork.protocols.decisions.saving import Saved, save
from gitork.protocols.decisions.status import SUPERSEDED
from gitork.protocols.decisions.superseding import superseded
from gitork.repo.git import Repo
from gitork.skills.committing import Committing
from gitork.skills.journal import sole_writer
from gitork.text import one_line, printable
from gitork.translation import tr

Form = OwnForm | AdrForm


def adr_folder(repo: Repo, decisions: DecisionSet) -> str | None:
    """The folder of the team's next ADR, or None if the team writes DEC records.

    A team that has both kinds has moved to the one that it used last.
    """
    own = [each for each in decisions.records if each.is_own]
    adrs = [each for each in decisions.records if not each.is_own]
    if own and (len(adrs) <= len(own) or _latest(adrs) <= _latest(own)):
        return None
    if noted := [each for each in tools_folders(repo)[:1] if (repo.root / each).is_dir()]:
        return noted[0]
    if adrs:
        return Counter(each.folder for each in adrs).most_common(1)[0][0]
    prepared = (each for each in record_folders(repo) if each != HOME and template_in(repo, each))
    return None if HOME in named_folders(repo) else next(prepared, None)


def _latest(records: list[DecisionRecord]) -> date:
    return max(each.date or date.min for each in records)


def form_for(repo: Repo, decisions: DecisionSet, supersedes: Sequence[str]) -> Form:
    """The form that the next record takes. A successor goes beside what it supersedes."""
    old = [decisions.find(name) for name in supersedes]
    folder = adr_folder(repo, decisions)
    if folder and not any(each.is_own for each in old):
        return AdrForm(repo, decisions, old[0].folder if old else folder)
    if not decisions.records and (found := unread_folders(repo)):
        raise OrkError(
            tr(
                "{folder} seems to hold your decisions, and this would start a second set",
                folder=found[0],
            ),
            tr(
                "to go on there, run `{go_on}`; to start anew, run `{start}`",
                go_on=pointing_command(repo, found[0]),
                start=pointing_command(repo, HOME),
            ),
        )
    if not decisions.records and (path := unread_name(repo)):
        raise OrkError(
            tr(
                "{path} seems to be one of your decisions, and this would start a second set",
                path=path,
            ),
            tr(
                "to go on with them, name each as in 0001-title.md or 20240105-title.md; "
                "to start anew, run `{start}`",
                start=pointing_command(repo, HOME),
            ),
        )
    return OwnForm(repo, decisions)


def form_to_edit(repo: Repo, form: Form, draft: DecisionDraft) -> str:
    return form.to_edit(draft, _replaceable(repo, DecisionSet.in_work_tree(repo), draft.supersedes))


def record_decision(repo: Repo, draft: DecisionDraft, committing: Committing) -> Saved:
    """Gives a draft the next id, marks what it supersedes, and saves them all.

    A field that is not given stays empty, and a remark says so.
    """
    draft = _printable(draft)
    with sole_writer(repo):
        decisions = DecisionSet.in_work_tree(repo)
        form = form_for(repo, decisions, draft.supersedes)
        _require_valid(draft, form)
        old = _replaceable(repo, decisions, draft.supersedes)
        new = form.record(draft, old)
        # Its own text may name more.
        stated = [decisions.name_in(link, new) for link in new.links if not link.backward]
        if (more := _replaceable(repo, decisions, [*draft.supersedes, *stated])) != old:
            new, old = form.record(draft, more), more
        if new.status == SUPERSEDED:
            raise OrkError(
                tr("a new record cannot be {status}", status=SUPERSEDED), tr("leave the status out")
            )
        trailers = "".join(f"Supersedes: {each.id}\n" for each in old)
        message = f"Decide {new.id}: {draft.title}\n"
        if trailers:
            message += f"\n{trailers}"
        partly = [step.old for step in decisions.stated_by(new) if step.partial]
        marked = (superseded(each, new, partial=each in partly) for each in old if new.is_settled)
        saved = save(
            repo, [new, *(each for each in marked if each not in old)], message, committing
        )
    if not (empty := ", ".join(name for name in form.missing(draft) if not new.field(name))):
        return saved
    remarks = [*saved.remarks, tr("warning: {id} has no {fields}.", id=new.id, fields=empty)]
    if new.is_own:
        remarks.append(
            tr("Fill them in, then run `git ork decision amend {id} -m REASON`.", id=new.id)
        )
    return replace(saved, remarks=remarks)


def _printable(draft: DecisionDraft) -> DecisionDraft:
    def safe(text: str) -> str:
        return printable(plain(text))

    return replace(
        draft,
        title=one_line(draft.title),
        values={name: safe(value) for name, value in draft.values.items()},
        preface=safe(draft.preface),
        frontmatter=safe(draft.frontmatter),
    )


def _require_valid(draft: DecisionDraft, form: Form) -> None:
    if not draft.title:
        raise OrkError(tr("the title is empty"), tr("give the decision in one line"))
    if draft.says_nothing:
        fix = tr("give one at least, as in --set WHY=TEXT, or a form with --file")
        if missing := form.missing(draft):
            raise OrkError(tr("the record has no {fields}", fields=", ".join(missing)), fix)
        raise OrkError(tr("the record has no text"), fix)
    stated = draft.values.get("REVERSIBILITY")
    if stated and isinstance(form, OwnForm) and not read_reversibility(stated):
        raise OrkError(
            tr("REVERSIBILITY must start with one of {choices}", choices=", ".join(REVERSIBILITIES))
        )
    if (stated := draft.values.get("date")) and not read_date(stated):
        raise OrkError(tr("{text} is not a date", text=stated), tr("write it as YYYY-MM-DD"))


def _replaceable(repo: Repo, decisions: DecisionSet, names: Sequence[str]) -> list[DecisionRecord]:
    """The records with these names, if each is in force and as it was committed."""
    named, committed = list(map(decisions.find, names)), DecisionSet.in_commit(repo, "HEAD")
    for old in named:
        if decisions.successors(old):
            current = decisions.as_argument(*decisions.in_force(old))
            raise OrkError(
                tr(
                    "{old} is already superseded by {new}",
                    old=old.id,
                    new=decisions.successors(old)[0].id,
                ),
                tr(
                    "supersede the record in force: `git ork decision supersede {ids} TITLE`",
                    ids=current,
                ),
            )
        if (before := committed.at(old.path)) and not old.continues(before):
            raise OrkError(
                tr("{path} has uncommitted edits", path=old.path),
                tr("commit, amend or undo them first"),
            )
    return list(dict.fromkeys(named))
