"""`evolve`."""

import sys
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import click

from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import NO_DRAFTER, Backends, Role, open_drafter, routes_of
from gitork.cli.common import (
    confirm,
    json_option,
    on_terminal,
    open_repo,
    print_json,
    reason_option,
    tell,
    verify_option,
    with_fix,
    with_records,
    yes_option,
)
from gitork.cli.outputs import Outputs
from gitork.cli.promote import hold
from gitork.cli.protocol_options import memory_option, memory_words
from gitork.cli.results import report_change
from gitork.cli.spending import bake_off_options
from gitork.errors import INTERRUPTED, Declined, OrkError
from gitork.evolution.evolve import Draft, SkillEditor
from gitork.evolution.suggestions import Suggestion
from gitork.skills.committing import Committing
from gitork.text import shell_word
from gitork.views.changes import show_change
from gitork.views.lessons import show_progress
from gitork.views.routes import with_routes
from gitork.views.suggestions import describe_question, show_draft, show_suggestion
from gitork.views.terminal import command, say


@click.command("evolve")
@click.argument("skill")
@click.option("--apply", "to_apply", metavar="ID", help="Make this suggestion a version.")
@click.option("--reject", "to_reject", metavar="ID", help="Never suggest this one again.")
@click.option(
    "--draft", "to_draft", metavar="ID", help="Have this one drafted, and only show the diff."
)
@click.option(
    "--drafter",
    metavar="SPEC",
    help=f"What drafts edits, or {NO_DRAFTER}.  [default: ork.drafter, or the runner]",
)
@bake_off_options
@memory_option
@reason_option(required=False)
@verify_option
@yes_option
@json_option
def evolve_command(
    skill: str,
    to_apply: str | None,
    to_reject: str | None,
    to_draft: str | None,
    drafter: str | None,
    backends: Backends,
    budget: Budget,
    memory_dir: Path | None,
    reason: str,
    committing: Committing,
    yes: bool,
    as_json: bool,
) -> None:
    """Go through SKILL's suggestions, and apply, skip or reject each.

    Without a terminal it only lists them. --yes skips the questions about sending and spending;
    only --apply or your own answer applies anything. A sealed skill's draft must win a bake-off,
    and the exit code is then that of `promote`.
    """
    if sum(map(bool, (to_apply, to_reject, to_draft))) > 1:
        raise click.UsageError("pass only one of --apply, --reject and --draft")
    if reason and not to_reject:
        raise click.UsageError("-m goes with --reject")
    session = _Session(skill, drafter, backends, budget, memory_dir, committing, yes, as_json)
    if to_reject:
        editor = session.editor()
        report_change(editor.reject(editor.suggestion(to_reject), reason), as_json)
    elif to_draft:
        session.draft(to_draft)
    elif to_apply:
        sys.exit(session.apply(to_apply))
    elif on_terminal() and not as_json:
        sys.exit(session.ask_about_each())
    else:
        session.list_all()


