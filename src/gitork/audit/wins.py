"""Whether the records behind a pin hold up: each step allowed, each win recomputed."""

import math
from contextlib import suppress

from gitork.backends.model_names import is_model
from gitork.cases.case_set import reading_order
from gitork.cases.keys import known_as
from gitork.ledger.read import Ledger
from gitork.ledger.records import Decision, Kind, Record, SealRecord, Verdict
from gitork.repo.refs import resolve
from gitork.rule import no_worse
from gitork.rule.gain import RULE_VERSION, confirm
from gitork.rule.needs import replay
from gitork.rule.no_worse import saving
from gitork.rule.scores import MUST, Policy
from gitork.skills.content import size_of


def flaw_in(ledger: Ledger, record: Record) -> str | None:
    """Why a record that took effect is not one that gitork's commands would have written."""
    if record.replaces and record.replaces not in ledger:
        return f"follows record {record.replaces[:12]}, which the ledger lacks"
    previous = ledger.get(record.replaces)
    if previous and (previous.skill != record.skill or not previous.version):
        return "follows a record that never was in effect for this skill"
    if record.minted_by:
        minted = ledger.get(record.minted_by)
        if not minted or (minted.version, minted.content) != (record.version, record.content):
            return "names a version that was never made"
    if record.kind not in (Kind.SEAL, Kind.RETIRE) and record.seal != (previous and previous.seal):
        return "changes the seal without sealing"
    return _flaw_in_win(ledger, record) if isinstance(record, Verdict) else None


def _flaw_in_win(ledger: Ledger, verdict: Verdict) -> str | None:
    chain = list(ledger.chain(verdict.replaces))
    seal = next((each for each in chain if isinstance(each, SealRecord)), None)
    if verdict.rule_version > RULE_VERSION:
        return "was decided by a later gitork; upgrade to check it"
    if verdict.decision is not Decision.PROMOTED or not seal or not seal.seal:
        return "is not a win on a sealed holdout"
    if verdict.champion_content != chain[0].content:
        return "was not won against the champion that it replaced"
    if [case.id for case in verdict.cases] != reading_order(seal.seal, seal.cases):
        return "does not hold the scores of every sealed case"
    for used, model in ((verdict.runner, seal.runner_model), (verdict.judge, seal.judge_model)):
        if used and not all(is_model(each, model) for each in used.models or [""]):
            return f"was not reached with {model}, which the seal requires"
    if verdict.no_worse and (flaw := _flaw_in_saving(ledger, verdict, seal)):
        return flaw
    rule = no_worse.deliberate if verdict.no_worse else confirm  # an early stop can only reject
    sides = [side for case in verdict.cases for side in (case.champion, case.challenger)]
    policy = Policy(
        seal.margin,
        _with_must(seal.weights),
        seal.min_pass,
        _with_must(seal.blockers),
        seal.evidence,
    )
    with suppress(KeyError, ValueError, IndexError):  # scores of a shape that no bake-off gives
        in_range = all(
            0 <= score <= 10 for side in sides for runs in side.values() for score in runs
        )
        ruling = replay(rule(seal.holdout_n, policy, verdict.attempt), verdict.cases)
        if in_range and ruling and ruling.decision is Decision.PROMOTED:
            found = (
                ruling.paired.champion,
                ruling.paired.challenger,
                ruling.paired.delta,
            )
            stated = (verdict.champion_score, verdict.challenger_score, verdict.delta)
            pairs = zip(found, stated, strict=True)
            if all(b is not None and math.isclose(a, b, abs_tol=1e-6) for a, b in pairs):
                return None
            return "states other scores than its cases add up to"
    return "says promoted, but its recorded scores do not win"


def _with_must(by_dimension: dict[str, float]) -> dict[str, float]:
    """A seal of rule 1 may have a dimension `Must`, which is now read as `must`."""
    return by_dimension | {known_as(name, [MUST]): each for name, each in by_dimension.items()}


def _flaw_in_saving(ledger: Ledger, verdict: Verdict, seal: SealRecord) -> str | None:
    if not seal.no_worse:
        return "was promoted as no worse, which the seal does not allow"
    old, new, repo = verdict.champion_footprint, verdict.challenger_footprint, ledger.repo
    if not (old and new and saving(old, new)):
        return "was promoted as no worse, but is neither shorter nor cheaper"
    for stated, content in ((old, verdict.champion_content), (new, verdict.content)):
        is_here = content and resolve(repo, content)
        if is_here and size_of(repo.objects.tree(content or "")) != stated.size:
            return "states other sizes than its contents have"
    return None
