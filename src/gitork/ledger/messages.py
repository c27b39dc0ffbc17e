"""Records in words: for commit messages, notes and the terminal."""

import re
import textwrap
from datetime import UTC, datetime, timedelta
from statistics import fmean

from gitork.ledger.records import (
    SHORT_ID_LENGTH,
    BackendUsed,
    CallTotals,
    Decision,
    Erasure,
    Footprint,
    ImportedVerdict,
    Kind,
    OldRuns,
    Recheck,
    Record,
    Rejection,
    Rivals,
    SealRecord,
    Since,
    Trend,
    Verdict,
)
from gitork.ref_names import ERASURE_TRAILER, RECORD_TRAILER, REPLACES_TRAILER
from gitork.tally import Tally
from gitork.text import count, one_line, some
from gitork.translation import Language, speaking, tr

SKILL_TRAILER = "Ork-Skill"
SUGGESTION_TRAILER = "Ork-Suggestion"

_LEAST_P = 1e-9  # any lower one says only that the runs never varied
_OPEN = "open: its cases are public, so a gain on them is weaker evidence"
_VERBS: dict[str, str] = {
    Kind.RELEASE: "released",
    Kind.ROLLBACK: "rolled back to",
    Kind.RETIRE: "retired at",
    Kind.APPROVAL: "let in an edit",
    Kind.IMPORTED_VERSION: "imported",
}


def commit_message(record: Record, *, detailed: bool = False) -> str:
    details = _details(record) if detailed else ""
    return _joined([subject(record), _wrapped(record.stored_reason), details, _trailers(record)])


def version_message(record: Record, replaced: Record | None, *, is_erased: bool = False) -> str:
    """The message of a version's commit and of its tag."""
    text = "The content of this version was erased." if is_erased else record.stored_reason
    before = f"{REPLACES_TRAILER}: {replaced.version_id}\n" if replaced else ""
    return _joined([subject(record), _wrapped(text), before + _trailers(record)])


def batch_message(records: list[Record]) -> str:
    """The message of a work commit. Only it has a typed reason, since it travels as the work."""
    if len(records) == 1:
        return _joined([subject(records[0]), _wrapped(records[0].reason), _trailers(records[0])])
    return _joined(
        [
            f"{records[0].kind.capitalize()} {len(records)} skills",
            _wrapped(records[0].reason),
            "\n".join(map(subject, records)),
            "\n".join(f"{RECORD_TRAILER}: {record.id}" for record in records),
        ]
    )


def named_records(message: str) -> list[str]:
    """The records that a work commit names. A squash may have indented their trailers."""
    return re.findall(rf"(?m)^ *{RECORD_TRAILER}: ([0-9a-f]{{64}})$", message)


def note(record: Record) -> str:
    return _joined([f"{subject(record)}\n{_details(record)}".strip(), f"Record {record.short_id}"])


def subject(record: Record) -> str:
    return f"{record.skill}: {headline(record)}"


def headline(record: Record) -> str:
    if isinstance(record, Verdict):
        words = f"{record.decision} v{record.version}" if record.version else str(record.decision)
        is_promoted = record.decision is Decision.PROMOTED
        if is_promoted and not record.version:
            words = "passed"
        if record.delta is None:
            return words
        words += " as no worse" if record.no_worse and is_promoted else ""
        return f"{words}, {score_change(record)}"
    if isinstance(record, Recheck):
        words = f"rechecked v{record.champion_version} on {model_of(record.runner)}"
        remark = f", {record.trend}" if record.trend not in (Trend.FIRST, Trend.STEADY) else ""
        return f"{words}, {record.score:.2f}{remark}"
    if isinstance(record, ImportedVerdict):
        return f"imported verdict: {one_line(record.decision)}"
    if isinstance(record, Erasure):
        return f"erased {some([f'v{one_line(number)}' for number in record.erases.values()])}"
    if isinstance(record, Rejection):
        words = f"rejected the suggestion {one_line(record.suggestion or '')}"
        return f"{words} (imported)" if record.imported else words
    if record.kind == Kind.APPROVAL and not record.waiver:
        return "took back the waiver of an edit"
    if isinstance(record, SealRecord):
        cases = count(record.holdout_n, "open case" if record.open else "case")
        words = f"sealed {cases} at v{record.version}"
    else:
        words = _VERBS.get(record.kind, one_line(record.kind))
        words += f" v{record.version}" if record.version else ""
    return f"{words} (waiver)" if record.waiver else words


