"""Writing down how a contest ended, as the record that goes in the ledger."""

from collections import Counter

from gitork.bakeoff.footprint import footprints
from gitork.bakeoff.run import BakeOff
from gitork.gate.contest import Contest
from gitork.ledger.records import Decision, Rivals, Rule, Verdict
from gitork.rule.gain import RULE_VERSION
from gitork.rule.scores import Ruling, tidy
from gitork.skills.context import context_id
from gitork.text import count


def ruled_verdict(contest: Contest, attempt: int, ruling: Ruling) -> Verdict:
    paired, spread = ruling.paired, ruling.paired.uncertainty
    is_promoted = ruling.decision is Decision.PROMOTED
    return _verdict(contest, attempt, ruling.decision, ruling.rule, ruling.reason).with_values(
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
        further_runs=list(ruling.further_runs),
        no_worse=ruling.no_worse if is_promoted else contest.no_worse,
        old_runs=contest.bake_off.scoreboard.old_runs(case.id for case in paired.cases),
    )


def leak_verdict(contest: Contest, attempt: int) -> Verdict:
    return _verdict(contest, attempt, Decision.REJECTED, Rule.LEAK, str(contest.leak))


def inconclusive_verdict(contest: Contest, attempt: int) -> Verdict:
    """A verdict with no score, since a mean without the failed cases would mislead."""
    bake_off, cases = contest.bake_off, contest.holdout.cases
    board = bake_off.scoreboard
    failed = {
        cases[trial.position].id: str(error.failure) for trial, error in board.failures.items()
    }
    if board.champion_fails_most:
        failed |= {
            cases[trial.position].id: str(zero.own_failure) for trial, zero in board.zeros.items()
        }
    reason = bake_off.caller.halt_reason or f"{count(len(failed), 'case')} could not be graded."
    return _verdict(contest, attempt, Decision.INCONCLUSIVE, Rule.INCOMPLETE, reason).with_values(
        runs_per_case=bake_off.runs if bake_off.scoreboard.has_scores else 0,
        graded_n=len(set(bake_off.graded_cases) - failed.keys()),
        failed=failed,
    )


def _verdict(
    contest: Contest, attempt: int, decision: Decision, rule: Rule, reason: str
) -> Verdict:
    seal, panel = contest.holdout.seal, contest.panel
    champion_footprint, challenger_footprint = footprints(contest.bake_off)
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
        open_seal=seal.open,
        lacked=contest.bake_off.lacked,
        denied_writes=contest.bake_off.scoreboard.denied_writes(),
        first_holdout_hash=contest.first_holdout_hash,
        holdout_n=seal.n,
        attempt=attempt,
        champion_content=contest.champion.content or "",
        opponent=contest.opponent,
        graded_content=contest.challenger.id,
        context=context_id(contest.edit.context_edit.context, seal),
        contest=contest.key,
        runner=panel.runner.used(),
        judge=panel.judge.used() if panel.judge else None,
        usage=contest.bake_off.caller.totals,
        champion_footprint=champion_footprint,
        challenger_footprint=challenger_footprint,
        rivals=_rivals(contest.bake_off),
    )


def _rivals(bake_off: BakeOff) -> Rivals | None:
    """Which were chosen, over the runs that both sides made."""
    conditions, results = bake_off.conditions, bake_off.scoreboard.counted()
    if not conditions.case_set.rivals:
        return None
    champion, challenger = bake_off.sides
    both = [
        (results[other].chosen_instead, result.chosen_instead)
        for trial, result in results.items()
        if trial.side is challenger and (other := trial._replace(side=champion)) in results
    ]
    old, new = (Counter(run[side] for run in both) for side in (0, 1))
    chosen = {name: (old[name], new[name]) for name, _ in (old + new).most_common() if name}
    return Rivals(key=conditions.rivals_key, count=len(conditions.case_set.rivals), chosen=chosen)
