"""What a command over many skills will spend, and what kept some of them from being tried."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from gitork.bakeoff.panel import routes_of
from gitork.errors import NotTried, OrkError
from gitork.gate.all_skills import Expense
from gitork.gate.compare import Compared
from gitork.ledger.records import Record
from gitork.skills.layout import Skill
from gitork.text import count, some
from gitork.views.changes import describe_calls
from gitork.views.routes import route_lines
from gitork.views.sheet import Sheet, sheet_of


def describe_total(expenses: Sequence[Expense]) -> str:
    if not (due := [each for each in expenses if each.most]):
        return "No call is needed."
    roles = [role for each in due for role in each.roles]
    backends = ", ".join(dict.fromkeys(f"{role.title} {role.backend.label}" for role in roles))
    steps, costs = Counter[str](), defaultdict[str, float](float)
    for each in due:
        steps.update(each.steps)
        if each.cost_per_call is not None:
            for what, calls in (each.steps | {"all calls": each.most}).items():
                costs[what] += calls * each.cost_per_call
    known = [each.fewest for each in due if each.fewest is not None]
    fewest, most = sum(known) if len(known) == len(due) else None, sum(each.most for each in due)
    lines = [
        f"In all: {count(len(due), 'skill')} to run, with {backends}.",
        describe_calls(fewest, most, steps, costs),
    ]
    if costs and (unpriced := sum(each.cost_per_call is None for each in due)):
        lines.append(f"That leaves out {count(unpriced, 'skill')} whose calls have no price.")
    routes = (line for each in due for line in route_lines(routes_of(each.roles)))
    return "\n".join([*lines, *dict.fromkeys(routes)])


def describe_errors(errors: Mapping[Skill, OrkError]) -> list[str]:
    """Skills that met the same error share one message."""
    names: dict[tuple[str, str, str | None], list[str]] = {}
    for skill, error in sorted(errors.items(), key=lambda each: each[0]):
        label = "not tried" if isinstance(error, NotTried) else "error"
        names.setdefault((label, error.message, error.fix), []).append(skill.name)
    return [
        f"{label}: {some(skills)}: {message}" + (f"\nfix: {fix}" if fix else "")
        for (label, message, fix), skills in names.items()
    ]


@dataclass(frozen=True)
class Sheets:
    """Each result as a sheet, made one at a time whenever they are read.

    A skill without a result gets one too, or a report would pass for one where all went well.
    """

    results: Iterable[Record | Compared | Sheet]
    errors: Mapping[Skill, OrkError]
    is_ruling: bool = False

    def __iter__(self) -> Iterator[Sheet]:
        yield from map(sheet_of, self.results)
        for skill in sorted(self.errors):
            title, reason = f"{skill.name}: no result", self.errors[skill].message
            yield Sheet(skill.name, title, reason, "open", [], self.is_ruling)
