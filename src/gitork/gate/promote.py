"""Promotion: hold the bake-off, record the verdict, and on a win make the version."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from filelock import FileLock

from gitork.bakeoff.pool import Work
from gitork.errors import INCOMPLETE, INTERRUPTED, CommitRefused, FileError, OrkError
from gitork.gate.contest import Contest
from gitork.gate.verdicts import inconclusive_verdict, leak_verdict, ruled_verdict
from gitork.ledger.read import Ledger
from gitork.ledger.records import CallTotals, Decision, Rule, Verdict
from gitork.reading.json import digest
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.rule.gain import missed_floor
from gitork.rule.scores import ROUNDING, PairedScores
from gitork.skills.content import with_version
from gitork.skills.context import committed_context, context_id
from gitork.skills.publish import Change, Published, content_change, publish
from gitork.skills.state import Branch, SkillState
from gitork.skills.version_numbers import Bump
from gitork.skills.versions import version_content

_EXIT_CODES = {Decision.PROMOTED: 0, Decision.REJECTED: 1, Decision.INCONCLUSIVE: INCOMPLETE}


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
    champion_is_broken: bool = False  # it fails most cases, so no bake-off can be held
    needs_mending: bool = False  # the same command would only stop in the same way
    may_be_no_worse: bool = False
    source: str | None = None  # of the challenger, as the user named it

    @property
    def exit_code(self) -> int:
        if self.refusal:
            return self.refusal.exit_code
        return INTERRUPTED if self.interrupted else _EXIT_CODES[self.verdict.decision]


def promote(contest: Contest, bump: Bump | None = None) -> Work[Outcome]:
    """Holds the bake-off unless the ledger has its verdict, records it, and applies a win.

    Unless `bump` says otherwise, a win makes a minor version and a no-worse step a patch.
    """
    with _sole_holder(contest) as ledger:
        verdict = contest.recorded_verdict(ledger) or (yield from _hold_bake_off(contest, ledger))
        usual: Bump = "patch" if verdict.no_worse else "minor"
        return _record_and_apply(contest, verdict, bump or usual)


@contextmanager
def _sole_holder(contest: Contest) -> Iterator[Ledger]:
    """Waits for any other process that holds this contest. Two would be two draws in one try."""
    repo = contest.state.repo
    name = digest([contest.skill.name, contest.key])[-16:]  # two skills can be alike in all else
    with FileLock(repo.state_dir / "cache" / "contests" / f"{name}.lock"):
        yield Ledger(repo)


def _hold_bake_off(contest: Contest, ledger: Ledger) -> Work[Verdict]:
    bake_off, attempt = contest.bake_off, contest.attempt(ledger)
    sitting = contest.sitting(ledger)
    if contest.leak:
        return leak_verdict(contest, attempt)

    def most_calls() -> int:
        return contest.plan().calls.most

    while ruling := (yield from bake_off.run(partial(contest.rule, attempt, sitting), most_calls)):
        # Challengers that lost while this one ran were tries too.
        latest = contest.attempt(Ledger(contest.state.repo))
        if ruling.decision is not Decision.PROMOTED or latest <= attempt:
            return ruled_verdict(contest, attempt, ruling)
        attempt = latest
    if bake_off.was_interrupted and not bake_off.scoreboard.has_scores:
        raise KeyboardInterrupt  # nothing was learnt, so it is not a try
    return inconclusive_verdict(contest, attempt)


def _may_be_no_worse(contest: Contest, verdict: Verdict) -> bool:
    """Whether a plain promotion turned it down only because it did not gain enough."""
    if contest.no_worse or not contest.holdout.seal.no_worse:
        return False
    if verdict.rule not in (Rule.MARGIN, Rule.NOISE) or verdict.further_runs:
        return False
    policy = contest.holdout.policy
    paired = PairedScores(verdict.cases, policy)
    if verdict.rule is Rule.MARGIN and not paired.shortfall(policy.margin):
        return False  # it lost on the earlier cases
    return paired.delta > ROUNDING - policy.margin and not missed_floor(paired, policy)


def _record_and_apply(contest: Contest, verdict: Verdict, bump: Bump) -> Outcome:
    is_replay = bool(verdict.id)  # a record gets its id when it enters the ledger
    is_win = verdict.decision is Decision.PROMOTED
    outcome = partial(
        Outcome,
        replayed=is_replay,
        may_be_no_worse=_may_be_no_worse(contest, verdict),
        source=contest.edit.source,
    )
    if is_replay and not is_win:
        return outcome(verdict, Published([]))
    obstacle = refusal = None

    def plan(branch: Branch) -> list[Change]:
        """The branch may have moved during the bake-off, so this looks at it as it is now."""
        nonlocal obstacle
        state = SkillState(branch, contest.skill)
        obstacle = _obstacle(contest, state) if is_win else None
        if is_win and not obstacle:
            return [_win(contest, state, verdict, bump)]
        return only_record(branch)

    def only_record(_: Branch) -> list[Change]:
        return [] if is_replay else [Change(verdict, contest.skill, draft=contest.challenger)]

    try:
        published = publish(contest.state.repo, plan, contest.committing)
    except (CommitRefused, FileError) as error:  # the verdict has been paid for
        refusal, obstacle = error, error.message.partition(":\n")[0]
        published = publish(contest.state.repo, only_record)
    return outcome(
        verdict=next((each for each in published.records if isinstance(each, Verdict)), verdict),
        published=published,
        interrupted=contest.bake_off.was_interrupted,
        not_applied=obstacle,
        refusal=refusal,
        failures=contest.bake_off.described_failures,
        champion_is_broken=contest.bake_off.scoreboard.champion_fails_most,
        needs_mending=contest.bake_off.caller.needs_mending,
    )


def _obstacle(contest: Contest, state: SkillState) -> str | None:
    """Why a win cannot be committed on the branch as it is now."""
    if state.branch.head.ref != contest.state.branch.head.ref:
        return "the branch was switched"
    try:
        require_no_operation_in_progress(state.repo)
        if state.pin != contest.state.pin:
            return "the champion changed"
        contexts = (contest.bake_off.conditions.context.id, contest.edit.context_edit.context.id)
        if committed_context(state).id not in contexts:
            return "another edit to its context was committed"
        # Committing the challenger over other commits to the skill would silently undo them.
        known = (contest.state.committed.id, contest.challenger.id)
        return None if state.committed.id in known else "another edit to it was committed"
    except OrkError as error:
        return error.message


def _win(contest: Contest, state: SkillState, verdict: Verdict, bump: Bump) -> Change:
    """The new version's record and files. A replayed win keeps the version that it first made."""
    applied = [
        each
        for each in state.ledger.verdicts(contest.skill.name)
        if verdict.id and each.version and verdict.id in (each.id, each.replay_of)
    ]
    if reused := state.versions.to_reuse(applied, contest.challenger):
        version = reused.version or ""
        # The clone that made it may have sent only its record.
        content = with_version(contest.challenger, version)
        if content.id != reused.content:
            content = version_content(state.repo, reused)
    else:
        version = state.versions.next_number(contest.challenger, bump)
        content = with_version(contest.challenger, version)
    files = contest.edit.context_edit.still_to_commit(state)
    files |= content_change(state, content, seen=contest.replaceable)
    # A pin's records must chain, so a recorded win is reused only on the record that it replaced.
    for each in applied:
        if (each.replaces, each.content) == (contest.champion.id, content.id):
            return Change(each, contest.skill, files, co_authors=contest.co_authors)
    record = verdict.with_values(
        path=contest.skill.path,
        replaces=contest.champion.id,
        version=version,
        promoted_to_version=version,
        champion_version=contest.champion.version,
        champion_content=contest.champion.content,
        opponent=contest.opponent,
        content=content.id,
        context=context_id(contest.edit.context_edit.context, state.seal),
        minted_by=reused.version_id if reused else None,
    )
    if verdict.id:
        record = record.with_values(replay_of=verdict.id, usage=CallTotals())
    return Change(record, contest.skill, files, co_authors=contest.co_authors)
