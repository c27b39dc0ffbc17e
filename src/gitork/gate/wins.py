"""Whether the records behind a pin hold up: each step allowed, each win recomputed."""

import math
from contextlib import suppress

from gitork.backends.model_names import is_model
from gitork.cases.case_set import reading_order
from gitork.cases.keys import known_as
from gitork.ledger.read import Ledger
from gitork.ledger.records import (
    HIGHEST,
    LOWEST,
    CaseScores,
    Decision,
    Kind,
    Record,
    Rule,
    SealRecord,
    Verdict,
)
from gitork.rule import gain, no_worse
from gitork.rule.earlier_cases import holds_on
from gitork.rule.gain import RULE_VERSION
from gitork.rule.scores import MUST, ROUNDING, PairedScores, Policy, Ruling
from gitork.skills.seal import no_worse_test_of
from gitork.skills.yardstick import (
    only_adds_cases,
    scores_of_the_champion,
    seals_in_force,
    since_the_yardsticks_context,
    yardstick_of,
)


def fault_in(ledger: Ledger, record: Record) -> str | None:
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
    if isinstance(record, SealRecord) and record.only_adds:
        is_so = only_adds_cases(record, list(ledger.chain(record.replaces)))
        return None if is_so else "says that it only adds cases, but changes more"
    if isinstance(record, Verdict):
        return fault_in_win(record, list(ledger.chain(record.replaces)))
    return None


def fault_in_win(verdict: Verdict, chain: list[Record]) -> str | None:
    """Why a verdict could not make a version after this chain of records, if it could not."""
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
    if verdict.no_worse and not seal.no_worse:
        return "was promoted as no worse, which the seal does not allow"
    if not _had_the_right_opponent(verdict, chain):
        return "ran against neither the champion that it replaced nor the yardstick"
    with suppress(KeyError, ValueError, IndexError):  # scores of a shape that no bake-off gives
        if ruling := _recomputed(verdict, chain):
            found = (ruling.paired.champion, ruling.paired.challenger, ruling.paired.delta)
            stated = (verdict.champion_score, verdict.challenger_score, verdict.delta)
            pairs = zip(found, stated, strict=True)
            if all(b is not None and math.isclose(a, b, abs_tol=1e-6) for a, b in pairs):
                return None
            return "states other scores than its cases add up to"
    return "says promoted, but its recorded scores do not win"


def still_counts(verdict: Verdict) -> bool:
    """An earlier rule may have been wrong, so its verdict stands only if it made a version."""
    return verdict.rule_version >= RULE_VERSION or verdict.version is not None


def policy_of(chain: list[Record]) -> Policy:
    """That of the seal in force, as its record has it."""
    seal = seals_in_force(chain)[0]
    return Policy(
        seal.margin,
        _with_must(seal.weights),
        seal.min_pass,
        _with_must(seal.blockers),
        seal.evidence,
        no_worse_test_of(seal),
    )


def may_be_no_worse(verdict: Verdict, chain: list[Record]) -> bool:
    """Whether a plain promotion turned the edit down only because it did not gain enough."""
    if verdict.no_worse or not seals_in_force(chain)[0].no_worse:
        return False
    if verdict.rule not in (Rule.MARGIN, Rule.NOISE) or verdict.further_runs:
        return False
    policy = policy_of(chain)
    paired = PairedScores(verdict.cases, policy)
    if verdict.rule is Rule.MARGIN and not paired.shortfall(policy.margin):
        return False  # it lost on the earlier cases
    return paired.delta > ROUNDING - policy.margin and not gain.missed_floor(paired, policy)


def _had_the_right_opponent(verdict: Verdict, chain: list[Record]) -> bool:
    if not (opponent := verdict.opponent):  # those of rule 1 all ran against the champion
        return verdict.rule_version == 1 or verdict.is_win
    champion = chain[0]
    is_champion = opponent.content == champion.content
    if verdict.is_win and is_champion and champion.context in (None, opponent.context):
        return True
    # A squash may have dropped the yardstick's own context, and then a later one stands in.
    return opponent.content == yardstick_of(chain).content and any(
        each.context in (None, opponent.context) for each in since_the_yardsticks_context(chain)
    )


def _recomputed(verdict: Verdict, chain: list[Record]) -> Ruling | None:
    """The ruling on the recorded scores, if it is a promotion. An early stop can only reject."""
    policy = policy_of(chain)
    if not all(map(_is_in_range, verdict.cases + verdict.further_runs)):
        return None
    paired = PairedScores(verdict.cases, policy)
    if any(case.runs != paired.runs for case in verdict.cases):
        return None
    look = no_worse.look if verdict.no_worse else gain.look
    ruling = look(paired, policy, verdict.attempt)
    if ruling and verdict.ran_against.content != chain[0].content:
        ruling = no_worse.against_the_champion(ruling, scores_of_the_champion(chain), policy)
    if not ruling or ruling.decision is not Decision.PROMOTED:
        return None
    longest = {case.id: case for case in verdict.cases + verdict.further_runs}
    for earlier in seals_in_force(chain)[1:]:
        cases = [case for case in longest.values() if case.id in earlier.cases]
        if not holds_on(cases, policy, verdict.attempt):
            return None
    return ruling


def _is_in_range(case: CaseScores) -> bool:
    runs = [*case.champion.values(), *case.challenger.values()]
    return all(LOWEST <= score <= HIGHEST for scores in runs for score in scores)


def _with_must(by_dimension: dict[str, float]) -> dict[str, float]:
    """A seal of rule 1 may have a dimension `Must`, which is now read as `must`."""
    return by_dimension | {known_as(name, [MUST]): each for name, each in by_dimension.items()}