def how(record: Record) -> str:
    """The way in which a record took effect, in a word or two."""
    if isinstance(record, Verdict):
        return "no worse" if record.no_worse else "win"
    if isinstance(record, SealRecord) and record.only_adds:
        return "more cases"
    return record.kind.partition("-")[0]


def score_change(verdict: Verdict) -> str:
    return f"{verdict.champion_score:.2f} -> {verdict.challenger_score:.2f} ({verdict.delta:+.2f})"


def facts(record: Record, language: Language = "en") -> list[tuple[str, str]]:
    """Labelled lines that say what the headline and the scores do not."""
    if isinstance(record, Verdict):
        lines = _verdict_facts(record, language)
    elif isinstance(record, SealRecord):
        lines = _seal_facts(record)
    elif isinstance(record, Recheck):
        lines = _recheck_facts(record)
    else:
        lines = {}
    return [(label, one_line(text)) for label, text in lines.items() if text]


def case_tally(verdict: Verdict) -> Tally:
    failed = len(verdict.failed)
    parts = {"graded": verdict.graded_n, "failed": failed}
    return Tally(verdict.holdout_n, parts, remainder_label="not run")


def _verdict_facts(verdict: Verdict, language: Language) -> dict[str, str]:
    gain = noise = ""
    if verdict.delta is not None:
        spread = "" if verdict.uncertainty is None else f" ± {verdict.uncertainty:.2f} (95%)"
        gain = f"{verdict.delta:+.2f}{spread} over {_opponent(verdict)}"
        gain += f", margin {verdict.margin:g}" + (" to lose" if verdict.no_worse else "")
    if verdict.evidence == "margin":
        noise = "not tested: the seal says `evidence: margin`"
    elif verdict.p_value is not None:
        p = f"= {verdict.p_value:.2g}" if verdict.p_value >= _LEAST_P else f"< {_LEAST_P:g}"
        noise = f"p {p}, needs {verdict.p_needed:.2g} on try {verdict.attempt}"
    return {
        "Rule": "" if verdict.decision == "promoted" else verdict.rule,
        "Gain": gain,
        "Noise": noise,
        "Seal": _OPEN if verdict.open_seal else "",
        "Lacked": some(verdict.lacked),
        "Worse": some(verdict.worse) or ("" if verdict.delta is None else "none"),
        "Met": _requirements_met(verdict),
        "Rivals": _rivals(verdict.rivals) if verdict.rivals else "",
        **_own_failures(verdict),
        "Denied": "; ".join(
            f"a write by the {side} in {some(cases)}"
            for side, cases in verdict.denied_writes.items()
        ),
        "Failed": some([f"{case} ({failure})" for case, failure in verdict.failed.items()]),
        "Applies": verdict.suggestion or "",
        "Runner": describe_backend(verdict.runner),
        "Judge": describe_backend(verdict.judge) if verdict.judge else "",
        **_footprints(verdict.champion_footprint, verdict.challenger_footprint),
        "Calls": describe_usage(verdict.usage),
        "Old runs": describe_old_runs(verdict.old_runs, verdict.created_at),
        "Replays": (verdict.replay_of or "")[: len(verdict.short_id)],
        **cases_fact(case_tally(verdict), verdict.runs_per_case, language),
    }


def cases_fact(tally: Tally, runs: int | None, language: Language) -> dict[str, str]:
    """The line that accounts for a bake-off's cases, under its label."""
    with speaking(language):
        line = tally.line()
        if runs == 1:
            line = tr("{tally}; 1 run each", tally=line)
        elif runs:
            line = tr("{tally}; {number} runs each", tally=line, number=runs)
        return {tr("Cases"): line}


def _opponent(verdict: Verdict) -> str:
    version = verdict.ran_against.version
    return f"v{version}" if version == verdict.champion_version else f"the yardstick, v{version}"


