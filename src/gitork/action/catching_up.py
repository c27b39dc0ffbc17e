"""After a push to the main branch: pinning what was merged. It never calls a model."""

from contextlib import suppress
from itertools import filterfalse

from gitork.action.forge import PullRequest
from gitork.action.pull_requests import CATCH_UP_BRANCH, WAIVER, Job
from gitork.audit.unpinned import UnpinnedEdit, unpinned_edit
from gitork.audit.verify import verify
from gitork.errors import OrkError
from gitork.gate.applying import record_and_apply
from gitork.gate.committed_edits import approval_of
from gitork.gate.prepare import state_for_a_version
from gitork.gate.replay import find_replay
from gitork.ledger.messages import subject
from gitork.repo.git import Repo
from gitork.repo.refs import resolve
from gitork.skills.committing import Committing
from gitork.skills.release import release
from gitork.skills.repo_state import RepoState
from gitork.views.github import step_summary
from gitork.views.plain import finding_lines
from gitork.views.pull_request import LABELS

_TITLE = "Bring the skills' pins up to date"
_BODY = (
    "These edits were merged on a verdict or a waiver. This makes their versions, and calls no "
    "model. It is made again when more are merged."
)


def catch_up(job: Job) -> bool:
    """Gives whether the main branch is sound once that is done."""
    clone = job.clone
    start = resolve(clone.repo, clone.base)
    try:
        pinned = _bring_pins_up_to_date(job)
    finally:  # or a pass that this push has made untrue would stand
        _check_open_pull_requests(job)
    job.forge.create_labels(LABELS)
    if resolve(clone.repo, clone.base) not in (start, pinned):
        print(f"{clone.branch} has moved on, so the rest is left to the job of that push.")
        return True
    return _verify_main(job)


def _bring_pins_up_to_date(job: Job) -> str | None:
    """Gives the last commit that it made, if it made any."""
    own, due = _own_pull_request(job), _edits_that_were_let_in(job.clone.repo)
    if own and not due:
        job.forge.close(own)
    elif own and _still_pins(job, own, due):
        job.check_again(own)
    elif due:
        _pin(job.clone.repo, due)
        pinned = resolve(job.clone.repo, "HEAD")
        _send(job, own)
        return pinned
    return None


def _own_pull_request(job: Job) -> PullRequest | None:
    return next(filter(job.is_catching_up, job.forge.open_pull_requests(job.clone.branch)), None)


def _edits_that_were_let_in(repo: Repo) -> list[UnpinnedEdit]:
    repo_state, edits = RepoState(repo), []
    for skill in repo_state.catalog.sealed:
        with suppress(OrkError):  # `verify` reports it at the end
            edit = unpinned_edit(repo_state.skill(skill))
            if edit and (edit.has_passed or approval_of(edit.state, edit.text)):
                edits.append(edit)
    return edits


def _still_pins(job: Job, own: PullRequest, due: list[UnpinnedEdit]) -> bool:
    """Whether the open pull request does the job. Making it again would dismiss its reviews."""
    report = job.clone.verify(own.head.sha, allow_waivers=True)
    pinned = {step.skill for step in report.steps}
    is_whole = pinned >= {edit.skill.name for edit in due} and not report.edits
    return is_whole and not report.findings and not report.conflicts


def _pin(repo: Repo, due: list[UnpinnedEdit]) -> None:
    repo_state, committing = RepoState(repo), Committing()
    repo_state.read_from_disk(edit.skill for edit in due)
    for edit in due:
        name = edit.skill.name
        try:
            state = state_for_a_version(repo_state, name)
            if replay := find_replay(repo_state, state, committing, no_worse=True):
                outcome = record_and_apply(replay, replay.verdict, None)
                print(outcome.not_applied or subject(outcome.verdict))
            elif approval := approval_of(edit.state, edit.text):
                (record,) = release(repo, name, approval.reason, "patch", committing).records
                print(subject(record))
        except OrkError as error:  # the others need not wait for it
            print(f"error: {name}: {error.message}")


def _send(job: Job, own: PullRequest | None) -> None:
    """Pushes to the main branch, or where that is protected, to a pull request."""
    clone, repo = job.clone, job.clone.repo
    before, commit = resolve(repo, clone.base), resolve(repo, "HEAD")
    if not commit or commit == before:
        return
    clone.share_records()  # first, since a pin is useless without its record
    if not clone.push(clone.branch):
        clone.share_records()  # the versions, whose content is published now
        if own:
            job.forge.close(own)
        return
    clone.refresh()
    if resolve(repo, clone.base) != before:
        return  # the job of the newer push does it
    if refusal := clone.push(CATCH_UP_BRANCH, "--force", commit=commit):
        raise refusal
    clone.share_records()
    job.forge.set_status(commit, WAIVER, "success", "Any waiver here was let in before its merge")
    pull = own or job.forge.open_pull_request(CATCH_UP_BRANCH, clone.branch, _TITLE, _BODY)
    print(f"{clone.branch} is protected, so the pins wait in pull request {pull.number}.")
    # What a workflow's own token pushes starts no workflow.
    job.check(pull.model_copy(update={"head": pull.head.model_copy(update={"sha": commit})}))


def _check_open_pull_requests(job: Job) -> None:
    """A verdict holds for one merge result and one champion. This push may have changed both.

    It may also have moved or retired a skill, or brought the workflow itself. So none is left out.
    """
    pulls = job.forge.open_pull_requests(job.clone.branch)
    with suppress(OrkError):  # each check then fetches its own
        job.clone.fetch_commits(pull.head.sha for pull in pulls)
    for pull in filterfalse(job.is_catching_up, pulls):
        try:
            job.check_again(pull)
        except OrkError as error:
            print(f"error: pull request {pull.number}: {error.message}")


def _verify_main(job: Job) -> bool:
    """Pins that wait in a pull request are no fault. Text that nobody let in is."""
    report = verify(job.clone.repo, fetch=True)
    waiting = [edit.finding() for edit in _edits_that_were_let_in(job.clone.repo)]
    if _own_pull_request(job):
        report.findings = [finding for finding in report.findings if finding not in waiting]
    for finding in report.findings:
        print(finding_lines(finding))
    job.inputs.summarise(step_summary(report))
    return not report.findings
