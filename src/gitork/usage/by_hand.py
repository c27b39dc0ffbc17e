"""Uses and feedback from people, scripts, and agents that have no hooks."""

import time
from dataclasses import dataclass
from pathlib import Path

from gitork.errors import FileError
from gitork.repo.git import Repo
from gitork.skills.discovery import Catalog
from gitork.usage.checkout import checkout_of
from gitork.usage.contents import content_on_disk
from gitork.usage.outputs import look_for_corrections, reason_not_to_follow, remember
from gitork.usage.shares import Share, shares_of
from gitork.usage.store import DAY, Store, open_store
from gitork.usage.uses import add_use
from gitork.usage.versions import label_contents

_FEEDBACK_DAYS = 3


@dataclass(frozen=True)
class Use:
    """A use that `git ork use` counted, and which of its files are followed."""

    skill: str
    followed: list[str]
    passed_over: dict[str, str]  # a file -> why


@dataclass(frozen=True)
class Feedback:
    """What `git ork feedback` recorded, and whether it had to count a new use for that."""

    skill: str
    ok: bool
    new_use: bool


def record_use(repo: Repo, name: str, files: list[str]) -> Use:
    skill, checkout = Catalog(repo).find(name), checkout_of(repo)
    for file in files:
        if not Path(file).is_file():
            raise FileError(file, None, "is not a file", "name the files that the agent wrote")
    with open_store(checkout) as store, store.writing():
        reasons = {file: reason_not_to_follow(store, file) for file in files}
        paths = list(dict.fromkeys(checkout.relative(f) or "" for f in files if not reasons[f]))
        look_for_corrections(store, reviewed=False, but=paths)
        use = add_use(store, skill)
        for path in paths:
            remember(store, use, path, _committed_text(repo, path))
    return Use(skill.name, paths, {file: why for file, why in reasons.items() if why})


def record_feedback(repo: Repo, name: str, ok: bool, note: str) -> Feedback:
    catalog = Catalog(repo)
    skill = catalog.find(name)
    with open_store(checkout_of(repo)) as store, store.writing():
        look_for_corrections(store, reviewed=False)
        use = _awaiting_feedback(
            store, shares_of(store, [skill, *catalog.named(skill.name)])[skill]
        )
        update = "UPDATE uses SET feedback = ?1, outcome = ?1, note = ?2 WHERE id = ?3"
        store.run(update, ok, note, use or add_use(store, skill))
    return Feedback(skill.name, ok, new_use=use is None)


def _awaiting_feedback(store: Store, share: Share) -> int | None:
    """The latest use without any. A new version starts afresh, but a mere edit does not."""
    skill = share.skill
    content = content_on_disk(store, skill)
    label_contents(store, [skill.name])
    use: int | None = store.value(
        f"""SELECT uses.id FROM uses CROSS JOIN contents ON contents.id = content
        WHERE uses.skill = ?1 AND feedback IS NULL AND at > ?2 AND (?3 IS NULL OR version = ?3)
        AND (content IN ({share.content_ids}) OR path = ?4) ORDER BY uses.id DESC""",
        skill.name,
        time.time() - _FEEDBACK_DAYS * DAY,
        store.value("SELECT version FROM contents WHERE id = ?", content),
        skill.path,
    )
    return use


def _committed_text(repo: Repo, path: str) -> str:
    """The part of a file that was there before the use.

    What HEAD has is not the agent's work, unless the agent has committed it already.
    """
    if repo.attempt("diff", "--quiet", "HEAD", "--", f":(literal){path}").returncode != 1:
        return ""
    return repo.attempt("cat-file", "blob", f"HEAD:{path}").stdout.decode("utf-8-sig", "replace")
