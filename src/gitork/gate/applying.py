"""Applying a verdict: a win becomes a version, and any other verdict only a record."""

from dataclasses import dataclass, field

from gitork.errors import INCOMPLETE, INTERRUPTED, CommitRefused, FileError, OrkError
from gitork.gate.challenger import Challenger
from gitork.gate.committed_edits import last_verdict_on
from gitork.gate.lagging_pins import undone_gain
from gitork.ledger.records import CallTotals, Decision, Opponent, Record, Verdict
from gitork.repo.objects import Tree
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.committing import Committing
from gitork.skills.content import with_version
from gitork.skills.context import committed_context, context_id
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, Published, content_change, publish
from gitork.skills.state import Branch, SkillState
from gitork.skills.version_numbers import Bump
from gitork.skills.versions import version_content

_EXIT_CODES = {Decision.PROMOTED: 0, Decision.REJECTED: 1, Decision.INCONCLUSIVE: INCOMPLETE}


@dataclass(frozen=True)
class Challenge:
    """An edit that would replace the champion, with all that is needed to commit it."""

    state: SkillState
    champion: Record
    opponent: Opponent
    edit: Challenger
    replaceable: Tree  # the content on disk that a win may overwrite
    committing: Committing
    co_authors: list[str]  # who wrote the challenger, if it comes from their commits

    @property
    def skill(self) -> Skill:
        return self.state.skill

    @property
    def challenger(self) -> Tree:
        return self.edit.content

    @property
    def warnings(self) -> list[str]:
        return []

    @property
    def notes(self) -> list[str]:
        return []


@dataclass(frozen=True)
class Outcome:
    """A verdict, and what it changed in this repository."""

    verdict: Verdict
    published: Published
    replayed: bool = False
    interrupted: bool = False
    not_applied: str | None = None  # why a win changed nothing here
    refusal: OrkError | None = None  # that stopped a win's commit, such as a hook's
    failures: list[str] = field(default_factory=list)  # in the backends' words, so never recorded
    hindrances: list[str] = field(default_factory=list)  # of runs that were scored
    champion_is_broken: bool = False  # it fails most cases, so no bake-off can be held
    needs_mending: bool = False  # the same command would only stop in the same way
    may_be_no_worse: bool = False
    source: str | None = None  # of the challenger, as the user named it
    record_only: bool = False
    is_catching_up: bool = False  # with an edit that was committed already

    @property
    def exit_code(self) -> int:
        if self.refusal:
            return self.refusal.exit_code
        return INTERRUPTED if self.interrupted else _EXIT_CODES[self.verdict.decision]


def record_and_apply(challenge: Challenge, verdict: Verdict, bump: Bump | None) -> Outcome:
    """Unless `bump` says otherwise, a win makes a minor version and a no-worse step a patch."""
    is_win, repo = verdict.decision is Decision.PROMOTED, challenge.state.repo
    is_replay = bool(verdict.id)  # a record gets its id when it enters the ledger
    if is_replay and not is_win:
        return _outcome(verdict, Published([]))
    usual: Bump = "patch" if verdict.no_worse else "minor"
    obstacle = refusal = None

    def plan(branch: Branch) -> list[Change]:
        """The branch may have moved during the bake-off, so this looks at it as it is now."""
        nonlocal obstacle
        state = SkillState(branch, challenge.skill)
        obstacle = _obstacle(challenge, state) if is_win else None
        if is_win and not obstacle:
            if undone := undone_gain(state, verdict):
                raise undone
            return [_win(challenge, state, verdict, bump or usual)]
        return only_record(branch)

    def only_record(_: Branch) -> list[Change]:
        return [] if is_replay else [Change(verdict, challenge.skill, draft=challenge.challenger)]

    try:
        published = publish(repo, plan, challenge.committing)
    except (CommitRefused, FileError) as error:  # the verdict has been paid for
        refusal, obstacle = error, error.message.partition(":\n")[0]
        published = publish(repo, only_record)
    return _outcome(verdict, published, obstacle, refusal)


