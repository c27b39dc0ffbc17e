"""Making changes take effect: records, versions, pins and the work commit, in one transaction."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from gitork.errors import OrkError
from gitork.ledger import messages
from gitork.ledger.records import Record, Verdict
from gitork.repo.commits import Author
from gitork.repo.git import Repo
from gitork.repo.objects import Entry, Tree
from gitork.repo.refs import again_after_lost_races
from gitork.repo.worktree import staged_files, untracked_files, working_files
from gitork.secret_text import require_no_secret
from gitork.skills.backups import back_up
from gitork.skills.committing import (
    MOST_FORMATTINGS,
    Committing,
    pass_commit_msg,
    pass_pre_commit,
    refusal_to_rewrite,
)
from gitork.skills.content import files_in_place
from gitork.skills.credit import credit_lines
from gitork.skills.journal import Journal, Replacement, carry_out, sole_writer
from gitork.skills.layout import PIN, Skill
from gitork.skills.pin import pin_for
from gitork.skills.plugin_bump import plan_plugin_bump, reaches_users
from gitork.skills.recording import Recorder
from gitork.skills.state import Branch, SkillState
from gitork.skills.untracked import require_no_stray_in_the_way
from gitork.text import some


@dataclass(frozen=True)
class FileChange:
    """What a file becomes. None deletes it."""

    new: Entry | None
    # The work tree file that this may overwrite, besides HEAD's. Any other is the user's own work.
    seen: Entry | None = None
    force: bool = False


@dataclass(frozen=True)
class Change:
    """A record and the files that go with it. One with an id is only applied again."""

    record: Record
    skill: Skill
    files: dict[str, FileChange] = field(default_factory=dict)
    draft: Tree | None = None  # content to keep locally, because it did not become a version
    backup: str | None = None  # how to get back the user's edits that the files overwrite
    co_authors: list[str] = field(default_factory=list)  # of the work commit


@dataclass(frozen=True)
class Published:
    """What one transaction did."""

    records: list[Record]
    commit: str | None = None  # on the work branch
    staged: bool = False
    remarks: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)


def publish(
    repo: Repo,
    plan: Callable[[Branch], list[Change]],
    committing: Committing | None = None,
    on_rewrite: Callable[[dict[str, Entry]], None] | None = None,
) -> Published:
    """Makes the changes that `plan` gives, all or none.

    `plan` runs while no other gitork command writes, and again if another program moves a ref. If
    the pre-commit hook rewrites files, it runs again after `on_rewrite` has got them. Without
    `on_rewrite` such a commit is refused.
    """
    author, how = Author(repo), committing or Committing()
    with sole_writer(repo) as completed:

        def plan_and_move() -> Published:
            passed = None  # the tree as the hook left it
            for _ in range(MOST_FORMATTINGS):
                branch = Branch.read(repo)
                if not (changes := plan(branch)):
                    return Published([], remarks=completed)
                transaction = _Transaction(branch, author, changes, how, completed)
                if transaction.tree().id == passed or not (
                    rewrites := transaction.pass_pre_commit()
                ):
                    return transaction.run()
                if not on_rewrite:
                    break
                on_rewrite(rewrites)
                passed = transaction.tree().edited(rewrites).id
                how.note(f"your pre-commit hook changed {some(sorted(rewrites))}")
            raise refusal_to_rewrite(repo, rewrites)

        return again_after_lost_races(plan_and_move)


def name_untracked(repo: Repo, committing: Committing, files: Mapping[str, FileChange]) -> None:
    """Tells the user which of these files git does not track yet, before they go into a commit."""
    added = [path for path, file in files.items() if file.new and not file.force]
    if untracked := untracked_files(repo, added):
        committing.note(f"this adds untracked files: {', '.join(untracked)}")


def content_change(state: SkillState, content: Tree, *, seen: Tree) -> dict[str, FileChange]:
    """Replaces the skill's content in HEAD, and `seen` in the work tree, with `content`."""
    skill = state.skill
    old, new, working = (files_in_place(tree, skill) for tree in (state.committed, content, seen))
    edits = {path: new.get(path) for path in old | new | working}
    # Files that were content once may now be sealed, or lie in a nested skill.
    reached = state.content_in(state.branch.tree.edited(edits))
    if reached.id != content.id:
        clash = min(set(new.items()) ^ set(files_in_place(reached, skill).items()))[0]
        raise OrkError(f"{clash} cannot be written: it is now sealed or part of another skill")
    require_no_stray_in_the_way(state.repo, new)
    return {path: FileChange(entry, working.get(path)) for path, entry in edits.items()}


