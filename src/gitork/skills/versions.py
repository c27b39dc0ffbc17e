"""Version numbers, and the refs that keep versions."""

from collections import defaultdict

from gitork.errors import NotFetched, OrkError
from gitork.ledger.index import Listing, listing_of
from gitork.ledger.messages import version_message
from gitork.ledger.read import Ledger
from gitork.ledger.records import SHORT_ID_LENGTH, Record, Verdict
from gitork.ref_names import KEPT_VERSIONS, TAGS
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import list_refs, resolve
from gitork.skills.commit_search import CommitSearch, skill_of
from gitork.skills.content import declared_versions, folder_in, in_place
from gitork.skills.version_numbers import Bump, Number, highest_number, number_after
from gitork.text import shell_word


def tag_name(record: Record, *, yielded: bool = False) -> str:
    """The name of a version's tag.

    When two clones mint one number, the one that yields adds its record to the tag.
    """
    suffix = f"+{record.version_id[:SHORT_ID_LENGTH]}" if yielded else ""
    return f"skill/{record.skill}/v{record.version}{suffix}"


def kept_ref(record: Record) -> str:
    return f"{KEPT_VERSIONS}/{record.version_id}"


def version_content(repo: Repo, record: Record) -> Tree:
    if lacking_content(repo, [record]):
        require_not_erased(Ledger(repo), record.content)
        release = f"git ork release {shell_word(record.skill)} -m 'A squash left a version out'"
        raise NotFetched(
            f"the content of {record.skill} v{record.version}",
            f"it travels with its work, so {record.author or 'its maker'} pushes the branch that "
            "has it; then run `git fetch`. If a squash has left it out and an edit must be tested "
            f"against it, `{release}` takes the edit as a waiver",
        )
    return repo.objects.tree(record.content or "")


def lacking_content(repo: Repo, records: list[Record]) -> list[Record]:
    """Those whose content this clone has neither as a version nor in any branch."""
    lacking = [record for record in records if not repo.objects.has(record.content or "")]
    branches = CommitSearch(repo, ["--ignore-missing", "HEAD", "--branches", "--remotes"])
    found = branches.holding_content(lacking)
    # A partial clone fetches a version's tree only when it is asked for.
    return [each for each in lacking if each not in found and not resolve(repo, each.content or "")]


def require_not_erased(ledger: Ledger, content_id: str | None) -> None:
    if erased := ledger.erased.get(content_id or ""):
        release = f"git ork release {shell_word(erased.skill)} -m 'A version was erased'"
        raise OrkError(
            f"the content of {erased.skill} v{erased.version} was erased",
            f"if an edit must be tested against it, `{release}` takes the edit as a waiver",
        )


def make_version(ledger: Ledger, author: Author, record: Record, *, is_erased: bool = False) -> str:
    """Makes a version's commit. It has no parent, so it brings no other version along."""
    objects = ledger.repo.objects
    if is_erased:
        tree = objects.tree()
    else:
        tree = in_place(objects.tree(record.content or ""), skill_of(record))
    message = version_message(record, ledger.get(record.replaces), is_erased=is_erased)
    return author.commit(tree.id, [], message)


def make_tag(repo: Repo, author: Author, name: str, version_commit: str) -> str:
    commit = repo.objects.commit(version_commit)
    return author.tag(name, version_commit, commit.message if commit else "")


def claim_of(ledger: Ledger, commit_or_tag: str) -> Listing | None:
    """The version commit that this leads to, and its record; None for any other commit.

    An erased version's commit holds nothing. A claim to a record that the ledger lacks cannot be
    checked, and is let stand.
    """
    commit = ledger.repo.objects.commit(commit_or_tag)
    claim = listing_of(commit.id, commit.message) if commit else None
    if claim and claim.id in ledger:
        record, tree = ledger[claim.id], ledger.repo.objects.tree(claim.commit)
        is_right = _holds_only(tree, record) if tree else record.content in ledger.erased
        return claim if record.mints and is_right else None
    return claim


def _holds_only(tree: Tree, record: Record) -> bool:
    skill = skill_of(record)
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
        self._by_number: dict[str | None, list[Record]] = defaultdict(list)
        for record in self.minted:
            self._by_number[record.version].append(record)

    def label(self, record: Record) -> str:
        return tag_name(record, yielded=self._is_outranked(record)).rpartition("/v")[2]

    def _is_outranked(self, record: Record) -> bool:
        """Whether another version has its number. One that was never published has no tag here."""
        rivals = self._by_number[record.version]
        has_yielded = f"refs/tags/{tag_name(record, yielded=True)}" in self._tags
        if len(rivals) < 2 and not has_yielded:
            return False
        tag = self._tags.get(f"refs/tags/{tag_name(record)}")
        if claim := claim_of(self._ledger, tag) if tag else None:
            return record.version_id != claim.id
        return has_yielded or record.version_id != rivals[-1].id

    def find(self, wanted: str) -> Record | None:
        """The record of a version, by label or by tag: 1.2.0, v1.2.0 or skill/name/v1.2.0."""
        label = wanted.removeprefix("refs/tags/").removeprefix(f"skill/{self._name}/")
        return next((r for r in self.minted if self.label(r) == label.removeprefix("v")), None)

    def holding(self, content: Tree) -> Record | None:
        return next((record for record in self.minted if record.content == content.id), None)

    def next_number(self, content: Tree, bump: Bump, *, above: str = "") -> str:
        """A number above all taken ones: the one in the frontmatter, if it is that high."""
        typed, taken = highest_number(declared_versions(content)), self._highest_taken(above)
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

    def _highest_taken(self, *others: str) -> Number | None:
        taken = [*others, *(tag.rpartition("/")[2] for tag in self._tags)]
        taken += [record.version or "" for record in self.minted]
        return highest_number(taken)