def record_alone(challenge: Challenge, verdict: Verdict) -> Outcome:
    """Leaves the verdict as the ledger's last word on this edit, and changes nothing else."""

    def plan(branch: Branch) -> list[Change]:
        record = verdict
        if verdict.id:
            last = last_verdict_on(SkillState(branch, challenge.skill), challenge.edit.in_context)
            if last and last.decision is verdict.decision:
                return []
            record = _replayed(challenge, verdict)
        return [Change(record, challenge.skill, draft=challenge.challenger)]

    return _outcome(verdict, publish(challenge.state.repo, plan))


def _outcome(
    verdict: Verdict,
    published: Published,
    obstacle: str | None = None,
    refusal: OrkError | None = None,
) -> Outcome:
    recorded = next((each for each in published.records if isinstance(each, Verdict)), verdict)
    return Outcome(recorded, published, bool(verdict.id), not_applied=obstacle, refusal=refusal)


def _obstacle(challenge: Challenge, state: SkillState) -> str | None:
    """Why a win cannot be committed on the branch as it is now."""
    before = challenge.state
    if state.branch.head.ref != before.branch.head.ref:
        return "the branch was switched"
    try:
        require_no_operation_in_progress(state.repo)
        if state.pin != before.pin:
            return "the champion changed"
        contexts = (committed_context(before).id, challenge.edit.context_edit.context.id)
        if committed_context(state).id not in contexts:
            return "another edit to its context was committed"
        # Committing the challenger over other commits to the skill would silently undo them.
        known = (before.committed.id, challenge.challenger.id)
        return None if state.committed.id in known else "another edit to it was committed"
    except OrkError as error:
        return error.message


def _win(challenge: Challenge, state: SkillState, verdict: Verdict, bump: Bump) -> Change:
    """The new version's record and files. A replayed win keeps the version that it first made."""
    champion, first = challenge.champion, verdict.replay_of or verdict.id
    applied = [
        each
        for each in state.ledger.verdicts(challenge.skill.name)
        if first and each.version and first in (each.id, each.replay_of)
    ]
    if reused := state.versions.to_reuse(applied, challenge.challenger):
        version = reused.version or ""
        # The clone that made it may have sent only its record.
        content = with_version(challenge.challenger, version)
        if content.id != reused.content:
            content = version_content(state.repo, reused)
    else:
        version = state.versions.next_number(challenge.challenger, bump)
        content = with_version(challenge.challenger, version)
    files = challenge.edit.context_edit.still_to_commit(state)
    files |= content_change(state, content, seen=challenge.replaceable)
    # A pin's records must chain, so a recorded win is reused only on the record that it replaced.
    for each in applied:
        if (each.replaces, each.content) == (champion.id, content.id):
            return Change(each, challenge.skill, files, co_authors=challenge.co_authors)
    record = (_replayed(challenge, verdict) if verdict.id else verdict).with_values(
        replaces=champion.id,
        version=version,
        promoted_to_version=version,
        content=content.id,
        minted_by=reused.version_id if reused else None,
    )
    return Change(record, challenge.skill, files, co_authors=challenge.co_authors)


def _replayed(challenge: Challenge, verdict: Verdict) -> Verdict:
    """A new record of an earlier verdict, in this challenge's terms. It makes no version yet."""
    return verdict.with_values(
        **dict.fromkeys(["replaces", "version", "promoted_to_version", "content", "minted_by"]),
        replay_of=verdict.replay_of or verdict.id,
        usage=CallTotals(),
        path=challenge.skill.path,
        champion_version=challenge.champion.version,
        champion_content=challenge.champion.content,
        opponent=challenge.opponent,
        graded_content=challenge.challenger.id,
        context=context_id(challenge.edit.context_edit.context, challenge.state.seal),
    )
