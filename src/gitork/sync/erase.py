"""Erasing the content of versions for good: here at once, and elsewhere through the ledger."""

import shutil
from dataclasses import dataclass

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Erasure, Record
from gitork.ref_names import BACKUPS, DRAFTS, MENDED, OUTBOX
from gitork.repo.git import Repo
from gitork.repo.refs import ABSENT, Move, list_refs, move_refs
from gitork.skills.commit_search import skill_of
from gitork.skills.content import differs
from gitork.skills.discovery import Catalog
from gitork.skills.history import find_record, known_skill
from gitork.skills.journal import sole_writer
from gitork.skills.layout import Skill
from gitork.skills.names import owner_of_name
from gitork.skills.publish import Change, Published, publish
from gitork.skills.state import Branch, SkillState
from gitork.sync.joining import Synced, join
from gitork.text import shell_word
from gitork.usage.checkout import checkout_of
from gitork.usage.store import open_store

_NEXT_STEPS = (
    "Next, `git ork sync` erases it on the remote. Commits that hold the same text are left as "
    "they are: rewrite them with `git filter-repo`."
)


@dataclass(frozen=True)
class PlannedErasure:
    """What an erasure would remove, for the user to agree to."""

    repo: Repo
    skills: list[Skill]  # the one that was named comes first
    versions: list[Record]  # those that were named, and any other with the same content
    copies: list[str]  # the refs of their skills' drafts and backups, which may hold the same

    @property
    def summary(self) -> str:
        versions = ", ".join(f"{record.skill} v{record.version}" for record in self.versions)
        copies = f", drafts and backups ({len(self.copies)})" if self.copies else ""
        return f"{versions}{copies} and the call cache"

    def numbers_of(self, skill: Skill) -> dict[str, str]:
        return {each.id: each.version or "" for each in self.versions if each.skill == skill.name}


def plan_erasure(repo: Repo, name: str, numbers: list[str]) -> PlannedErasure:
    """Works out what would go, and changes nothing."""
    branch = Branch.read(repo)
    ledger = branch.ledger
    contents = {find_record(ledger, name, number).content for number in numbers}
    # It is a content that is erased, so a copy that another skill has goes with it.
    versions = [each for each in ledger.in_effect() if each.mints and each.content in contents]
    named, catalog = known_skill(ledger, name), Catalog(repo)
    others = {v.skill: _holder(branch, catalog, v) for v in versions if v.skill != named.name}
    skills = {named.name: named} | others
    for version in versions:
        _require_not_current(SkillState(branch, skills[version.skill]), version)
    copies = {ref for skill in skills.values() for ref in _copies(ledger, skill)}
    return PlannedErasure(repo, list(skills.values()), versions[::-1], sorted(copies))


def _holder(branch: Branch, catalog: Catalog, version: Record) -> Skill:
    """The skill that has this version, where it lies now. It may have moved, or be gone."""
    recorded = skill_of(version)
    owner = owner_of_name(SkillState(branch, recorded), catalog)
    return owner or next(iter(catalog.named(version.skill)), recorded)


def _require_not_current(state: SkillState, version: Record) -> None:
    is_pinned = state.pin and state.pin.content == version.content
    if is_pinned or not differs(state.committed, version.content):
        name = state.skill.name
        raise OrkError(
            f"that content is what {name} has now, as v{version.version}, so it cannot be erased",
            f"take out what must go, and run `git ork release {shell_word(name)} -m REASON`",
        )


def erase(planned: PlannedErasure, reason: str) -> Published:
    """Records the erasure and clears this clone. After a kill it can be run again."""
    repo = planned.repo

    def recorded(ledger: Ledger, skill: Skill) -> Record | None:
        wanted = planned.numbers_of(skill).keys()
        return next((each for each in ledger.erasures if wanted <= each.erases.keys()), None)

    def change(skill: Skill) -> Change:
        erases = planned.numbers_of(skill)
        return Change(
            Erasure(skill=skill.name, path=skill.path, reason=reason, erases=erases), skill
        )

    def plan(branch: Branch) -> list[Change]:
        return [change(skill) for skill in planned.skills if not recorded(branch.ledger, skill)]

    published = publish(repo, plan)
    join(repo, None, Synced(None), published=[])  # empties the versions' commits
    with sole_writer(repo):
        leftovers = list_refs(repo, *planned.copies, MENDED, OUTBOX)
        move_refs(repo, [Move(ref, ABSENT, old) for ref, old in leftovers.items()], "erase")
    # The outputs of a skill's calls may quote it, and so do the drafts that `evolve` keeps.
    if (cache := repo.state_dir / "cache").exists():
        shutil.rmtree(cache)
    with open_store(checkout_of(repo), create=False) as store:
        for skill in planned.skills:
            store.run("DELETE FROM memos WHERE instr(key, ?) = 1", f"draft {skill.name} ")
    ledger = Ledger(repo)
    erasures = [record for skill in planned.skills if (record := recorded(ledger, skill))]
    return Published(erasures, remarks=[*published.remarks, _NEXT_STEPS])


def _copies(ledger: Ledger, skill: Skill) -> list[str]:
    records = list(ledger.records(skill.name))
    places = {place for each in (skill, *map(skill_of, records)) for place in each.places}
    drafts = {f"{DRAFTS}/{record.id}" for record in records}
    return [
        ref
        for ref, commit in list_refs(ledger.repo, DRAFTS, BACKUPS).items()
        if ref in drafts
        or (ref.startswith(BACKUPS) and any(map(ledger.repo.objects.tree(commit).entry, places)))
    ]
