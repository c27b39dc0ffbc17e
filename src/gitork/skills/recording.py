"""Entering records: their ids, their ledger commits, and the versions and drafts that they keep."""

from datetime import UTC, datetime

from gitork.ledger import messages
from gitork.ledger.reasons import store_reason
from gitork.ledger.records import Record
from gitork.ledger.write import LedgerBuilder
from gitork.ref_names import DRAFTS, HELD_REASONS
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.objects import Tree
from gitork.repo.refs import Move
from gitork.repo.remotes import remote_names
from gitork.repo.settings import ENABLING_KEY, user_settings
from gitork.skills.content import in_place
from gitork.skills.layout import Skill
from gitork.skills.state import Branch
from gitork.skills.versions import kept_ref, make_tag, make_version, tag_name

_NOT_PUSHED = (
    "warning: `git push` will not send this record from this clone. Run `git ork init` once, "
    "or `git ork sync` after each push."
)


class Recorder:
    """Builds the objects of new records. Nothing counts until `finish`'s moves go through."""

    def __init__(self, branch: Branch, author: Author) -> None:
        self._branch = branch
        self._repo = branch.repo
        self._author = author
        self._ledger = LedgerBuilder(branch.ledger, author)
        self._new: list[Record] = []
        self._moves: list[Move] = []
        self.tags: list[str] = []

    def add(self, record: Record, skill: Skill, draft: Tree | None) -> Record:
        """Gives a record its id, and keeps the draft that it tried."""
        if record.has_typed_reason:
            record = record.with_values(reason_id=store_reason(self._repo.objects, record.reason))
        record = record.stamped(
            created_at=datetime.now(UTC).isoformat(timespec="microseconds"),
            author=self._author.name,
            head=self._branch.head.commit,
            ledger_tip=self._ledger.tip,
        )
        self._new.append(record)
        if record.reason_id:
            self._moves.append(Move(f"{HELD_REASONS}/{record.id}", record.reason_id))
        if draft:
            tree, message = in_place(draft, skill), messages.commit_message(record)
            commit = self._author.commit(tree.id, [], message, sign=False)
            self._moves.append(Move(f"{DRAFTS}/{record.id}", commit))
        return record

    def add_note(self, work_commit: str, records: list[Record]) -> None:
        self._ledger.add_note(work_commit, "\n".join(map(messages.note, records)))

    def finish(self) -> list[Move]:
        """Appends the new records to the ledger, and gives every move that makes them count."""
        for record in self._new:
            if record.mints:  # only now, so that content which a hook refused is in no version
                self._mint(record)
        for record in self._new:
            self._ledger.append(record)
        return self._moves + self._ledger.moves()

    @property
    def warnings(self) -> list[str]:
        if any(record.version for record in self._new) and _leaves_records_behind(self._repo):
            return [_NOT_PUSHED]
        return []

    def _mint(self, record: Record) -> None:
        commit = make_version(self._branch.ledger, self._author, record)
        tag = make_tag(self._repo, self._author, tag_name(record), commit)
        self._moves += [Move(kept_ref(record), commit), Move(f"refs/tags/{tag_name(record)}", tag)]
        self.tags.append(tag_name(record))
        self._ledger.add_note(commit, messages.note(record))


def _leaves_records_behind(repo: Repo) -> bool:
    """Whether it has a remote, and neither `init` nor the user has installed the pre-push hook."""
    if user_settings(repo).get(ENABLING_KEY.lower()) or not remote_names(repo):
        return False
    hook = repo.root / repo.text("rev-parse", "--git-path", "hooks/pre-push")
    return not (hook.is_file() and b"ork sync" in hook.read_bytes())
