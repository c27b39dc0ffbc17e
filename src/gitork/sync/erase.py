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
from gitork.skills.history import find_record, known_skill
from gitork.skills.journal import sole_writer
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, Published, publish
from gitork.skills.state import Branch, SkillState
from gitork.sync.joining import Synced, join
from gitork.text import shell_word, some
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
    skill: Skill
    versions: list[Record]  # those that were named, and any other with the same content
    copies: list[str]  # the refs of the skill's drafts and backups, which may hold the same

    @property
    def summary(self) -> str:
        numbers = some([f"v{record.version}" for record in self.versions])
        copies = f", its drafts and backups ({len(self.copies)})" if self.copies else ""
        return f"{self.skill.name} {numbers}{copies} and the call cache"


def plan_erasure(repo: Repo, name: str, numbers: list[str]) -> PlannedErasure:
    """Works out what would go, and changes nothing."""
    branch = Branch.read(repo)
    state = SkillState(branch, known_skill(branch.ledger, name))
    named = [find_record(branch.ledger, name, number) for number in numbers]
    for version in named:
        is_pinned = state.pin and state.pin.content == version.content
        if is_pinned or not differs(state.committed, version.content):
            raise OrkError(
                f"v{version.version} is what {state.skill.name} has now, so it cannot be erased",
                f"take out what must go, and run `git ork release {shell_word(name)} -m REASON`",
            )
    contents = {version.content for version in named}
    versions = [record for record in state.versions.minted if record.content in contents]
    return PlannedErasure(repo, state.skill, versions[::-1], _copies(branch.ledger, state.skill))


def erase(planned: PlannedErasure, reason: str) -> Published:
    """Records the erasure and clears this clone. After a kill it can be run again."""
    repo, skill = planned.repo, planned.skill
    erases = {record.id: record.version or "" for record in planned.versions}

    def recorded(ledger: Ledger) -> list[Record]:
        return [each for each in ledger.erasures if erases.keys() <= each.erases.keys()]

    def plan(branch: Branch) -> list[Change]:
        erasure = Erasure(skill=skill.name, path=skill.path, reason=reason, erases=erases)
        return [] if recorded(branch.ledger) else [Change(erasure, skill)]

    published = publish(repo, plan)
    join(repo, None, Synced(None), published=[])  # empties the versions' commits
    with sole_writer(repo):
        leftovers = list_refs(repo, *planned.copies, MENDED, OUTBOX)
        move_refs(repo, [Move(ref, ABSENT, old) for ref, old in leftovers.items()], "erase")
    # The outputs of a skill's calls may quote it, and so do the drafts that `evolve` keeps.
    if (cache := repo.state_dir / "cache").exists():
        shutil.rmtree(cache)
    with open_store(checkout_of(repo), create=False) as store:
        store.run("DELETE FROM memos WHERE instr(key, ?) = 1", f"draft {skill.name} ")
    return Published(recorded(Ledger(repo))[:1], remarks=[*published.remarks, _NEXT_STEPS])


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
