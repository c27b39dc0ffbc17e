"""How a skill's versions are doing, and when that calls for an alert."""

from math import comb
from typing import NamedTuple

from gitork.skills.layout import Skill
from gitork.translation import chosen_language, speaking, tr
from gitork.usage.contents import content_on_disk
from gitork.usage.shares import Share
from gitork.usage.store import Store
from gitork.usage.versions import label_contents

SUCCESS_DROP = 0.2
EDITS_GROWTH = 1.5
FAILURES_IN_A_ROW = 5

_FEWEST_USES = 5  # on each side of a comparison
_ENOUGH_USES = 10  # with fewer on the new version, only a stark difference counts
_LEAST_EDITS_GAINED = 0.5
_CHANCE = 0.05

_TOTALS = "sum(uses), sum(successes), sum(failures), sum(reviewed), sum(edits)"


class Figures(NamedTuple):
    """Totals over some uses of a skill."""

    uses: int = 0
    successes: int = 0
    failures: int = 0
    reviewed: int = 0  # uses whose output was looked at again
    edits: float = 0

    @classmethod
    def from_averages(cls, uses: int, success: float | None, edits: float | None) -> "Figures":
        successes = round(uses * (success or 0))
        failures = 0 if success is None else uses - successes
        return cls(uses, successes, failures, 0 if edits is None else uses, uses * (edits or 0))

    def plus(self, other: "Figures") -> "Figures":
        return Figures._make(ours + theirs for ours, theirs in zip(self, other, strict=True))

    @property
    def known(self) -> int:
        return self.successes + self.failures

    @property
    def unknown(self) -> int:
        return self.uses - self.known

    @property
    def success_rate(self) -> float | None:
        return self.successes / self.known if self.known else None

    @property
    def average_edits(self) -> float | None:
        return self.edits / self.reviewed if self.reviewed else None

    def as_json(self) -> dict[str, object]:
        names = ("uses", "successes", "failures", "unknown", "success_rate", "average_edits")
        return {name: getattr(self, name) for name in names}


class Alert(NamedTuple):
    """A sign that a skill has got worse, and the command to run about it."""

    skill: str
    version: str | None
    kind: str
    message: str
    command: str


def figures_of(store: Store, share: Share) -> Figures:
    """A skill's figures over all its versions, with the totals that were imported for it."""
    columns = ", ".join(Figures._fields)
    (totals,) = store.rows(
        f"""SELECT {_TOTALS} FROM (SELECT {columns} FROM contents WHERE id IN ({share.content_ids})
        UNION ALL SELECT {columns} FROM imported WHERE skill = ? AND ?)""",
        share.skill.name,
        share.owns_name,
    )
    return Figures(*(total or 0 for total in totals))


def figures_by_version(store: Store, skill: str) -> dict[str | None, Figures]:
    """A skill's figures for each version. Uses of content that never became one are under None."""
    query = f"SELECT version, {_TOTALS} FROM contents WHERE skill = ? GROUP BY version"
    return {row[0]: Figures(*row[1:]) for row in store.rows(query, skill)}


def alerts_for(store: Store, shares: list[Share]) -> dict[Skill, list[Alert]]:
    label_contents(store, {share.skill.name for share in shares})
    return {share.skill: _alerts(store, share) for share in shares}


def _alerts(store: Store, share: Share) -> list[Alert]:
    skill, name = share.skill, share.skill.name
    query = "SELECT label, previous FROM versions WHERE skill = ?"
    lineage = dict(store.rows(query, name)) if share.owns_name else {}
    figures = figures_by_version(store, name)
    declines = {
        version: _declines(figures[version], figures[previous])
        for version, previous in lineage.items()
        if previous and version in figures and previous in figures
    }
    latest = store.rows(
        f"""SELECT outcome, content, version FROM uses CROSS JOIN contents ON contents.id = content
        WHERE uses.skill = ? AND outcome IS NOT NULL AND content IN ({share.content_ids})
        ORDER BY uses.id DESC LIMIT ?""",
        name,
        FAILURES_IN_A_ROW,
    )
    failing = [outcome for outcome, _, _ in latest] == [0] * FAILURES_IN_A_ROW
    if not (failing or any(declines.values())):
        return []
    # Only what is on disk matters: after a rollback, the trouble is over.
    content = content_on_disk(store, skill)
    label_contents(store, [name])
    version = store.value("SELECT version FROM contents WHERE id = ?", content)
    troubles = {}
    if version in declines and (previous := lineage[version]):
        for kind in declines[version]:
            troubles[kind] = _in_words(kind, figures[version], figures[previous], previous)
    if failing and all((label or used) == (version or content) for _, used, label in latest):
        with speaking(chosen_language()):
            troubles["failures"] = tr(
                "the last {number} uses with a known outcome all failed", number=FAILURES_IN_A_ROW
            )
    return [_alert(share, version, lineage.get(version), *trouble) for trouble in troubles.items()]


def _alert(share: Share, version: str | None, previous: str | None, kind: str, what: str) -> Alert:
    from gitork.text import shell_word  # alerts are rare, and its patterns are slow to compile

    name = shell_word(share.called)
    command = f"git ork rollback {name} {previous}" if previous else f"git ork analyze {name}"
    subject = f"{share.called} v{version}" if version else share.called
    return Alert(share.skill.name, version, kind, f"{subject}: {what}", command)


def _declines(new: Figures, old: Figures) -> list[str]:
    """The kinds of alert that a version calls for, against the one before it."""
    found = {"success": _success_fell(new, old), "edits": _edits_grew(new, old)}
    return [kind for kind, is_so in found.items() if is_so]


def _in_words(kind: str, new: Figures, old: Figures, previous: str) -> str:
    with speaking(chosen_language()):
        if kind == "success":
            return tr(
                "success is {now:.0%} in {uses} uses, down from {then:.0%} in "
                "{earlier_uses} with v{previous}",
                now=new.success_rate,
                uses=new.known,
                then=old.success_rate,
                earlier_uses=old.known,
                previous=previous,
            )
        return tr(
            "{now:.1f} edits a use in {uses} uses, up from {then:.1f} in "
            "{earlier_uses} with v{previous}",
            now=new.average_edits,
            uses=new.reviewed,
            then=old.average_edits,
            earlier_uses=old.reviewed,
            previous=previous,
        )


def _success_fell(new: Figures, old: Figures) -> bool:
    if min(new.known, old.known) < _FEWEST_USES:
        return False
    if round(old.successes / old.known - new.successes / new.known, 9) <= SUCCESS_DROP:
        return False
    return new.known >= _ENOUGH_USES or _chance_of_failing_so_often(new, old) < _CHANCE


def _chance_of_failing_so_often(new: Figures, old: Figures) -> float:
    """Fisher's exact test, one-sided."""
    failures, successes = new.failures + old.failures, new.successes + old.successes
    as_bad = sum(
        comb(failures, failed) * comb(successes, new.known - failed)
        for failed in range(new.failures, new.known + 1)
    )
    return as_bad / comb(failures + successes, new.known)


def _edits_grew(new: Figures, old: Figures) -> bool:
    if min(new.reviewed, old.reviewed) < _FEWEST_USES:
        return False
    now, then = new.edits / new.reviewed, old.edits / old.reviewed
    starkness = 1 if new.reviewed >= _ENOUGH_USES else 2
    needed = max(then * (EDITS_GROWTH - 1), _LEAST_EDITS_GAINED) * starkness
    return round(now - then - needed, 9) >= 0
