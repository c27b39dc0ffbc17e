"""`git ork import`."""

from collections import defaultdict

from gitork.ledger.records import Record
from gitork.orchestkit.inputs import Account
from gitork.orchestkit.records import PROMOTIONS, not_in, plan_rejections, plan_verdicts
from gitork.orchestkit.snapshots import plan_versions, publish_versions
from gitork.orchestkit.usage import plan_usage, store_usage
from gitork.repo.git import Repo
from gitork.repo.worktree import require_no_operation_in_progress
from gitork.skills.discovery import Catalog
from gitork.skills.layout import EVALS, SNAPSHOTS, Skill
from gitork.skills.publish import Change, publish
from gitork.skills.state import Branch
from gitork.usage.checkout import checkout_of
from gitork.usage.store import open_store


def take_over(repo: Repo, *, dry_run: bool = False) -> dict[str, Account]:
    """Imports all that OrchestKit has stored. Returns an account for each kind of input."""
    require_no_operation_in_progress(repo)
    catalog, branch, checkout = Catalog(repo), Branch.read(repo), checkout_of(repo)
    accounts: dict[str, Account] = defaultdict(Account)
    versions, verdicts = [], []
    originals = _originals(repo, catalog)
    for skill in catalog.skills:
        if skill != originals[skill.name]:
            for kind, path in (("versions", SNAPSHOTS), ("verdicts", PROMOTIONS)):
                if (repo.root / skill.file(path)).exists():
                    owner = originals[skill.name].shown_path
                    accounts[kind].total += 1
                    accounts[kind].skip(f"{skill.file(path)}: the name belongs to {owner}")
            continue
        versions.append(plan_versions(branch, skill, accounts["versions"]))
        verdicts += plan_verdicts(repo.root, skill, accounts["verdicts"])
    rejections = plan_rejections(repo.root, catalog, accounts["suggestions"])
    for kind, records in (("verdicts", verdicts), ("suggestions", rejections)):
        new = len(not_in(branch.ledger, records))
        accounts[kind].take(new=True, number=new)
        accounts[kind].take(new=False, number=len(records) - new)
    with open_store(checkout, create=False) as store:
        totals = plan_usage(repo.root, catalog, store, accounts["metrics"], accounts["edits"])
    if not dry_run:
        publish_versions(repo, versions)
        _publish(repo, verdicts + rejections)
        if totals:
            with open_store(checkout) as store:
                store_usage(store, totals)
    return {kind: account for kind, account in accounts.items() if account.total}


def _publish(repo: Repo, records: list[Record]) -> None:
    def plan(branch: Branch) -> list[Change]:
        due = not_in(branch.ledger, records)
        return [Change(record, Skill(record.skill, record.path)) for record in due]

    publish(repo, plan)


def _originals(repo: Repo, catalog: Catalog) -> dict[str, Skill]:
    """The skill that stands for each name.

    OrchestKit builds a copy of each skill without `evals/`, and names allow only one.
    """

    def rank(skill: Skill) -> tuple[bool, ...]:
        has = ((repo.root / skill.file(folder)).is_dir() for folder in (EVALS, SNAPSHOTS))
        return catalog.is_sealed(skill), *has

    return {name: max(catalog.named(name), key=rank) for name, _ in catalog.skills}
