"""`versions/<v>/` snapshots, as versions."""

import re
from itertools import zip_longest
from pathlib import Path

from gitork.ledger.read import Ledger
from gitork.ledger.records import ImportedVersion
from gitork.orchestkit.formats import Manifest, ManifestEntry
from gitork.orchestkit.inputs import Account
from gitork.repo.folders import snapshot_folder
from gitork.repo.git import Repo
from gitork.skills.content import content_of
from gitork.skills.layout import ENTRY, SNAPSHOTS, Skill
from gitork.skills.publish import Change, publish
from gitork.skills.seal import read_seal
from gitork.skills.state import Branch
from gitork.skills.version_numbers import parse_number
from gitork.skills.versions import Versions
from gitork.text import printable

_FIT_FOR_A_TAG = re.compile(r"v?\d+(\.\d+){0,2}(-[0-9A-Za-z]+(\.\d+)?)?", re.ASCII)


def plan_versions(branch: Branch, skill: Skill, account: Account) -> list[ImportedVersion]:
    """A record for each snapshot that is not a version yet, lowest first."""
    repo, folder = branch.repo, skill.file(SNAPSHOTS)
    if not (repo.root / folder).is_dir():
        return []
    entries = _entries(repo.root, folder, account)
    versions, planned = Versions(branch.ledger, skill.name), dict[str, ImportedVersion]()
    for name in sorted(entries, key=lambda name: (_rank(name), "-" not in name, name)):
        entry, place, number = entries[name], f"{folder}/{name}", name.removeprefix("v")
        if not (repo.root / place / ENTRY).is_file():
            account.skip(f"{place} is in the manifest and has no snapshot")
            continue
        if not _FIT_FOR_A_TAG.fullmatch(name):
            account.skip(f"{place} is not named by a version number")
            continue
        tree = snapshot_folder(repo, repo.root / place, skill.path)
        content = content_of(tree, skill, read_seal(branch.tree, skill))
        if not (existing := planned.get(number) or versions.find(number)):
            planned[number] = _record(skill, number, content.id, entry)
        elif existing.content != content.id:
            account.fail(f"{place}: {skill.name} has a v{number} already, with other content")
            continue
        account.take(new=existing is None)
    return list(planned.values())


def publish_versions(repo: Repo, plans: list[list[ImportedVersion]]) -> None:
    """Publishes in rounds of one version for each skill.

    The version that one replaces must be in the ledger first.
    """
    for due in zip_longest(*plans):

        def plan(branch: Branch, due: tuple[ImportedVersion | None, ...] = due) -> list[Change]:
            return [change for each in due if each for change in _change(branch.ledger, each)]

        publish(repo, plan)


def _rank(version: str | None) -> tuple[object, ...]:
    number = parse_number(version or "")
    return number.rank if number else ()


def _change(ledger: Ledger, record: ImportedVersion) -> list[Change]:
    minted = Versions(ledger, record.skill).minted
    if any(each.version == record.version for each in minted):  # another import was faster
        return []
    earlier = (
        each.id
        for each in minted
        if isinstance(each, ImportedVersion) and _rank(each.version) <= _rank(record.version)
    )
    chained = record.model_copy(update={"replaces": next(earlier, None)})
    return [Change(chained, Skill(record.skill, record.path))]


def _entries(root: Path, folder: str, account: Account) -> dict[str, ManifestEntry]:
    """The manifest's entries by the name of their folder. A snapshot that it omits counts too."""
    path, entries = f"{folder}/manifest.json", {}
    failures = len(account.failures)
    manifest = account.file(root, path, Manifest)
    for index, value in enumerate(manifest.versions if manifest else []):
        if entry := account.entry(value, f"{path}: versions[{index}]", ManifestEntry):
            name = _folder_of(root / folder, entry.version)
            if name in entries:
                account.skip(f"{path} lists {entry.version} again, and has one snapshot of it")
            entries[name] = entry
    unlisted = {file.parent.name for file in (root / folder).glob(f"*/{ENTRY}")} - entries.keys()
    account.total += len(unlisted)
    if len(account.failures) == failures:
        return entries | {name: ManifestEntry(version=name) for name in unlisted}
    # A version can never be made again, so none is made without its date and figures.
    for _ in (*entries, *unlisted):
        account.skip(f"{path} must be mended first")
    return {}


def _folder_of(snapshots: Path, version: str) -> str:
    """The name of a version's folder.

    The manifest and the folder need not agree on a leading `v`.
    """
    number = version.removeprefix("v")
    spellings = (version, number, f"v{number}") if _FIT_FOR_A_TAG.fullmatch(version) else ()
    return next((name for name in spellings if (snapshots / name).is_dir()), version)


def _record(skill: Skill, number: str, content: str, entry: ManifestEntry) -> ImportedVersion:
    changes = entry.changelog if isinstance(entry.changelog, list) else [entry.changelog or ""]
    return ImportedVersion(
        skill=skill.name,
        path=skill.path,
        reason=printable("; ".join(changes)),
        version=number,
        content=content,
        date=entry.date and printable(entry.date),
        uses=entry.uses or 0,
        success_rate=entry.success_rate,
        average_edits=entry.average_edits,
    )