def _requirements_met(verdict: Verdict) -> str:
    answered = [case.met for case in verdict.cases if case.met]
    old = "".join(run for met in answered for run in met["champion"])
    new = "".join(run for met in answered for run in met["challenger"])
    if not new:
        return ""
    return f"{old.count('1') / len(old):.0%} -> {new.count('1') / len(new):.0%} of the requirements"


def _rivals(rivals: Rivals) -> str:
    chosen = [
        f"{name} in {old} -> {count(new, 'run')}" for name, (old, new) in rivals.chosen.items()
    ]
    return f"{rivals.count} offered; chosen instead: {some(chosen) or 'none'}"


def _own_failures(verdict: Verdict) -> dict[str, str]:
    zeros: list[str] = []
    retried: list[str] = []
    for case in verdict.cases:
        for each in case.own_failures or ():
            (zeros if each.scored_zero else retried).append(
                f"{case.id} ({each.side}, {each.failure})"
            )
    return {
        "Scored 0": some(list(dict.fromkeys(zeros))),
        "Retried": some(list(dict.fromkeys(retried))),
    }


def describe_trend(recheck: Recheck) -> str:
    """What a recheck found, in sentences."""
    if not (baseline := recheck.baseline):
        words = "There is no earlier score to compare it with."
    elif recheck.trend is Trend.FELL:
        words = f"It is {-baseline.delta:.2f} below its baseline, beyond noise."
    elif recheck.trend is Trend.UNCLEAR and recheck.p_value is None:
        words = "Its baseline has too few runs to tell whether it fell."
    elif recheck.trend is Trend.UNCLEAR:
        words = f"It is {-baseline.delta:.2f} below its baseline, which could be noise."
    elif recheck.trend is Trend.ROSE:
        words = f"It is {baseline.delta:.2f} above its baseline, beyond noise."
    else:
        words = "It has not fallen from its baseline."
    if recheck.trend in (Trend.FIRST, Trend.UNCLEAR) and recheck.is_baseline:
        words += " Later rechecks are held to this one."
    then, now = baseline and baseline.judge, recheck.judge
    if then and now and then.model_key != now.model_key:
        words += " The baseline had another judge."
    if recheck.is_needed is False:
        words += " It has no clear lift over no skill, and may no longer be needed."
    return words


def _recheck_facts(recheck: Recheck) -> dict[str, str]:
    lift = "not measured"
    if recheck.lift is not None:
        lift = f"{recheck.lift:+.2f} over no skill, which scored {recheck.no_skill_score:.2f}"
    noise = ""
    if recheck.p_value is not None:
        noise = f"p = {recheck.p_value:.2g}, needs {recheck.p_needed:.2g}"
    cases, runs = recheck.cases, count(len(recheck.cases[0].champion), "run")
    changes = sorted((fmean(c.champion) - c.baseline, c.id) for c in cases if c.baseline)
    worse = [case for change, case in changes if round(change, 6) < 0]
    return {
        "Lift": lift,
        "Change": _describe_since(recheck.last, recheck),
        "Baseline": _describe_since(recheck.baseline, recheck),
        "Noise": noise,
        "Worse": some(worse) if recheck.trend in (Trend.FELL, Trend.UNCLEAR) else "",
        "Scored 0": some([case.id for case in cases if case.own_failures]),
        "Runner": describe_backend(recheck.runner),
        "Judge": describe_backend(recheck.judge) if recheck.judge else "",
        "Calls": describe_usage(recheck.usage),
        "Cases": f"{len(cases)}; {runs} each"
        + ("; the new baseline" if recheck.is_baseline else ""),
    }


def _describe_since(since: Since | None, recheck: Recheck) -> str:
    if not since:
        return ""
    words = f"{since.delta:+.2f} from {since.score:.2f}"
    if since.cases_n < len(recheck.cases):
        words += f" on {count(since.cases_n, 'case')} that both have"
    origin = f"v{since.version} on {model_of(since.runner)}, {since.created_at[:10]}"
    return f"{words} ({origin}, record {since.record[:SHORT_ID_LENGTH]})"


def model_of(used: BackendUsed) -> str:
    """The model that answered, or else what was asked for."""
    return one_line((used.skill_models or used.models or [used.backend])[0])