class _Transaction:
    """Builds the records, versions, pins and the work commit, then moves every ref at once.

    The order matters, since an object can name only those that were built before it: the pin
    names the record, the note is on the work commit, and a version is made once the hooks agree.
    """

    def __init__(
        self,
        branch: Branch,
        author: Author,
        changes: list[Change],
        committing: Committing,
        remarks: list[str],
    ) -> None:
        self._branch = branch
        self._repo = branch.repo
        self._author = author
        self._committing = committing
        self._recorder = Recorder(branch, author)
        self._remarks = list(remarks)
        self._backups = [change.backup for change in changes if change.backup]
        self._records = [self._record(change) for change in changes]
        self._files: dict[str, FileChange] = {}
        for change, record in zip(changes, self._records, strict=True):
            self._files |= change.files | self._pin_file(change.skill, record)
        shipped = [change.skill for change in changes if reaches_users(change.record)]
        self._bump = plan_plugin_bump(self._repo, branch.tree, self.tree(), shipped)
        self._files |= {p: FileChange(new, force=True) for p, new in self._bump.files().items()}
        self._remarks += self._bump.remarks
        self._credit = credit_lines([person for each in changes for person in each.co_authors])

    def pass_pre_commit(self) -> dict[str, Entry]:
        """Runs the hook. Returns the files that it rewrote, which call for another plan.

        A pin, a lock or a manifest that was only laid out anew is taken as it is.
        """
        rewrites = pass_pre_commit(self._repo, self._committing, self._branch.tree, self.tree())
        for path, entry in list(rewrites.items()):
            file = self._files[path]
            if file.force and file.new and self._is_same_json(file.new, entry):
                self._files[path] = replace(file, new=rewrites.pop(path))
        return rewrites

    def run(self) -> Published:
        head, records, tree = self._branch.head, self._records, self.tree()
        changed = tree.id != self._branch.tree.id
        message = messages.batch_message(records) + self._credit
        work_commit = None
        if changed and self._committing.commit:
            scope = records[0].skill if len(records) == 1 else "skills"
            passed = pass_commit_msg(
                self._repo, self._committing, self._branch.tree, tree, message, scope=scope
            )
            work_commit = self._author.commit(tree.id, [head.commit], passed)
            self._recorder.add_note(work_commit, records)
        elif self._credit:
            self._remarks.append(f"End your commit message with:\n{self._credit.strip()}")
        for backup in self._backups:  # first, since this command may not live to say it afterwards
            self._committing.tell(backup)
        bumped_index, bumped_files = self._bump.replacements(self._branch.tree, tree)
        others = {path: file for path, file in self._files.items() if path not in bumped_index}
        index, worktree = self._replacements(others)
        journal = Journal(
            summary=message.partition("\n")[0],
            worktree=str(self._repo.root),
            head=head,
            commit=work_commit or head.commit,
            moves=self._recorder.finish(),
            index=index | bumped_index,
            files=worktree | bumped_files,
            backups=self._backups,
        )
        carry_out(self._repo, journal)
        staged = changed and not work_commit
        remarks = self._remarks + self._recorder.warnings
        return Published(records, work_commit, staged, remarks, self._recorder.tags)

    def tree(self) -> Tree:
        """The work commit's."""
        return self._branch.tree.edited({path: file.new for path, file in self._files.items()})

    def _is_same_json(self, ours: Entry, rewritten: Entry) -> bool:
        try:
            before, after = (json.loads(self._repo.objects.blob(e.id)) for e in (ours, rewritten))
        except ValueError:
            return False
        return bool(before == after)

    def _record(self, change: Change) -> Record:
        record = change.record
        if record.id:
            return record
        if not isinstance(record, Verdict):  # gitork writes a verdict's reason itself
            version = f" v{record.version}" if record.version else ""
            require_no_secret(record.reason, f"the reason for {record.skill}{version}")
        return self._recorder.add(record, change.skill, change.draft)

    def _pin_file(self, skill: Skill, record: Record) -> dict[str, FileChange]:
        if not (pin := pin_for(record)):
            return {}
        return {
            skill.file(PIN): FileChange(self._repo.objects.add_file(pin.to_bytes()), force=True)
        }

    def _replacements(
        self, files: dict[str, FileChange]
    ) -> tuple[dict[str, Replacement], dict[str, Replacement]]:
        if not files:
            return {}, {}
        staged = staged_files(self._repo, files)
        working = working_files(self._repo, files, even_ignored=True)
        index, worktree, displaced = {}, {}, {}
        for path, file in files.items():
            committed = self._branch.tree.entry(path)
            in_index, on_disk = staged.get(path), working.get(path)
            if not (in_index or file.seen or file.new or file.force):
                continue  # the user has stopped tracking it, and keeps the file
            ours = file.force or on_disk in (file.seen, file.new, committed)
            if not ours and committed == file.new:
                continue  # the user's own edit, to a file that this leaves as it is
            if in_index != file.new:
                index[path] = Replacement(old=in_index, new=file.new)
                if in_index and in_index not in (committed, on_disk, file.seen) and not file.force:
                    displaced[path] = in_index
            if ours and on_disk != file.new:
                worktree[path] = Replacement(old=on_disk, new=file.new)
            elif not ours:
                self._remarks.append(
                    f"{path} has other edits of yours, left in place and unstaged."
                )
        if displaced:
            command = back_up(self._repo, self._repo.objects.tree().edited(displaced), "the index")
            self._backups.append(f"An older staged draft was set aside. To get it: {command}")
            self._remarks.append(self._backups[-1])
        return index, worktree
