"""Promotion: hold the bake-off, record the verdict, and on a win make the version."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from gitork.bakeoff.footprint import footprint
from gitork.errors import OrkError
from gitork.gate.contest import Contest
from gitork.ledger.read import Ledger
from gitork.ledger.records import CallTotals, Decision, Footprint, Rule, Verdict
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.rule import no_worse
from gitork.rule.gain import RULE_VERSION, deliberate
from gitork.rule.no_worse import saving
from gitork.rule.scores import Ruling, tidy
from gitork.skills.content import with_version
from gitork.skills.publish import Change, Published, content_change, publish
from gitork.skills.state import Branch, SkillState
from gitork.skills.versions import Bump, version_content
from gitork.text import count, one_line


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    published: Published
    replayed: bool = False
    interrupted: bool = False
    not_applied: str | None = None  # why a win changed nothing here
    failures: list[str] = field(default_factory=list)  # in the backends' words, so never recorded


def promote(contest: Contest, bump: Bump = "minor", *, commit: bool = True) -> Outcome:
    repo, bake_off = contest.state.branch.repo, contest.bake_off
    recorded = contest.recorded_verdict(contest.state.branch.ledger)
    if recorded and recorded.decision is Decision.REJECTED:
        return Outcome(recorded, Published([]), replayed=True)
    verdict = recorded or _hold(contest)
    if bake_off.was_interrupted and not bake_off.has_scores:
        raise KeyboardInterrupt
    not_applied = None

    def plan(branch: Branch) -> list[Change]:
        nonlocal not_applied
        state = SkillState(branch, contest.skill)
        if verdict.decision is Decision.PROMOTED:
            if not (not_applied := _obstacle(contest, state)):
                return [_win(contest, state, verdict, bump)]
            if recorded:
                return []
        return [Change(verdict, contest.skill, draft=contest.challenger)]

    published = publish(repo, plan, commit=commit)
    final = next((each for each in published.records if isinstance(each, Verdict)), verdict)
    cases = contest.holdout.cases
    failures = [
        one_line(f"{cases[trial.position].id}, {trial.side.title}: {error}")
        for trial, error in bake_off.failures.items()
    ]
    return Outcome(
        final, published, bool(recorded), bake_off.was_interrupted, not_applied, failures
    )


def _hold(contest: Contest) -> Verdict:
    repo = contest.state.branch.repo
    attempt = contest.attempt(contest.state.branch.ledger)
    if contest.leak:
        return _verdict(contest, attempt, Decision.REJECTED, Rule.LEAK, str(contest.leak))
    rule = partial(
        no_worse.deliberate if contest.no_worse else deliberate,
        total=len(contest.holdout.cases),
        policy=contest.holdout.policy,
    )
    while ruling := contest.bake_off.run(partial(rule, attempt=attempt)):
        # Challengers that lost while this one ran were tries too.
        latest = contest.attempt(Ledger(repo))
        if ruling.decision is Decision.REJECTED or latest <= attempt:
            return _ruled(contest, attempt, ruling)
        attempt = latest
    return _inconclusive(contest, attempt)


def _ruled(contest: Contest, attempt: int, ruling: Ruling) -> Verdict:
    paired, spread = ruling.paired, ruling.paired.uncertainty
    if contest.no_worse and ruling.decision is Decision.PROMOTED:
        if saved := saving(*_footprints(contest)):
            ruling = replace(ruling, reason=f"{saved} {ruling.reason}")
        else:
            reason = "It is no worse, but it is neither shorter nor clearly cheaper in tokens."
            ruling = replace(ruling, rule=Rule.NO_SAVING, reason=reason)
    return _verdict(
        *(contest, attempt, ruling.decision, ruling.rule, ruling.reason),
        champion_score=tidy(paired.champion),
        challenger_score=tidy(paired.challenger),
        delta=tidy(paired.delta),
        uncertainty=None if spread is None else tidy(spread),
        p_value=ruling.p_value,
        p_needed=ruling.p_needed,
        per_dimension=paired.dimensions,
        runs_per_case=paired.runs,
        graded_n=len(paired.cases),
        worse=paired.worse,
        cases=paired.cases,
    )


def _inconclusive(contest: Contest, attempt: int) -> Verdict:
    """Holds no score: a mean without the failed cases would mislead."""
    bake_off, cases = contest.bake_off, contest.holdout.cases
    failed = {
        cases[trial.position].id: str(error.failure) for trial, error in bake_off.failures.items()
    }
    reason = bake_off.caller.halt_reason or f"{count(len(failed), 'case')} could not be graded."
    return _verdict(
        *(contest, attempt, Decision.INCONCLUSIVE, Rule.INCOMPLETE, reason),
        runs_per_case=bake_off.runs if bake_off.has_scores else 0,
        graded_n=bake_off.graded_cases,
        failed=failed,
    )


def _verdict(
    contest: Contest, attempt: int, decision: Decision, rule: Rule, reason: str, **results: Any
) -> Verdict:
    seal, panel = contest.holdout.seal, contest.panel
    old, new = _footprints(contest)
    return Verdict(
        skill=contest.skill.name,
        path=contest.skill.path,
        reason=reason,
        seal=seal.digest,
        suggestion=contest.suggestion,
        decision=decision,
        rule=rule,
        rule_version=RULE_VERSION,
        champion_version=contest.champion.version or "",
        margin=seal.margin,
        min_pass=seal.min_pass,
        evidence=seal.evidence,
        no_worse=contest.no_worse,
        holdout_hash=seal.hash,
        holdout_n=seal.n,
        attempt=attempt,
        champion_content=contest.champion.content or "",
        graded_content=contest.challenger.id,
        contest=contest.key,
        runner=panel.runner.used(),
        judge=panel.judge.used() if panel.judge else None,
        usage=contest.bake_off.caller.usage,
        champion_footprint=old,
        challenger_footprint=new,
        **results,
    )


def _footprints(contest: Contest) -> tuple[Footprint, Footprint]:
    runs = {trial: contest.trial_runner.cached_run(trial) for trial in contest.bake_off.scores}
    spends = {trial: run.spend for trial, run in runs.items() if run}
    champion = version_content(contest.state.branch.repo, contest.champion)
    old, new = contest.sides
    return footprint(champion, old, spends), footprint(contest.challenger, new, spends)


def _obstacle(contest: Contest, state: SkillState) -> str | None:
    if state.branch.head.ref != contest.state.branch.head.ref:
        return "the branch was switched"
    try:
        require_no_operation_in_progress(state.branch.repo)
        if state.pin != contest.state.pin:
            return "the champion changed"
        # Committing the challenger over other commits to the skill would silently undo them.
        known = (contest.state.committed.id, contest.challenger.id)
        return None if state.committed.id in known else "another edit to it was committed"
    except OrkError as error:
        return error.message


def _win(contest: Contest, state: SkillState, verdict: Verdict, bump: Bump) -> Change:
    """A verdict that already has an id is a replay."""
    ledger, replaces = state.branch.ledger, contest.champion.id
    applied = [
        each
        for each in ledger.records(contest.skill.name)
        if verdict.id and each.version and verdict.id in (each.id, getattr(each, "replay_of", None))
    ]
    if applied:
        version, content = applied[0].version, version_content(state.branch.repo, applied[0])
    else:
        version = state.versions.next_number(contest.challenger, bump)
        content = with_version(contest.challenger, version)
    fields: dict[str, Any] = {
        "id": "",
        "path": contest.skill.path,
        "replaces": replaces,
        "version": version,
        "promoted_to_version": version,
        "champion_version": contest.champion.version,
        "champion_content": contest.champion.content,
        "content": content.id,
        "minted_by": applied[0].version_id if applied else None,
    }
    if verdict.id:
        fields |= {"replay_of": verdict.id, "usage": CallTotals()}
    # A pin's records must chain, so a recorded win is reused only on the record that it replaced.
    record = next((each for each in applied if each.replaces == replaces), None)
    files = content_change(state, content, seen=contest.replaceable)
    return Change(record or verdict.model_copy(update=fields), contest.skill, files)