def _seal_facts(record: SealRecord) -> dict[str, str]:
    rules = f"margin {record.margin:g}"
    if record.min_pass is not None:
        rules += f", min_pass {record.min_pass:g}"
    if record.evidence == "margin":
        rules += ", no noise test"
    if record.no_worse:
        rules += ", --no-worse allowed"
        if record.no_worse_test != "light":
            rules += " by the betting test"
    models = {"runner": record.runner_model, "judge": record.judge_model}
    return {
        "Holdout": record.holdout_hash,
        "Seal": _OPEN if record.open else "",
        "Rules": rules,
        "Tools": ", ".join(record.tools),
        "Network": "allowed in the sandbox" if record.network else "",
        "Models": ", ".join(f"{role} {model}" for role, model in models.items() if model),
        "Added": some(record.added),
        "Changed": some(record.changed),
        "Dropped": some(record.dropped),
        "Lost": some([lost[: len(record.short_id)] for lost in record.lost], 3),
    }


def _footprints(old: Footprint | None, new: Footprint | None) -> dict[str, str]:
    if not (old and new):
        return {}
    before, after = ((side.input_tokens or 0) + (side.output_tokens or 0) for side in (old, new))
    tokens = f"{_change(before, after)} a run" if before else "none reported"
    return {"Size": f"{_change(old.size, new.size)} bytes", "Tokens": tokens}


def _change(before: float, after: float) -> str:
    share = f" ({after / before - 1:+.0%})" if before else ""
    return f"{before:,.0f} -> {after:,.0f}{share}"


def describe_backend(used: BackendUsed) -> str:
    if used.models in ([], [used.backend]):
        return used.backend
    return f"{used.backend}, answered by {' and '.join(used.models)}"


def describe_old_runs(old: OldRuns | None, at: str = "") -> str:
    """How many there were, and how old at that time, or else now."""
    if not old:
        return ""
    if not old.oldest:
        return f"{old.count} from the cache, some of unknown age"
    age = (datetime.fromisoformat(at) if at else datetime.now(UTC)) - datetime.fromisoformat(
        old.oldest
    )
    units = {"day": timedelta(days=1), "hour": timedelta(hours=1), "minute": timedelta(minutes=1)}
    spans = (count(age // unit, name) for name, unit in units.items() if age >= unit)
    return f"{old.count} from the cache, the oldest {next(spans, 'under a minute')} old"


def describe_usage(usage: CallTotals) -> str:
    parts = [f"{usage.calls} made" + (f" ({usage.failed} failed)" if usage.failed else "")]
    parts.append(f"{usage.cached} from the cache")
    if tokens := usage.input_tokens + usage.output_tokens:
        parts.append(f"{tokens:,} tokens")
    if usage.calls:
        parts.append("cost not reported" if usage.cost_usd is None else f"${usage.cost_usd:.4f}")
    return ", ".join(parts)


def _details(record: Record) -> str:
    lines = [f"{label + ': ':9}{text}" for label, text in facts(record)]
    if isinstance(record, Verdict):
        lines[:0] = [
            f"  {one_line(name)}: {scores.champion:.2f} -> {scores.challenger:.2f}"
            for name, scores in record.per_dimension.items()
        ]
    return "\n".join(lines)


def _trailers(record: Record) -> str:
    """The skill and the record come last, which is where the ledger's index looks for them."""
    lines = [f"{SKILL_TRAILER}: {record.skill}", f"{RECORD_TRAILER}: {record.id}"]
    if record.suggestion:
        lines.insert(0, f"{SUGGESTION_TRAILER}: {one_line(record.suggestion)}")
    if isinstance(record, Erasure):
        lines[:0] = [f"{ERASURE_TRAILER}: {erased}" for erased in record.erases]
    return "\n".join(lines)


def _wrapped(text: str) -> str:
    """A line that would pass for a trailer in `git log --grep` is quoted."""
    lines = textwrap.fill(one_line(text), 72, break_long_words=False, break_on_hyphens=False)
    return re.sub(r"(?im)^(?=Ork-\w+:)", "> ", lines)


def _joined(paragraphs: list[str]) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