@dataclass
class _Session:
    """The questions and the output of one `evolve`."""

    skill: str
    drafter_spec: str | None
    backends: Backends
    budget: Budget
    memory_dir: Path | None
    committing: Committing
    yes: bool
    as_json: bool

    @cached_property
    def _drafter(self) -> Role | None:
        return open_drafter(open_repo(), self.drafter_spec, self.backends.runner)

    @property
    def _asks(self) -> bool:
        return on_terminal() and not self.yes

    def editor(self) -> SkillEditor:
        return with_records(lambda repo: SkillEditor(repo, self.skill, self.memory_dir))

    def list_all(self) -> None:
        editor = self.editor()
        if self.as_json:
            print_json([self._as_json(editor, each) for each in editor.suggestions])
            return
        for suggestion in editor.suggestions:
            show_suggestion(suggestion)
            try:
                show_draft(self._kept(editor, suggestion) or editor.plain_draft(suggestion))
            except OrkError as error:
                say(f"There is no draft: {error.message}.\n", "yellow")
            if self._drafter and not self._kept(editor, suggestion):
                say(
                    describe_question(editor.question(suggestion), self._drafter.backend.label)
                    + "\n"
                )
        self._say_what_next(editor)

    def draft(self, wanted: str) -> None:
        editor = self.editor()
        draft = self._new_draft(editor, editor.suggestion(wanted))
        if self.as_json:
            print_json(draft.suggestion.as_json() | {"diff": draft.diff, "drafted_by": draft.by})
        else:
            show_draft(draft)

    def apply(self, wanted: str) -> int:
        editor = self.editor()
        suggestion = editor.suggestion(wanted)
        editor.require_applicable()
        kept = self._kept(editor, suggestion)
        if self._drafter and not (kept or self._asks):
            editor.require_no_stale_draft(suggestion)
        draft = kept or self._new_draft(editor, suggestion)
        if not self.as_json:
            show_draft(draft)
            if draft.by and not kept and self._asks:
                confirm("Apply this draft?")
        return self._make_version(editor, draft)

    def ask_about_each(self) -> int:
        editor, asked, code = self.editor(), set[str](), 0
        if not editor.suggestions:
            self._say_what_next(editor)
        while suggestion := next((s for s in editor.suggestions if s.id not in asked), None):
            asked.add(suggestion.id)
            if (code := self._ask(editor, suggestion) or code) == INTERRUPTED:
                break
            say()
            editor = self.editor()  # what was applied changes the next diff
        return code

    def _ask(self, editor: SkillEditor, suggestion: Suggestion) -> int:
        show_suggestion(suggestion)
        draft = None
        try:
            editor.require_applicable()
            draft = self._kept(editor, suggestion) or self._new_draft(editor, suggestion)
            show_draft(draft)
        except OrkError as error:
            tell(with_fix(f"It cannot be applied: {error.message}", error))
        question, words = "[s]kip or [r]eject for good?", ["skip", "reject"]
        if draft:
            question, words = f"[a]pply, {question}", ["apply", *words]
        choices = click.Choice([*words, *(word[0] for word in words)], case_sensitive=False)
        answer = click.prompt(question, "s", type=choices, show_choices=False, err=True)[0]
        if answer == "r":
            report_change(editor.reject(suggestion), as_json=False)
        elif answer == "a" and draft:
            try:
                return self._make_version(editor, draft)
            except Declined:
                tell("Skipped.")
        return 0

    def _make_version(self, editor: SkillEditor, draft: Draft) -> int:
        holding = partial(hold, outputs=Outputs(self.as_json), yes=self.yes)
        applied = editor.apply(draft, self.backends, self.budget, self.committing, holding)
        if applied.outcome and self.as_json:
            print_json(applied.outcome.verdict.as_json())
        if applied.releases:
            for baseline in [] if self.as_json else applied.releases[:-1]:
                show_change(baseline)
            report_change(applied.releases[-1], self.as_json)
        # Last, so that a lesson which cannot be edited does not hide the new version.
        if (lesson := editor.credit_lesson(draft.suggestion)) and not self.as_json:
            show_progress(lesson, shell_word(lesson.path.name), memory_words(self.memory_dir))
        return applied.outcome.exit_code if applied.outcome else 0

    def _kept(self, editor: SkillEditor, suggestion: Suggestion) -> Draft | None:
        return None if self.drafter_spec == NO_DRAFTER else editor.kept_draft(suggestion)

    def _new_draft(self, editor: SkillEditor, suggestion: Suggestion) -> Draft:
        if drafter := self._drafter:
            plan = describe_question(editor.question(suggestion), drafter.backend.label)
            tell(with_routes(plan, routes_of([drafter])))
            question = "Send it? (If not, a plain instruction is drafted here.)"
            if not self._asks or click.confirm(question, err=True):
                return editor.model_draft(suggestion, drafter, self.budget)
        return editor.plain_draft(suggestion)

    def _as_json(self, editor: SkillEditor, suggestion: Suggestion) -> dict[str, object]:
        fields: dict[str, object] = dict.fromkeys(
            ("diff", "drafted_by", "drafter", "request", "problem")
        )
        drafter = self._drafter
        try:
            if not (draft := self._kept(editor, suggestion)) and drafter:
                fields |= {
                    "drafter": drafter.backend.label,
                    "request": str(editor.question(suggestion)),
                }
            draft = draft or editor.plain_draft(suggestion)
            fields |= {"diff": draft.diff, "drafted_by": draft.by}
        except OrkError as error:
            fields["problem"] = error.message
        return suggestion.as_json() | fields

    def _say_what_next(self, editor: SkillEditor) -> None:
        name = shell_word(editor.analysis.called)
        if not editor.suggestions:
            command(f"git ork analyze {name}", "Nothing is suggested. To see why: ")
            return
        name += memory_words(self.memory_dir)
        if self._drafter:
            command(f"git ork evolve {name} --draft ID", "To have one drafted: ")
        command(f"git ork evolve {name} --apply ID", "To apply one: ")
        command(f"git ork evolve {name} --reject ID", "To reject one: ")
