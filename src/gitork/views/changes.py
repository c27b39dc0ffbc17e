"""What a command did to the repository, and what to do next."""

from collections.abc import Mapping

from gitork.gate.applying import Outcome
from gitork.gate.contest import Plan
from gitork.ledger import messages
from gitork.ledger.records import Decision
from gitork.skills.batch import Batch
from gitork.skills.publish import Published
from gitork.text import count, shell_word
from gitork.views.accounting import accounting_line
from gitork.views.records import show_record
from gitork.views.terminal import command, say, table


def show_change(published: Published) -> None:
    for record in published.records:
        say(messages.subject(record), "bold")
        if facts := messages.facts(record):
            table(["", ""], facts)
    _show_effects(published)


def show_batch(batch: Batch) -> None:
    for record in batch.published.records:
        say(messages.subject(record))
    for skill, error in batch.next_steps.items():
        say(f"{skill.shown_path}: {error.message}", "red" if skill in batch.failed else "")
        if error.fix:
            command(error.fix, "  fix: ")
    _show_effects(batch.published)
    say(accounting_line(batch.tally))


def show_outcome(outcome: Outcome) -> None:
    verdict, name = outcome.verdict, shell_word(outcome.verdict.skill)
    show_record(verdict)
    say()
    if outcome.replayed:
        say("This bake-off was held before. That is its verdict, and no call was made now.")
        if verdict.runner.models != [verdict.runner.backend] and not outcome.is_catching_up:
            say("If another model now answers to that name, give its full name in --runner.")
    if outcome.not_applied:
        say(f"The win is recorded, but nothing was committed: {outcome.not_applied}.", "yellow")
        when = "once that is mended" if outcome.refusal else "where it belongs"
        say(f"Promote it again {when}. Against the same champion that needs no calls.")
    elif verdict.decision is Decision.PROMOTED and outcome.record_only:
        say("No file was changed. `git ork sync` shares the verdict.")
        command("git ork promote --all --no-worse", "Once the edit is merged, make its version: ")
    elif verdict.decision is Decision.PROMOTED:
        _show_effects(outcome.published)
    elif verdict.decision is Decision.REJECTED:
        say(f"v{verdict.champion_version} stays the champion. Your files are as you left them.")
        if verdict.old_runs and verdict.suggestion:
            again = f"git ork promote {name} --from {verdict.short_id} --fresh"
            command(again, "If the model has changed since those old runs: ")
        elif verdict.old_runs:
            say("If the model has changed since those old runs, add --fresh to the same command.")
        if outcome.may_be_no_worse:
            source = verdict.short_id if verdict.suggestion else outcome.source
            named = f" --from {shell_word(source)}" if source else ""
            named += " --record-only" if outcome.record_only else ""
            command(f"git ork promote {name}{named} --no-worse", "If it need not be better: ")
        if not outcome.record_only:
            command(f"git ork improve {name}", "To have an edit found on the practice cases: ")
    elif verdict.cases:
        say("No file was changed. The same command adds more runs to these, in the same try.")
    elif outcome.champion_is_broken:
        say("No file was changed. Something that the champion needs may be missing here.")
        command(f"git ork release {name} -m REASON", "If it is simply broken, replace it: ")
    elif outcome.needs_mending:
        say("No file was changed. Mend what stopped it, or it will stop in the same way again.")
    else:
        say("No file was changed. Run the same command to continue; finished calls are kept.")


def describe_plan(plan: Plan) -> str:
    if plan.recorded:
        return f"{plan.skill}: this bake-off was held before, and needs no calls: {plan.recorded}."
    if plan.leak:
        return f"{plan.skill}: this needs no calls, and will be rejected: {plan.leak}"
    costs = {}
    if plan.cost_per_call is not None:
        amounts = plan.steps | {"all calls": plan.calls.most}
        costs = {what: calls * plan.cost_per_call for what, calls in amounts.items()}
    against = f"v{plan.against_version}"
    if plan.against_version != plan.champion_version:
        against = f"the yardstick, {against},"
    return (
        f"{plan.skill}: try {plan.attempt} against {against} on "
        f"{count(plan.holdout_n, 'case')}, with {describe_backends(plan.runner, plan.judge)}.\n"
        f"{describe_calls(plan.calls.fewest, plan.calls.most, plan.steps, costs)}"
    )


def describe_calls(
    fewest: int | None, most: int, steps: Mapping[str, int], costs: Mapping[str, float]
) -> str:
    """`steps` and `costs` are by the name of an amount of calls."""
    needs = count(most, "call")
    if fewest != most:
        needs = f"up to {needs}" if fewest is None else f"{fewest} to {needs}"
    if steps:
        needs += "; " + ", and ".join(f"{what} is {calls}" for what, calls in steps.items())
    if not costs:
        return f"It needs {needs}."
    amounts = ", ".join(f"{what} {dollars(cost)}" for what, cost in costs.items())
    return f"It needs {needs}.\nEstimated cost: {amounts}."


def dollars(amount: float) -> str:
    return "under $0.01" if 0 < amount < 0.01 else f"${amount:,.2f}"


def describe_cost(calls: int, cost_per_call: float | None) -> str:
    return "" if cost_per_call is None else f"\nEstimated cost: {dollars(calls * cost_per_call)}."


def describe_backends(runner: str, judge: str | None) -> str:
    return f"runner {runner}" + (f", judge {judge}" if judge else "")


def _show_effects(published: Published) -> None:
    effects = []
    if published.commit:
        effects.append(f"committed {published.commit[:7]}")
    if published.staged:
        effects.append("staged, for you to commit")
    if tags := published.tags:
        effects.append(f"tagged {tags[0] if len(tags) == 1 else count(len(tags), 'version')}")
    if effects:
        sentence = "; ".join(effects)
        say(sentence[0].upper() + sentence[1:])
