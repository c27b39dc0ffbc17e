"""Acting on a suggestion: drafting it, making it a version, or rejecting it for good."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import unified_diff
from functools import cached_property
from pathlib import Path

from gitork.backends.protocol import File, Question
from gitork.backends.quoting import quoted
from gitork.bakeoff.budget import Budget
from gitork.bakeoff.panel import Backends, Role
from gitork.cases.case_set import CaseSet, load_holdout
from gitork.cases.holdout_text import HoldoutText
from gitork.cases.leaks import find_leak
from gitork.errors import FileError, OrkError
from gitork.evolution.analysis import analyze
from gitork.evolution.complaints import without_values
from gitork.evolution.drafting import drafted_by, question_for, sections_on, with_instruction
from gitork.evolution.stand_ins import StandIns
from gitork.evolution.suggestions import Suggestion
from gitork.evolution.terms import speaks_of_secrets
from gitork.gate.applying import Outcome
from gitork.gate.contest import Contest
from gitork.gate.prepare import prepare
from gitork.ledger.records import Decision, Rejection, Verdict
from gitork.protocols.lessons.for_skills import record_version
from gitork.protocols.lessons.lesson import Lesson
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.secret_text import secret_in
from gitork.skills.committing import Committing
from gitork.skills.content import differs, follow_links
from gitork.skills.layout import ENTRY, HOLDOUT, MOCKS, Skill
from gitork.skills.publish import Change, Published, publish
from gitork.skills.release import release
from gitork.skills.repo_state import RepoState
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import tag_name
from gitork.text import decode, shell_word, some
from gitork.usage.checkout import checkout_of
from gitork.usage.store import open_store


@dataclass(frozen=True)
class Draft:
    """An edit that carries out a suggestion, and is not a version yet."""

    suggestion: Suggestion
    base: Tree
    content: Tree
    diff: str
    by: str | None  # the backend, if one wrote it


@dataclass(frozen=True)
class Applied:
    """What applying a draft did: a contest for a sealed skill, and releases for any other."""

    outcome: Outcome | None
    releases: list[Published]  # the draft's is the last


class SkillEditor:
    """One skill as it is on disk now, with the suggestions for it."""

    def __init__(self, repo: Repo, name: str, memory: Path | None = None) -> None:
        self.repo = repo
        self.analysis = analyze(repo, name, memory)
        self.skill: Skill = self.analysis.skill
        self.suggestions = self.analysis.suggestions
        self._called = shell_word(self.analysis.called)

    @cached_property
    def _state(self) -> SkillState:
        return SkillState(Branch.read(self.repo), self.skill)

    @cached_property
    def _content(self) -> Tree:
        return self._state.working()

    @cached_property
    def _entry(self) -> str:
        if (path := follow_links(self._content, ENTRY)) is None:
            problem = "is missing, ignored by git, or a symlink that leaves the skill"
            raise FileError(self.skill.file(ENTRY), None, problem)
        return path

    @cached_property
    def _text(self) -> str:
        data = self._content.read(self._entry) or b""
        decode(data, self.skill.file(self._entry))
        return data.decode()  # with its byte order mark, if it has one

    @cached_property
    def _holdout(self) -> CaseSet | None:
        state = self._state
        if not (state.pin and state.seal):
            return None
        return load_holdout(self.repo, state.branch.tree, self.skill, state.seal)

    @cached_property
    def _holdout_text(self) -> HoldoutText:
        """The holdout's text, both as sealed and as it is on disk, which may have more cases."""
        file = self.repo.root / self.skill.file(HOLDOUT)
        on_disk = file.read_bytes() if file.is_file() else b""
        sealed = b"\n".join(self._holdout.lines) if self._holdout else b""
        source = on_disk if on_disk.startswith(sealed) else b"\n".join([on_disk, sealed])
        return HoldoutText(b"\n".join([source, *self._shared_mocks()]), self._text.encode())

    def _shared_mocks(self) -> set[bytes]:
        path = self.skill.file(MOCKS)
        file = self.repo.root / path
        on_disk = file.read_bytes() if file.is_file() else b""
        return {on_disk, self._state.branch.tree.read(path) or b""}

    def suggestion(self, wanted: str) -> Suggestion:
        if found := next((each for each in self.suggestions if each.id == wanted), None):
            return found
        ids = some([each.id for each in self.suggestions])
        raise OrkError(
            f"{self.skill.name} has no pending suggestion {wanted}",
            f"it has {ids}" if ids else f"see `git ork analyze {self._called}`",
        )

    def question(self, suggestion: Suggestion) -> Question:
        """All that a drafting backend is sent."""
        return question_for(self._text, self._fit_to_send(suggestion))

    def evidence(self) -> list[str]:
        """What use has shown, as sections of a request: suggestions, and complaints in words."""
        sections = []
        for suggestion in self.suggestions:
            instruction = suggestion.instruction
            # A draft goes on to the runner and the judge, so no term could be put back into it.
            has_terms = bool(StandIns(suggestion, self._text).labels)
            if not (has_terms or secret_in(instruction) or self._quotes_holdout(instruction)):
                sections += sections_on(self._fit_to_send(suggestion))
        for was_good, note in self.analysis.notes:
            may_hold_secret = secret_in(note) or speaks_of_secrets(note)
            if not (was_good or may_hold_secret or self._quotes_holdout(note)):
                words = without_values(self._holdout_text.without_quotes(note))
                sections.append(quoted("feedback", words))
        return sections

    def plain_draft(self, suggestion: Suggestion) -> Draft:
        text = with_instruction(self._text, self._without_holdout(suggestion))
        return self._draft(suggestion, text, None)

    def model_draft(self, suggestion: Suggestion, drafter: Role, budget: Budget) -> Draft:
        """A new draft, which is kept so that the one a person has read is the one applied."""
        backend, stand_ins = drafter.backend, StandIns(suggestion, self._text)
        text = drafted_by(drafter, budget, self._text, self.question(suggestion), stand_ins)
        with open_store(checkout_of(self.repo)) as store:
            store.memorize(self._key(suggestion), self._content.id, [text, backend.label])
        return self._draft(suggestion, text, backend.label)

    def kept_draft(self, suggestion: Suggestion) -> Draft | None:
        with open_store(checkout_of(self.repo), create=False) as store:
            kept = store.recall(self._key(suggestion), self._content.id)
        return self._draft(suggestion, *kept) if kept else None

    def require_no_stale_draft(self, suggestion: Suggestion) -> None:
        """Refuses to replace a draft that someone has read by one that nobody will."""
        with open_store(checkout_of(self.repo), create=False) as store:
            had_draft = store.value("SELECT 1 FROM memos WHERE key = ?", self._key(suggestion))
        if had_draft:
            raise OrkError(
                f"{self.skill.name} has changed since {suggestion.id} was drafted",
                f"read a new draft first: git ork evolve {self._called} --draft {suggestion.id}",
            )

    def require_applicable(self) -> None:
        """Refuses to apply a draft to a sealed skill that has other edits.

        They would ride along, or need a waiver that nobody gave.
        """
        pin, name = self._state.pin, shell_word(self.skill.name)
        if pin and differs(self._content, pin.content):
            raise OrkError(
                f"{self.skill.name} has edits that are not in its champion, v{pin.version}",
                f"settle them first: `git ork promote {name}`, `git ork release {name} -m REASON`, "
                f"or `git ork rollback {name} {pin.version}`",
            )

    def apply(
        self,
        draft: Draft,
        backends: Backends,
        budget: Budget,
        committing: Committing,
        hold: Callable[[Contest], Outcome],
    ) -> Applied:
        """Makes the draft a version. On a sealed skill it must first win the contest."""
        outcome, releases = None, []
        if self._state.pin:
            self.require_applicable()
            now = RepoState(self.repo)
            contest = prepare(now, self._place, draft.content, backends, budget, committing)
            outcome = hold(replace(contest, suggestion=draft.suggestion.id))
        else:
            releases = self._release(draft, committing)
        if not outcome or not (
            outcome.refusal or outcome.verdict.decision is Decision.INCONCLUSIVE
        ):
            with open_store(checkout_of(self.repo), create=False) as store:
                store.forget(self._key(draft.suggestion))  # so that the next try gets a new draft
        return Applied(outcome, releases)

    def _release(self, draft: Draft, committing: Committing) -> list[Published]:
        """Releases the draft of an unsealed skill. What was there becomes a version first."""
        state = SkillState(Branch.read(self.repo), self.skill)
        if state.working().id != draft.base.id or state.pin:
            raise OrkError(f"{self.skill.name} has changed since the draft was made", "try again")
        name, steps = draft.suggestion.id, []
        if not state.current or differs(draft.base, state.current.content):
            steps.append(
                release(self.repo, self._place, f"As it was before {name}.", "patch", committing)
            )
        reason = f"Applies {name}, seen {draft.suggestion.evidence}."
        applied = release(
            self.repo,
            self._place,
            reason,
            "minor",
            committing,
            draft=draft.content,
            suggestion=name,
        )
        return [*steps, applied]

    def credit_lesson(self, suggestion: Suggestion) -> Lesson | None:
        """Tells the lesson behind a suggestion, if that has just become the current version."""
        if not suggestion.lesson:
            return None
        current = SkillState(Branch.read(self.repo), self.skill).current
        if not current or current.suggestion != suggestion.id:
            return None
        return record_version(
            suggestion.lesson, tag_name(current), won=isinstance(current, Verdict)
        )

    def reject(self, suggestion: Suggestion, reason: str = "") -> Published:
        record = Rejection(
            skill=self.skill.name,
            path=self.skill.path,
            reason=reason,
            suggestion=suggestion.id,
            covers=suggestion.covers,
        )
        return publish(self.repo, lambda _: [Change(record, self.skill)])

    @property
    def _place(self) -> str:
        return str(self.repo.root / self.skill.file(ENTRY))

    def _key(self, suggestion: Suggestion) -> str:
        return f"draft {self.skill.name} {suggestion.id}"

    def _draft(self, suggestion: Suggestion, text: str, by: str | None) -> Draft:
        base, path = self._content, self.skill.file(self._entry)
        file = self.repo.objects.add_file(text.encode(), base.entry(self._entry))
        old, new = self._text.splitlines(), text.splitlines()
        diff = "\n".join(unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""))
        return Draft(suggestion, base, base.edited({self._entry: file}), diff, by)

    def _fit_to_send(self, suggestion: Suggestion) -> Suggestion:
        safe, stand_ins = self._without_holdout(suggestion), StandIns(suggestion, self._text)

        def masked(text: str) -> str:
            return self._holdout_text.without_quotes(stand_ins.put_into(text))

        return replace(safe, title=masked(safe.title), instruction=masked(safe.instruction))

    def _without_holdout(self, suggestion: Suggestion) -> Suggestion:
        """The suggestion without the samples that quote the holdout.

        An output may quote a case, and a draft made from it would be studying for the test.
        """
        if self._quotes_holdout(suggestion.instruction):
            fix = f"git ork evolve {self._called} --reject {suggestion.id}"
            raise OrkError(f"{suggestion.id} quotes the holdout", fix)
        samples = [
            sample
            for sample in suggestion.samples
            if not self._quotes_holdout(text := "\n".join(sample.removed + sample.added))
            and not self._holdout_text.is_quoted_in(f"{sample.path}\n{text}")
        ]
        return replace(suggestion, samples=samples)

    def _quotes_holdout(self, text: str) -> bool:
        return bool(self._holdout and find_leak(self._holdout, [File("", text.encode())]))
