"""Version numbers, and the refs that keep versions."""

from gitork.errors import NotFetched, OrkError
from gitork.ledger.index import Listing, listing_of
from gitork.ledger.read import Ledger
from gitork.ledger.records import SHORT_ID_LENGTH, Record, Verdict
from gitork.ref_names import KEPT_VERSIONS, TAGS
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import list_refs, resolve
from gitork.skills.content import declared_versions, folder_in, in_place
from gitork.skills.layout import Skill
from gitork.skills.version_numbers import Bump as Bump
from gitork.skills.version_numbers import Number, highest_number, number_after


def tag_name(record: Record, *, yielded: bool = False) -> str:
    """The name of a version's tag.

    When two clones mint one number, the one that yields adds its record to the tag.
    """
    suffix = f"+{record.version_id[:SHORT_ID_LENGTH]}" if yielded else ""
    return f"skill/{record.skill}/v{record.version}{suffix}"


def kept_ref(record: Record) -> str:
    return f"{KEPT_VERSIONS}/{record.version_id}"


def version_content(repo: Repo, record: Record) -> Tree:
    if not (record.content and resolve(repo, record.content)):
        raise NotFetched(f"{record.skill} v{record.version}")
    return repo.objects.tree(record.content)


def claim_of(ledger: Ledger, commit_or_tag: str) -> Listing | None:
    """The version commit that this leads to, and its record; None for any other commit.

    A claim to a record that the ledger lacks cannot be checked, and is let stand.
    """
    commit = ledger.repo.objects.commit(commit_or_tag)
    claim = listing_of(commit.id, commit.message) if commit else None
    if claim and claim.id in ledger:
        record, tree = ledger[claim.id], ledger.repo.objects.tree(claim.commit)
        return claim if record.mints and _holds_only(tree, record) else None
    return claim


def _holds_only(tree: Tree, record: Record) -> bool:
    skill = Skill(record.skill, record.path)
    if not skill.single_file:
        return tree.holds_only(record.path, record.content)
    content = folder_in(tree, skill)
    return content.id == record.content and in_place(content, skill).id == tree.id


class Versions:
    """One skill's versions, from every branch."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self._ledger = ledger
        self._name = name
        self._tags = list_refs(ledger.repo, f"{TAGS}/{name}/")
        self.minted = [record for record in ledger.records(name) if record.mints]

    def label(self, record: Record) -> str:
        yielded = f"refs/tags/{tag_name(record, yielded=True)}" in self._tags
        return tag_name(record, yielded=yielded).rpartition("/v")[2]

    def commit(self, record: Record) -> str:
        kept = resolve(self._ledger.repo, kept_ref(record))
        for object_id in filter(None, [kept, *self._tags.values()]):
            claim = claim_of(self._ledger, object_id)
            if claim and claim.id == record.version_id:
                return claim.commit
        raise NotFetched(f"{record.skill} v{record.version}")

    def find(self, wanted: str) -> Record | None:
        """The record of a version, by label or by tag: 1.2.0, v1.2.0 or skill/name/v1.2.0."""
        label = wanted.removeprefix("refs/tags/").removeprefix(f"skill/{self._name}/")
        matches = [each for each in self.minted if self.label(each) == label.removeprefix("v")]
        if len(matches) > 1:
            raise OrkError(f"two versions of {self._name} are {wanted}", "run `git ork sync`")
        return next(iter(matches), None)

    def holding(self, content: Tree) -> Record | None:
        return next((record for record in self.minted if record.content == content.id), None)

    def next_number(self, content: Tree, bump: Bump) -> str:
        """A number above all taken ones: the one in the frontmatter, if it is that high."""
        typed, taken = highest_number(declared_versions(content)), self._highest_taken()
        return str(number_after(taken, typed, bump) if taken else typed or Number(1, 0, 0))

    def to_reuse(self, earlier: list[Verdict], content: Tree) -> Verdict | None:
        """Which of the wins that made a version of this content to apply again.

        None, if its author has since typed a new number.
        """
        typed, taken = highest_number(declared_versions(content)), self._highest_taken()
        if typed and taken and typed > taken:
            return None
        named = [record for record in earlier if record.version == str(typed)]
        return next(iter(named or earlier), None)

    def _highest_taken(self) -> Number | None:
        taken = [tag.rpartition("/")[2] for tag in self._tags]
        taken += [record.version or "" for record in self.minted]
        return highest_number(taken)
