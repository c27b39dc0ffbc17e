"""Having the user's own hooks pass a commit that gitork makes on their branch."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gitork.errors import CommitRefused
from gitork.repo.commit_hooks import HookResult, has_hook, showing
from gitork.repo.commit_subjects import command_to_set_form, in_form, subject_form
from gitork.repo.git import Repo, as_bytes
from gitork.repo.objects import Entry, Tree
from gitork.repo.worktree import changes_between, working_files
from gitork.skills.backups import back_up
from gitork.skills.layout import PIN, SEAL
from gitork.text import some
from gitork.translation import tr

MOST_FORMATTINGS = 3  # a formatter is done in one pass, and two that disagree may need another


@dataclass(frozen=True)
class Committing:
    """How a command's change gets onto the branch, and where to say what happens on the way."""

    commit: bool = True  # or only stage it
    verify: bool = True  # whether the user's hooks run
    tell: Callable[[str], None] = field(default=lambda _: None, repr=False)
    _told: set[str] = field(default_factory=set, init=False, repr=False)

    def note(self, message: str) -> None:
        """Tells the user once, however often the change is planned."""
        if message not in self._told:
            self._told.add(message)
            self.tell(tr("note: {message}", message=message))

    def runs(self, repo: Repo, hook: str) -> bool:
        return self.commit and self.verify and has_hook(repo, hook)


def pass_pre_commit(repo: Repo, committing: Committing, base: Tree, tree: Tree) -> dict[str, Entry]:
    """Runs the pre-commit hook on the commit of `tree`. Returns the files that it rewrote.

    The caller must be the sole writer.
    """
    if tree.id == base.id or not committing.runs(repo, "pre-commit"):
        return {}
    with showing(repo, base, tree, committing.tell) as shown:
        for _ in range(MOST_FORMATTINGS):
            before = shown.tree
            result = shown.run("pre-commit")
            has_unseen_edits = shown.take_edits()
            # A formatter may fail the commit for having changed it. A person would try again.
            if is_settled := shown.tree.id == before.id or (result.passed and not has_unseen_edits):
                break
    edits = changes_between(repo, tree, shown.tree)
    rewrites = {path: entry for path, entry in edits.items() if entry}
    if not result.passed:
        raise _refusal(repo, _refused_by("pre-commit", result), rewrites)
    if dropped := sorted(edits.keys() - rewrites.keys()):
        problem = tr("your pre-commit hook took {paths} out of the commit", paths=some(dropped))
        raise _refusal(repo, problem, rewrites)
    if not is_settled:
        raise refusal_to_rewrite(repo, rewrites)
    _tell_output(committing, result)
    if shown.others:
        committing.note(
            tr(
                "your pre-commit hook staged {paths}, which this commit omits",
                paths=some(shown.others),
            )
        )
    return rewrites


def refusal_to_rewrite(repo: Repo, rewrites: Mapping[str, Entry]) -> CommitRefused:
    """The error for a hook that changes what has been graded or settled, or that never rests."""
    problem = tr(
        "your pre-commit hook changes {paths}, which must stay as it is",
        paths=some(sorted(rewrites)),
    )
    return _refusal(repo, problem, rewrites)


def pass_commit_msg(
    repo: Repo,
    committing: Committing,
    base: Tree,
    tree: Tree,
    message: str,
    *,
    scope: str,
    keep_subject: bool = False,
) -> str:
    """The message in the team's form, as the commit-msg hook leaves it.

    The caller must be the sole writer.
    """
    if form := subject_form(repo):
        message = in_form(message, form, scope, keep_subject=keep_subject)
    if not committing.runs(repo, "commit-msg"):
        return message
    file = repo.git_dir / "COMMIT_EDITMSG"  # some hooks look there, whatever they are passed
    file.write_bytes(as_bytes(message))
    with showing(repo, base, tree, committing.tell) as shown:
        result = shown.run("commit-msg", str(file))
    if not result.passed:
        fix = _mend_or_skip()
        if not form:
            fix = tr(
                "{fix}. For Conventional Commits, first run `{command}`",
                fix=fix,
                command=command_to_set_form(repo),
            )
        raise CommitRefused(_refused_by("commit-msg", result), fix)
    _tell_output(committing, result)
    if not (message := repo.text("stripspace", stdin=file.read_bytes())):
        raise CommitRefused(tr("your commit-msg hook left the message empty"), _mend_or_skip())
    return f"{message}\n"


def _mend_or_skip() -> str:
    return tr("mend that and run the command again, or add --no-verify to skip your hooks")


def _tell_output(committing: Committing, result: HookResult) -> None:
    if result.output:
        committing.tell(result.output)


def _refused_by(hook: str, result: HookResult) -> str:
    refusal = tr("your {hook} hook refused the commit", hook=hook)
    return f"{refusal}:\n{result.output}" if result.output else refusal


def _refusal(repo: Repo, problem: str, rewrites: Mapping[str, Entry]) -> CommitRefused:
    """Keeps the edits that are not on disk: one may be the user's, saved while the hook ran."""
    on_disk = working_files(repo, rewrites, even_ignored=True) if rewrites else {}
    lost = {
        path: entry
        for path, entry in rewrites.items()
        if on_disk.get(path, entry) != entry and not path.endswith((PIN, SEAL))
    }
    if not lost:
        return CommitRefused(problem, _mend_or_skip())
    command = back_up(repo, repo.objects.tree().edited(lost), "what a hook changed")
    return CommitRefused(
        problem,
        tr(
            "{fix}. To put the changed files over yours: `{command}`",
            fix=_mend_or_skip(),
            command=command,
        ),
    )
